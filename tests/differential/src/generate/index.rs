//! Indices and guards: the functions of ids on which the vectoriser specialises.

use clbake_harness::Scalar::{self, *};

use super::Generator;
use super::kernel::IDS;
use super::scope::{Role, Scope};
use super::value::{Value, limits};

/// A condition, in both senses.
pub struct Guard {
    pub holds: String,
    pub fails: String,
}

impl Generator {
    pub fn index_type(&self) -> Scalar {
        self.pick(&[Int, Int, Int, Int, Uint, Uint, Ulong, Long])
    }

    fn plain_coordinate(&self, scope: &Scope, scalar: Scalar) -> Value {
        let coordinates = || scope.with_role(Role::Coordinate);
        let chosen = match self.below(10) {
            0..3 => scope.find(IDS[0]),
            3..5 => coordinates().last(),
            _ => self.any(coordinates()),
        };
        chosen.map_or_else(|| self.known(scope, self.number(0..=9), scalar), |value| value.cast(scalar))
    }

    /// An id or a counter, maybe moved, scaled, wrapped or clamped.
    pub fn coordinate(&self, scope: &Scope, scalar: Scalar) -> Value {
        let id = self.plain_coordinate(scope, scalar);
        let known = |number| self.known(scope, number, scalar);
        let moved = || id.apply_number("+", self.pick(&[-4, -2, -1, -1, 1, 1, 2, 5]));
        let extent = id.high.clamp(0, 1000) + 1;
        match self.below(if self.terse { 44 } else { 32 }) {
            0..10 | 32.. => id,
            10..13 => moved(),
            13 | 14 => id.apply(self.pick(&["+", "+", "-"]), &self.plain_coordinate(scope, scalar)),
            15 => known(extent - 1).apply("-", &id),
            16..19 => id.apply_number("*", self.number(2..=4)).apply_number("+", self.number(0..=2)),
            19 => id.apply("*", &known(self.number(0..=5))),
            20..23 => self.confined(scope, &moved(), extent),
            23 => id.apply(self.pick(&["min", "max"]), &known(self.number(0..=extent))),
            24 | 25 => id.apply(self.pick(&["/", "%"]), &known(self.pick(&[1, 2, 3, 4, 8, 10, 32, 37, 64]))),
            26 => id.apply(self.pick(&[">>", "<<"]), &known(self.number(0..=3))),
            27 | 28 => {
                id.apply(self.pick(&["&", "^", "^", "|"]), &known(self.pick(&[1, 2, 3, 7, 8, 16, 63, 64])))
            }
            29 => known(extent - 1).or_else(&format!("{id} == 0"), &id.apply_number("-", 1)),
            30 => id.apply_number("+", self.number(0..=255)).cast(self.pick(&[Uchar, Char])).cast(scalar),
            _ => {
                // Passes the end of `int` or `uint` part of the way along the range.
                let start = self.pick(&[1 << 31, 1 << 32]) - self.number(1..=extent);
                let sum = id.cast(Uint).apply("+", &self.known(scope, start, Uint));
                sum.cast(self.pick(&[Int, Uint])).cast(scalar)
            }
        }
    }

    /// Any integer, though most often a row times a pitch plus a column.
    pub fn index(&self, scope: &Scope) -> Value {
        let scalar = self.index_type();
        if self.chance(6) {
            return self.scalar(scope, self.integer_type(), 1).cast(scalar);
        }
        let column = self.coordinate(scope, scalar);
        if self.chance(45) {
            return column;
        }
        let row = match scope.find(IDS[1]) {
            Some(row) if self.chance(40) => row.cast(scalar).apply_number("+", self.pick(&[0, 0, 0, -1, 1])),
            _ => self.coordinate(scope, scalar),
        };
        let pitch = self.known(scope, column.high.clamp(0, 200) + self.number(1..=2), scalar);
        row.apply("*", &pitch).apply("+", &column)
    }

    /// The index, brought into `0..length` by one of the usual means.
    pub fn confined(&self, scope: &Scope, index: &Value, length: i128) -> Value {
        if index.low >= 0 && index.high < length {
            return index.clone();
        }
        let known = |number| self.known(scope, number, index.scalar);
        let zero = Value::literal(0, index.scalar);
        let confined = match self.below(6) {
            0 | 1 => index.renamed(format!("clamp({index}, {zero}, {})", known(length - 1))),
            2 => index.apply("max", &zero).apply("min", &known(length - 1)),
            3 => index.apply("&", &known((1 << length.ilog2()) - 1)),
            4 if index.low >= -length && index.high < 1 << 30 => {
                let length = known(length);
                index.apply("+", &length).apply("%", &length)
            }
            _ => index.cast(Uint).apply("%", &self.known(scope, length, Uint)),
        };
        confined.within(0, length - 1)
    }

    /// A test of coordinates. `scope` learns the bounds that they have where it holds.
    pub fn guard(&self, scope: &mut Scope) -> Guard {
        let tests: Vec<_> = (0..self.pick(&[1, 1, 1, 2, 2, 3])).map(|_| self.bound_test(scope)).collect();
        let join =
            |side: fn(&Guard) -> &str, operator| tests.iter().map(side).collect::<Vec<_>>().join(operator);
        Guard {
            holds: format!("({})", join(|test| &test.holds, " && ")),
            fails: format!("({})", join(|test| &test.fails, " || ")),
        }
    }

    fn bound_test(&self, scope: &mut Scope) -> Guard {
        let id = match self.any(IDS.iter().filter_map(|name| scope.find(name))) {
            Some(id) if self.chance(50) => id.clone(),
            _ => match self.any(scope.with_role(Role::Coordinate)) {
                Some(coordinate) => coordinate.clone(),
                None => self.known(scope, 1, Int),
            },
        };
        let (low, high) = (id.low, id.high);
        // Most guards in real kernels cut off only an edge.
        let cut = self.number(0..=if self.chance(65) { (high - low).min(12) / 2 } else { high - low });
        let (holds, fails, limit, bounds) = match self.below(12) {
            0..6 => ("<", ">=", high - cut + 1, (low, high - cut)),
            6 => ("<=", ">", high - cut, (low, high - cut)),
            7 => (">", "<=", low + cut - 1, (low + cut, high)),
            8 | 9 => (">=", "<", low + cut, (low + cut, high)),
            10 => ("==", "!=", low + cut / 4, (low + cut / 4, low + cut / 4)),
            _ => ("!=", "==", low + cut, (low, high)),
        };
        let shift = if self.chance(15) { self.number(1..=4) } else { 0 };
        let (least, most) = limits(id.scalar);
        let (left, limit) = if least < limit && limit.max(high) + shift <= most {
            scope.narrow(&id.clone().within(bounds.0, bounds.1));
            (id.apply_number("+", shift), limit + shift)
        } else {
            (id.clone(), limit.clamp(least + 1, most))
        };
        let limit = self.known(scope, limit, id.scalar);
        Guard { holds: format!("{left} {holds} {limit}"), fails: format!("{left} {fails} {limit}") }
    }

    /// A number that differs between any two work-items that reach `scope`.
    pub fn unique_index(&self, scope: &Scope) -> Value {
        let scalar = self.index_type();
        let mut ids: Vec<_> = IDS.iter().filter_map(|name| scope.find(name)).collect();
        if self.chance(25) {
            ids.reverse();
        }
        let mut ids = ids.into_iter().filter(|id| id.low < id.high).map(|id| id.cast(scalar)).rev();
        let outermost = ids.next().unwrap_or(Value::literal(0, scalar));
        ids.fold(outermost, |outer, id| {
            let pitch = self.known(scope, id.high + self.pick(&[1, 1, 1, 4]), scalar);
            outer.apply("*", &pitch).apply("+", &id)
        })
    }

    /// Maps different values of `index`, which is not negative, to different results.
    pub fn permuted(&self, scope: &Scope, index: &Value) -> Value {
        let known = |number| self.known(scope, number, index.scalar);
        match self.below(14) {
            0 => known(index.high).apply("-", index),
            1 | 2 => index.apply_number("*", self.number(2..=4)).apply_number("+", self.number(0..=1)),
            3 => index.apply("*", &known(self.number(1..=3))),
            4 => index.apply("^", &known(self.pick(&[1, 2, 5, 8, 32]))),
            5 => index.apply("+", &known(self.number(1..=70))).apply("%", &known(index.high + 1)),
            _ => index.clone(),
        }
    }
}
