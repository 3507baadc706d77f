//! Where a core starts, after a reset or a trap, and what the linker is told of the device.

use clbake_format::overlay::CORE_MEMORY;

// The stack is first in the core's memory, so that running out of it is a stray access.
core::arch::global_asm!(
    ".pushsection .text.start, \"ax\"",
    ".globl clbake_start",
    "clbake_start:",
    "    la t0, 1f",
    "    csrw mtvec, t0",
    // The custom port is off until this is set.
    "    li t0, 1 << 31",
    "    csrw 0xbc0, t0",
    // The timer interrupt, which the tile raises for a stray access.
    "    li t0, 1 << 7",
    "    csrw mie, t0",
    "    csrsi mstatus, 8",
    "    la t1, {serve}",
    "    j 2f",
    "1:  csrr a0, mcause",
    "    csrr a1, mepc",
    "    csrr a2, mtval",
    "    la t1, {report_trap}",
    "2:  lui sp, %hi(clbake_stack_bytes + {memory})",
    "    addi sp, sp, %lo(clbake_stack_bytes + {memory})",
    "    jr t1",
    ".popsection",
    serve = sym super::serve,
    report_trap = sym super::report_trap,
    memory = const CORE_MEMORY,
);

/// Functions that give the value of a symbol that the bundler defines from the device file.
macro_rules! from_linker {
    ($($name:ident = $symbol:ident;)*) => {$(
        pub fn $name() -> u32 {
            unsafe extern "C" {
                static $symbol: u8;
            }
            (&raw const $symbol).addr() as u32
        }
    )*};
}

from_linker! {
    cores = clbake_cores;
    queue_start = clbake_queue_start;
    stack_bytes = clbake_stack_bytes;
}

#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    super::hardware::trap()
}
