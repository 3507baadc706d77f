//! The log is the only stream, and there is no file and no environment.

use alloc::vec::Vec;
use core::ffi::CStr;

use super::Board;
use crate::error::Result;

pub fn environment(_name: &CStr) -> Option<&'static [u8]> {
    None
}

pub fn print(text: &[u8]) -> bool {
    Board::get().and_then(|board| board.log).map(|log| log(text.as_ptr(), text.len())).is_some()
}

pub fn flush_output() {}

pub fn warn(text: &[u8]) {
    print(text);
}

pub fn read_file(_path: &[u8]) -> Result<Option<Vec<u8>>> {
    Ok(None)
}

pub fn replace_file(_path: &[u8], _contents: &[u8]) -> Option<()> {
    None
}

/// Raises the fault of an undefined instruction, for the application's handler.
pub fn abort() -> ! {
    // SAFETY: the instruction traps.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("udf #0", options(noreturn));
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("unimp", options(noreturn));
    }
}
