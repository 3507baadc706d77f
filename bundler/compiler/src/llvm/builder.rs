//! Making instructions.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::prelude::*;

use super::{Block, Function, Layout, Op, Predicate, Type, Value, context};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder(LLVMBuilderRef);

/// Defines methods for operations on two values.
macro_rules! binary {
    ($($name:ident => $op:ident,)*) => {
        $(pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary(Op::$op, left, right)
        })*
    };
}

/// Defines methods for comparisons of integers.
macro_rules! comparisons {
    ($($name:ident => $predicate:ident,)*) => {
        $(pub fn $name(&self, left: Value, right: Value) -> Value {
            self.compare(Predicate::$predicate, left, right)
        })*
    };
}

/// Where instructions go.
impl Builder {
    pub fn at_end(block: Block) -> Self {
        let builder = Self(ffi!(LLVMCreateBuilderInContext(context())));
        builder.go_to(block);
        builder
    }

    /// What is built takes the instruction's source line.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::at_end(instruction.block());
        ffi!(LLVMPositionBuilderBefore(builder.0, instruction.0));
        builder.take_line_of(instruction);
        builder
    }

    pub fn take_line_of(&self, instruction: Value) {
        ffi!(LLVMSetCurrentDebugLocation2(self.0, LLVMInstructionGetDebugLoc(instruction.0)));
    }

    /// Past the block's phis too, if the instruction is one.
    pub fn after(instruction: Value) -> Self {
        let next = instruction.next().filter(|next| !next.is(Op::LLVMPHI));
        Self::before(next.unwrap_or_else(|| instruction.block().body_start()))
    }

    pub fn at_start(block: Block) -> Self {
        block.first().map_or_else(|| Self::at_end(block), Self::before)
    }

    pub fn go_to(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.0));
    }

    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.0)))
    }

    pub fn function(&self) -> Function {
        self.block().function()
    }

    pub fn layout(&self) -> Layout {
        self.function().layout()
    }

    /// Adds a block just after the current one.
    pub fn new_block(&self, name: &str) -> Block {
        let block = self.function().add_block(name);
        block.move_after(self.block());
        block
    }
}

/// One instruction each.
impl Builder {
    binary! {
        add => LLVMAdd, sub => LLVMSub, mul => LLVMMul, and => LLVMAnd, or => LLVMOr, xor => LLVMXor,
    }

    comparisons! {
        eq => LLVMIntEQ, ult => LLVMIntULT, ule => LLVMIntULE, slt => LLVMIntSLT,
    }

    /// Inserts a copy of an instruction, with `operands` in place of its first ones.
    pub fn copy(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = Value(ffi!(LLVMInstructionClone(instruction.0)));
        self.insert(copy);
        for (index, &operand) in operands.iter().enumerate() {
            copy.set_operand(index, operand);
        }
        copy
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.0));
        self.insert(instruction);
    }

    fn insert(&self, instruction: Value) {
        let line = ffi!(LLVMInstructionGetDebugLoc(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.0, instruction.0));
        ffi!(LLVMInstructionSetDebugLoc(instruction.0, line));
    }

    pub fn binary(&self, op: Op, left: Value, right: Value) -> Value {
        assert!(left.ty() == right.ty(), "{op:?} of {left} and {right}");
        Value(ffi!(LLVMBuildBinOp(self.0, op, left.0, right.0, UNNAMED)))
    }

    pub fn not(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildNot(self.0, value.0, UNNAMED)))
    }

    pub fn negate_float(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFNeg(self.0, value.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        assert!(left.ty() == right.ty(), "{predicate:?} of {left} and {right}");
        Value(ffi!(LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    /// The comparison that `model` makes, of integers or floats, on other operands.
    pub fn compare_like(&self, model: Value, left: Value, right: Value) -> Value {
        if model.is(Op::LLVMICmp) {
            return self.compare(model.predicate(), left, right);
        }
        Value(ffi!(LLVMBuildFCmp(self.0, LLVMGetFCmpPredicate(model.0), left.0, right.0, UNNAMED)))
            .with_math_flags_of(model)
    }

    pub fn is_less_real(&self, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildFCmp(self.0, llvm_sys::LLVMRealPredicate::LLVMRealOLT, left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        assert!(yes.ty() == no.ty(), "select of {yes} and {no}");
        Value(ffi!(LLVMBuildSelect(self.0, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub fn cast(&self, op: Op, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.0, op, value.0, to.0, UNNAMED)))
    }

    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(Op::LLVMBitCast, value, to)
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, 0, UNNAMED)))
    }

    /// Truncates or sign-extends.
    pub fn resize_signed(&self, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, 1, UNNAMED)))
    }

    /// A stack slot in the function's entry block.
    pub fn slot(&self, ty: Type) -> Value {
        let entry = Self::at_start(self.function().entry());
        Value(ffi!(LLVMBuildAlloca(entry.0, ty.0, UNNAMED)))
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED)))
    }

    /// Loads all of a stack slot.
    pub fn get(&self, slot: Value) -> Value {
        self.load(slot.held_type(), slot)
    }

    /// Stores to a stack slot, or anywhere else that is aligned for the value's type.
    pub fn set(&self, slot: Value, value: Value) {
        self.store(value, slot);
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.0, value.0, address.0)))
    }

    pub fn copy_memory(&self, to: Value, from: Value, bytes: u64) -> Value {
        let bytes = self.layout().usize().constant(bytes as i64);
        Value(ffi!(LLVMBuildMemCpy(self.0, to.0, 1, from.0, 1, bytes.0)))
    }

    pub fn clear_memory(&self, to: Value, bytes: u64, align: u32) {
        let bytes = self.layout().usize().constant(bytes as i64);
        ffi!(LLVMBuildMemSet(self.0, to.0, Type::int(8).zero().0, bytes.0, align));
    }

    pub fn element_address(&self, ty: Type, base: Value, indices: &[Value]) -> Value {
        Value(ffi!(LLVMBuildGEP2(
            self.0,
            ty.0,
            base.0,
            indices.as_ptr() as *mut _,
            indices.len() as u32,
            UNNAMED
        )))
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(ffi!(LLVMBuildPhi(self.0, ty.0, UNNAMED)))
    }

    pub fn extract(&self, vector: Value, lane: Value) -> Value {
        Value(ffi!(LLVMBuildExtractElement(self.0, vector.0, lane.0, UNNAMED)))
    }

    pub fn insert_lane(&self, vector: Value, element: Value, lane: u32) -> Value {
        Value(ffi!(LLVMBuildInsertElement(
            self.0,
            vector.0,
            element.0,
            Type::int(32).constant(lane.into()).0,
            UNNAMED
        )))
    }

    /// Picks lanes of `first` followed by `second`. `None` gives poison.
    pub fn shuffle(
        &self,
        first: Value,
        second: Value,
        lanes: impl IntoIterator<Item = Option<u32>>,
    ) -> Value {
        let int = Type::int(32);
        let mask: Vec<_> = lanes
            .into_iter()
            .map(|lane| lane.map_or(int.poison(), |lane| int.constant(lane.into())))
            .collect();
        Value(ffi!(LLVMBuildShuffleVector(self.0, first.0, second.0, Value::vector_of(&mask).0, UNNAMED)))
    }

    pub fn field(&self, aggregate: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildExtractValue(self.0, aggregate.0, index, UNNAMED)))
    }

    pub fn structure(&self, fields: &[Value]) -> Value {
        self.aggregate(Type::structure(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>()), fields)
    }

    /// A struct or an array.
    pub fn aggregate(&self, ty: Type, fields: &[Value]) -> Value {
        let insert = |so_far: Value, (index, field): (u32, &Value)| {
            Value(ffi!(LLVMBuildInsertValue(self.0, so_far.0, field.0, index, UNNAMED)))
        };
        (0..).zip(fields).fold(ty.poison(), insert)
    }

    pub fn call(&self, callee: Function, args: &[Value]) -> Value {
        self.call_pointer(callee.0.held_type(), callee.0, args)
    }

    pub fn call_pointer(&self, ty: Type, callee: Value, args: &[Value]) -> Value {
        Value(ffi!(LLVMBuildCall2(
            self.0,
            ty.0,
            callee.0,
            args.as_ptr() as *mut _,
            args.len() as u32,
            UNNAMED
        )))
    }

    /// Assembly that does nothing but compute the register `$0` from the registers `$1` on, all of one type.
    pub fn assembly(&self, text: &str, args: &[Value]) -> Value {
        let ty = Type::function(args[0].ty(), &vec![args[0].ty(); args.len()]);
        let constraints = format!("=r{}", ",r".repeat(args.len()));
        let code = ffi!(LLVMGetInlineAsm(
            ty.0,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            0,
            0,
            llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0
        ));
        self.call_pointer(ty, Value(code), args)
    }

    /// Calls `llvm.NAME`, overloaded on `types`.
    pub fn intrinsic(&self, name: &str, types: &[Type], args: &[Value]) -> Value {
        let name = format!("llvm.{name}");
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no {name}");
        let callee = ffi!(LLVMGetIntrinsicDeclaration(
            self.function().module(),
            id,
            types.as_ptr() as *mut _,
            types.len()
        ));
        self.call(Function(Value(callee)), args)
    }

    pub fn add_atomically(&self, address: Value, value: Value) -> Value {
        let (op, relaxed) = (
            super::AtomicOp::LLVMAtomicRMWBinOpAdd,
            llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic,
        );
        Value(ffi!(LLVMBuildAtomicRMW(self.0, op, address.0, value.0, relaxed, 0)))
    }

    pub fn jump(&self, to: Block) {
        ffi!(LLVMBuildBr(self.0, to.0));
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(ffi!(LLVMBuildCondBr(self.0, condition.0, yes.0, no.0)))
    }

    pub fn switch(&self, value: Value, cases: impl IntoIterator<Item = (i64, Block)>, otherwise: Block) {
        let switch = ffi!(LLVMBuildSwitch(self.0, value.0, otherwise.0, 0));
        for (case, block) in cases {
            ffi!(LLVMAddCase(switch, value.ty().constant(case).0, block.0));
        }
    }

    pub fn ret(&self, value: Option<Value>) {
        match value {
            Some(value) => ffi!(LLVMBuildRet(self.0, value.0)),
            None => ffi!(LLVMBuildRetVoid(self.0)),
        };
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}
