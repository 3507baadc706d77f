//! What the work-items of a group do together, across barriers.

use clbake_harness::Scalar::{self, Int, Uint};

use super::Generator;
use super::scope::{Array, Role, Scope};
use super::value::Value;

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

impl Generator {
    /// Only for a converged scope.
    pub fn group_statement(&self, scope: &mut Scope) {
        let Some(lid) = scope.find("lid").cloned() else { return };
        match self.below(12) {
            0 | 1 => self.line(BARRIER),
            2..5 => self.exchange(scope, &lid),
            5 => self.fill_in_strides(scope, &lid),
            6 | 7 => self.reduce(scope, &lid),
            8 => self.count_locally(scope, &lid),
            9 => self.exchange_in_call(scope, &lid),
            10 => self.exchange_globally(scope, &lid),
            _ => self.broadcast(scope, &lid),
        }
    }

    /// New local memory, declared in the kernel or passed to it. The name is a pointer that this
    /// statement declares, so that nothing can read the memory if the shrinker removes its filling.
    fn tile(&self, scope: &Scope, scalar: Scalar, length: i128) -> Array {
        let memory = if self.chance(35) {
            self.parameter(&format!("__local {scalar} *"), "shared", format!("local {scalar}[{length}]"))
        } else {
            let name = self.name("shared");
            self.local_arrays.borrow_mut().push(format!("__local {scalar} {name}[{length}];"));
            name
        };
        let name = self.name("t");
        self.line(format!("__local {scalar} *{name} = {memory};"));
        if scope.depth > 0 {
            // In a loop, others may still be reading what the last round wrote.
            self.line(BARRIER);
        }
        Array { name, scalar, length, private: false }
    }

    /// Ends the writing of a tile. From here on all of it may be read.
    fn publish(&self, scope: &mut Scope, tile: Array) {
        self.line(BARRIER);
        self.declare(scope, &self.element(scope, &tile));
        scope.arrays.push(tile);
    }

    fn filled_tile(&self, scope: &Scope, lid: &Value, scalar: Scalar) -> Array {
        let value = self.scalar(scope, scalar, 1);
        let tile = self.tile(scope, scalar, lid.high + 1);
        let index = if self.chance(80) { lid.text.clone() } else { format!("{} - {lid}", lid.high) };
        self.line(format!("{}[{index}] = {value};", tile.name));
        tile
    }

    fn exchange(&self, scope: &mut Scope, lid: &Value) {
        self.publish(scope, self.filled_tile(scope, lid, self.scalar_type()));
    }

    fn for_each_element(
        &self,
        scope: &Scope,
        lid: &Value,
        tile: &Array,
        value: impl FnOnce(&Scope) -> Value,
    ) {
        let (counter, items) = (self.name("i"), self.known(scope, lid.high + 1, Int));
        let mut body = scope.nested(false);
        body.add(Value::new(&counter, Int).within(0, tile.length - 1), Role::Coordinate, false);
        self.line(format!("for (int {counter} = lid; {counter} < {}; {counter} += {items}) {{", tile.length));
        self.line(format!("{}[{counter}] = {};", tile.name, value(&body)));
        self.line("}");
    }

    fn fill_in_strides(&self, scope: &mut Scope, lid: &Value) {
        let tile = self.tile(scope, self.scalar_type(), self.number(1..=3 * lid.high + 3));
        self.for_each_element(scope, lid, &tile, |body| self.scalar(body, tile.scalar, 1));
        self.publish(scope, tile);
    }

    /// A tree or a scan, with a barrier at each step.
    fn reduce(&self, scope: &mut Scope, lid: &Value) {
        let tile = self.filled_tile(scope, lid, self.scalar_type());
        let (step, items) = (self.name("s"), self.known(scope, tile.length, lid.scalar));
        let at = |index: &str| Value::new(format!("{}[{index}]", tile.name), tile.scalar);
        let kind = self.below(4);
        let half = (tile.length as u64).next_power_of_two() / 2;
        self.line(match kind {
            0 | 1 => format!("for ({} {step} = {half}; {step} > 0; {step} >>= 1) {{", lid.scalar),
            _ => format!("for ({} {step} = 1; {step} < {items}; {step} *= 2) {{", lid.scalar),
        });
        self.line(BARRIER);
        if kind == 3 {
            let earlier = Value::new(self.name("earlier"), tile.scalar);
            self.line(format!(
                "{} {earlier} = lid >= {step} ? {} : 0;",
                tile.scalar,
                at(&format!("lid - {step}"))
            ));
            self.line(BARRIER);
            self.update(&at("lid"), &earlier);
        } else {
            let active = if kind == 2 { format!("lid % (2 * {step}) == 0") } else { format!("lid < {step}") };
            let is_whole_tree = tile.length.count_ones() == 1;
            let inside = if is_whole_tree { String::new() } else { format!(" && lid + {step} < {items}") };
            self.line(format!("if ({active}{inside}) {{"));
            self.update(&at("lid"), &at(&format!("lid + {step}")));
            self.line("}");
        }
        self.line("}");
        if let Some(group) = scope.find("group") {
            self.line(format!("if (lid == 0) {} = {};", self.output_at(group, tile.scalar, 1), at("0")));
        }
        self.publish(scope, tile);
    }

    fn count_locally(&self, scope: &mut Scope, lid: &Value) {
        let tile = self.tile(scope, self.pick(&[Int, Uint]), self.pick(&[1, 4, 16, 100]));
        self.for_each_element(scope, lid, &tile, |_| Value::literal(77, tile.scalar));
        self.line(BARRIER);
        self.counted_loop(&mut scope.nested(false), |body| {
            let address = format!("&{}", self.element(body, &tile));
            self.commutative_atomic(&address, &self.scalar(body, tile.scalar, 1));
        });
        self.publish(scope, tile);
    }

    fn exchange_in_call(&self, scope: &mut Scope, lid: &Value) {
        let tile = self.tile(scope, self.scalar_type(), lid.high + 1);
        let scalar = tile.scalar;
        let function = self.helper(
            |name| format!("{scalar} {name}(__local {scalar} *tile, int mine, int other, {scalar} value)"),
            || {
                ["tile[mine] = value;", BARRIER, "return tile[other];"]
                    .iter()
                    .for_each(|line| self.line(line))
            },
        );
        let other = self.confined(scope, &self.index(scope), tile.length);
        let call = format!("{function}({}, lid, {other}, {})", tile.name, self.scalar(scope, scalar, 1));
        self.declare(scope, &Value::new(call, scalar));
    }

    fn exchange_globally(&self, scope: &mut Scope, lid: &Value) {
        let Some(group) = scope.find("group") else { return };
        let (scalar, length, name) = (self.scalar_type(), lid.high + 1, self.name("t"));
        let buffer = self.output_buffer(scalar, 1, (group.high + 1) * length);
        self.line(format!("__global {scalar} *{name} = {buffer} + group * {length};"));
        let fence = "barrier(CLK_GLOBAL_MEM_FENCE);";
        self.line(format!("{fence} {name}[lid] = {}; {fence}", self.scalar(scope, scalar, 1)));
        self.declare(scope, &self.element(scope, &Array { name, scalar, length, private: false }));
    }

    /// One work-item's value becomes the group's, and may then steer it.
    fn broadcast(&self, scope: &mut Scope, lid: &Value) {
        let tile = self.tile(scope, Int, 1);
        let value = self.scalar(scope, Int, 1).apply_number("&", 15);
        self.line(format!("if (lid == {}) {}[0] = {value};", self.number(0..=lid.high), tile.name));
        self.line(BARRIER);
        let shared = value.renamed(self.name("c"));
        self.line(format!("const int {shared} = {}[0];", tile.name));
        scope.add(shared, Role::Coordinate, true);
        self.assign(scope);
    }
}
