//! Holds each access to the argument, variable or array that its pointer came from.

use clbake_format::abi::UNKNOWN_SIZE;
use rustc_hash::FxHashMap;

use super::{ARGUMENT_WORD, Checker};
use crate::analysis::address;
use crate::analysis::cfg::reachable;
use crate::llvm::{Builder, Op, Type, Value};
use crate::{ArgKind, Signature, space};

/// A pointer's offset in its object, and that object's size and name.
type Bounds = [Value; 3];

pub fn check_accesses(checker: &mut Checker, signature: &Signature) {
    let blocks = reachable(checker.kernel.entry(), |_| false);
    let instructions: Vec<Value> = blocks.into_iter().flat_map(|block| block.instructions()).collect();
    let mut tracker = Tracker { checker, known: FxHashMap::default() };
    tracker.add_arguments(signature);
    let pointers = || instructions.iter().copied().filter(|value| value.ty().is_pointer());
    for pointer in pointers() {
        let bounds = tracker.derive(&Builder::before(pointer), pointer);
        tracker.known.insert(pointer, bounds);
    }
    for phi in pointers().filter(|pointer| pointer.is(Op::LLVMPHI)) {
        for (pointer, from) in phi.incoming() {
            let incoming = tracker.bounds(&Builder::before(from.terminator()), pointer);
            tracker.known[&phi]
                .into_iter()
                .zip(incoming)
                .for_each(|(own, part)| own.add_incoming(part, from));
        }
    }
    for access in instructions {
        for (verb, pointer, bytes) in touched_by(access) {
            tracker.check(access, verb, pointer, bytes);
        }
    }
}

/// What it does, where, and to how many bytes.
fn touched_by(access: Value) -> Vec<(&'static str, Value, Value)> {
    if let Some(pointer) = access.address() {
        let layout = access.block().function().layout();
        let bytes = layout.usize().constant(layout.stored_size(access.accessed_type()) as i64);
        return vec![(if access.is(Op::LLVMLoad) { "reads" } else { "writes" }, pointer, bytes)];
    }
    let operand = |verb, index| (verb, access.operand(index), access.operand(2));
    match crate::passes::memory_copies::reads_a_source(access) {
        Some(true) => vec![operand("reads", 1), operand("writes", 0)],
        Some(false) => vec![operand("writes", 0)],
        None => Vec::new(),
    }
}

struct Tracker<'a, 'b> {
    checker: &'a mut Checker<'b>,
    known: FxHashMap<Value, Bounds>,
}

impl Tracker<'_, '_> {
    fn add_arguments(&mut self, signature: &Signature) {
        let kernel = self.checker.kernel;
        let (builder, usize) = (Builder::at_start(kernel.entry()), kernel.layout().usize());
        let word = kernel.import(ARGUMENT_WORD, usize, &[usize]);
        for (index, arg) in signature.args.iter().enumerate() {
            let size = match (arg.kind, kernel.by_value_type(index)) {
                (ArgKind::Global | ArgKind::Constant | ArgKind::Local, _) => {
                    let offset =
                        u64::from(signature.arg_block_bytes) + index as u64 * kernel.layout().size(usize);
                    builder.call(word, &[usize.constant(offset as i64)])
                }
                (_, Some(_)) => usize.constant(arg.bytes.into()),
                _ => continue,
            };
            self.known.insert(
                kernel.param(index),
                [usize.zero(), size, self.checker.text(&format!("`{}`", arg.name))],
            );
        }
    }

    /// Every instruction that dominates the builder's place must be known.
    fn bounds(&mut self, builder: &Builder, pointer: Value) -> Bounds {
        match self.known.get(&pointer) {
            Some(&bounds) => bounds,
            None if pointer.is_constant() => self.derive(builder, pointer),
            None => unknown(builder),
        }
    }

    fn derive(&mut self, builder: &Builder, pointer: Value) -> Bounds {
        let usize = builder.layout().usize();
        let mut whole = |name: &str| {
            let size = usize.constant(builder.layout().size(pointer.held_type()) as i64);
            [usize.zero(), size, self.checker.text(name)]
        };
        match pointer.op() {
            // A variable of a function is named after both.
            None if pointer.is_variable() => {
                match pointer.name().split('.').rfind(|part| part.parse::<u32>().is_err()) {
                    None | Some("") => whole("an array"),
                    Some(name) => whole(&format!("`{name}`")),
                }
            }
            None if pointer.is_zero() => [usize.zero(), usize.zero(), self.checker.text("a null pointer")],
            Some(Op::LLVMAlloca) => whole("a private variable"),
            Some(Op::LLVMAddrSpaceCast | Op::LLVMFreeze) => self.bounds(builder, pointer.operand(0)),
            Some(Op::LLVMGetElementPtr) => {
                let (base, steps) = address::steps(pointer, builder.layout());
                let [offset, size, name] = self.bounds(builder, base);
                let step = |offset, (index, bytes): (Value, u64)| {
                    builder.add(
                        offset,
                        builder.mul(builder.resize_signed(index, usize), usize.constant(bytes as i64)),
                    )
                };
                [steps.into_iter().fold(offset, step), size, name]
            }
            Some(Op::LLVMSelect) => {
                let [yes, no] = [1, 2].map(|operand| self.bounds(builder, pointer.operand(operand)));
                std::array::from_fn(|part| builder.select(pointer.operand(0), yes[part], no[part]))
            }
            Some(Op::LLVMPHI) => unknown(builder).map(|part| builder.phi(part.ty())),
            _ => unknown(builder),
        }
    }

    fn check(&mut self, access: Value, verb: &str, pointer: Value, bytes: Value) {
        let builder = Builder::before(access);
        let [offset, size, name] = self.bounds(&builder, pointer);
        let (bytes, no_size) = (builder.resize(bytes, size.ty()), unknown(&builder)[1]);
        if size == no_size {
            return;
        }
        let is_inside = builder.and(builder.ule(bytes, size), builder.ule(offset, builder.sub(size, bytes)));
        let holds = builder.or(is_inside, builder.eq(size, no_size));
        if holds.is_all_ones() {
            return;
        }
        let long = Type::int(64);
        let details = [
            builder.resize(bytes, long),
            builder.resize_signed(offset, long),
            name,
            builder.resize(size, long),
        ];
        let complaint = format!("{verb} %lu bytes at offset %ld of %s, which has %lu");
        self.checker.require(holds, access, access, &complaint, &details);
    }
}

/// For a pointer that came from memory or from an integer.
fn unknown(builder: &Builder) -> Bounds {
    let usize = builder.layout().usize();
    [usize.zero(), usize.constant(UNKNOWN_SIZE as i64), Type::pointer(space::CONSTANT).zero()]
}
