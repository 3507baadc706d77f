//! A thin layer over LLVM's C API, and the only `unsafe` code in the compiler.
//!
//! Handles are plain copyable pointers into the thread's [`Context`]. They never leave this crate,
//! and no pass keeps one across an LLVM pass that could delete it.

/// Calls a function of LLVM's C API.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: the handles belong to this thread's live context (see the module's comment), and
        // each slice or string outlives the call and is passed with its own length.
        unsafe { $call }
    }};
}

mod builder;
mod foreign;
mod function;
mod lines;
mod machine;
mod module;
mod types;
mod value;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};

use llvm_sys::core::*;
use llvm_sys::prelude::*;
pub use llvm_sys::{LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as Predicate, LLVMOpcode as Op};

pub use builder::Builder;
pub use function::{Block, Function, Place};
pub use machine::Machine;
pub use module::Module;
pub use types::{Layout, Type};
pub use value::Value;

thread_local! {
    static CURRENT: Cell<LLVMContextRef> = const { Cell::new(std::ptr::null_mut()) };
    static ERRORS: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Owns all that LLVM makes on this thread until it is dropped. Declare it before any [`Module`].
pub struct Context {
    outer: LLVMContextRef,
}

impl Context {
    pub fn enter() -> Self {
        let raw = ffi!(LLVMContextCreate());
        // Without a handler, LLVM ends the process on an error.
        ffi!(LLVMContextSetDiagnosticHandler(raw, Some(keep_error), std::ptr::null_mut()));
        Self { outer: CURRENT.replace(raw) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let raw = CURRENT.replace(self.outer);
        ffi!(LLVMContextDispose(raw));
    }
}

pub fn version() -> String {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    ffi!(LLVMGetVersion(&mut major, &mut minor, &mut patch));
    format!("{major}.{minor}.{patch}")
}

fn context() -> LLVMContextRef {
    let raw = CURRENT.get();
    assert!(!raw.is_null(), "no LLVM context on this thread");
    raw
}

extern "C" fn keep_error(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(info)) == llvm_sys::LLVMDiagnosticSeverity::LLVMDSError {
        let text = take_message(ffi!(LLVMGetDiagInfoDescription(info)));
        ERRORS.with_borrow_mut(|errors| errors.push_str(&text));
    }
}

/// Fails with what LLVM has reported since the last call, if it reported anything or `failed` is set.
fn check(failed: bool) -> Result<(), crate::Error> {
    let errors = ERRORS.take();
    if failed || !errors.is_empty() { Err(crate::Error::Llvm(errors)) } else { Ok(()) }
}

fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

fn borrowed_text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(ffi!(std::slice::from_raw_parts(start.cast(), length))).into_owned()
}

/// A NUL in `text` gives an empty string, which names nothing.
fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes =
        ffi!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)));
    let owned = bytes.to_vec();
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    owned
}

/// Collects one of LLVM's linked lists, so that the caller may change it while walking.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |raw: *mut T| (!raw.is_null()).then_some(raw);
    std::iter::successors(present(first), |&raw| present(ffi!(next(raw)))).collect::<Vec<_>>().into_iter()
}

fn metadata_kind(name: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32))
}
