//! The shapes of everyday kernels, with random details. Chance alone seldom makes them, and the
//! vectoriser's larger rewrites apply to little else.

use clbake_harness::Scalar::{self, *};

use super::Generator;
use super::kernel::IDS;
use super::scope::{Role, Scope};
use super::value::Value;

impl Generator {
    pub fn idiom(&self, scope: &mut Scope) {
        self.removable(|| match self.below(13) {
            0..3 => self.product(scope),
            3..6 => self.stencil(scope),
            6 => self.recurrence(scope),
            7 => self.shuffle_fields(scope),
            8 => self.list_walk(scope),
            9 => self.wide_vectors(scope),
            10 => self.atomic(scope),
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

    /// The start of a row of `length` elements for each work-item, in a new buffer.
    fn own_row(&self, scope: &Scope, scalar: Scalar, length: i128) -> (String, Value) {
        let first = self.unique_index(scope);
        let first = first.apply("*", &self.known(scope, length, first.scalar));
        (self.output_buffer(scalar, 1, first.high + length), first)
    }

    /// Each element of a work-item's row follows from its neighbour or itself, up or down the row.
    fn recurrence(&self, scope: &Scope) {
        let (scalar, length, i) = (
            self.pick(&[Float, Float, Double, Uint, Uchar]),
            self.pick(&[2, 5, 9, 13, 21, 70]),
            self.name("i"),
        );
        let (row, first) = self.own_row(scope, scalar, length);
        let other = match self.below(4) {
            0 => {
                let argument = format!("same {}", self.parameters.borrow().len() - 1);
                self.parameter(&format!("__global {scalar} *"), "alias", argument)
            }
            _ => self.input(scalar, first.high + length).name,
        };
        let end = self.known(scope, length, Int);
        let (heading, step) = match self.chance(70) {
            true => (format!("int {i} = 1; {i} < {end}; {i}++"), "- 1"),
            false => (format!("int {i} = {end} - 2; {i} >= 0; {i}--"), "+ 1"),
        };
        self.line(format!("for ({heading}) {{"));
        let (here, before) = (format!("[{first} + {i}]"), format!("[{first} + {i} {step}]"));
        let [own, theirs] = [60, 50].map(|percent| if self.chance(percent) { &before } else { &here });
        self.line(format!("{row}{here} = {row}{own} - {other}{theirs};"));
        self.line("}");
    }

    /// Reads and writes the fields of a work-item's own record, in any order.
    fn shuffle_fields(&self, scope: &Scope) {
        let (scalar, length) = (self.pick(&[Float, Uint, Uint, Ushort, Uchar, Double]), self.number(2..=9));
        let (row, first) = self.own_row(scope, scalar, length);
        let chosen = self.pick(&[0, 0, 0, 1]);
        let field = || match self.chance(15) {
            true => format!("{row}[{first} + {}]", self.known(scope, chosen, Int)),
            false => format!("{row}[{first} + {}]", self.number(0..=length - 1)),
        };
        for _ in 0..self.number(3..=10) {
            self.line(format!("{} = {} + {};", field(), field(), field()));
        }
    }

    /// A sum over a list whose start and length each work-item reads from memory.
    fn list_walk(&self, scope: &mut Scope) {
        let (scalar, i) = (self.pick(&[Float, Double, Uint]), self.name("i"));
        let byte = || format!("({} & 15)", self.load_at(Uchar, &self.unique_index(scope)));
        let (start, count) = (self.name("c"), byte());
        self.line(format!("const int {start} = {};", byte()));
        let sum = self.declare(&mut scope.clone(), &Value::literal(0, Int).cast(scalar));
        self.line(format!("for (int {i} = {start}; {i} < {start} + {count}; {i}++) {{"));
        let target = self.load_at(Uchar, &Value::new(&i, Int).within(0, 30));
        self.line(format!("{sum} += {};", self.load_at(scalar, &target)));
        self.line("}");
        scope.add(sum, Role::Place, false);
    }

    /// A loop over so many wide vectors that few work-items fit in the registers.
    fn wide_vectors(&self, scope: &mut Scope) {
        let (scalar, lanes, i) = (self.pick(&[Float, Double, Uint]), self.pick(&[8, 16]), self.name("i"));
        let mut inside = scope.clone();
        let sums: Vec<Value> = (0..self.number(1..=4))
            .map(|_| self.declare(&mut inside, &self.load_vector(scope, scalar, lanes)))
            .collect();
        let count = if self.chance(70) {
            self.known(scope, 3, Int)
        } else {
            self.confined(scope, &self.index(scope), 4).cast(Int)
        };
        self.line(format!("for (int {i} = 0; {i} < {count}; {i}++) {{"));
        for (sum, other) in sums.iter().zip(sums.iter().rev()) {
            self.line(format!("{sum} = {sum} + {sum} - {other}.s{} - {other};", self.below(8)));
        }
        self.line("}");
        scope.add(sums[0].clone(), Role::Place, false);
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
