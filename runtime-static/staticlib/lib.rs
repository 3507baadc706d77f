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

/// In place of the standard one, which takes 650 bytes of flash to be fast where the two sides overlap.
#[cfg(all(target_os = "none", target_arch = "arm"))]
mod memmove {
    #[unsafe(no_mangle)]
    unsafe extern "C" fn __aeabi_memmove(to: *mut u8, from: *const u8, bytes: usize) {
        // SAFETY: the caller passes valid memory. Volatile writes are not turned into a call of this.
        unsafe {
            if to.addr().abs_diff(from.addr()) >= bytes {
                return to.copy_from_nonoverlapping(from, bytes);
            }
            for step in 0..bytes {
                let at = if to.addr() < from.addr() { step } else { bytes - 1 - step };
                to.add(at).write_volatile(from.add(at).read());
            }
        }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn __aeabi_memmove4(to: *mut u8, from: *const u8, bytes: usize) {
        // SAFETY: as above.
        unsafe { __aeabi_memmove(to, from, bytes) }
    }
}
