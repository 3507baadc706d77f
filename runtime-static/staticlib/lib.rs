//! The runtime as a static library: what a `no_std` crate leaves to the final artifact.

#![no_std]

#[global_allocator]
static HEAP: clbake_runtime::Heap = clbake_runtime::Heap;

/// Nothing may unwind into C. Leaving the message unread keeps its formatting out of the program.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    clbake_runtime::warn(b"clbake: internal error in the runtime\n");
    clbake_runtime::abort()
}

/// The precompiled `core` and `alloc` name this, though with `panic = "abort"` nothing calls it.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

/// Likewise. Left undefined, it would make the application need libgcc_s.
#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    clbake_runtime::abort()
}
