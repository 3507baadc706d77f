//! What a thread needs to run kernels: scratch memory, enough stack, and IEEE arithmetic.

use alloc::vec::Vec;
use core::ptr;

use super::{Needs, arch};
use crate::error::{Error, Result};
use crate::fallible::TryGrow;
use crate::os::Pages;
use crate::sync::{Domain, Locked};

/// Four times what the compiler lets a kernel use, which leaves room for `printf` and callbacks.
pub const MIN_STACK_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Workspace {
    /// An application's thread may have any stack at all, so kernels never run on it.
    stack: Option<Pages>,
    scratch: Option<Pages>,
}

/// Workspaces that application threads borrow.
static SPARE: Locked<Vec<Workspace>> = Locked::new(Domain::Memory, Vec::new());

/// A thread in its role of running commands.
pub struct Runner {
    worker: Option<usize>,
    workspace: Option<Workspace>,
}

impl Runner {
    pub fn for_worker(index: usize) -> Self {
        Self { worker: Some(index), workspace: Some(Workspace::default()) }
    }

    pub fn for_application() -> Self {
        Self { worker: None, workspace: None }
    }

    #[cfg(feature = "drivers")]
    pub fn is_worker(&self) -> bool {
        self.worker.is_some()
    }

    /// The thread's number in the pool.
    pub fn index(&self) -> usize {
        self.worker.unwrap_or(0)
    }

    /// Nothing is set aside, as pages are found when the launch runs.
    pub fn reserve(_scratch_bytes: usize) -> Result {
        Ok(())
    }

    /// Calls `body` as kernels must be called, with scratch that is never cleared.
    pub fn enter(&mut self, needs: Needs, body: &mut dyn FnMut(*mut u8)) -> Result {
        let Needs { scratch_bytes, flushes_denormals } = needs;
        let workspace = self.workspace.get_or_insert_with(|| SPARE.with(Vec::pop).unwrap_or_default());
        if workspace.scratch.as_ref().map_or(0, Pages::bytes) < scratch_bytes {
            workspace.scratch = None;
            let grown = scratch_bytes.checked_next_power_of_two().and_then(Pages::new);
            workspace.scratch = Some(grown.ok_or(Error::OutOfResources)?);
        }
        if self.worker.is_none() && workspace.stack.is_none() {
            workspace.stack = Some(Pages::stack(MIN_STACK_BYTES).ok_or(Error::OutOfResources)?);
        }
        let scratch = workspace.scratch.as_ref().map_or(ptr::null_mut(), Pages::start);
        let callers_mode = arch::enter_float_mode(flushes_denormals);
        match &workspace.stack {
            Some(stack) => call_on_stack(stack, &mut || body(scratch)),
            None => body(scratch),
        }
        arch::restore_float_mode(callers_mode);
        Ok(())
    }
}

fn call_on_stack(stack: &Pages, mut body: &mut dyn FnMut()) {
    unsafe extern "C" fn trampoline(body: *mut u8) {
        // SAFETY: this is the address of `body` below, which outlives the call.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() }
    }
    // SAFETY: the pages are this thread's alone, and their end is aligned.
    unsafe { arch::call_on_stack((&raw mut body).cast(), trampoline, stack.start().add(stack.bytes())) }
}

impl Drop for Runner {
    fn drop(&mut self) {
        if let Some(workspace) = self.workspace.take() {
            // On failure the workspace is freed, and the next thread makes another.
            _ = SPARE.with(|spare| spare.try_push(workspace));
        }
    }
}
