//! Blocks of a device's memory, and transfers to and from them.

use core::ops::Range;

use clbake_format::driver::{Fault, Result};

use super::{Session, outcome};

/// Freed when it is dropped. It stands for some bytes of the host, at the same offsets.
pub struct Block {
    pub session: Session,
    pub address: u64,
    host: *mut u8,
    source: Source,
}

// SAFETY: any thread may use the host's bytes.
unsafe impl Send for Block {}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Driver,
    Heap,
    /// The host's bytes themselves.
    Imported,
}

impl Block {
    /// # Safety
    /// `host` is valid for `bytes` for as long as the block lives, and transfers keep within them.
    pub unsafe fn new(session: Session, host: *mut u8, bytes: usize) -> Result<Self> {
        let mut address = 0;
        let source = session.call(|table, face, _| {
            // SAFETY: the call is the device's only one, and the rest is as the caller promises.
            match outcome(table.import.map(|import| unsafe { import(face, host, bytes, &mut address) })) {
                Err(Fault::Unsupported) => {}
                imported => return imported.and(Ok(Source::Imported)),
            }
            // SAFETY: the call is the device's only one.
            let code = table.allocate.map(|allocate| unsafe { allocate(face, bytes as u64, &mut address) });
            match outcome(code) {
                Err(Fault::Unsupported) => {}
                allocated => return allocated.and(Ok(Source::Driver)),
            }
            address = session.device.heap.with(|heap| heap.allocate(bytes as u64))?;
            Ok(Source::Heap)
        });
        if source == Err(Fault::Unsupported) {
            session.device.tell(format_args!("its driver has no `allocate`, and did not call `set_heap`"));
        }
        Ok(Self { session, address, host, source: source? })
    }

    pub fn upload(&self, range: Range<usize>) -> Result {
        self.transfer(range, true)
    }

    pub fn download(&self, range: Range<usize>) -> Result {
        self.transfer(range, false)
    }

    fn transfer(&self, range: Range<usize>, to_device: bool) -> Result {
        let (address, host) = (self.address + range.start as u64, self.host.wrapping_add(range.start));
        // SAFETY: the call is the device's only one, and the range is valid on both sides.
        let result = self.session.call(|table, face, _| unsafe {
            outcome(match (self.source, to_device) {
                (Source::Imported, _) => Some(
                    table.sync.map_or(0, |sync| sync(face, address, range.len() as u64, to_device.into())),
                ),
                (_, true) => table.write.map(|write| write(face, address, host, range.len())),
                (_, false) => table.read.map(|read| read(face, host, address, range.len())),
            })
        });
        result.map_err(|_| {
            let way = if to_device { "to" } else { "from" };
            self.session.device.tell(format_args!("a transfer of {} bytes {way} it failed", range.len()));
            Fault::Failed
        })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.session.device.is_inherited() {
            return;
        }
        // A session that is over has freed it already.
        _ = self.session.call(|table, face, _| {
            match (self.source, table.release) {
                (Source::Heap, _) | (_, None) => {
                    self.session.device.heap.with(|heap| heap.release(self.address))
                }
                // SAFETY: the call is the device's only one, and the driver gave this address.
                (_, Some(release)) => unsafe { release(face, self.address) },
            }
            Ok(())
        });
    }
}

impl Session {
    /// Between addresses of two blocks, or parts of one that do not overlap.
    pub fn copy(self, to: u64, from: u64, bytes: usize) -> Result {
        self.call(|table, face, _| {
            // SAFETY: the call is the device's only one.
            outcome(table.copy.map(|copy| unsafe { copy(face, to, from, bytes as u64) }))
        })
    }
}
