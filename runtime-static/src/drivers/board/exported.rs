//! [`Board`] for drivers outside the runtime: the `clbake_fpga_` functions of `clbake_driver.h`.

use alloc::boxed::Box;
use core::ffi::c_int;
use core::slice;

use clbake_format::driver::{Device, Fault, code_of, result_of};

use super::{Board, Check};
use crate::fallible::boxed;

#[unsafe(no_mangle)]
extern "C" fn clbake_fpga_probe(device: &'static Device) -> c_int {
    code_of(Board::probe(device))
}

#[unsafe(no_mangle)]
extern "C" fn clbake_fpga_open(
    device: &'static Device,
    check: Option<extern "C" fn(&mut Board) -> c_int>,
) -> Option<Box<Board>> {
    let check = check.map(|check| move |board: &mut Board| result_of(check(board)));
    boxed(Board::open(device, check.as_ref().map(|check| check as Check)).ok()?).ok()
}

#[unsafe(no_mangle)]
extern "C" fn clbake_fpga_close(_: Option<Box<Board>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn clbake_fpga_read(
    board: &mut Board,
    offset: u32,
    words: *mut u32,
    count: usize,
) -> c_int {
    if words.is_null() || !offset.is_multiple_of(4) {
        return Fault::Failed as c_int;
    }
    // SAFETY: the caller passes room for that many words.
    code_of(board.read(offset, unsafe { slice::from_raw_parts_mut(words, count) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clbake_fpga_write(
    board: &mut Board,
    offset: u32,
    words: *const u32,
    count: usize,
) -> c_int {
    if words.is_null() || !offset.is_multiple_of(4) {
        return Fault::Failed as c_int;
    }
    // SAFETY: the caller passes that many words.
    code_of(board.write(offset, unsafe { slice::from_raw_parts(words, count) }))
}

#[unsafe(no_mangle)]
extern "C" fn clbake_fpga_wait(board: &mut Board, timeout_ns: u64) -> c_int {
    code_of(board.wait_for_interrupt(timeout_ns))
}
