//! Expressions of vector types.

use clbake_harness::Scalar;

use super::Generator;
use super::scope::Scope;
use super::value::{Value, type_name};

impl Generator {
    /// 1 for a scalar.
    pub fn lane_count(&self) -> usize {
        match self.below(100) {
            0 => self.pick(&[8, 16]),
            1..14 => self.pick(&[2, 2, 3, 4, 4]),
            _ => 1,
        }
    }

    /// A scalar of the value, assignable if the value is.
    pub fn component(&self, value: &Value) -> Value {
        if value.lanes == 1 { value.clone() } else { self.swizzle(value, 1) }
    }

    fn swizzle(&self, vector: &Value, lanes: usize) -> Value {
        let digits: String = (0..lanes).map(|_| format!("{:x}", self.below(vector.lanes as u32))).collect();
        Value::vector(format!("({vector}).s{digits}"), vector.scalar, lanes)
    }

    /// The value or some of its lanes, to assign to.
    pub fn part(&self, place: &Value) -> Value {
        match self.below(4) {
            0 => self.component(place),
            1 if place.lanes >= 4 => {
                let half = self.pick(&["lo", "hi", "even", "odd"]);
                Value::vector(format!("({place}).{half}"), place.scalar, place.lanes / 2)
            }
            _ => place.clone(),
        }
    }

    pub fn vector(&self, scope: &Scope, scalar: Scalar, lanes: usize, depth: u32) -> Value {
        if depth == 0 {
            return self.vector_leaf(scope, scalar, lanes);
        }
        let operand = || self.vector(scope, scalar, lanes, self.below(depth));
        let text = match self.below(8) {
            0 => {
                format!("({} {} {} ? {} : {})", operand(), self.comparison(), operand(), operand(), operand())
            }
            1 => return self.swizzle(&operand(), lanes),
            2 => format!("({} ? {} : {})", self.condition(scope, 0), operand(), operand()),
            _ if scalar.is_float() => return self.float(scalar, lanes, operand),
            3 => format!("{}({}, {})", self.pick(&["min", "max", "add_sat", "hadd"]), operand(), operand()),
            4 => format!("({} >> {})", operand(), self.number(1..=7)),
            _ if scalar.is_signed_integer() => {
                format!("({} {} {})", operand(), self.pick(&["&", "^"]), operand())
            }
            _ => format!("({} {} {})", operand(), self.pick(&["+", "-", "*", "^"]), operand()),
        };
        Value::vector(text, scalar, lanes)
    }

    fn vector_leaf(&self, scope: &Scope, scalar: Scalar, lanes: usize) -> Value {
        let name = type_name(scalar, lanes);
        let vectors = scope.variables.iter().map(|variable| &variable.value).filter(|value| value.lanes > 1);
        let source = match (self.below(8), self.any(vectors)) {
            (0..4, Some(vector)) if vector.lanes == lanes => vector.clone(),
            (0..4, Some(vector)) => self.swizzle(vector, lanes),
            (0..6, _) if !scope.in_helper => {
                self.load_vector(scope, if self.chance(75) { scalar } else { self.scalar_type() }, lanes)
            }
            (6, _) if lanes <= 4 => {
                let parts: Vec<_> = (0..lanes).map(|_| self.scalar(scope, scalar, 0).text).collect();
                Value::vector(format!("({name})({})", parts.join(", ")), scalar, lanes)
            }
            _ => Value::vector(format!("({name})({})", self.scalar(scope, scalar, 0)), scalar, lanes),
        };
        if source.scalar == scalar {
            return source;
        }
        let saturate = !scalar.is_float() && (source.scalar.is_float() || self.chance(50));
        Value::vector(
            format!("convert_{name}{}({source})", if saturate { "_sat" } else { "" }),
            scalar,
            lanes,
        )
    }
}
