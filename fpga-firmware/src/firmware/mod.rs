//! What every core runs. The first takes packets from the queue, and all share each launch's work-groups.
//!
//! It has no variables but its stack, so that code can be read-only and a reset needs no reload.

mod atomics;
mod hardware;
mod start;

use core::mem::{offset_of, transmute};
use core::ptr;

use clbake_format::abi::{Geometry, KernelFn, STATUS_OK};
use clbake_format::overlay::*;

use self::hardware::{Word, forget_code, forget_data, halt, report, trap};

fn queue_header() -> Word {
    Word::shared(start::queue_start())
}

fn current_packet() -> Word {
    let slot = 1 + queue_header().at(queue::READ_INDEX).get() % QUEUE_PACKETS;
    queue_header().at((slot * PACKET_BYTES / 4) as usize)
}

fn header_of(packet: Word) -> u32 {
    packet.at(packet::HEADER).get() & 0xffff
}

fn progress_of(packet: Word) -> Word {
    Word::shared(packet.at(packet::PROGRESS).get())
}

extern "C" fn serve() -> ! {
    let core = Word::register(CORE_NUMBER).get();
    if core != 0 {
        loop {
            join_launch(core);
        }
    }
    let [written, read] = [queue::WRITE_INDEX, queue::READ_INDEX].map(|index| queue_header().at(index));
    loop {
        while written.get() == read.get() {
            Word::register(CORE_DOORBELL).get();
        }
        let packet = current_packet();
        while header_of(packet) == packet::EMPTY {}
        let progress = progress_of(packet);
        progress.at(progress::START).stamp();
        let succeeded = match header_of(packet) {
            packet::DISPATCH => {
                join_launch(core);
                true
            }
            packet::BARRIER => await_dependencies(packet),
            _ => false,
        };
        packet.at(packet::HEADER).set(packet::EMPTY);
        read.set(read.get().wrapping_add(1));
        finish(progress, if succeeded { progress::DONE } else { progress::FAILED });
    }
}

/// Says whether they all succeeded.
fn await_dependencies(packet: Word) -> bool {
    let count = packet.at(packet::DEPENDENCY_COUNT).get().min(5) as usize;
    let addresses = (0..count).map(|index| packet.at(packet::DEPENDENCIES + 2 * index).get());
    addresses.filter(|&address| address != 0).map(Word::shared).all(|signal| {
        while signal.get() == progress::PENDING {}
        signal.get() == progress::DONE
    })
}

fn finish(progress: Word, signal: u32) {
    progress.at(progress::FINISH).stamp();
    progress.at(progress::SIGNAL).set(signal);
    report(REPORT_FINISHED, 0);
}

/// Waits for a launch, and returns when all cores are done with it.
#[inline(never)]
fn join_launch(core: u32) {
    Word::register(CORE_BARRIER).get();
    // The host and the other cores have written since these were filled.
    forget_code();
    forget_data();
    run_groups(current_packet(), core);
    // The interrupt for a last stray store must come before the launch counts as done.
    if Word::register(CORE_STRAY_ADDRESS).get() != 0 {
        halt();
    }
    Word::register(CORE_BARRIER).get();
}

fn run_groups(packet: Word, core: u32) {
    let field = |index| packet.at(index).get();
    let pointer = |address: u32| ptr::with_exposed_provenance_mut::<u8>(address as usize);
    let (arguments, geometry) = (pointer(field(packet::ARGUMENTS)), field(packet::GEOMETRY));
    let scratch = pointer(match field(packet::SCRATCH) {
        0 => CORE_MEMORY + start::stack_bytes(),
        shared => shared + core * field(packet::SCRATCH_BYTES),
    });
    let counts = Word::shared(geometry + offset_of!(Geometry, num_groups) as u32);
    let groups = counts.get() * counts.at(1).get() * counts.at(2).get();
    // SAFETY: the host has put a kernel at this address.
    let kernel: KernelFn = unsafe { transmute(pointer(field(packet::FUNCTION))) };
    let next_group = progress_of(packet).at(progress::NEXT_GROUP);
    loop {
        let left = groups.saturating_sub(next_group.get());
        if left == 0 {
            return;
        }
        // Long runs at first, so that calls are few, and short ones at the end, so that no core is left alone.
        let share = left.div_ceil(2 * start::cores());
        let first = next_group.update(ATOMIC_ADD, share);
        let [first, end] = [first, first + share].map(|group| group.min(groups) as usize);
        // SAFETY: the host has laid out the arguments, the geometry and scratch for this kernel.
        if unsafe { kernel(arguments, pointer(geometry).cast(), first, end, scratch, ptr::null()) }
            != STATUS_OK
        {
            trap();
        }
    }
}

/// The first core to trap fails the launch. The host then resets them all.
extern "C" fn report_trap(cause: u32, pc: u32, value: u32) -> ! {
    let progress = progress_of(current_packet());
    if progress.at(progress::HAS_TRAPPED).update(ATOMIC_SWAP, 1) == 0 {
        // A stray load gives zero, which may have caused another trap before its own interrupt came.
        let (cause, address) = match Word::register(CORE_STRAY_ADDRESS).get() {
            0 => (cause, value),
            stray => (CAUSE_STRAY, stray & !1),
        };
        report(REPORT_FAULT_CAUSE, cause);
        report(REPORT_FAULT_PC, pc);
        report(REPORT_FAULT_ADDRESS, address);
        finish(progress, progress::FAILED);
    }
    halt()
}
