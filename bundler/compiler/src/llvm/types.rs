//! Types, their constants and their sizes.

use llvm_sys::LLVMTypeKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use super::{Value, context, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub fn void() -> Self {
        Self(ffi!(LLVMVoidTypeInContext(context())))
    }

    pub fn int(bits: u32) -> Self {
        Self(ffi!(LLVMIntTypeInContext(context(), bits)))
    }

    pub fn bool() -> Self {
        Self::int(1)
    }

    pub fn half() -> Self {
        Self(ffi!(LLVMHalfTypeInContext(context())))
    }

    pub fn float() -> Self {
        Self(ffi!(LLVMFloatTypeInContext(context())))
    }

    pub fn double() -> Self {
        Self(ffi!(LLVMDoubleTypeInContext(context())))
    }

    pub fn pointer(address_space: u32) -> Self {
        Self(ffi!(LLVMPointerTypeInContext(context(), address_space)))
    }

    pub fn structure(fields: &[Type]) -> Self {
        Self(ffi!(LLVMStructTypeInContext(context(), fields.as_ptr() as *mut _, fields.len() as u32, 0)))
    }

    pub fn function(result: Type, params: &[Type]) -> Self {
        Self(ffi!(LLVMFunctionType(result.0, params.as_ptr() as *mut _, params.len() as u32, 0)))
    }

    pub fn vector(self, lanes: u32) -> Self {
        Self(ffi!(LLVMVectorType(self.0, lanes)))
    }

    pub fn array(self, length: u64) -> Self {
        Self(ffi!(LLVMArrayType2(self.0, length)))
    }

    fn kind(self) -> Kind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == Kind::LLVMVoidTypeKind
    }

    pub fn is_int(self) -> bool {
        self.kind() == Kind::LLVMIntegerTypeKind
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), Kind::LLVMHalfTypeKind | Kind::LLVMFloatTypeKind | Kind::LLVMDoubleTypeKind)
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == Kind::LLVMVectorTypeKind
    }

    pub fn is_struct(self) -> bool {
        self.kind() == Kind::LLVMStructTypeKind
    }

    pub fn is_aggregate(self) -> bool {
        self.is_struct() || self.kind() == Kind::LLVMArrayTypeKind
    }

    /// An image, sampler or event.
    pub fn is_handle(self) -> bool {
        self.kind() == Kind::LLVMTargetExtTypeKind
    }

    /// The width of an integer, or of a vector's integers; 0 for other types.
    pub fn int_bits(self) -> u32 {
        let scalar = self.scalar();
        if scalar.is_int() { ffi!(LLVMGetIntTypeWidth(scalar.0)) } else { 0 }
    }

    pub fn address_space(self) -> u32 {
        assert!(self.scalar().is_pointer());
        ffi!(LLVMGetPointerAddressSpace(self.scalar().0))
    }

    /// 1 for a type that is no vector.
    pub fn lanes(self) -> u32 {
        if self.is_vector() { ffi!(LLVMGetVectorSize(self.0)) } else { 1 }
    }

    /// A vector's element, or the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() { self.element() } else { self }
    }

    /// The element of an array or vector.
    pub fn element(self) -> Self {
        Self(ffi!(LLVMGetElementType(self.0)))
    }

    /// As many lanes as this type has, of another scalar.
    pub fn with_scalar(self, scalar: Type) -> Self {
        if self.is_vector() { scalar.vector(self.lanes()) } else { scalar }
    }

    pub fn fields(self) -> Vec<Type> {
        assert!(self.is_struct());
        (0..ffi!(LLVMCountStructElementTypes(self.0)))
            .map(|i| Self(ffi!(LLVMStructGetTypeAtIndex(self.0, i))))
            .collect()
    }

    /// An integer, in every lane of a vector. High bits that do not fit are dropped.
    pub fn constant(self, value: i64) -> Value {
        if self.is_vector() {
            return Value::vector_of(&vec![self.element().constant(value); self.lanes() as usize]);
        }
        assert!(self.is_int(), "{self} is no integer");
        let spare = 64u32.saturating_sub(self.int_bits());
        Value(ffi!(LLVMConstInt(self.0, ((value << spare) >> spare) as u64, 1)))
    }

    /// A float, in every lane of a vector.
    pub fn real(self, value: f64) -> Value {
        if self.is_vector() {
            return Value::vector_of(&vec![self.element().real(value); self.lanes() as usize]);
        }
        Value(ffi!(LLVMConstReal(self.0, value)))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(ffi!(LLVMGetPoison(self.0)))
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&take_message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout(pub(super) LLVMTargetDataRef);

impl Layout {
    /// The distance between array elements.
    pub fn size(self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// The bytes that a load or store touches.
    pub fn stored_size(self, ty: Type) -> u64 {
        ffi!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn bits(self, ty: Type) -> u64 {
        ffi!(LLVMSizeOfTypeInBits(self.0, ty.0))
    }

    pub fn align(self, ty: Type) -> u32 {
        ffi!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    pub fn field_offset(self, structure: Type, field: u32) -> u64 {
        ffi!(LLVMOffsetOfElement(self.0, structure.0, field))
    }

    /// `size_t`.
    pub fn usize(self) -> Type {
        Type::int(8 * ffi!(LLVMPointerSize(self.0)))
    }
}
