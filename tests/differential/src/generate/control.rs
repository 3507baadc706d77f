//! Branches, loops and jumps. Every loop has a small bound.

use clbake_harness::Scalar::{Int, Uint};

use super::Generator;
use super::kernel::IDS;
use super::scope::{Role, Scope};
use super::value::Value;

impl Generator {
    /// Whether a whole group is to go the same way, and the scope in which to make that choice.
    fn choosing(&self, scope: &Scope) -> (bool, Scope) {
        let together = self.chance(if scope.converged { 65 } else { 35 });
        (together, if together { scope.uniform_part() } else { scope.clone() })
    }

    pub fn branch(&self, scope: &Scope) {
        let (together, choosing) = self.choosing(scope);
        let mut then = scope.nested(together);
        let condition = if !together && self.chance(50) {
            self.guard(&mut then).holds
        } else {
            self.condition(&choosing, 1)
        };
        self.line(format!("if ({condition}) {{"));
        self.statements(&mut then);
        if self.chance(40) {
            self.line("} else {");
            self.statements(&mut scope.nested(together));
        }
        self.line("}");
    }

    /// No barrier may follow. What does follow relies on the guard, so this is not removable.
    pub fn leave_unless_guarded(&self, scope: &mut Scope) {
        scope.converged = false;
        self.line(format!("if {} return;", self.guard(scope).fails));
    }

    pub fn jump(&self, scope: &Scope) {
        let Some(jump) = self.any(scope.jumps.iter().filter(|jump| scope.converged || !jump.together)) else {
            return self.assign(scope);
        };
        let choosing = if jump.together { scope.uniform_part() } else { self.choosing(scope).1 };
        self.line(format!("if ({}) {}", self.condition(&choosing, 0), jump.statement));
    }

    fn loop_body(scope: &Scope, together: bool) -> Scope {
        let mut body = scope.nested(together);
        body.allow_jump("break;");
        body.allow_jump("continue;");
        body
    }

    /// From 0 to 7, and less when deeply nested.
    fn trip_count(&self, choosing: &Scope, together: bool) -> Value {
        let most = if choosing.depth > 1 { 3 } else { 7 };
        match together && self.chance(75) {
            true => self.known(choosing, self.number(0..=most).max(self.number(0..=most)), Int),
            false => self.scalar(choosing, Int, 1).apply_number("&", most),
        }
    }

    pub fn counted_loop(&self, scope: &mut Scope, write_body: impl FnOnce(&mut Scope)) {
        let (together, choosing) = self.choosing(scope);
        let (counter, count) = (self.name("i"), self.trip_count(&choosing, together));
        // The body may change what the count is made of, so it is worked out first.
        let end = count.renamed(self.name("end"));
        self.line(format!("const int {end} = {count};"));
        let last = (end.high - 1).max(0);
        let (start, test, step, low, high) = match self.below(8) {
            0 => (format!("{end} - 1"), ">= 0".to_owned(), "--", 0, last),
            1 => (format!("-{end} / 2"), format!("<= {end} / 2"), "++", -end.high / 2, end.high / 2),
            2 => ("1".to_owned(), format!("< {end} * 4"), " *= 2", 1, 4 * end.high + 1),
            _ => ("0".to_owned(), format!("< {end}"), "++", 0, last),
        };
        // A counter that outlives its loop is uniform inside it, and varying after a divergent exit.
        let outlives = self.chance(25);
        if outlives {
            self.line(format!("int {counter};"));
        }
        let declaration = if outlives { "" } else { "int " };
        self.line(format!("for ({declaration}{counter} = {start}; {counter} {test}; {counter}{step}) {{"));
        let mut body = Self::loop_body(scope, together);
        let uniform = body.converged;
        body.add(Value::new(&counter, Int).within(low, high), Role::Coordinate, uniform);
        write_body(&mut body);
        self.line("}");
        if outlives {
            scope.add(Value::new(&counter, Int).within(low - 1, 2 * high + 1), Role::Coordinate, false);
            self.declare(scope, &Value::new(counter, Int));
        }
    }

    /// A loop that ends on its data, or when its fuel is spent.
    pub fn open_loop(&self, scope: &Scope) {
        let fuel = self.name("fuel");
        self.line(format!("int {fuel} = {};", self.number(2..=6)));
        let test = format!("--{fuel} > 0 && {}", self.condition(scope, 1));
        let (opening, closing) = match self.chance(50) {
            true => (format!("while ({test}) {{"), "}".to_owned()),
            false => ("do {".to_owned(), format!("}} while ({test});")),
        };
        self.line(opening);
        self.statements(&mut Self::loop_body(scope, false));
        self.line(closing);
    }

    /// The work-items of the range, or of each row, share out a longer array.
    pub fn grid_stride_loop(&self, scope: &Scope) {
        let (Some(id), Some(size)) = (scope.find(IDS[0]), scope.find("size_x")) else { return };
        let (counter, scalar) = (self.name("i"), self.index_type());
        let end = self.known(scope, self.number(1..=size.high * 7 / 2), scalar);
        self.line(format!("for ({scalar} {counter} = {id}; {counter} < {end}; {counter} += {size}) {{"));
        let counter = Value::new(counter, scalar).within(0, end.high - 1);
        let mut body = Self::loop_body(scope, false);
        body.add(counter.clone(), Role::Coordinate, false);
        if self.chance(70) {
            let mut by_counter = scope.clone();
            by_counter.narrow(&id.clone().within(0, 0));
            let index = self.unique_index(&by_counter).apply("*", &end).apply("+", &counter);
            let scalar = self.scalar_type();
            let value = self.scalar(&body, scalar, 1);
            self.removable(|| self.line(format!("{} = {value};", self.output_at(&index, scalar, 1))));
        }
        if self.chance(60) {
            self.statements(&mut body);
        }
        self.line("}");
    }

    pub fn switch(&self, scope: &Scope) {
        let (together, choosing) = self.choosing(scope);
        self.line(format!("switch ({} % 5) {{", self.scalar(&choosing, Uint, 1)));
        let labels = ["case 0", "case 1: case 4", "default", "case 2"];
        for label in labels.into_iter().filter(|_| self.chance(65)) {
            let mut body = scope.nested(together);
            body.allow_jump("break;");
            self.line(format!("{label}: {{"));
            self.statements(&mut body);
            self.line(if self.chance(70) { "} break;" } else { "}" });
        }
        self.line("}");
    }

    pub fn forward_goto(&self, scope: &Scope) {
        let label = self.name("skip");
        let mut body = scope.nested(false);
        body.jumps.retain(|jump| jump.together);
        body.allow_jump(&format!("goto {label};"));
        self.line("{");
        self.counted_loop(&mut body, |inner| {
            self.statements(inner);
            self.line(format!("if ({}) goto {label};", self.condition(inner, 0)));
        });
        self.statements(&mut body);
        self.line(format!("}} {label}:;"));
    }

    /// A loop with two entries.
    pub fn irreducible_loop(&self, scope: &Scope) {
        let (together, choosing) = self.choosing(scope);
        let [fuel, top, middle] = ["fuel", "top", "middle"].map(|prefix| self.name(prefix));
        self.line(format!("int {fuel} = {};", self.trip_count(&choosing, together)));
        self.line(format!("if ({}) goto {middle};", self.condition(&choosing, 0)));
        for label in [&top, &middle] {
            self.line(format!("{label}: {{"));
            self.statements(&mut scope.nested(together));
            self.line("}");
        }
        self.line(format!("if (--{fuel} > 0) goto {top};"));
    }
}
