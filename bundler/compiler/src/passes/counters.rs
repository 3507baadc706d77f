//! Counts in the thread's own memory, for a buffer that a kernel only ever adds to.
//!
//! Such additions may happen in any order and at any time before the launch ends. So the start of the
//! buffer has a shadow in scratch, where no core contends, and the wrapper adds that to the buffer once.

use crate::analysis::address;
use crate::analysis::cfg::Cfg;
use crate::idioms::split_before;
use crate::item::{Input, Item};
use crate::llvm::{AtomicOp, Builder, Op, Type, Value};
use crate::scratch::Scratch;
use crate::space;

const SHADOW_BYTES: i64 = 64 << 10;
/// Fewer additions than this do not pay for clearing the shadow and reading it back.
const MIN_WORK_ITEMS: i64 = 1024;
const LINE_COUNTERS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Counters {
    pub arg: usize,
    offset: u64,
    counts_in_a_loop: bool,
}

pub fn shadow_counters(item: &Item, cfg: &Cfg, scratch: &mut Scratch) -> Option<Counters> {
    let is_addition = |atomic: Value| {
        let adds = matches!(
            atomic.atomic_op(),
            Some(AtomicOp::LLVMAtomicRMWBinOpAdd | AtomicOp::LLVMAtomicRMWBinOpSub)
        );
        adds && !atomic.is_used()
            && atomic.is_relaxed()
            && atomic.ty() == Type::int(32)
            && atomic.operand(0).ty().address_space() == space::GLOBAL
    };
    let (arg, buffer, atomics) =
        cfg.instructions().filter(|&atomic| is_addition(atomic)).find_map(|atomic| {
            let buffer = address::object(atomic.operand(0))?;
            let Some(Input::Arg(arg)) = item.input_of(buffer) else { return None };
            let users = final_users(buffer);
            users.iter().all(|&user| is_addition(user)).then_some((arg, buffer, users))
        })?;
    let counts_in_a_loop = atomics.iter().any(|&atomic| cfg.depth[cfg.position_of(atomic)] > 0);
    let offset = scratch.reserve(SHADOW_BYTES as u64, 64);
    for atomic in atomics {
        let head = split_before(atomic);
        let shared = split_before(atomic.next().expect("an atomic is no terminator"));
        head.terminator().erase();
        let builder = Builder::at_end(head);
        // No buffer reaches 2^32 bytes.
        let distance = builder.sub(builder.address_bits(atomic.operand(0)), builder.address_bits(buffer));
        let place = builder.resize(distance, Type::int(32));
        let own = builder.new_block("shadow");
        builder.branch(builder.ult(place, item.param(Input::ShadowedBytes)), own, shared);
        builder.go_to(own);
        let shadow = builder.offset_by(item.param(Input::LocalMemory), offset as i64);
        builder.copy(atomic, &[builder.offset(shadow, builder.resize(place, distance.ty()))]);
        builder.jump(shared.successors()[0]);
    }
    Some(Counters { arg, offset, counts_in_a_loop })
}

/// What uses a pointer, or any address computed from it, other than to compute an address.
fn final_users(pointer: Value) -> Vec<Value> {
    let onward = |user: Value| if user.is(Op::LLVMGetElementPtr) { final_users(user) } else { vec![user] };
    pointer.users().into_iter().flat_map(onward).collect()
}

impl Counters {
    /// Clears the shadow if it is worth using, and gives the value for [`Input::ShadowedBytes`].
    pub fn begin(self, builder: &Builder, scratch: Value, is_alone: Value, work_items: Value) -> Value {
        let is_busy = builder.ule(
            work_items.ty().constant(if self.counts_in_a_loop { 0 } else { MIN_WORK_ITEMS }),
            work_items,
        );
        let is_used = builder.and(is_alone, is_busy);
        self.for_each_line(builder, scratch, is_used, |line, _| {
            builder.store(Type::int(32).vector(LINE_COUNTERS).zero(), line).set_align(4);
        });
        builder.select(is_used, Type::int(32).constant(SHADOW_BYTES), Type::int(32).zero())
    }

    /// Adds the shadow to the buffer. A counter that is still zero may lie past the buffer's end.
    pub fn finish(self, builder: &Builder, scratch: Value, shadowed_bytes: Value, buffer: Value) {
        let int = Type::int(32);
        self.for_each_line(builder, scratch, builder.not(builder.is_zero(shadowed_bytes)), |line, start| {
            let counts = builder.load(int.vector(LINE_COUNTERS), line).set_align(4);
            builder.if_then(builder.not(builder.all(builder.is_zero(counts))), || {
                builder.count_up(start.ty().constant(4 * i64::from(LINE_COUNTERS)), 4, |within| {
                    let count = builder.load(int, builder.offset(line, within));
                    builder.if_then(builder.not(builder.is_zero(count)), || {
                        builder.add_atomically(builder.offset(buffer, builder.add(start, within)), count);
                    });
                });
            });
        });
    }

    fn for_each_line(
        self,
        builder: &Builder,
        scratch: Value,
        is_used: Value,
        body: impl FnOnce(Value, Value),
    ) {
        let shadow = builder.offset_by(scratch, self.offset as i64);
        builder.if_then(is_used, || {
            builder.count_up(
                builder.layout().usize().constant(SHADOW_BYTES),
                4 * i64::from(LINE_COUNTERS),
                |start| body(builder.offset(shadow, start), start),
            );
        });
    }
}
