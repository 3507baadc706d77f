//! The choice of statement, and those that only move data.

use clbake_harness::Scalar::*;

use super::Generator;
use super::scope::{Array, Role, Scope};
use super::value::Value;

const DEEPEST: usize = 4;

impl Generator {
    pub fn statement(&self, scope: &mut Scope) {
        self.budget.set(self.budget.get().saturating_sub(1));
        let may_nest = scope.depth < DEEPEST;
        let in_kernel = !scope.in_helper;
        self.removable(|| {
            if self.has_optional_features() && in_kernel && self.chance(40) {
                return self.optional_statement(scope);
            }
            if scope.converged && self.chance(40) {
                return self.group_statement(scope);
            }
            if scope.depth > 0 && self.chance(12) {
                return self.jump(scope);
            }
            match self.below(100) {
                0..16 if may_nest => self.branch(scope),
                16..30 if may_nest => self.counted_loop(scope, |body| self.statements(body)),
                30..34 if may_nest => self.open_loop(scope),
                34..37 if may_nest => self.switch(scope),
                37..39 if may_nest => self.forward_goto(scope),
                39..41 if may_nest => self.irreducible_loop(scope),
                41..45 if may_nest && in_kernel => self.grid_stride_loop(scope),
                45..52 if may_nest => self.accumulate(scope),
                52..55 if may_nest && in_kernel => self.call(scope),
                55..62 if in_kernel => self.store(scope),
                62..64 if in_kernel => self.store_interleaved(scope),
                64..67 if in_kernel => self.store_aliased(scope),
                67..70 if in_kernel => self.atomic(scope),
                70 if in_kernel => self.own_atomic(scope),
                71..73 if in_kernel => self.copy_records(scope),
                73..75 if in_kernel => self.take_settings(scope),
                75..79 => self.declare_array(scope),
                79..81 => self.choose_pointer(scope),
                81..84 => self.declare_coordinate(scope),
                84..87 => self.declare_variable(scope),
                _ => self.assign(scope),
            }
        });
    }

    /// At least one, and as many more as chance and the budget allow.
    pub fn statements(&self, scope: &mut Scope) {
        while self.budget.get() > 0 && self.chance(60) {
            self.statement(scope);
        }
        self.removable(|| self.assign(scope));
    }

    /// A new variable that starts as `value`. The kernel ends by storing those of its outermost level.
    pub fn declare(&self, scope: &mut Scope, value: &Value) -> Value {
        let place = Value::vector(self.name("v"), value.scalar, value.lanes);
        self.line(format!("{} {place} = {value};", place.type_name()));
        scope.add(place.clone(), Role::Place, false);
        place
    }

    pub fn declare_variable(&self, scope: &mut Scope) {
        // One that starts out uniform turns varying only through control flow.
        let source = if self.chance(25) { scope.uniform_part() } else { scope.clone() };
        self.declare(scope, &self.expression(&source, self.scalar_type(), self.lane_count(), self.below(3)));
    }

    fn declare_coordinate(&self, scope: &mut Scope) {
        let value = self.coordinate(scope, self.index_type());
        let name = self.name("c");
        self.line(format!("const {} {name} = {value};", value.scalar));
        scope.add(value.renamed(name), Role::Coordinate, false);
    }

    pub fn assign(&self, scope: &Scope) {
        let array = self.any(scope.arrays.iter().filter(|array| array.private)).filter(|_| self.chance(50));
        let place = match (array, self.any(scope.with_role(Role::Place))) {
            (Some(array), _) => self.element(scope, array),
            (None, Some(place)) => self.part(place),
            (None, None) => return,
        };
        let value = self.expression(scope, place.scalar, place.lanes, self.below(3));
        if self.chance(20) { self.line(format!("{place} = {value};")) } else { self.update(&place, &value) }
    }

    /// Combines `value` into `place` in a way that keeps something of both.
    pub fn update(&self, place: &Value, value: &Value) {
        let scalar = place.scalar;
        let combined = match (scalar.is_float(), place.lanes) {
            (true, _) => format!("{place} {} {value}", self.pick(&["+", "+", "-", "* 0.5f +"])),
            (false, 1) => {
                place.apply_number("*", self.pick(&[1, 1, 3])).apply(self.pick(&["+", "^"]), value).text
            }
            (false, _) => format!("{place} {} {value}", if scalar.is_signed_integer() { "^" } else { "+" }),
        };
        self.line(format!("{place} = {combined};"));
    }

    /// A sum over a loop, as in a matrix product or a filter. Its bounds are known, so it may be narrow.
    fn accumulate(&self, scope: &mut Scope) {
        let scalar = self.pick(&[Int, Int, Float, Float, Double]);
        let in_memory = scalar.is_float() && !scope.in_helper && self.chance(35);
        let sum = match in_memory {
            true => self.output(scope, scalar, 1),
            false => self.declare(&mut scope.clone(), &Value::literal(0, Int).cast(scalar)),
        };
        self.counted_loop(scope, |body| {
            let factor = || match (scalar, body.in_helper) {
                (Int, false) => self.converted(&self.load(body, Uchar), Uchar).cast(Int),
                (Int, true) => self.scalar(body, Uchar, 1).cast(Int),
                (_, false) => self.load(body, scalar).cast(scalar),
                (_, true) => self.scalar(body, scalar, 1),
            };
            let term = if self.chance(70) { format!("{} * {}", factor(), factor()) } else { factor().text };
            self.line(format!("{sum} += {term};"));
        });
        scope.add(sum, Role::Place, false);
    }

    fn declare_array(&self, scope: &mut Scope) {
        let (name, scalar, counter) = (self.name("p"), self.scalar_type(), self.name("i"));
        let length = self.pick(&[2, 3, 4, 4, 5, 8, 9, 16, 70, 300]);
        let mut body = scope.nested(false);
        body.add(Value::new(&counter, Int).within(0, length - 1), Role::Coordinate, false);
        self.line(format!("{scalar} {name}[{length}];"));
        self.line(format!("for (int {counter} = 0; {counter} < {length}; {counter}++) {{"));
        self.line(format!("{name}[{counter}] = {};", self.scalar(&body, scalar, 1)));
        self.line("}");
        scope.arrays.push(Array { name, scalar, length, private: true });
    }

    /// A pointer to one of two variables, or of two buffers.
    fn choose_pointer(&self, scope: &mut Scope) {
        let (scalar, name) = (self.scalar_type(), self.name("q"));
        let in_memory = !scope.in_helper && self.chance(50);
        let [a, b] = [(); 2].map(|()| match in_memory {
            true => self.output(scope, scalar, 1),
            false => self.declare(scope, &self.scalar(scope, scalar, 0)),
        });
        let space = if in_memory { "__global" } else { "__private" };
        self.line(format!("{space} {scalar} *{name} = {} ? &{a} : &{b};", self.condition(scope, 0)));
        scope.add(Value::new(format!("(*{name})"), scalar), Role::Place, false);
        self.assign(scope);
    }

    /// Whole structures, from global memory through a variable and back.
    fn copy_records(&self, scope: &mut Scope) {
        const WORDS: i128 = 4;
        let record = self.name("vr");
        let records =
            self.parameter("__global const Record *", "in", format!("in uint[{}] = bits", 300 * WORDS));
        let source = || format!("{records}[{}]", self.confined(scope, &self.index(scope), 300));
        self.line(format!("Record {record} = {};", source()));
        self.line(format!("if ({}) {record} = {};", self.condition(scope, 0), source()));
        let fields = [("a", Uint), ("b", Short), ("c", Uchar), ("d", Char), ("e[x & 1]", Int)];
        let (field, scalar) = self.pick(&fields);
        let field = Value::new(format!("{record}.{field}"), scalar);
        self.update(&field, &self.scalar(scope, scalar, 1));
        let index = self.unique_index(scope);
        let out =
            self.parameter("__global Record *", "out", format!("out uint[{}]", (index.high + 1) * WORDS));
        self.line(format!("{out}[{index}] = {record};"));
        scope.add(field, Role::Place, false);
    }

    /// A structure passed by value, of which each work-item has its own copy to change.
    fn take_settings(&self, scope: &mut Scope) {
        let fields = [("a", Char), ("b", Double), ("c", Ushort), ("d", Float), ("e", Long), ("f", Uchar)];
        let argument = fields.map(|(_, scalar)| format!("{scalar} = 0..100")).join("; ");
        let settings = self.parameter("Settings", "vs", argument);
        let role = self.pick(&[Role::Place, Role::Constant]);
        for (field, scalar) in [self.pick(&fields[..3]), self.pick(&fields[3..])] {
            scope.add(Value::new(format!("{settings}.{field}"), scalar), role, role == Role::Constant);
        }
        self.assign(scope);
    }

    /// Writes a function beside the kernel.
    pub fn helper(&self, heading: impl FnOnce(&str) -> String, write_body: impl FnOnce()) -> String {
        let name = self.name(&format!("k{}_f", self.seed));
        let kernel = self.body.take();
        self.line(format!("{} {{", heading(&name)));
        write_body();
        self.line("}");
        self.helpers.borrow_mut().append(self.body.replace(kernel));
        name
    }

    fn call(&self, scope: &mut Scope) {
        let (scalar, other) = (self.scalar_type(), self.scalar_type());
        let position = self.coordinate(scope, Int);
        let mut inside = Scope { in_helper: true, depth: scope.depth + 1, ..Scope::default() };
        inside.add(position.renamed("at"), Role::Coordinate, false);
        inside.add(Value::new("a", scalar), Role::Place, false);
        inside.add(Value::new("(*b)", other), Role::Place, false);
        inside.allow_jump("return a;");
        let function = self.helper(
            |name| format!("{scalar} {name}(int at, {scalar} a, {other} *b)"),
            || {
                self.statement(&mut inside);
                self.statements(&mut inside);
                self.line(format!("return {};", self.scalar(&inside, scalar, 1)));
            },
        );
        let argument = self.scalar(scope, scalar, 1);
        let changed = self.declare(scope, &self.scalar(scope, other, 0));
        self.declare(scope, &Value::new(format!("{function}({position}, {argument}, &{changed})"), scalar));
    }
}
