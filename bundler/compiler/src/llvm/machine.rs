//! A target's optimiser and code generator.

use std::ffi::CStr;

use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use super::{Function, Module, c_string, check, take_buffer, take_message};
use crate::{Error, Target};

pub struct Machine {
    raw: LLVMTargetMachineRef,
    options: LLVMPassBuilderOptionsRef,
}

impl Machine {
    pub fn new(target: &Target) -> Result<Self, Error> {
        static REGISTER: std::sync::Once = std::sync::Once::new();
        REGISTER.call_once(|| {
            ffi!(LLVM_InitializeAllTargetInfos());
            ffi!(LLVM_InitializeAllTargets());
            ffi!(LLVM_InitializeAllTargetMCs());
            ffi!(LLVM_InitializeAllAsmPrinters());
            ffi!(LLVM_InitializeAllAsmParsers());
        });
        let triple = c_string(&target.triple);
        let (mut family, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut family, &mut message)) != 0 {
            return Err(Error::Llvm(take_message(message)));
        }
        let raw = ffi!(LLVMCreateTargetMachine(
            family,
            triple.as_ptr(),
            c_string(&target.cpu).as_ptr(),
            c_string(&target.features.join(",")).as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ));
        Ok(Self { raw, options: ffi!(LLVMCreatePassBuilderOptions()) })
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let triple = take_message(ffi!(LLVMGetTargetMachineTriple(self.raw)));
        ffi!(LLVMSetTarget(module.0, c_string(&triple).as_ptr()));
        let layout = ffi!(LLVMCreateTargetDataLayout(self.raw));
        ffi!(LLVMSetModuleDataLayout(module.0, layout));
        ffi!(LLVMDisposeTargetData(layout));
    }

    /// Runs LLVM's module passes, named as `opt -passes` names them.
    pub fn run_on_module(&self, module: &Module, passes: &str) {
        expect_valid(ffi!(LLVMRunPasses(module.0, c_string(passes).as_ptr(), self.raw, self.options)));
    }

    /// Runs LLVM's function passes, named as `opt -passes` names them.
    pub fn run(&self, function: Function, passes: &str) {
        // By default, instcombine aborts where one round does not reach a fixed point.
        let passes = c_string(&passes.replace(",instcombine", ",instcombine<no-verify-fixpoint>"));
        expect_valid(ffi!(LLVMRunPassesOnFunction(function.0.0, passes.as_ptr(), self.raw, self.options)));
    }

    pub fn emit_object(&self, module: &Module) -> Result<Vec<u8>, Error> {
        let (mut message, mut buffer) = (std::ptr::null_mut(), std::ptr::null_mut());
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(self.raw, module.0, kind, &mut message, &mut buffer)) != 0
        {
            return Err(Error::Llvm(take_message(message)));
        }
        let object = take_buffer(buffer);
        check(false).map(|()| object)
    }
}

/// Running passes fails only where their names are wrong.
fn expect_valid(error: LLVMErrorRef) {
    if !error.is_null() {
        let message = ffi!(LLVMGetErrorMessage(error));
        let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
        ffi!(LLVMDisposeErrorMessage(message));
        panic!("LLVM refused a list of passes: {text}");
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposePassBuilderOptions(self.options));
        ffi!(LLVMDisposeTargetMachine(self.raw));
    }
}
