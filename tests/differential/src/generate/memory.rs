//! Accesses to global memory. A buffer is no longer than its accesses need, so that a lane that
//! should be inactive meets the guard page.

use clbake_harness::Scalar::{self, *};

use super::Generator;
use super::scope::{Array, Role, Scope};
use super::value::{Value, type_name};

const LONGEST_INPUT: i128 = 30_000;
const LONGEST_CONSTANT_INPUT_BYTES: i128 = 4096;
/// Past this many parameters, loads share buffers.
const MANY_PARAMETERS: usize = 30;

impl Generator {
    fn fill(&self, scalar: Scalar) -> &'static str {
        match scalar {
            Float | Double => self.pick(&["-4..4", "-4..4", "0..1", "-300..300", "floor(4 * r) - 1"]),
            _ => self.pick(&["bits", "bits", "0..3", "0..200"]),
        }
    }

    pub fn input(&self, scalar: Scalar, length: i128) -> Array {
        let small = length * scalar.bytes() as i128 <= LONGEST_CONSTANT_INPUT_BYTES;
        let space =
            if small && self.inputs.borrow().len() < 4 && self.chance(20) { "constant" } else { "global" };
        let pointer = format!("__{space} const {scalar} *{}", if self.chance(25) { "restrict" } else { "" });
        let name = self.parameter(&pointer, "in", format!("in {scalar}[{length}] = {}", self.fill(scalar)));
        let array = Array { name, scalar, length, private: false };
        self.inputs.borrow_mut().push(array.clone());
        array
    }

    pub fn element(&self, scope: &Scope, array: &Array) -> Value {
        Value::new(
            format!("{}[{}]", array.name, self.confined(scope, &self.index(scope), array.length)),
            array.scalar,
        )
    }

    pub fn load(&self, scope: &Scope, scalar: Scalar) -> Value {
        if let Some(array) = self.any(&scope.arrays).filter(|_| self.chance(50)) {
            return self.element(scope, array);
        }
        let crowded = self.parameters.borrow().len() > MANY_PARAMETERS;
        let shared = self.any(self.inputs.borrow().clone());
        if let Some(array) = shared.filter(|array| crowded || array.scalar == scalar && self.chance(30)) {
            return self.element(scope, &array);
        }
        let index = self.index(scope);
        if self.chance(80) {
            let index = self.rebased(scope, index, LONGEST_INPUT);
            return Value::new(format!("{}[{index}]", self.input(scalar, index.high + 1).name), scalar);
        }
        let length = (index.high - self.number(-1..=5)).clamp(1, 3000);
        let limit = self.known(scope, length, index.scalar);
        let inside = match index.low < 0 {
            true => format!("{index} >= 0 && {index} < {limit}"),
            false => format!("{index} < {limit}"),
        };
        Value::new(format!("{}[{index}]", self.input(scalar, length).name), scalar)
            .or_else(&inside, &Value::new(format!("({scalar})1"), scalar))
    }

    /// The index, moved or confined so that it suits a buffer of at most `longest` elements.
    fn rebased(&self, scope: &Scope, index: Value, longest: i128) -> Value {
        if index.high - index.low >= longest || index.low.abs() > 1 << 30 {
            return self.confined(scope, &index, self.number(2..=longest / 20));
        }
        index.apply_number("+", if (0..64).contains(&index.low) { 0 } else { -index.low })
    }

    pub fn load_vector(&self, scope: &Scope, scalar: Scalar, lanes: usize) -> Value {
        if self.parameters.borrow().len() > MANY_PARAMETERS {
            let element = self.converted(&self.load(scope, scalar), scalar);
            return Value::vector(format!("({})({element})", type_name(scalar, lanes)), scalar, lanes);
        }
        let index = self.rebased(scope, self.index(scope), LONGEST_INPUT / lanes as i128);
        let text = if self.chance(50) {
            format!("vload{lanes}({index}, {})", self.input(scalar, (index.high + 1) * lanes as i128).name)
        } else {
            let pointer = format!("__global const {} *", type_name(scalar, lanes));
            let length = (index.high + 1) * lanes.next_power_of_two() as i128;
            let argument = format!("in {scalar}[{length}] = {}", self.fill(scalar));
            format!("{}[{index}]", self.parameter(&pointer, "in", argument))
        };
        Value::vector(text, scalar, lanes)
    }

    /// A new buffer of `length` values.
    pub fn output_buffer(&self, scalar: Scalar, lanes: usize, length: i128) -> String {
        let argument = format!("out {scalar}[{}] = {}", length * lanes as i128, self.fill(scalar));
        self.parameter(&format!("__global {} *", type_name(scalar, lanes)), "out", argument)
    }

    /// An element of a new buffer, at an index that no other work-item has.
    pub fn output_at(&self, index: &Value, scalar: Scalar, lanes: usize) -> Value {
        // A store of a whole three-lane vector would leave the fourth element undefined.
        let stored = lanes.next_power_of_two();
        let element = format!("{}[{index}]", self.output_buffer(scalar, stored, index.high + 1));
        Value::vector(if lanes == 3 { element + ".xyz" } else { element }, scalar, lanes)
    }

    pub fn output(&self, scope: &Scope, scalar: Scalar, lanes: usize) -> Value {
        self.output_at(&self.permuted(scope, &self.unique_index(scope)), scalar, lanes)
    }

    /// Stores to a new buffer. Later statements may read and update the element.
    pub fn store(&self, scope: &mut Scope) {
        let (scalar, lanes) = (self.scalar_type(), self.lane_count());
        let value = self.expression(scope, scalar, lanes, 2);
        let index = self.permuted(scope, &self.unique_index(scope));
        if lanes > 1 && self.chance(50) {
            let buffer = self.output_buffer(scalar, 1, (index.high + 1) * lanes as i128);
            return self.line(format!("vstore{lanes}({value}, {index}, {buffer});"));
        }
        let place = self.output_at(&index, scalar, lanes);
        self.line(format!("{place} = {value};"));
        if lanes != 3 {
            scope.add(place, Role::Place, false);
        }
    }

    /// Neighbouring elements, as the fields of an array of structures would be.
    pub fn store_interleaved(&self, scope: &Scope) {
        let (scalar, stride) = (self.scalar_type(), self.number(2..=4));
        let first = self.unique_index(scope).apply_number("*", stride);
        let buffer = self.output_buffer(scalar, 1, first.high + stride);
        for field in (0..stride).filter(|_| self.chance(85)) {
            self.line(format!("{buffer}[{first} + {field}] = {};", self.scalar(scope, scalar, 1)));
        }
    }

    /// Reaches one element through two parameters, which may or may not be the same buffer.
    pub fn store_aliased(&self, scope: &mut Scope) {
        let (scalar, index) = (self.scalar_type(), self.unique_index(scope));
        let first = self.output_at(&index, scalar, 1);
        let second = match self.chance(70) {
            true => {
                let argument = format!("same {}", self.parameters.borrow().len() - 1);
                let alias = self.parameter(&format!("__global {scalar} *"), "alias", argument);
                first.renamed(format!("{alias}[{index}]"))
            }
            false => self.output_at(&index, scalar, 1),
        };
        self.counted_loop(scope, |body| {
            self.update(&first, &self.scalar(body, scalar, 1));
            self.update(&second, &first);
        });
        scope.add(first, Role::Place, false);
        scope.add(second, Role::Place, false);
    }

    /// One kind of commutative operation on a new buffer. Nothing reads what it returns.
    pub fn atomic(&self, scope: &Scope) {
        let scalar = self.pick(&[Int, Uint, Uint, Ulong]);
        let length = self.pick(&[1, 1, 7, 64, 500]);
        let index = self.confined(scope, &self.index(scope), length);
        let address = format!("&{}[{index}]", self.output_buffer(scalar, 1, length));
        let value = self.scalar(scope, scalar, 1);
        if scalar == Ulong {
            self.line(format!("atom_add({address}, {value});"));
        } else if scalar == Uint && self.chance(25) {
            let (seen, guess) = (self.name("seen"), self.name("guess"));
            self.line(format!("for (uint {seen} = 0, {guess} = 1; {seen} != {guess};) {{"));
            self.line(format!("{guess} = {seen};"));
            self.line(format!("{seen} = atomic_cmpxchg({address}, {guess}, {guess} + {value});"));
            self.line("}");
        } else {
            self.commutative_atomic(&address, &value);
        }
    }

    pub fn commutative_atomic(&self, address: &str, value: &Value) {
        match self.pick(&["add", "add", "sub", "inc", "inc", "dec", "min", "max", "and", "or", "xor"]) {
            step @ ("inc" | "dec") => self.line(format!("atomic_{step}({address});")),
            operation => self.line(format!("atomic_{operation}({address}, {value});")),
        }
    }

    /// An atomic whose result is defined, because the element is the work-item's own.
    pub fn own_atomic(&self, scope: &mut Scope) {
        let call = format!(
            "atomic_{}(&{}, {})",
            self.pick(&["add", "xchg", "max", "xor"]),
            self.output(scope, Uint, 1),
            self.scalar(scope, Uint, 1)
        );
        self.declare(scope, &Value::new(call, Uint));
    }
}
