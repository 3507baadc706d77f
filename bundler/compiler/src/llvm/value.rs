//! Constants, globals, parameters and instructions.

use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{AtomicOp, Block, Function, Op, Predicate, Type};
use super::{borrowed_text, context, list, metadata_kind, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

/// Defines methods that ask which class a value is of.
macro_rules! classes {
    ($($name:ident => $test:ident,)*) => {
        $(pub fn $name(self) -> bool {
            !ffi!($test(self.0)).is_null()
        })*
    };
}

/// What holds for any value.
impl Value {
    classes! {
        is_instruction => LLVMIsAInstruction,
        is_param => LLVMIsAArgument,
        is_constant => LLVMIsAConstant,
        is_constant_expression => LLVMIsAConstantExpr,
        is_variable => LLVMIsAGlobalVariable,
        is_undefined => LLVMIsAUndefValue,
        is_cast => LLVMIsACastInst,
        is_binary => LLVMIsABinaryOperator,
        is_terminator => LLVMIsATerminatorInst,
    }

    pub fn vector_of(constants: &[Value]) -> Self {
        Self(ffi!(LLVMConstVector(constants.as_ptr() as *mut _, constants.len() as u32)))
    }

    /// An array of the text's bytes and a NUL.
    pub fn c_text(text: &str) -> Self {
        Self(ffi!(LLVMConstStringInContext2(context(), text.as_ptr().cast(), text.len(), 0)))
    }

    /// A constant struct with no padding.
    pub fn packed(constants: &[Value]) -> Self {
        Self(ffi!(LLVMConstStructInContext(
            context(),
            constants.as_ptr() as *mut _,
            constants.len() as u32,
            1
        )))
    }

    /// The operands of an instruction or of any constant. A variable's is its contents.
    pub fn parts(self) -> Vec<Value> {
        let count = ffi!(LLVMGetNumOperands(self.0)) as u32;
        (0..count).map(|index| Self(ffi!(LLVMGetOperand(self.0, index)))).collect()
    }

    /// Of a constant struct or array.
    pub fn elements(self) -> Vec<Value> {
        let elements = (0..).map(|index| ffi!(LLVMGetAggregateElement(self.0, index)));
        elements.take_while(|element| !element.is_null()).map(Self).collect()
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetValueName2(self.0, &mut length));
        borrowed_text(start, length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// A constant integer, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let is_int =
            !ffi!(LLVMIsAConstantInt(self.0)).is_null() && self.ty().is_int() && self.ty().int_bits() <= 64;
        is_int.then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// The lanes of a constant vector, or a constant scalar alone.
    pub fn constant_lanes(self) -> Option<Vec<Value>> {
        if !self.is_constant() || !self.ty().is_vector() {
            return self.is_constant().then(|| vec![self]);
        }
        let lane = |i| Some(Self(ffi!(LLVMGetAggregateElement(self.0, i)))).filter(|lane| !lane.0.is_null());
        (0..self.ty().lanes()).map(lane).collect()
    }

    pub fn is_all_ones(self) -> bool {
        self.constant_lanes().is_some_and(|lanes| lanes.iter().all(|lane| lane.as_int() == Some(-1)))
    }

    pub fn as_function(self) -> Option<Function> {
        (!ffi!(LLVMIsAFunction(self.0)).is_null()).then_some(Function(self))
    }

    pub fn as_block(self) -> Option<Block> {
        (ffi!(LLVMValueIsBasicBlock(self.0)) != 0).then(|| Block(ffi!(LLVMValueAsBasicBlock(self.0))))
    }

    /// One entry a use. LLVM keeps no users for plain constants.
    pub fn users(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse)
            .map(|used| Self(ffi!(LLVMGetUser(used))))
            .collect()
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_uses(self, new: Value) {
        assert!(self.ty() == new.ty(), "{self} cannot become {new}");
        ffi!(LLVMReplaceAllUsesWith(self.0, new.0));
    }

    /// The opcode of an instruction or constant expression.
    pub fn op(self) -> Option<Op> {
        if self.is_instruction() {
            Some(ffi!(LLVMGetInstructionOpcode(self.0)))
        } else {
            self.is_constant_expression().then(|| ffi!(LLVMGetConstOpcode(self.0)))
        }
    }

    pub fn is(self, op: Op) -> bool {
        self.op() == Some(op)
    }

    /// Of an alloca, variable, load, store or atomic.
    pub fn align(self) -> u32 {
        ffi!(LLVMGetAlignment(self.0)).max(1)
    }

    pub fn set_align(self, bytes: u32) -> Self {
        ffi!(LLVMSetAlignment(self.0, bytes));
        self
    }

    /// What an alloca or variable holds.
    pub fn held_type(self) -> Type {
        Type(if self.is_instruction() {
            ffi!(LLVMGetAllocatedType(self.0))
        } else {
            ffi!(LLVMGlobalGetValueType(self.0))
        })
    }

    /// Of a function or variable.
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Of a variable.
    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    /// Whether a constant is all zero bits.
    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }

    pub fn set_section(self, name: &str) {
        ffi!(LLVMSetSection(self.0, super::c_string(name).as_ptr()));
    }

    pub fn make_internal(self) {
        ffi!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage));
    }

    /// Lets the linker take a definition only where it is needed and no other exists.
    pub fn make_linkable_on_demand(self) {
        if ffi!(LLVMGetLinkage(self.0)) == LLVMLinkage::LLVMExternalLinkage {
            ffi!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMLinkOnceODRLinkage));
        }
    }

    /// The text of a metadata string.
    pub fn metadata_text(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetMDString(self.0, &mut length));
        borrowed_text(start, length as usize)
    }
}

/// What holds for instructions.
impl Value {
    pub fn block(self) -> Block {
        assert!(self.is_instruction());
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next(self) -> Option<Value> {
        Some(Self(ffi!(LLVMGetNextInstruction(self.0)))).filter(|next| !next.0.is_null())
    }

    fn operand_count(self) -> usize {
        assert!(self.op().is_some());
        ffi!(LLVMGetNumOperands(self.0)) as usize
    }

    pub fn operand(self, index: usize) -> Value {
        assert!(index < self.operand_count());
        Self(ffi!(LLVMGetOperand(self.0, index as u32)))
    }

    /// A call's callee is left out.
    pub fn operands(self) -> Vec<Value> {
        let count = self.operand_count() - usize::from(self.is(Op::LLVMCall));
        (0..count).map(|index| Self(ffi!(LLVMGetOperand(self.0, index as u32)))).collect()
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert!(index < self.operand_count());
        ffi!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    pub fn erase(self) {
        assert!(!self.is_used(), "{self} is still used");
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn replace_and_erase(self, new: Value) {
        self.replace_uses(new);
        self.erase();
    }

    pub fn callee(self) -> Option<Function> {
        if self.is(Op::LLVMCall) { Self(ffi!(LLVMGetCalledValue(self.0))).as_function() } else { None }
    }

    /// The name of the intrinsic that this calls, with no `llvm.` before it and no types after it.
    pub fn intrinsic(self) -> Option<String> {
        let id = ffi!(LLVMGetIntrinsicID(self.callee()?.0.0));
        (id != 0).then(|| {
            let mut length = 0;
            let start = ffi!(LLVMIntrinsicGetName(id, &mut length));
            borrowed_text(start, length).split_off("llvm.".len())
        })
    }

    /// The name of the primitive that this calls, with no `__clbake_` before it and no mangling.
    pub fn primitive(self) -> Option<String> {
        let symbol = self.callee()?.name();
        crate::program::unmangled(&symbol).unwrap_or(&symbol).strip_prefix("__clbake_").map(str::to_owned)
    }

    pub fn use_c_calling_convention(self) {
        ffi!(LLVMSetInstructionCallConv(self.0, 0));
    }

    pub fn incoming(self) -> Vec<(Value, Block)> {
        assert!(self.is(Op::LLVMPHI));
        let pair =
            |i| (Self(ffi!(LLVMGetIncomingValue(self.0, i))), Block(ffi!(LLVMGetIncomingBlock(self.0, i))));
        (0..ffi!(LLVMCountIncoming(self.0))).map(pair).collect()
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// The condition of a two-way branch.
    pub fn condition(self) -> Option<Value> {
        (self.is(Op::LLVMBr) && ffi!(LLVMIsConditional(self.0)) != 0)
            .then(|| Self(ffi!(LLVMGetCondition(self.0))))
    }

    pub fn predicate(self) -> Predicate {
        assert!(self.is(Op::LLVMICmp));
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    /// Of a comparison of floats, what makes it true: 1 equal, 2 greater, 4 less, 8 unordered.
    pub fn float_relations(self) -> u32 {
        assert!(self.is(Op::LLVMFCmp));
        ffi!(LLVMGetFCmpPredicate(self.0)) as u32
    }

    pub fn is_equality(self) -> bool {
        matches!(self.predicate(), Predicate::LLVMIntEQ | Predicate::LLVMIntNE)
    }

    /// `None` stands for a lane that is poison.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        assert!(self.is(Op::LLVMShuffleVector));
        (0..ffi!(LLVMGetNumMaskElements(self.0)))
            .map(|i| ffi!(LLVMGetMaskValue(self.0, i)).try_into().ok())
            .collect()
    }

    /// The first index of an `extractvalue`.
    pub fn field_index(self) -> u32 {
        assert!(self.is(Op::LLVMExtractValue));
        ffi!(*LLVMGetIndices(self.0))
    }

    /// The type that a `getelementptr` steps through.
    pub fn indexed_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    pub fn is_in_bounds(self) -> bool {
        self.is(Op::LLVMGetElementPtr) && ffi!(LLVMIsInBounds(self.0)) != 0
    }

    pub fn in_bounds_if(self, promised: bool) -> Self {
        if promised && self.is_instruction() && self.is(Op::LLVMGetElementPtr) {
            ffi!(LLVMSetIsInBounds(self.0, 1));
        }
        self
    }

    /// The address of a load, store or atomic.
    pub fn address(self) -> Option<Value> {
        match self.op()? {
            Op::LLVMLoad | Op::LLVMAtomicRMW | Op::LLVMAtomicCmpXchg => Some(self.operand(0)),
            Op::LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    /// What a load, store or atomic moves.
    pub fn accessed_type(self) -> Type {
        match self.op() {
            Some(Op::LLVMLoad) => self.ty(),
            Some(Op::LLVMStore) => self.operand(0).ty(),
            _ => self.operand(1).ty(),
        }
    }

    pub fn make_volatile(self) -> Self {
        ffi!(LLVMSetVolatile(self.0, 1));
        self
    }

    /// A load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        matches!(self.op(), Some(Op::LLVMLoad | Op::LLVMStore)) && !self.is_volatile() && !self.is_atomic()
    }

    pub fn is_plain_load(self) -> bool {
        self.is(Op::LLVMLoad) && self.is_plain_access()
    }

    pub fn is_volatile(self) -> bool {
        self.address().is_some() && ffi!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn is_atomic(self) -> bool {
        self.address().is_some() && ffi!(LLVMIsAtomic(self.0)) != 0
    }

    /// Whether an atomic orders no other access.
    pub fn is_relaxed(self) -> bool {
        ffi!(LLVMGetOrdering(self.0)) == llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic
    }

    pub fn atomic_op(self) -> Option<AtomicOp> {
        self.is(Op::LLVMAtomicRMW).then(|| ffi!(LLVMGetAtomicRMWBinOp(self.0)))
    }

    fn can_wrap(self) -> bool {
        self.is_instruction()
            && matches!(self.op(), Some(Op::LLVMAdd | Op::LLVMSub | Op::LLVMMul | Op::LLVMShl))
    }

    pub fn has_no_signed_wrap(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNSW(self.0)) != 0
    }

    pub fn set_no_signed_wrap(self) -> Self {
        if self.can_wrap() {
            ffi!(LLVMSetNSW(self.0, 1));
        }
        self
    }

    /// An `add`, or an `or` of values with no bit in common.
    pub fn is_sum(self) -> bool {
        self.is(Op::LLVMAdd) || self.is(Op::LLVMOr) && ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// A `zext` of a value that is not negative.
    pub fn is_non_negative_extension(self) -> bool {
        self.is(Op::LLVMZExt) && ffi!(LLVMGetNNeg(self.0)) != 0
    }

    /// Takes over what `model` promises of its operands, unless LLVM folded this into a constant.
    pub fn with_flags_of(self, model: Value) -> Self {
        if !self.is_instruction() || self.op() != model.op() {
            return self;
        }
        if self.can_wrap() {
            ffi!(LLVMSetNSW(self.0, LLVMGetNSW(model.0)));
            ffi!(LLVMSetNUW(self.0, LLVMGetNUW(model.0)));
        } else if self.is(Op::LLVMZExt) || self.is(Op::LLVMUIToFP) {
            ffi!(LLVMSetNNeg(self.0, LLVMGetNNeg(model.0)));
        }
        self.with_math_flags_of(model)
    }

    fn takes_math_flags(self) -> bool {
        self.is_instruction() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0
    }

    pub fn with_math_flags_of(self, model: Value) -> Self {
        if self.takes_math_flags() && model.takes_math_flags() {
            ffi!(LLVMSetFastMathFlags(self.0, LLVMGetFastMathFlags(model.0)));
        }
        self
    }

    /// Leaves only the fast-math flags under which every gang width gives the same bits.
    pub fn forbid_value_changes(self) {
        if self.takes_math_flags() {
            let kept = llvm_sys::LLVMFastMathNoNaNs
                | llvm_sys::LLVMFastMathNoInfs
                | llvm_sys::LLVMFastMathNoSignedZeros;
            let flags = ffi!(LLVMGetFastMathFlags(self.0));
            ffi!(LLVMSetFastMathFlags(self.0, flags & kept));
        }
    }

    fn set_metadata(self, kind: &str, operands: &mut [LLVMMetadataRef]) -> Self {
        let node = ffi!(LLVMMDNodeInContext2(context(), operands.as_mut_ptr(), operands.len()));
        ffi!(LLVMSetMetadata(self.0, metadata_kind(kind), LLVMMetadataAsValue(context(), node)));
        self
    }

    /// Promises that an access touches only these of so many parts of memory, which do not overlap.
    pub fn confine_to(self, within: std::ops::Range<usize>, parts: usize) {
        let text = |text: String| ffi!(LLVMMDStringInContext2(context(), text.as_ptr().cast(), text.len()));
        let node = |operands: &mut [LLVMMetadataRef]| {
            ffi!(LLVMMDNodeInContext2(context(), operands.as_mut_ptr(), operands.len()))
        };
        let domain = node(&mut [text("memory".to_owned())]);
        for (kind, is_inside) in [("alias.scope", true), ("noalias", false)] {
            let listed = (0..parts).filter(|part| within.contains(part) == is_inside);
            let scopes = listed.map(|part| node(&mut [text(format!("part {part}")), domain]));
            self.set_metadata(kind, &mut scopes.collect::<Vec<_>>());
        }
    }

    /// Marks a store as bypassing the caches.
    pub fn set_streaming(self) {
        self.set_metadata("nontemporal", &mut [ffi!(LLVMValueAsMetadata(Type::int(32).constant(1).0))]);
    }

    /// Marks a two-way branch as nearly always taking its first way.
    pub fn set_likely(self) {
        let name = "branch_weights";
        let weight = |count| ffi!(LLVMValueAsMetadata(Type::int(32).constant(count).0));
        let name = ffi!(LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()));
        self.set_metadata("prof", &mut [name, weight(100), weight(1)]);
    }

    /// Asks, of a loop's last branch, that `loop-unroll` repeat the body so many times.
    pub fn request_unrolling(self, count: u32) {
        let name = "llvm.loop.unroll.count";
        let name = ffi!(LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()));
        let mut request = [name, ffi!(LLVMValueAsMetadata(Type::int(32).constant(count.into()).0))];
        // A loop's node names itself first.
        let itself = ffi!(llvm_sys::debuginfo::LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        self.set_metadata(
            "llvm.loop",
            &mut [itself, ffi!(LLVMMDNodeInContext2(context(), request.as_mut_ptr(), 2))],
        );
        let node = ffi!(LLVMValueAsMetadata(LLVMGetMetadata(self.0, metadata_kind("llvm.loop"))));
        ffi!(llvm_sys::debuginfo::LLVMMetadataReplaceAllUsesWith(itself, node));
    }

    pub fn with_odds_of(self, branch: Value) {
        ffi!(LLVMSetMetadata(
            self.0,
            metadata_kind("prof"),
            LLVMGetMetadata(branch.0, metadata_kind("prof"))
        ));
    }

    /// Which way a two-way branch is marked as seldom taking.
    pub fn unlikely_way(self) -> Option<usize> {
        let node = ffi!(LLVMGetMetadata(self.0, metadata_kind("prof")));
        let operands = if node.is_null() { Vec::new() } else { Self(node).metadata_operands() };
        match operands.iter().filter_map(|operand| operand.as_int()).collect::<Vec<_>>()[..] {
            [first, second] if first * 50 < second => Some(0),
            [first, second] if second * 50 < first => Some(1),
            _ => None,
        }
    }

    pub(super) fn metadata_operands(self) -> Vec<Value> {
        let mut operands = vec![Self(std::ptr::null_mut()); ffi!(LLVMGetMDNodeNumOperands(self.0)) as usize];
        ffi!(LLVMGetMDNodeOperands(self.0, operands.as_mut_ptr().cast()));
        operands
    }

    pub fn with_place_of(self, other: Value) -> Self {
        use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
        ffi!(LLVMInstructionSetDebugLoc(self.0, LLVMInstructionGetDebugLoc(other.0)));
        self
    }

    /// The file and line that an instruction came from.
    pub fn place(self) -> Option<(String, u32)> {
        let line = ffi!(LLVMGetDebugLocLine(self.0));
        let mut length = 0;
        let file = ffi!(LLVMGetDebugLocFilename(self.0, &mut length));
        (line != 0).then(|| (borrowed_text(file, length as usize), line))
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim_start())
    }
}
