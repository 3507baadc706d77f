//! What it takes to write a module for another back end than LLVM's own.

use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;

use super::{Function, Layout, Module, Type, Value, c_string, take_buffer, take_message};
use crate::Error;

impl Module {
    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }
}

impl Layout {
    pub fn text(self) -> String {
        take_message(ffi!(llvm_sys::target::LLVMCopyStringRepOfTargetData(self.0)))
    }
}

impl Function {
    /// `name` is as LLVM's assembly spells it, such as `fastcc` or `cc 200`.
    pub fn use_convention(functions: impl Iterator<Item = Self>, name: &str) -> Result<(), Error> {
        let example =
            Module::from_text(format!("declare {name} void @example()").as_bytes()).map_err(|_| {
                Error::program(
                    format!("LLVM has no calling convention `{name}`"),
                    "give its number, as in `cc 200`",
                )
            })?;
        let number = ffi!(LLVMGetFunctionCallConv(example.functions()[0].0.0));
        functions.for_each(|function| ffi!(LLVMSetFunctionCallConv(function.0.0, number)));
        Ok(())
    }

    /// An array of no stated length that this function's module names and does not define.
    pub fn external_bytes(self, name: &str, address_space: u32) -> Value {
        let (name, ty) = (c_string(name), Type::int(8).array(0));
        let known = ffi!(LLVMGetNamedGlobal(self.module(), name.as_ptr()));
        Value(match known.is_null() {
            true => ffi!(LLVMAddGlobalInAddressSpace(self.module(), ty.0, name.as_ptr(), address_space)),
            false => known,
        })
    }
}

impl Value {
    /// Lets the linker keep a definition unless there is one already.
    pub fn make_replaceable(self) {
        if ffi!(LLVMGetLinkage(self.0)) == LLVMLinkage::LLVMExternalLinkage {
            ffi!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMWeakODRLinkage));
        }
    }

    /// The bytes of a variable that holds a string.
    pub fn constant_text(self) -> Option<Vec<u8>> {
        let contents = self.is_variable().then(|| self.parts().pop())??;
        let is_text = !ffi!(LLVMIsAConstantDataArray(contents.0)).is_null()
            && ffi!(LLVMIsConstantString(contents.0)) != 0;
        is_text.then(|| {
            let mut length = 0;
            let start = ffi!(LLVMGetAsString(contents.0, &mut length));
            ffi!(std::slice::from_raw_parts(start.cast(), length)).to_vec()
        })
    }
}
