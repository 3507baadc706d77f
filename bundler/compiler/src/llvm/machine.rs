//! A target's optimiser, code generator and data layout.

use std::ffi::{CStr, c_void};

use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use rustc_hash::FxHashMap;

use super::{Function, Layout, Module};
use super::{c_string, check, context, keep_error, take_buffer, take_message};
use crate::{Error, Settings, Target};

pub struct Machine {
    /// Null where there is no code generator.
    raw: LLVMTargetMachineRef,
    triple: String,
    options: LLVMPassBuilderOptionsRef,
    layout: Layout,
}

impl Machine {
    pub fn new(target: &Target, settings: &Settings) -> Result<Self, Error> {
        Self::with(&target.triple, &target.cpu, &target.features.join(","), &settings.abi_name)
    }

    pub fn for_triple(triple: &str) -> Result<Self, Error> {
        Self::with(triple, "", "", "")
    }

    pub fn with(triple: &str, cpu: &str, features: &str, abi: &str) -> Result<Self, Error> {
        static REGISTER: std::sync::Once = std::sync::Once::new();
        REGISTER.call_once(|| {
            ffi!(LLVM_InitializeAllTargetInfos());
            ffi!(LLVM_InitializeAllTargets());
            ffi!(LLVM_InitializeAllTargetMCs());
            ffi!(LLVM_InitializeAllAsmPrinters());
            ffi!(LLVM_InitializeAllAsmParsers());
        });
        // On Linux the code may go into a shared library. Firmware is linked where it will run.
        let is_movable = triple.contains("-linux");
        let triple = c_string(triple);
        let (mut family, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut family, &mut message)) != 0 {
            return Err(Error::Llvm(take_message(message)));
        }
        let relocation =
            if is_movable { LLVMRelocMode::LLVMRelocPIC } else { LLVMRelocMode::LLVMRelocStatic };
        let choices = ffi!(LLVMCreateTargetMachineOptions());
        ffi!(LLVMTargetMachineOptionsSetCPU(choices, c_string(cpu).as_ptr()));
        ffi!(LLVMTargetMachineOptionsSetFeatures(choices, c_string(features).as_ptr()));
        ffi!(LLVMTargetMachineOptionsSetABI(choices, c_string(abi).as_ptr()));
        ffi!(LLVMTargetMachineOptionsSetRelocMode(choices, relocation));
        let raw = ffi!(LLVMCreateTargetMachineWithOptions(family, triple.as_ptr(), choices));
        ffi!(LLVMDisposeTargetMachineOptions(choices));
        let layout = Layout(ffi!(LLVMCreateTargetDataLayout(raw)));
        let triple = take_message(ffi!(LLVMGetTargetMachineTriple(raw)));
        Ok(Self { raw, triple, options: ffi!(LLVMCreatePassBuilderOptions()), layout })
    }

    /// An optimiser that knows no more of its target than this.
    pub fn for_layout(triple: &str, layout: &str) -> Result<Self, Error> {
        // Only the parser survives a layout that is wrong.
        Module::from_text(format!("target datalayout = \"{layout}\"").as_bytes()).map_err(|error| {
            let problem = error
                .to_string()
                .lines()
                .next()
                .and_then(|line| Some(line.split_once("error: ")?.1.to_owned()));
            Error::program(
                format!("the device's `data-layout` is wrong: {}", problem.unwrap_or_default()),
                "copy it from a module that the back end accepts",
            )
        })?;
        let layout = Layout(ffi!(LLVMCreateTargetData(c_string(layout).as_ptr())));
        let options = ffi!(LLVMCreatePassBuilderOptions());
        Ok(Self { raw: std::ptr::null_mut(), triple: triple.to_owned(), options, layout })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        ffi!(LLVMSetTarget(module.0, c_string(&self.triple).as_ptr()));
        ffi!(LLVMSetModuleDataLayout(module.0, self.layout.0));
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

    /// Also gives the size of each function's stack frame.
    pub fn emit_object(&self, module: &Module) -> Result<(Vec<u8>, Frames), Error> {
        assert!(!self.raw.is_null(), "only an external back end knows this target");
        // The C API tells a frame's size only in the warning that it is over a limit.
        module.definitions().into_iter().for_each(|function| function.set_option("warn-stack-size", "0"));
        let mut frames = Frames::default();
        ffi!(LLVMContextSetDiagnosticHandler(context(), Some(keep_frame), (&raw mut frames).cast()));
        let (mut message, mut buffer) = (std::ptr::null_mut(), std::ptr::null_mut());
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        let failed =
            ffi!(LLVMTargetMachineEmitToMemoryBuffer(self.raw, module.0, kind, &mut message, &mut buffer));
        ffi!(LLVMContextSetDiagnosticHandler(context(), Some(keep_error), std::ptr::null_mut()));
        if failed != 0 {
            return Err(Error::Llvm(take_message(message)));
        }
        let object = take_buffer(buffer);
        check(false).map(|()| (object, frames))
    }
}

type Frames = FxHashMap<String, u64>;

extern "C" fn keep_frame(info: LLVMDiagnosticInfoRef, frames: *mut c_void) {
    keep_error(info, std::ptr::null_mut());
    let text = take_message(ffi!(LLVMGetDiagInfoDescription(info)));
    if let Some((_, rest)) = text.split_once("stack frame size (")
        && let Some((bytes, name)) = rest.split_once(") exceeds limit (0) in function '")
        && let (Ok(bytes), Some(name)) = (bytes.parse(), name.strip_suffix('\''))
    {
        // SAFETY: this is the map of `emit_object`, which is waiting for LLVM on this thread.
        unsafe { &mut *frames.cast::<Frames>() }.insert(name.to_owned(), bytes);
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
        ffi!(LLVMDisposeTargetData(self.layout.0));
        ffi!(LLVMDisposeTargetMachine(self.raw));
    }
}
