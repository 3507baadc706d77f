//! Functions, their attributes and their blocks.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Layout, Op, Type, Value, c_string, context, list, metadata_kind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub Value);

/// Where an attribute is.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Param(usize),
}

impl Place {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Param(index) => index as u32 + 1,
        }
    }
}

fn attribute_kind(name: &str) -> u32 {
    let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
    assert!(kind != 0, "LLVM has no attribute {name}");
    kind
}

pub(super) fn attribute(name: &str, value: u64) -> LLVMAttributeRef {
    ffi!(LLVMCreateEnumAttribute(context(), attribute_kind(name), value))
}

impl Function {
    const KERNEL_CONVENTION: u32 = llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv as u32;

    fn raw(self) -> LLVMValueRef {
        self.0.0
    }

    pub(super) fn module(self) -> LLVMModuleRef {
        ffi!(LLVMGetGlobalParent(self.raw()))
    }

    pub fn layout(self) -> Layout {
        Layout(ffi!(llvm_sys::target::LLVMGetModuleDataLayout(self.module())))
    }

    /// Adds an empty function to the same module, compiled for the same processor.
    pub fn sibling(self, name: &str, result: Type, params: &[Type]) -> Self {
        let ty = Type::function(result, params);
        let new = Self(Value(ffi!(LLVMAddFunction(self.module(), c_string(name).as_ptr(), ty.0))));
        for attribute in self.attributes(Place::Function) {
            if ffi!(LLVMIsStringAttribute(attribute)) != 0 {
                ffi!(LLVMAddAttributeAtIndex(new.raw(), Place::Function.index(), attribute));
            }
        }
        new.add_attribute(Place::Function, "nounwind");
        new
    }

    /// The function of this name in the same module.
    pub fn find_sibling(self, name: &str) -> Option<Self> {
        let raw = ffi!(LLVMGetNamedFunction(self.module(), c_string(name).as_ptr()));
        (!raw.is_null()).then_some(Self(Value(raw)))
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    pub fn result_type(self) -> Type {
        Type(ffi!(LLVMGetReturnType(self.0.held_type().0)))
    }

    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.raw())) != 0
    }

    pub fn is_kernel(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.raw())) == Self::KERNEL_CONVENTION
    }

    pub fn use_c_calling_convention(self) {
        ffi!(LLVMSetFunctionCallConv(self.raw(), 0));
    }

    pub fn params(self) -> Vec<Value> {
        (0..ffi!(LLVMCountParams(self.raw()))).map(|i| Value(ffi!(LLVMGetParam(self.raw(), i)))).collect()
    }

    pub fn param(self, index: usize) -> Value {
        assert!(index < ffi!(LLVMCountParams(self.raw())) as usize);
        Value(ffi!(LLVMGetParam(self.raw(), index as u32)))
    }

    pub fn set_param_align(self, param: usize, bytes: u32) {
        ffi!(LLVMSetParamAlignment(self.param(param).0, bytes));
    }

    pub fn param_types(self) -> Vec<Type> {
        self.params().into_iter().map(Value::ty).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        list(ffi!(LLVMGetFirstBasicBlock(self.raw())), LLVMGetNextBasicBlock).map(Block).collect()
    }

    pub fn entry(self) -> Block {
        assert!(!self.0.is_declaration());
        Block(ffi!(LLVMGetEntryBasicBlock(self.raw())))
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn add_block(self, name: &str) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(context(), self.raw(), c_string(name).as_ptr())))
    }

    fn attributes(self, place: Place) -> Vec<LLVMAttributeRef> {
        let count = ffi!(LLVMGetAttributeCountAtIndex(self.raw(), place.index()));
        let mut attributes = vec![std::ptr::null_mut(); count as usize];
        ffi!(LLVMGetAttributesAtIndex(self.raw(), place.index(), attributes.as_mut_ptr()));
        attributes
    }

    pub fn set_by_value_type(self, param: usize, ty: Type) {
        let kind = attribute_kind("byval");
        let attribute = ffi!(LLVMCreateTypeAttribute(context(), kind, ty.0));
        ffi!(LLVMAddAttributeAtIndex(self.0.0, Place::Param(param).index(), attribute));
    }

    pub fn add_attribute(self, place: Place, name: &str) {
        ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute(name, 0)));
    }

    pub fn has_attribute(self, place: Place, name: &str) -> bool {
        !ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), place.index(), attribute_kind(name))).is_null()
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.raw(), place.index(), attribute_kind(name)));
    }

    pub fn set_option(self, key: &str, value: &str) {
        let (key_length, value_length) = (key.len() as u32, value.len() as u32);
        let option = ffi!(LLVMCreateStringAttribute(
            context(),
            key.as_ptr().cast(),
            key_length,
            value.as_ptr().cast(),
            value_length
        ));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), Place::Function.index(), option));
    }

    pub fn option(self, key: &str) -> Option<String> {
        let (place, mut length) = (Place::Function.index(), 0);
        let found =
            ffi!(LLVMGetStringAttributeAtIndex(self.raw(), place, key.as_ptr().cast(), key.len() as u32));
        let start = (!found.is_null()).then(|| ffi!(LLVMGetStringAttributeValue(found, &mut length)))?;
        Some(super::borrowed_text(start, length as usize))
    }

    /// A function of the same module, which is declared if it is not there.
    pub fn import(self, name: &str, result: Type, params: &[Type]) -> Self {
        self.find_sibling(name).unwrap_or_else(|| self.sibling(name, result, params))
    }

    /// Adds a variable to the same module, which nothing outside it sees.
    pub fn add_variable(self, name: &str, contents: Value, address_space: u32) -> Value {
        let (ty, name) = (contents.ty().0, c_string(name));
        let new = Value(ffi!(LLVMAddGlobalInAddressSpace(self.module(), ty, name.as_ptr(), address_space)));
        ffi!(LLVMSetInitializer(new.0, contents.0));
        ffi!(LLVMSetGlobalConstant(new.0, (address_space == crate::space::CONSTANT).into()));
        new.make_internal();
        new
    }

    pub fn set_dereferenceable(self, param: usize, bytes: u64) {
        ffi!(LLVMAddAttributeAtIndex(
            self.raw(),
            Place::Param(param).index(),
            attribute("dereferenceable", bytes.max(1))
        ));
    }

    /// Promises that an integer parameter lies in `start..end`.
    pub fn set_range(self, param: usize, start: u64, end: u64) {
        let bits = self.params()[param].ty().int_bits();
        let range =
            ffi!(LLVMCreateConstantRangeAttribute(context(), attribute_kind("range"), bits, &start, &end));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), Place::Param(param).index(), range));
    }

    pub fn copy_param_attributes(self, from: Function) {
        for place in (0..from.params().len()).map(Place::Param) {
            for attribute in from.attributes(place) {
                ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute));
            }
        }
    }

    /// The struct that a parameter passes by value, behind a pointer.
    pub fn by_value_type(self, param: usize) -> Option<Type> {
        let found = ffi!(LLVMGetEnumAttributeAtIndex(
            self.raw(),
            Place::Param(param).index(),
            attribute_kind("byval")
        ));
        (!found.is_null()).then(|| Type(ffi!(LLVMGetTypeAttributeValue(found))))
    }

    /// The operands of the metadata of this kind on the function, or none.
    pub fn metadata(self, kind: &str) -> Vec<Value> {
        let (kind, mut count) = (metadata_kind(kind), 0);
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.raw(), &mut count));
        let index = (0..count as u32).find(|&i| ffi!(LLVMValueMetadataEntriesGetKind(entries, i)) == kind);
        let node = index
            .map(|i| ffi!(LLVMMetadataAsValue(context(), LLVMValueMetadataEntriesGetMetadata(entries, i))));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        node.map(|node| Value(node).metadata_operands()).unwrap_or_default()
    }
}

impl Value {
    /// The alignment that a call promises of a pointer argument.
    pub fn argument_align(self, argument: usize) -> u32 {
        let found = ffi!(LLVMGetCallSiteEnumAttribute(
            self.0,
            Place::Param(argument).index(),
            attribute_kind("align")
        ));
        if found.is_null() { 1 } else { ffi!(LLVMGetEnumAttributeValue(found)) as u32 }
    }

    pub fn set_argument_align(self, argument: usize, bytes: u32) -> Self {
        ffi!(LLVMAddCallSiteAttribute(
            self.0,
            Place::Param(argument).index(),
            attribute("align", bytes.into())
        ));
        self
    }

    pub fn remove_call_attribute(self, place: Place, name: &str) {
        ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, place.index(), attribute_kind(name)));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub fn as_value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Function {
        Function(Value(ffi!(LLVMGetBasicBlockParent(self.0))))
    }

    pub fn instructions(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction).map(Value).collect()
    }

    pub fn first(self) -> Option<Value> {
        Some(Value(ffi!(LLVMGetFirstInstruction(self.0)))).filter(|first| !first.0.is_null())
    }

    pub fn phis(self) -> Vec<Value> {
        std::iter::successors(self.first(), |last| last.next())
            .take_while(|next| next.is(Op::LLVMPHI))
            .collect()
    }

    /// The first instruction that is no phi.
    pub fn body_start(self) -> Value {
        self.phis().last().map_or(self.first(), |phi| phi.next()).expect("a block ends in a terminator")
    }

    pub fn terminator(self) -> Value {
        let raw = ffi!(LLVMGetBasicBlockTerminator(self.0));
        assert!(!raw.is_null(), "a block ends in a terminator");
        Value(raw)
    }

    /// A two-way branch's way for `true` comes first.
    pub fn successors(self) -> Vec<Block> {
        let last = self.terminator().0;
        (0..ffi!(LLVMGetNumSuccessors(last))).map(|i| Self(ffi!(LLVMGetSuccessor(last, i)))).collect()
    }

    pub fn redirect(self, from: Block, to: Block) {
        for (index, _) in self.successors().into_iter().enumerate().filter(|&(_, next)| next == from) {
            ffi!(LLVMSetSuccessor(self.terminator().0, index as u32, to.0));
        }
    }

    /// LLVM never joins a block to its predecessor once its address has been taken.
    pub fn keep_apart(self) {
        ffi!(LLVMBlockAddress(self.function().0.0, self.0));
    }

    /// Moves the block to the front of its function.
    pub fn make_entry(self) {
        ffi!(LLVMMoveBasicBlockBefore(self.0, self.function().entry().0));
    }

    /// Moves the block to just after `other`.
    pub fn move_after(self, other: Block) {
        ffi!(LLVMMoveBasicBlockAfter(self.0, other.0));
    }
}
