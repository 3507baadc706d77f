//! Modules: reading, linking and printing.

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Function, Value, c_string, check, context, list, take_message};
use crate::Error;

pub struct Module(pub(super) LLVMModuleRef);

fn borrow_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    ffi!(LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0))
}

impl Module {
    pub fn from_bitcode(bitcode: &[u8]) -> Result<Self, Error> {
        let (buffer, mut raw) = (borrow_buffer(bitcode), std::ptr::null_mut());
        let failed = ffi!(LLVMParseBitcodeInContext2(context(), buffer, &mut raw));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        check(failed != 0).map(|()| Self(raw))
    }

    /// Reads each function's body only when it is linked.
    pub fn from_bitcode_lazily(bitcode: &'static [u8]) -> Result<Self, Error> {
        let mut raw = std::ptr::null_mut();
        let failed = ffi!(LLVMGetBitcodeModuleInContext2(context(), borrow_buffer(bitcode), &mut raw));
        check(failed != 0).map(|()| Self(raw))
    }

    /// Takes bitcode too.
    pub fn from_text(text: &[u8]) -> Result<Self, Error> {
        let buffer =
            ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr()));
        let (mut raw, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        let failed =
            ffi!(llvm_sys::ir_reader::LLVMParseIRInContext2(context(), buffer, &mut raw, &mut message));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        if failed == 0 { Ok(Self(raw)) } else { Err(Error::Llvm(take_message(message))) }
    }

    pub fn from_assembly(text: &str) -> Self {
        let raw = ffi!(LLVMModuleCreateWithNameInContext(c"".as_ptr(), context()));
        ffi!(LLVMSetModuleInlineAsm2(raw, text.as_ptr().cast(), text.len()));
        Self(raw)
    }

    pub fn link(&self, other: Module) -> Result<(), Error> {
        let other = std::mem::ManuallyDrop::new(other);
        check(ffi!(llvm_sys::linker::LLVMLinkModules2(self.0, other.0)) != 0)
    }

    pub fn verify(&self) -> Result<(), Error> {
        let mut message = std::ptr::null_mut();
        let failed =
            ffi!(LLVMVerifyModule(self.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if failed == 0 { Ok(()) } else { Err(Error::Llvm(message)) }
    }

    pub fn functions(&self) -> Vec<Function> {
        list(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction)
            .map(|raw| Function(Value(raw)))
            .collect()
    }

    pub fn definitions(&self) -> Vec<Function> {
        self.functions().into_iter().filter(|function| !function.0.is_declaration()).collect()
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        let raw = ffi!(LLVMGetNamedFunction(self.0, c_string(name).as_ptr()));
        (!raw.is_null()).then_some(Function(Value(raw)))
    }

    /// The function or variable of this name.
    pub fn global(&self, name: &str) -> Option<Value> {
        let variable = ffi!(LLVMGetNamedGlobal(self.0, c_string(name).as_ptr()));
        self.function(name).map(|function| function.0).or((!variable.is_null()).then_some(Value(variable)))
    }

    pub fn variables(&self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal).map(Value).collect()
    }

    pub fn remove(&self, variable: Value) {
        ffi!(LLVMDeleteGlobal(variable.0));
    }

    /// Replaces a variable by one whose contents may have another type.
    pub fn redefine(&self, variable: Value, contents: Value) -> Value {
        let (name, space) = (variable.name(), variable.ty().address_space());
        let new = Value(ffi!(LLVMAddGlobalInAddressSpace(self.0, contents.ty().0, c"".as_ptr(), space)));
        ffi!(LLVMSetInitializer(new.0, contents.0));
        ffi!(LLVMSetGlobalConstant(new.0, LLVMIsGlobalConstant(variable.0)));
        new.make_internal();
        variable.replace_uses(new);
        ffi!(LLVMDeleteGlobal(variable.0));
        new.set_name(&name);
        new
    }

    /// Drops line tables and the source's name, which must not reach the object.
    pub fn strip_source_places(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.0));
        ffi!(LLVMSetSourceFileName(self.0, c"".as_ptr(), 0));
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&take_message(ffi!(LLVMPrintModuleToString(self.0))))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}
