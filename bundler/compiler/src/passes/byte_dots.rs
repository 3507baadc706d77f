//! Dot products of four bytes, which stay whole until their width is known.

use crate::llvm::{Builder, Function, Op, Type, Value};

pub fn is_byte_dot(instruction: Value) -> bool {
    instruction.primitive().as_deref() == Some("byte_dot")
}

/// For those that no gang has widened.
pub fn lower_byte_dots(function: Function) {
    for call in function.instructions().into_iter().filter(|&call| is_byte_dot(call)) {
        let builder = Builder::before(call);
        let sum = in_pairs(&builder, call, [0, 1].map(|side| builder.repeat(call.operand(side), 1)));
        call.replace_and_erase(builder.lane(sum, 0));
    }
}

fn is_signed(call: Value, side: usize) -> bool {
    call.operand(2 + side).as_int() != Some(0)
}

/// Sums of two 16-bit products, for which x86 has an instruction. `sides` are vectors of words.
pub fn in_pairs(builder: &Builder, call: Value, sides: [Value; 2]) -> Value {
    let lanes = sides[0].ty().lanes();
    let (shorts, products) = (Type::int(16).vector(2 * lanes), Type::int(32).vector(2 * lanes));
    let pairs = |raised_by: i64| {
        let [a, b] = [0, 1].map(|side| {
            let raised =
                builder.binary(Op::LLVMShl, builder.bitcast(sides[side], shorts), shorts.constant(raised_by));
            let lower = if is_signed(call, side) { Op::LLVMAShr } else { Op::LLVMLShr };
            builder.resize_signed(builder.binary(lower, raised, shorts.constant(8)), products)
        });
        let product = builder.mul(a, b);
        let [even, odd] = [0, 1].map(|first| builder.pick(product, (0..lanes).map(|lane| 2 * lane + first)));
        builder.add(even, odd)
    };
    builder.add(pairs(0), pairs(8))
}

/// `None` where AArch64's instructions do not fit.
pub fn on_arm(builder: &Builder, call: Value, sides: [Value; 2]) -> Option<Value> {
    let (lanes, words, bytes) = (sides[0].ty().lanes(), Type::int(32).vector(4), Type::int(8).vector(16));
    let name = if is_signed(call, 0) { "aarch64.neon.sdot" } else { "aarch64.neon.udot" };
    let register = |first: u32| {
        let [a, b] = sides.map(|side| builder.bitcast(builder.pick(side, first..first + 4), bytes));
        builder.intrinsic(name, &[words, bytes], &[words.zero(), a, b])
    };
    (lanes >= 4 && is_signed(call, 0) == is_signed(call, 1))
        .then(|| builder.concatenate(&(0..lanes).step_by(4).map(register).collect::<Vec<_>>()))
}
