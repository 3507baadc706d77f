//! clbake's own entry points where there is no operating system.

use super::pointer::{In, Out};
use super::{Status, status};
use crate::core::schedule;
use crate::device::Runner;
use crate::device::cpu::pool;
use crate::error::{Error, require};
use crate::os::Board;

#[unsafe(no_mangle)]
pub extern "C" fn clbake_init(board: In<Board>) -> Status {
    status(|| {
        require(board.cast::<usize>().get()? == size_of::<Board>(), Error::InvalidValue)?;
        board.get()?.install()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clbake_work(scratch: Out<u8>, scratch_bytes: usize) -> ! {
    while Board::get().is_none() {
        core::hint::spin_loop();
    }
    pool::work(Runner::for_worker(scratch.raw(), scratch_bytes), schedule::serve)
}
