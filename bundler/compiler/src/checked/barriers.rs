//! Makes sure that a group's work-items all wait at the same barrier.
//!
//! Each notes in local memory where it stops, and after a barrier compares that with the note of the
//! next in a ring. Two sets of notes take turns, as that one may have gone on to its next stop.

use super::{Checker, ask};
use crate::llvm::{Builder, Function, Op, Type, Value};
use crate::passes::barriers::is_barrier;
use crate::passes::variables::GROUP_MEMORY;
use crate::space;

pub struct Barriers {
    barriers: Vec<Value>,
    returns: Vec<Value>,
}

impl Barriers {
    pub fn of(kernel: Function) -> Self {
        let all =
            |test: fn(Value) -> bool| kernel.instructions().into_iter().filter(|&step| test(step)).collect();
        Self { barriers: all(is_barrier), returns: all(|step| step.is(Op::LLVMRet)) }
    }

    pub fn check(self, checker: &mut Checker, max_group_size: u32) {
        if self.barriers.is_empty() {
            return;
        }
        let (kernel, int) = (checker.kernel, Type::int(32));
        let notes = int.array(2 * u64::from(max_group_size)).poison();
        let notes = kernel.add_variable(&format!("{GROUP_MEMORY}.stops"), notes, space::LOCAL).set_align(4);
        let top = Builder::at_start(kernel.entry());
        let turn = top.slot(kernel.layout().usize());
        top.set(turn, turn.held_type().zero());
        let [own, next] = ring(&top);
        let note_of = |builder: &Builder, item: Value| {
            builder.step(notes, builder.add(builder.add(item, item), builder.get(turn)), 4)
        };
        for builder in self.returns.into_iter().map(Builder::before) {
            builder.store(int.zero(), note_of(&builder, own));
        }
        for (number, barrier) in (1..).zip(self.barriers) {
            let (before, after) = (Builder::before(barrier), Builder::after(barrier));
            let resume = barrier.next().expect("a call is no terminator");
            before.store(int.constant(number), note_of(&before, own));
            let agrees = after.eq(after.load(int, note_of(&after, next)), int.constant(number));
            after.set(turn, after.xor(after.get(turn), own.ty().constant(1)));
            checker.require(
                agrees,
                resume,
                barrier,
                "waits at a barrier that not all of its group reach",
                &[],
            );
        }
    }
}

/// The work-item's linear id in its group, and the one after it.
fn ring(builder: &Builder) -> [Value; 2] {
    let usize = builder.layout().usize();
    let (mut own, mut count) = (usize.zero(), usize.constant(1));
    for dimension in 0..3 {
        let [id, size, group, range] =
            ["local_id", "local_size", "group_id", "global_size"].map(|what| ask(builder, what, dimension));
        own = builder.add(own, builder.mul(id, count));
        count = builder.mul(count, builder.min_unsigned(size, builder.sub(range, builder.mul(group, size))));
    }
    let next = builder.add_constant(own, 1);
    [own, builder.select(builder.eq(next, count), usize.zero(), next)]
}
