//! A kernel's outline: its range, its ids, a body, and the stores that show what the body did.

use clbake_harness::Scalar::{Int, Long, Uint, Ulong};
use clbake_harness::{Case, Formula, Memory};

use super::scope::{Role, Scope};
use super::value::Value;
use super::{Generator, Kernel};

/// The names of the global ids, which count from the global offset.
pub const IDS: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Cannot tell work-groups apart, so its local size may be null.
    GlobalIds,
    GroupIds,
    Barriers,
}

struct Dimension {
    offset: i128,
    global: i128,
    /// 0 for a null local size.
    local: i128,
}

impl Generator {
    pub fn kernel(self) -> Kernel {
        let likeliest = if self.has_optional_features() { Style::Barriers } else { Style::GlobalIds };
        let style = self.pick(&[Style::GlobalIds, likeliest, Style::GroupIds, Style::Barriers]);
        let range = self.range(style);
        let mut scope = Scope { converged: style == Style::Barriers, ..Scope::default() };
        for (axis, dimension) in range.iter().enumerate() {
            self.declare_ids(&mut scope, style, axis, dimension);
        }
        if style != Style::GlobalIds {
            self.declare_linear_ids(&mut scope, &range);
        }

        scope.allow_jump("return;");
        if !scope.converged && self.chance(45) {
            self.leave_unless_guarded(&mut scope);
        }
        if self.chance(if scope.converged { 5 } else { 35 }) {
            self.idiom(&mut scope);
            if self.terse && self.chance(80) {
                return self.finish(&scope, &range);
            }
        }
        for _ in 0..if self.terse { 1 } else { 2 } {
            self.declare_variable(&mut scope);
        }
        let statements = self.pick(if self.terse { &[1, 1, 2, 2, 3] } else { &[3, 4, 5, 6, 7, 8, 16] });
        self.budget.set(statements + u32::from(scope.converged));
        while self.budget.get() > 0 {
            self.statement(&mut scope);
        }
        if scope.converged && self.chance(30) {
            self.leave_unless_guarded(&mut scope);
        }
        self.finish(&scope, &range)
    }

    fn range(&self, style: Style) -> Vec<Dimension> {
        let count = self.pick(&[1, 1, 2, 2, 2, 3]);
        let widest = if self.chance(75) { 0 } else { self.number(0..=count - 1) };
        let null_local = style == Style::GlobalIds && self.chance(45);
        let has_offset = self.chance(25);
        let has_partial_groups = self.has_optional_features() && style == Style::GlobalIds && self.chance(50);
        let mut room = 256;
        let dimension = |axis| {
            let least = match (axis == widest, count) {
                _ if self.chance(6) => self.number(1..=9),
                (true, 1) => self.number(100..=700),
                (true, _) => self.number(101..=150),
                (false, 2) => self.number(9..=14),
                (false, _) => self.number(2..=9),
            };
            let sizes = [1, 2, 3, 4, 5, 7, 8, 8, 12, 16, 16, 17, 31, 32, 33, 64, 64, 65, 100, 128, 256];
            let fitting = sizes.into_iter().filter(|&size| size <= room && size <= 2 * least);
            let local = if null_local { 0 } else { self.any(fitting).unwrap_or(1) };
            room /= local.max(1);
            let boundary = self.pick(&[0, 0, 0, 1 << 31, 1 << 31, 1 << 32, 5 << 32]);
            let offset = if has_offset { (boundary + self.number(-least..=20)).abs() } else { 0 };
            let multiple = if has_partial_groups { 1 } else { local.max(1) };
            let global = (least as u64).next_multiple_of(multiple as u64).into();
            Dimension { offset, global, local }
        };
        (0..count).map(dimension).collect()
    }

    fn declare_ids(&self, scope: &mut Scope, style: Style, axis: usize, dimension: &Dimension) {
        let &Dimension { offset, global, local } = dimension;
        let name = IDS[axis];
        let scalar = self.pick(&[Int, Int, Int, Uint, Uint, Ulong, Long]);
        let mut declare = |name: &str, text: &str, (low, high), role, uniform| {
            let value = Value::new(name, scalar).within(low, high);
            self.line(format!("const {scalar} {name} = {text};"));
            scope.add(value, role, uniform);
        };
        let id = format!("get_global_id({axis})");
        if offset != 0 {
            declare(&format!("g{name}"), &id, (offset, offset + global - 1), Role::Coordinate, false);
        }
        let from_zero = if style != Style::GlobalIds && self.chance(60) {
            let size = if self.chance(30) { local.to_string() } else { format!("get_local_size({axis})") };
            format!("get_group_id({axis}) * {size} + get_local_id({axis})")
        } else if offset == 0 {
            id
        } else if self.chance(50) {
            format!("{id} - get_global_offset({axis})")
        } else {
            format!("(uint)g{name} - {}", self.parameter("uint", "n", format!("uint = {}", offset as u32)))
        };
        declare(name, &from_zero, (0, global - 1), Role::Coordinate, false);
        let size = format!("get_global_size({axis})");
        declare(&format!("size_{name}"), &size, (global, global), Role::Constant, true);
        if style != Style::GlobalIds {
            let (local_id, group_id) = (format!("get_local_id({axis})"), format!("get_group_id({axis})"));
            declare(&format!("l{name}"), &local_id, (0, local - 1), Role::Coordinate, false);
            declare(&format!("group_{name}"), &group_id, (0, global / local - 1), Role::Coordinate, true);
        }
    }

    /// `lid` numbers the work-items of a group, and `group` the groups.
    fn declare_linear_ids(&self, scope: &mut Scope, range: &[Dimension]) {
        let items: i128 = range.iter().map(|dimension| dimension.local).product();
        let groups = range.iter().map(|dimension| dimension.global).product::<i128>() / items;
        let scalar = self.pick(&[Int, Uint]);
        for (name, id, size, count) in [
            ("lid", "get_local_id", "get_local_size", items),
            ("group", "get_group_id", "get_num_groups", groups),
        ] {
            let terms = (0..range.len()).rev().map(|axis| (axis, format!("{id}({axis})")));
            let linear =
                terms.reduce(|(_, outer), (axis, id)| (axis, format!("({outer} * {size}({axis}) + {id})")));
            self.line(format!("const {scalar} {name} = {};", linear.unwrap_or_default().1));
            scope.add(Value::new(name, scalar).within(0, count - 1), Role::Coordinate, name == "group");
        }
    }

    fn store_variables(&self, scope: &Scope) {
        let in_registers = scope.with_role(Role::Place).filter(|place| place.text.starts_with('v'));
        for place in in_registers {
            self.removable(|| {
                self.line(format!("{} = {place};", self.output(scope, place.scalar, place.lanes)))
            });
        }
        for array in scope.arrays.iter().filter(|array| array.private) {
            let store =
                || format!("{} = {};", self.output(scope, array.scalar, 1), self.element(scope, array));
            self.removable(|| self.line(store()));
        }
    }

    fn finish(self, scope: &Scope, range: &[Dimension]) -> Kernel {
        self.store_variables(scope);
        if self.chance(25) {
            // The runtime then takes the launch for one that is far larger than the caches.
            self.parameter("__global const uchar *", "ballast", "unused uchar[2^28]".to_owned());
        }
        let name = format!("k{}", self.seed);
        let (declarations, args): (Vec<_>, _) = self.parameters.take().into_iter().unzip();
        let mut text = self.helpers.take();
        if range[0].local != 0 && self.chance(10) {
            let [x, y, z] = [0, 1, 2].map(|axis| range.get(axis).map_or(1, |dimension| dimension.local));
            text.lines.push(format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"));
        }
        text.lines.push(format!("__kernel void {name}({}) {{", declarations.join(", ")));
        text.lines.extend(self.local_arrays.take());
        text.append(self.body.take());
        text.lines.push("}".to_owned());

        let sizes = |size: fn(&Dimension) -> i128| match range.iter().any(|dimension| size(dimension) != 0) {
            true => range.iter().map(|dimension| Formula::Number(size(dimension) as u64)).collect(),
            false => Vec::new(),
        };
        let case = Case {
            kernel: name.clone(),
            name,
            global: sizes(|dimension| dimension.global),
            local: sizes(|dimension| dimension.local),
            offset: sizes(|dimension| dimension.offset),
            partial_groups: self.has_optional_features(),
            options: if self.has_optional_features() { "-cl-std=CL3.0" } else { "" }.to_owned(),
            args,
            seed: self.seed,
            memory: self.pick(&[Memory::GuardAfter, Memory::GuardAfter, Memory::GuardBefore]),
            ..Case::default()
        };
        Kernel {
            seed: self.seed,
            case,
            arithmetic: self.arithmetic,
            lines: text.lines,
            removable: text.removable,
        }
    }
}
