//! Expressions, each with bounds on its value. The bounds are what keeps a kernel well defined: a
//! signed operation is written as such only where it cannot overflow, and buffers are sized by them.

use std::fmt;

use clbake_harness::Scalar::{self, *};

#[derive(Clone, Debug)]
pub struct Value {
    pub text: String,
    pub scalar: Scalar,
    pub lanes: usize,
    /// Inclusive, and meaningful only for a scalar integer.
    pub low: i128,
    pub high: i128,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub fn limits(scalar: Scalar) -> (i128, i128) {
    let count = 1 << (8 * scalar.bytes());
    if scalar.is_signed_integer() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

pub fn unsigned(scalar: Scalar) -> Scalar {
    [Uchar, Ushort, Uint, Ulong][scalar.bytes().ilog2() as usize]
}

pub fn type_name(scalar: Scalar, lanes: usize) -> String {
    if lanes == 1 { scalar.to_string() } else { format!("{scalar}{lanes}") }
}

impl Value {
    pub fn new(text: impl ToString, scalar: Scalar) -> Self {
        Self::vector(text, scalar, 1)
    }

    pub fn vector(text: impl ToString, scalar: Scalar, lanes: usize) -> Self {
        let (low, high) = limits(scalar);
        Self { text: text.to_string(), scalar, lanes, low, high }
    }

    pub fn literal(number: i128, scalar: Scalar) -> Self {
        let text = match scalar {
            Int => format!("{number}"),
            Uint => format!("{number}u"),
            Long => format!("{number}L"),
            Ulong => format!("{number}UL"),
            _ => format!("({scalar}){number}"),
        };
        Self::new(if number < 0 { format!("({text})") } else { text }, scalar).within(number, number)
    }

    /// Bounds that the type cannot hold mean that the value wraps, and so say nothing.
    pub fn within(self, low: i128, high: i128) -> Self {
        let (least, most) = limits(self.scalar);
        let (low, high) = if least <= low && high <= most { (low, high) } else { (least, most) };
        Self { low, high, ..self }
    }

    pub fn renamed(&self, text: impl ToString) -> Self {
        Self { text: text.to_string(), ..self.clone() }
    }

    pub fn type_name(&self) -> String {
        type_name(self.scalar, self.lanes)
    }

    /// From an integer to any scalar, or between floating-point types.
    pub fn cast(&self, to: Scalar) -> Self {
        if to == self.scalar {
            return self.clone();
        }
        Self::new(format!("({to}){self}"), to).within(self.low, self.high)
    }

    /// `condition ? self : other`
    pub fn or_else(&self, condition: &str, other: &Self) -> Self {
        let promoted =
            if self.scalar.bytes() < 4 { format!("({})", self.type_name()) } else { String::new() };
        self.renamed(format!("{promoted}({condition} ? {self} : {other})"))
            .within(self.low.min(other.low), self.high.max(other.high))
    }

    /// An integer operator, `min` or `max`, in `self`'s type.
    pub fn apply(&self, operator: &str, other: &Self) -> Self {
        let scalar = self.scalar;
        if scalar.bytes() < 4 {
            return self.cast(Int).apply(operator, other).cast(scalar);
        }
        let (a, b) = (self, &other.cast(scalar));
        let (least, most) = limits(scalar);
        let (low, high) = a.bounds_of(operator, b).unwrap_or((least - 1, most));
        let may_overflow = scalar.is_signed_integer() && (low < least || high > most);
        let text = match operator {
            "min" | "max" => format!("{operator}({a}, {b})"),
            "+" | "-" | "*" | "<<" if may_overflow => {
                format!("({scalar})({} {operator} {})", a.cast(unsigned(scalar)), b.cast(unsigned(scalar)))
            }
            "/" | "%" if b.low <= 0 => {
                format!("({b} != 0 && {b} != ({scalar})-1 ? {a} {operator} {b} : {a})")
            }
            _ => format!("({a} {operator} {b})"),
        };
        Self::new(text, scalar).within(low, high)
    }

    pub fn apply_number(&self, operator: &str, number: i128) -> Self {
        match operator {
            "+" | "-" if number == 0 => self.clone(),
            "+" if number < 0 => self.apply_number("-", -number),
            "*" if number == 1 => self.clone(),
            _ => self.apply(operator, &Self::literal(number, Long).narrowed()),
        }
    }

    fn narrowed(self) -> Self {
        if i32::try_from(self.low).is_ok() { Self::literal(self.low, Int) } else { self }
    }

    fn bounds_of(&self, operator: &str, b: &Self) -> Option<(i128, i128)> {
        let a = self;
        let corners = |operation: fn(i128, i128) -> i128| {
            let all = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
            let all = all.map(|(a, b)| operation(a, b));
            (all.into_iter().fold(i128::MAX, i128::min), all.into_iter().fold(i128::MIN, i128::max))
        };
        let shift_is_plain = b.low >= 0 && b.high < 8 * a.scalar.bytes() as i128;
        Some(match operator {
            "+" => corners(|a, b| a + b),
            "-" => corners(|a, b| a - b),
            "*" => corners(i128::saturating_mul),
            "min" => corners(i128::min),
            "max" => corners(i128::max),
            "/" if b.low > 0 => corners(|a, b| a / b),
            "%" if b.low > 0 => (a.low.clamp(1 - b.high, 0), a.high.clamp(0, b.high - 1)),
            "<<" if shift_is_plain && a.low >= 0 => corners(|a, b| a << b),
            ">>" if shift_is_plain => corners(|a, b| a >> b),
            "&" if a.low >= 0 && b.low >= 0 => (0, a.high.min(b.high)),
            "&" if b.low >= 0 => (0, b.high),
            "|" | "^" if a.low >= 0 && b.low >= 0 => {
                (0, (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Operation = fn(i128, i128) -> i128;

    #[test]
    fn bounds_hold_for_every_pair_of_operands() {
        let operations: [(&str, Operation); 12] = [
            ("+", |a, b| a + b),
            ("-", |a, b| a - b),
            ("*", |a, b| a * b),
            ("/", |a, b| if b == 0 || b == -1 { a } else { a / b }),
            ("%", |a, b| if b == 0 || b == -1 { a } else { a % b }),
            ("&", |a, b| a & b),
            ("|", |a, b| a | b),
            ("^", |a, b| a ^ b),
            ("<<", |a, b| ((a as i32) << (b & 31)).into()),
            (">>", |a, b| a >> (b & 31)),
            ("min", i128::min),
            ("max", i128::max),
        ];
        let ranges = [(-9, -2), (-5, 6), (0, 0), (0, 8), (3, 11)];
        let operand = |(low, high)| Value::new("v", Int).within(low, high);
        for (operator, operation) in operations {
            for (a, b) in ranges.into_iter().flat_map(|a| ranges.map(|b| (a, b))) {
                let result = operand(a).apply(operator, &operand(b));
                for (a, b) in (a.0..=a.1).flat_map(|a| (b.0..=b.1).map(move |b| (a, b))) {
                    assert!((result.low..=result.high).contains(&operation(a, b)), "{a} {operator} {b}");
                }
            }
        }
    }

    #[test]
    fn only_a_sum_that_may_overflow_is_made_unsigned() {
        assert_eq!(Value::new("v", Int).within(0, 9).apply_number("+", 1).text, "(v + 1)");
        assert_eq!(Value::new("v", Int).apply_number("+", 1).text, "(int)((uint)v + (uint)1)");
    }
}
