//! Short sequences of instructions that several passes build.

use rustc_hash::FxHashMap;

use crate::llvm::{Block, Builder, Function, Op, Place, Type, Value};

/// Addresses.
impl Builder {
    pub fn offset(&self, base: Value, bytes: Value) -> Value {
        self.element_address(Type::int(8), base, &[bytes])
    }

    pub fn offset_by(&self, base: Value, bytes: i64) -> Value {
        self.offset(base, self.layout().usize().constant(bytes))
    }

    /// `base + index * bytes`.
    pub fn step(&self, base: Value, index: Value, bytes: u64) -> Value {
        self.element_address(Type::int(8).array(bytes), base, &[index])
    }

    /// A field of an ABI struct of pointer-sized words, given its offset on this machine.
    pub fn word(&self, record: Value, host_offset: usize) -> Value {
        let usize = self.layout().usize();
        self.element_address(usize, record, &[usize.constant((host_offset / size_of::<usize>()) as i64)])
    }

    pub fn in_space(&self, pointer: Value, address_space: u32) -> Value {
        self.cast(Op::LLVMAddrSpaceCast, pointer, Type::pointer(address_space))
    }

    pub fn address_bits(&self, pointer: Value) -> Value {
        self.cast(Op::LLVMPtrToInt, pointer, pointer.ty().with_scalar(self.layout().usize()))
    }
}

/// Integers.
impl Builder {
    pub fn min_unsigned(&self, left: Value, right: Value) -> Value {
        self.intrinsic("umin", &[left.ty()], &[left, right])
    }

    pub fn add_constant(&self, value: Value, constant: i64) -> Value {
        self.add(value, value.ty().constant(constant))
    }

    pub fn and_constant(&self, value: Value, constant: i64) -> Value {
        self.and(value, value.ty().constant(constant))
    }

    pub fn is_zero(&self, value: Value) -> Value {
        self.eq(value, value.ty().zero())
    }

    pub fn all_of(&self, conditions: impl IntoIterator<Item = Value>) -> Value {
        conditions
            .into_iter()
            .reduce(|all, next| self.and(all, next))
            .unwrap_or_else(|| Type::bool().constant(1))
    }

    /// The unsigned quotient and remainder, for a divisor that is not zero.
    pub fn divide_natively(&self, dividend: Value, divisor: Value) -> (Value, Value) {
        (self.binary(Op::LLVMUDiv, dividend, divisor), self.binary(Op::LLVMURem, dividend, divisor))
    }

    /// A division or remainder that cannot trap. A zero divisor counts as 1.
    pub fn divide(&self, op: Op, dividend: Value, divisor: Value) -> Value {
        let ty = divisor.ty();
        if is_safe_divisor(divisor) {
            return self.binary(op, dividend, divisor);
        }
        let divisor = self.freeze(divisor);
        if matches!(op, Op::LLVMUDiv | Op::LLVMURem) {
            return self.binary(op, dividend, self.select(self.is_zero(divisor), ty.constant(1), divisor));
        }
        // The test looks at the divisor alone, so that one that is the same for all work-items stays so.
        let is_zero_or_minus_one = self.ule(self.add_constant(divisor, 1), ty.constant(1));
        let result = self.binary(op, dividend, self.select(is_zero_or_minus_one, ty.constant(1), divisor));
        if op == Op::LLVMSRem {
            return result;
        }
        self.select(self.eq(divisor, ty.constant(-1)), self.sub(ty.zero(), result), result)
    }
}

pub fn is_division(instruction: Value) -> bool {
    matches!(instruction.op(), Some(Op::LLVMUDiv | Op::LLVMSDiv | Op::LLVMURem | Op::LLVMSRem))
}

pub fn is_safe_divisor(divisor: Value) -> bool {
    let is_safe = |lane: &Value| lane.as_int().is_some_and(|constant| constant != 0 && constant != -1);
    divisor.constant_lanes().is_some_and(|lanes| lanes.iter().all(is_safe))
}

/// Vectors.
impl Builder {
    pub fn pick(&self, vector: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        self.shuffle(vector, vector.ty().poison(), lanes.into_iter().map(Some))
    }

    pub fn lane(&self, vector: Value, lane: u32) -> Value {
        self.extract(vector, Type::int(32).constant(lane.into()))
    }

    /// A stack slot with the vector, from which a loop can take one lane after another.
    pub fn spill(&self, vector: Value) -> Value {
        let slot = self.slot(vector.ty());
        self.store(vector, slot);
        slot
    }

    pub fn lanes(&self, vector: Value) -> Vec<Value> {
        (0..vector.ty().lanes()).map(|lane| self.lane(vector, lane)).collect()
    }

    /// `times` copies of a scalar or vector, one after another.
    pub fn repeat(&self, value: Value, times: u32) -> Value {
        let lanes = value.ty().lanes();
        if value.ty().is_vector() {
            return self.pick(value, (0..times * lanes).map(|lane| lane % lanes));
        }
        self.pick(self.insert_lane(value.ty().vector(times).poison(), value, 0), (0..times).map(|_| 0))
    }

    /// Each lane `times` times over.
    pub fn stretch(&self, vector: Value, times: u32) -> Value {
        if times == 1 {
            vector
        } else {
            self.pick(vector, (0..vector.ty().lanes() * times).map(|lane| lane / times))
        }
    }

    /// Joins a power of two of equal scalars or vectors.
    pub fn concatenate(&self, parts: &[Value]) -> Value {
        if !parts[0].ty().is_vector() {
            let empty = parts[0].ty().vector(parts.len() as u32).poison();
            return (0..)
                .zip(parts)
                .fold(empty, |so_far, (lane, &part)| self.insert_lane(so_far, part, lane));
        }
        if let [only] = parts {
            return *only;
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let (low, high) = (self.concatenate(low), self.concatenate(high));
        self.shuffle(low, high, (0..2 * low.ty().lanes()).map(Some))
    }

    /// Folds a power of two of lanes into one, half with half.
    pub fn reduce(&self, vector: Value, fold: impl Fn(Value, Value) -> Option<Value>) -> Option<Value> {
        let halved = |vector: Value, _| {
            let half = vector.ty().lanes() / 2;
            fold(self.pick(vector, 0..half), self.pick(vector, half..2 * half))
        };
        Some(self.lane((0..vector.ty().lanes().ilog2()).try_fold(vector, halved)?, 0))
    }

    /// Each lane folded with all before it.
    pub fn scan(
        &self,
        vector: Value,
        neutral: Value,
        fold: impl Fn(Value, Value) -> Option<Value>,
    ) -> Option<Value> {
        let step = |so_far, step: u32| fold(self.shift_lanes(so_far, 1 << step, neutral), so_far);
        (0..vector.ty().lanes().ilog2()).try_fold(vector, step)
    }

    /// Moves each lane `by` places up, and fills the gap from the end of `filler`.
    pub fn shift_lanes(&self, vector: Value, by: u32, filler: Value) -> Value {
        let width = vector.ty().lanes();
        self.shuffle(filler, vector, (0..width).map(|lane| Some(width + lane - by)))
    }

    /// A vector of booleans as one integer, lane 0 lowest.
    pub fn mask_bits(&self, mask: Value) -> Value {
        self.bitcast(mask, Type::int(mask.ty().lanes()))
    }

    pub fn any(&self, mask: Value) -> Value {
        self.not(self.is_zero(self.mask_bits(mask)))
    }

    pub fn all(&self, mask: Value) -> Value {
        let bits = self.mask_bits(mask);
        self.eq(bits, bits.ty().constant(-1))
    }
}

/// `0, stride, 2 * stride` and so on.
pub fn ramp(element: Type, lanes: u32, stride: i64) -> Value {
    Value::vector_of(
        &(0..lanes).map(|lane| element.constant(stride.wrapping_mul(lane.into()))).collect::<Vec<_>>(),
    )
}

/// Control flow. The builder must be at the end of a block with no terminator.
impl Builder {
    /// Gives the result of `likely` or of `unlikely`.
    pub fn choose(
        &self,
        condition: Value,
        likely: impl FnOnce() -> Value,
        unlikely: impl FnOnce() -> Value,
    ) -> Value {
        let (mut first, mut second) = (None, None);
        let branch = self.fork(
            condition,
            || first = Some((likely(), self.block())),
            || second = Some((unlikely(), self.block())),
        );
        let results: Vec<(Value, Block)> = first.into_iter().chain(second).collect();
        let Some(branch) = branch else { return results[0].0 };
        branch.set_likely();
        let phi = self.phi(results[0].0.ty());
        results.into_iter().for_each(|(result, from)| phi.add_incoming(result, from));
        phi
    }

    pub fn either(&self, condition: Value, yes: impl FnOnce(), no: impl FnOnce()) {
        self.fork(condition, yes, no);
    }

    pub fn if_then(&self, condition: Value, body: impl FnOnce()) {
        self.fork(condition, body, || ());
    }

    /// Gives the branch, unless the condition is a constant and only one way was built.
    pub fn fork(&self, condition: Value, yes: impl FnOnce(), no: impl FnOnce()) -> Option<Value> {
        if let Some(known) = condition.as_int() {
            if known != 0 {
                yes()
            } else {
                no()
            }
            return None;
        }
        let [join, otherwise, then] = ["join", "else", "then"].map(|name| self.new_block(name));
        let branch = self.branch(condition, then, otherwise);
        self.go_to(then);
        yes();
        self.jump(join);
        self.go_to(otherwise);
        no();
        self.jump(join);
        self.go_to(join);
        Some(branch)
    }

    /// Runs `body`, which gives the next state and whether to go on, once or more. Gives the last state.
    pub fn repeat_while(&self, start: Value, body: impl FnOnce(Value) -> (Value, Value)) -> Value {
        let (before, done, head) = (self.block(), self.new_block("done"), self.new_block("loop"));
        self.jump(head);
        self.go_to(head);
        let state = self.phi(start.ty());
        let (next, again) = body(state);
        state.add_incoming(start, before);
        state.add_incoming(next, self.block());
        self.branch(again, head, done);
        self.go_to(done);
        next
    }

    /// Runs `body` for 0, `step` and so on below `end`, which is above 0.
    pub fn count_up(&self, end: Value, step: i64, body: impl FnOnce(Value)) {
        self.repeat_while(end.ty().zero(), |index| {
            body(index);
            let next = self.add_constant(index, step).set_no_signed_wrap();
            (next, self.ult(next, end))
        });
    }

    /// Runs `body` with the number of each lane of a mask that is not empty.
    pub fn for_each_lane(&self, mask: Value, body: impl FnOnce(Value)) {
        let (usize, width) = (self.layout().usize(), mask.ty().lanes());
        if mask.is_all_ones() {
            return self.count_up(usize.constant(width.into()), 1, body);
        }
        self.repeat_while(self.resize(self.mask_bits(mask), Type::int(width.max(32))), |left| {
            body(self.resize(self.intrinsic("cttz", &[left.ty()], &[left, Type::bool().constant(1)]), usize));
            let rest = self.and(left, self.add_constant(left, -1));
            (rest, self.not(self.is_zero(rest)))
        });
    }

    /// Calls a new function, made by `body` from its parameters, that is inlined at the very end.
    /// Until then, its branches stay out of the caller's control flow.
    pub fn enclosed<const N: usize>(
        &self,
        result: Type,
        args: [Value; N],
        body: impl FnOnce(&Builder, [Value; N]) -> Option<Value>,
    ) -> Value {
        let helper = inlined_sibling(self.function(), "enclosed", result, &args.map(Value::ty));
        let (builder, params) = (Builder::at_end(helper.add_block("")), helper.params());
        // Constants go straight in, so that `body` can leave out what they rule out.
        let inputs = std::array::from_fn(|i| if args[i].is_constant() { args[i] } else { params[i] });
        builder.ret(body(&builder, inputs));
        self.call(helper, &args)
    }
}

/// An empty function that the last round of inlining removes.
pub fn inlined_sibling(of: Function, name: &str, result: Type, params: &[Type]) -> Function {
    let function = of.sibling(&format!("clbake.{name}"), result, params);
    function.0.make_internal();
    function.add_attribute(Place::Function, "alwaysinline");
    function
}

/// Moves what comes before `instruction` into a new block that leads to it, and gives that block.
pub fn split_before(instruction: Value) -> Block {
    let tail = instruction.block();
    let head = tail.function().add_block("");
    let is_entry = tail == tail.function().entry();
    for user in tail.as_value().users() {
        user.block().redirect(tail, head);
    }
    let builder = Builder::at_end(head);
    for earlier in tail.instructions().into_iter().take_while(|&earlier| earlier != instruction) {
        builder.take(earlier);
    }
    builder.jump(tail);
    head.move_after(tail);
    tail.move_after(head);
    if is_entry {
        head.make_entry();
    }
    head
}

/// Like [`split_before`], but leaves the new block for the builder to end.
pub fn open_before(instruction: Value) -> Builder {
    let head = split_before(instruction);
    head.terminator().erase();
    Builder::at_end(head)
}

/// Copies `blocks` into `function`. `map` gives the stand-ins of outside values and blocks, and
/// gains those of the copies. Phis forget the predecessors that are not in it.
pub fn copy_blocks(blocks: &[Block], function: Function, map: &mut FxHashMap<Value, Value>) {
    let mut copies = Vec::new();
    for &block in blocks {
        let builder = Builder::at_end(function.add_block(""));
        map.insert(block.as_value(), builder.block().as_value());
        for original in block.instructions() {
            let copy = if original.is(Op::LLVMPHI) {
                builder.phi(original.ty())
            } else {
                builder.copy(original, &[])
            };
            map.insert(original, copy);
            copies.push((original, copy));
        }
    }
    let mapped = |value: Value| map.get(&value).copied().unwrap_or(value);
    for (original, copy) in copies {
        if !original.is(Op::LLVMPHI) {
            for (index, operand) in original.operands().into_iter().enumerate() {
                copy.set_operand(index, mapped(operand));
            }
            continue;
        }
        for (value, from) in original.incoming() {
            if let Some(from) = map.get(&from.as_value()).and_then(|from| from.as_block()) {
                copy.add_incoming(mapped(value), from);
            }
        }
    }
}

/// Where the value of one of `user`'s operands is needed: for a phi, at the end of a predecessor.
pub fn point_of_use(user: Value, operand: usize) -> Value {
    if user.is(Op::LLVMPHI) { user.incoming()[operand].1.terminator() } else { user }
}

/// Each use of `value` as its user and the operand's index, in an order that depends on the IR alone.
pub fn uses(value: Value) -> Vec<(Value, usize)> {
    let mut seen = rustc_hash::FxHashSet::default();
    let users = value.users().into_iter().filter(|&user| seen.insert(user));
    users
        .flat_map(|user| {
            let operands = user.operands().into_iter().enumerate();
            operands.filter(move |&(_, operand)| operand == value).map(move |(index, _)| (user, index))
        })
        .collect()
}

/// The type in which a value's lanes can be addressed: an integer takes a power of two of whole bytes.
pub fn in_whole_bytes(ty: Type) -> Type {
    if ty.int_bits() > 0 { ty.with_scalar(Type::int(ty.int_bits().next_power_of_two().max(8))) } else { ty }
}
