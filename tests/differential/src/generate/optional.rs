//! OpenCL C 3.0's optional features.

use clbake_harness::Scalar::*;

use super::scope::{Array, Role, Scope};
use super::value::Value;
use super::{Arithmetic, Generator};

impl Generator {
    pub fn has_optional_features(&self) -> bool {
        self.arithmetic == Arithmetic::Optional
    }

    pub fn optional_statement(&self, scope: &mut Scope) {
        match self.below(if scope.converged { 12 } else { 6 }) {
            0 | 1 => self.choose_generic_pointer(scope),
            2 => self.use_program_variables(scope),
            3 => self.atomic_object(scope),
            4 => self.compute_in_half(scope),
            5 => self.byte_dot(scope),
            6 | 7 => self.fold(scope, "work_group"),
            8 | 9 => self.fold(scope, "sub_group"),
            _ => self.exchange_in_sub_group(scope),
        }
    }

    /// A pointer into one of two address spaces.
    fn choose_generic_pointer(&self, scope: &mut Scope) {
        let (scalar, name) = (self.scalar_type(), self.name("q"));
        let [a, b] = [(); 2].map(|()| match (self.below(3), scope.find("lid").cloned()) {
            (0, Some(lid)) => {
                let shared = self.name("shared");
                self.local_arrays.borrow_mut().push(format!("__local {scalar} {shared}[{}];", lid.high + 1));
                self.line(format!("{shared}[lid] = {};", self.scalar(scope, scalar, 0)));
                Value::new(format!("{shared}[lid]"), scalar)
            }
            (1, _) => self.output(scope, scalar, 1),
            _ => self.declare(scope, &self.scalar(scope, scalar, 0)),
        });
        let condition = self.condition(scope, 0);
        self.line(format!("{scalar} *{name} = {condition} ? ({scalar} *)&{a} : ({scalar} *)&{b};"));
        let cast = self.pick(&["to_global", "to_local", "to_private"]);
        self.declare(scope, &Value::new(format!("{cast}({name}) != 0"), Int));
        scope.add(Value::new(format!("(*{name})"), scalar), Role::Place, false);
        self.assign(scope);
    }

    /// A table to read, and an element of the work-item's own.
    fn use_program_variables(&self, scope: &mut Scope) {
        let (scalar, own) = (self.scalar_type(), self.unique_index(scope));
        let [table, places] = [(); 2].map(|()| self.name(&format!("k{}_g", self.seed)));
        let numbers: Vec<String> = (0..9).map(|_| self.number(0..=100).to_string()).collect();
        self.helpers.borrow_mut().lines.push(format!(
            "__global {scalar} {table}[] = {{ {} }}, {places}[{}];",
            numbers.join(", "),
            own.high + 1
        ));
        let place = Value::new(format!("{places}[{own}]"), scalar);
        self.update(&place, &self.element(scope, &Array { name: table, scalar, length: 9, private: false }));
        self.declare(scope, &place);
    }

    fn atomic_object(&self, scope: &Scope) {
        let (scalar, length) = (self.pick(&[Int, Uint]), self.pick(&[1, 7, 500]));
        let index = self.confined(scope, &self.index(scope), length);
        self.line(format!(
            "atomic_fetch_{}_explicit((atomic_{scalar} *)&{}[{index}], {}, memory_order_{});",
            self.pick(&["add", "add", "sub", "min", "max", "and", "or", "xor"]),
            self.output_buffer(scalar, 1, length),
            self.scalar(scope, scalar, 1),
            self.pick(&["relaxed", "relaxed", "acq_rel", "seq_cst"]),
        ));
    }

    fn compute_in_half(&self, scope: &mut Scope) {
        let [a, b] = [(); 2].map(|()| format!("(half){}", self.scalar(scope, self.scalar_type(), 1)));
        let result = match self.below(3) {
            0 => format!("fma({a}, {b}, {a})"),
            1 => format!("({a} < {b} ? sqrt({b}) : -{a})"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/"])),
        };
        self.declare(scope, &Value::new(format!("(float){result}"), Float));
    }

    fn byte_dot(&self, scope: &mut Scope) {
        let [a, b] =
            [(); 2].map(|()| format!("as_{}4({})", self.pick(&[Char, Uchar]), self.scalar(scope, Uint, 1)));
        self.declare(scope, &Value::new(format!("(int)dot({a}, {b})"), Int));
    }

    /// Reals are only added, as `min` and `max` may give either zero.
    fn fold(&self, scope: &mut Scope, group: &str) {
        let scalar = self.pick(&[Int, Uint, Uint, Ulong, Float, Double]);
        let operation = if scalar.is_float() { "add" } else { self.pick(&["add", "min", "max"]) };
        let value = self.scalar(scope, scalar, 1);
        let value = if scalar == Int { value.apply_number("&", 0xffff) } else { value };
        let kind = self.pick(&["reduce", "reduce", "scan_inclusive", "scan_exclusive"]);
        self.declare(scope, &Value::new(format!("{group}_{kind}_{operation}({value})"), scalar));
    }

    /// Half of them under a branch that whole sub-groups take.
    fn exchange_in_sub_group(&self, scope: &mut Scope) {
        let scalar = self.scalar_type();
        let place = self.declare(scope, &self.scalar(scope, scalar, 1));
        let lane = format!("{} % get_sub_group_size()", self.scalar(scope, Uint, 1));
        let call = match self.below(3) {
            0 => format!("sub_group_ballot({}).x & 127", self.condition(scope, 0)),
            _ => format!("sub_group_shuffle({place}, {lane})"),
        };
        let guard = match self.below(4) {
            0 => "if (get_sub_group_id() & 1) ".to_owned(),
            1 => format!("if (sub_group_any({})) ", self.condition(scope, 0)),
            _ => String::new(),
        };
        self.line(format!("{guard}{place} = {call};"));
    }
}
