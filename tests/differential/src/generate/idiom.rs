//! The shapes of everyday kernels, with random details. Chance alone seldom makes them, and the
//! vectoriser's larger rewrites apply to little else.

use clbake_harness::Scalar::{self, *};

use super::Generator;
use super::kernel::IDS;
use super::scope::{Role, Scope};
use super::value::Value;

impl Generator {
    pub fn idiom(&self, scope: &mut Scope) {
        self.removable(|| match self.below(5) {
            0 | 1 => self.product(scope),
            2 | 3 => self.stencil(scope),
            _ => self.pixels(scope),
        });
    }

    /// The first two ids as indices, now and then exchanged. A missing one is 0.
    fn column_and_row(&self, scope: &Scope) -> [Value; 2] {
        let scalar = self.index_type();
        let id = |name| scope.find(name).map_or(Value::literal(0, scalar), |id| id.cast(scalar));
        if self.chance(80) { [id(IDS[0]), id(IDS[1])] } else { [id(IDS[1]), id(IDS[0])] }
    }

    fn at(&self, scope: &Scope, row: &Value, column: &Value) -> Value {
        row.apply("*", &self.known(scope, column.high + self.pick(&[1, 1, 3]), row.scalar)).apply("+", column)
    }

    fn load_at(&self, scalar: Scalar, index: &Value) -> Value {
        Value::new(format!("{}[{index}]", self.input(scalar, index.high + 1).name), scalar)
    }

    /// A long sum of products, each factor walking along a row, down a column, or in a window.
    fn product(&self, scope: &mut Scope) {
        let (element, scalar) =
            self.pick(&[(Float, Float), (Float, Float), (Double, Double), (Uint, Uint), (Uchar, Int)]);
        let [column, row] = self.column_and_row(scope);
        let count = self.known(scope, self.number(1..=40), column.scalar);
        let step = Value::new(self.name("i"), column.scalar).within(0, count.high - 1);
        let walk = |id: &Value, usual: u32| {
            let index = match if self.chance(65) { usual } else { self.below(4) } {
                0 => self.at(scope, id, &step),
                1 => self.at(scope, &step, id),
                2 => id.apply("+", &step),
                _ => step.clone(),
            };
            self.load_at(element, &index)
        };
        let sum = match scalar != Int && self.chance(35) {
            true => self.output(scope, scalar, 1),
            false => self.declare(&mut scope.clone(), &Value::literal(0, Int).cast(scalar)),
        };
        self.line(format!("for ({} {step} = 0; {step} < {count}; {step}++) {{", step.scalar));
        self.line(format!("{sum} += {} * {};", walk(&row, 0), walk(&column, self.pick(&[0, 1, 1]))));
        self.line("}");
        scope.add(sum, Role::Place, false);
    }

    /// A weighted sum of neighbours, with clamped or wrapped borders or with a halo.
    fn stencil(&self, scope: &Scope) {
        let scalar = self.pick(&[Uchar, Uchar, Uchar, Char, Ushort, Float, Float]);
        let [column, row] = self.column_and_row(scope).map(|id| id.cast(Int));
        let halo = self.pick(&[0, 0, 2]);
        let (width, height) = (column.high + 1 + 2 * halo, row.high + 1 + 2 * halo);
        let (image, pitch) = (self.input(scalar, width * height).name, self.known(scope, width, Int));
        let taps = (0..self.number(2..=4)).map(|_| {
            let [x, y] = [(&column, width), (&row, height)].map(|(id, extent)| {
                self.confined(scope, &id.apply_number("+", halo + self.pick(&[-2, -1, 0, 0, 1, 2])), extent)
            });
            Value::new(format!("{image}[{}]", y.apply("*", &pitch).apply("+", &x)), scalar)
        });
        self.line(format!("{} = {};", self.output(scope, scalar, 1), self.blend(scalar, taps)));
    }

    /// A weighted sum of the interleaved channels of one pixel.
    fn pixels(&self, scope: &Scope) {
        let (scalar, channels) = (self.pick(&[Uchar, Uchar, Short, Float]), self.number(2..=4));
        let first = self.unique_index(scope).apply_number("*", channels);
        let image = self.input(scalar, first.high + channels).name;
        let taps = (0..channels).map(|channel| Value::new(format!("{image}[{first} + {channel}]"), scalar));
        self.line(format!("{} = {};", self.output(scope, scalar, 1), self.blend(scalar, taps)));
    }

    /// For bytes, the weights leave the sum now just inside 16 bits and now just outside.
    fn blend(&self, scalar: Scalar, taps: impl Iterator<Item = Value>) -> String {
        let weighted =
            taps.map(|tap| format!("{} * {tap}", self.pick(&[-65, -2, -1, 1, 1, 2, 29, 64, 77, 128])));
        let sum = format!("({})", weighted.collect::<Vec<_>>().join(" + "));
        let shift = self.number(0..=8);
        match self.below(5) {
            _ if scalar.is_float() => sum,
            0 => format!("convert_{scalar}_sat({sum} >> {shift})"),
            1 => format!("min(abs({sum}), 255u)"),
            2 => format!("{sum} / {}", self.pick(&[3, 9, 16, 255])),
            3 => format!("{sum} > {}", self.pick(&[0, 4000, 32767])),
            _ => format!("({sum} + 128) >> {shift}"),
        }
    }
}
