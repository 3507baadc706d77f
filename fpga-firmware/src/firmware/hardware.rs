//! What a core can reach: its registers, its caches, and the shared memory behind them.

use core::arch::asm;
use core::ptr;

use clbake_format::overlay::*;

/// A word that is read and written past the cache, or else in the core's own memory.
#[derive(Clone, Copy)]
pub struct Word(u32);

impl Word {
    pub fn shared(address: u32) -> Self {
        Self(address | UNCACHED)
    }

    pub fn register(offset: u32) -> Self {
        Self(CORE_REGISTERS + offset)
    }

    /// The word so many after this one.
    pub fn at(self, index: usize) -> Self {
        Self(self.0 + 4 * index as u32)
    }

    pub fn get(self) -> u32 {
        // SAFETY: Rust owns none of this memory, and the tile turns a wrong address into a trap.
        unsafe { ptr::with_exposed_provenance::<u32>(self.0 as usize).read_volatile() }
    }

    pub fn set(self, value: u32) {
        // SAFETY: as for `get`.
        unsafe { ptr::with_exposed_provenance_mut::<u32>(self.0 as usize).write_volatile(value) }
    }

    /// Does an `ATOMIC_` operation on a shared word, and gives what it held.
    pub fn update(self, operation: u32, operand: u32) -> u32 {
        Self::register(CORE_OPERAND).set(operand);
        Self(self.0 | operation << 28).get()
    }

    /// Stores the cycle count here and in the next word.
    pub fn stamp(self) {
        let (low, high) = (Self::register(CORE_CYCLES), Self::register(CORE_CYCLES).at(1));
        loop {
            let upper = high.get();
            self.set(low.get());
            self.at(1).set(upper);
            if high.get() == upper {
                return;
            }
        }
    }
}

pub fn report(kind: u32, value: u32) {
    Word::register(CORE_REPORTS).at(kind as usize).set(value);
}

/// Drops an address's line from the data cache, which is direct-mapped, by loading a rival for its place.
pub fn forget_line(address: u32) {
    Word(CORE_MEMORY + ((address % CACHE_BYTES) & !3)).get();
}

/// Empties the data cache. It writes through, so nothing is lost.
pub fn forget_data() {
    // SAFETY: this is VexRiscv's instruction for it.
    unsafe { asm!(".word 0x500f") }
}

pub fn forget_code() {
    // SAFETY: this is `fence.i`.
    unsafe { asm!(".word 0x100f") }
}

/// Ends the launch as a failure, by a stray access.
pub fn trap() -> ! {
    Word(0).get();
    halt()
}

/// Waits for an interrupt, or else for the host to reset the cores.
pub fn halt() -> ! {
    loop {
        // SAFETY: it only waits.
        unsafe { asm!("wfi") }
    }
}
