//! Scalar expressions and conditions. None has a side effect.

use clbake_harness::Scalar::{self, *};

use super::scope::Scope;
use super::value::{Value, limits, unsigned};
use super::{Arithmetic, Generator};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    pub fn integer_type(&self) -> Scalar {
        self.pick(&[Int, Int, Int, Int, Uint, Uint, Uchar, Uchar, Char, Short, Ushort, Long, Ulong])
    }

    pub fn scalar_type(&self) -> Scalar {
        if self.chance(30) { self.pick(&[Float, Float, Float, Double]) } else { self.integer_type() }
    }

    pub fn expression(&self, scope: &Scope, scalar: Scalar, lanes: usize, depth: u32) -> Value {
        let depth = if self.terse { depth.min(self.below(2)) } else { depth };
        if lanes > 1 {
            self.vector(scope, scalar, lanes, depth)
        } else if depth == 0 {
            self.leaf(scope, scalar)
        } else if self.chance(8) {
            let other = self.scalar(scope, scalar, depth - 1);
            self.scalar(scope, scalar, depth - 1).or_else(&self.condition(scope, 0), &other)
        } else if self.chance(10) {
            self.converted(&self.scalar(scope, self.scalar_type(), depth - 1), scalar)
        } else if scalar.is_float() {
            self.float(scalar, 1, || self.scalar(scope, scalar, depth - 1))
        } else {
            self.integer(scope, scalar, depth - 1)
        }
    }

    /// At most `depth` operators deep.
    pub fn scalar(&self, scope: &Scope, scalar: Scalar, depth: u32) -> Value {
        self.expression(scope, scalar, 1, if self.chance(25) { 0 } else { depth })
    }

    /// A known number, which the compiler may or may not be told.
    pub fn known(&self, scope: &Scope, number: i128, scalar: Scalar) -> Value {
        let literal = Value::literal(number, scalar);
        if scope.in_helper
            || self.parameters.borrow().len() > 40
            || number.abs() >> 52 != 0
            || self.chance(35)
        {
            return literal;
        }
        literal.renamed(self.parameter(&scalar.to_string(), "n", format!("{scalar} = {number}")))
    }

    fn constant(&self, scalar: Scalar) -> Value {
        if scalar.is_float() {
            let number = self.pick(&["0.0", "1.0", "-1.0", "0.5", "2.0", "0.1", "-3.7", "255.0", "1e-3"]);
            return Value::new(format!("({number}{})", if scalar == Float { "f" } else { "" }), scalar);
        }
        let (least, most) = limits(scalar);
        let number = match self.below(8) {
            0 => self.number(least + 1..=most),
            1 => self.pick(&[least + 1, most, 127, 128, 255, 256, 32767, 65535]),
            _ => self.number(-3..=17),
        };
        Value::literal(number.clamp(least + 1, most), scalar)
    }

    fn leaf(&self, scope: &Scope, scalar: Scalar) -> Value {
        // Later variables are likelier, so that what a statement declares gets used.
        let count = scope.variables.len() as u32;
        let latest = (0..3).map(|_| self.below(count.max(1))).max().unwrap_or(0);
        let value = match (self.below(10), scope.variables.get(latest as usize)) {
            (0..5, Some(variable)) => self.component(&variable.value),
            (5..9, _) if !scope.in_helper => self
                .load(scope, if self.chance(60) { scalar } else { self.pick(&[Uchar, Uchar, Char, Short]) }),
            _ => self.constant(scalar),
        };
        self.converted(&value, scalar)
    }

    pub fn converted(&self, value: &Value, to: Scalar) -> Value {
        if to.is_float() || value.scalar == to || !value.scalar.is_float() && self.chance(85) {
            value.cast(to)
        } else if value.scalar.is_float() && self.chance(50) {
            // `fmax` also turns a NaN into a number.
            let from = value.scalar;
            Value::new(format!("({to})fmin(fmax({value} * 9, ({from})0), ({from})100)"), to).within(0, 100)
        } else {
            let rounding = if value.scalar.is_float() { self.pick(&["", "_rte", "_rtn"]) } else { "" };
            Value::new(format!("convert_{to}_sat{rounding}({value})"), to)
        }
    }

    fn integer(&self, scope: &Scope, scalar: Scalar, depth: u32) -> Value {
        let operand = || self.scalar(scope, scalar, depth);
        let a = operand();
        let call = |text: String| Value::new(text, scalar);
        match self.below(20) {
            0..10 => a.apply(self.pick(&["+", "+", "+", "-", "-", "*", "*", "&", "|", "^"]), &operand()),
            10 | 11 => a.apply_number(self.pick(&[">>", ">>", "<<"]), self.number(1..=9)),
            12 => a.apply(self.pick(&[">>", "<<"]), &operand()),
            13 => a.apply(self.pick(&["/", "%"]), &operand()),
            14 => {
                a.apply(self.pick(&["/", "%"]), &self.known(scope, self.pick(&[1, 2, 3, 7, 9, 16, 255]), Int))
            }
            15 | 16 => a.apply(self.pick(&["min", "max"]), &operand()),
            17 => Value::new(format!("({})", self.condition(scope, 0)), Int).within(0, 1).cast(scalar),
            18 => {
                let function = self.pick(&["add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"]);
                call(format!("{function}({a}, {})", operand()))
            }
            _ => match self.below(3) {
                0 => call(format!("{}({a})", self.pick(&["clz", "popcount"]))).within(0, 64),
                1 => Value::new(format!("abs_diff({a}, {})", operand()), unsigned(scalar)).cast(scalar),
                _ => call(format!("({scalar})~{a}")),
            },
        }
    }

    /// Nothing here shows a NaN's sign or payload, or which zero `fmin` and `fmax` choose.
    pub fn float(&self, scalar: Scalar, lanes: usize, operand: impl Fn() -> Value) -> Value {
        let a = operand();
        let text = match self.below(16) {
            0..7 => format!("({a} {} {})", self.pick(&["+", "+", "-", "*", "*", "/"]), operand()),
            7..10 => format!("({a} * {} {} {})", operand(), self.pick(&["+", "-"]), operand()),
            10 => format!("({}({a}, {}) + 0)", self.pick(&["fmin", "fmax"]), operand()),
            11 => format!("sqrt(fabs({a}))"),
            12 if lanes == 1 => format!("fma({a}, {}, {})", operand(), operand()),
            13 if lanes == 1 && self.arithmetic == Arithmetic::Native => {
                format!("{}({a})", self.pick(&["exp", "log", "sin", "cos", "tanh", "rsqrt"]))
            }
            _ => format!("{}({a})", self.pick(&["-", "fabs", "floor", "ceil", "trunc", "rint"])),
        };
        Value::vector(if text.starts_with('-') { format!("({text})") } else { text }, scalar, lanes)
    }

    pub fn comparison(&self) -> &'static str {
        self.pick(&COMPARISONS)
    }

    pub fn condition(&self, scope: &Scope, depth: u32) -> String {
        let depth = if self.terse && self.chance(60) { 0 } else { depth };
        match self.below(10) {
            0 | 1 if depth > 0 => {
                let (a, b) = (self.condition(scope, depth - 1), self.condition(scope, depth - 1));
                format!("({a} {} {b})", self.pick(&["&&", "||"]))
            }
            2 | 3 => self.guard(&mut scope.clone()).holds,
            4 => {
                let a = self.coordinate(scope, Int);
                format!("{a} {} {}", self.comparison(), self.coordinate(scope, Int))
            }
            5 | 6 => format!("({} & {}) != 0", self.scalar(scope, Uint, depth), self.pick(&[1, 2, 3, 8, 64])),
            7 => format!("{} % {} == 0", self.scalar(scope, Uint, depth), self.pick(&[2, 3, 5, 61])),
            _ => {
                let scalar = self.scalar_type();
                let a = self.scalar(scope, scalar, depth);
                format!("{a} {} {}", self.pick(&COMPARISONS[..4]), self.scalar(scope, scalar, 0))
            }
        }
    }
}
