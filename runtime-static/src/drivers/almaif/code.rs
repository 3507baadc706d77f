//! Which kernels are in the code memory. Each is sent at its first launch, and stays until room is needed.

use alloc::vec::Vec;
use core::ops::Range;

use clbake_format::driver::{Fault, Result};
use clbake_format::overlay::{PAGE_BYTES, image};

use crate::fallible::{TryGrow, copy_of};

/// One kernel's part of a program's code. See [`image`].
#[derive(Clone, Copy)]
pub struct Image {
    pub entry: u32,
    code: &'static [u8],
    relocations: &'static [[u8; 4]],
}

impl Image {
    /// From the start of `bytes`.
    pub fn read(bytes: &'static [u8]) -> Option<Self> {
        let (header, rest) = bytes.split_at_checked(4 * image::WORDS)?;
        let field = |index: usize| u32::from_le_bytes(header.as_chunks().0[index]);
        let (code, rest) = rest.split_at_checked(field(image::CODE_BYTES) as usize)?;
        let relocations = rest.as_chunks().0.get(..field(image::RELOCATIONS) as usize)?;
        Some(Self { entry: field(image::ENTRY), code, relocations })
    }

    /// The code as it must be at `address`.
    pub fn moved_to(self, address: u32) -> Result<Vec<u8>> {
        let mut code = copy_of(self.code).map_err(|_| Fault::Failed)?;
        for offset in self.relocations.iter().map(|&offset| u32::from_le_bytes(offset) as usize) {
            let word = code.get_mut(offset..).and_then(<[u8]>::first_chunk_mut).ok_or(Fault::Failed)?;
            *word = u32::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
        }
        Ok(code)
    }
}

pub struct CodeMemory {
    room: Range<u32>,
    /// Each kernel's address in the host and its place here, the least recently used first.
    residents: Vec<(usize, Range<u32>)>,
}

impl CodeMemory {
    pub fn new(room: Range<u32>) -> Self {
        Self { room: room.start.next_multiple_of(PAGE_BYTES)..room.end, residents: Vec::new() }
    }

    /// The kernel's address. If it is not there yet, `send` must put it there.
    pub fn place(&mut self, image: Image, send: impl FnOnce(u32) -> Result) -> Result<u32> {
        let key = image.code.as_ptr().addr();
        let place = match self.residents.iter().position(|resident| resident.0 == key) {
            Some(index) => self.residents.remove(index).1,
            None => {
                let place = self.make_room((image.code.len() as u32).next_multiple_of(PAGE_BYTES))?;
                send(place.start)?;
                place
            }
        };
        let address = place.start;
        self.residents.try_push((key, place)).map_err(|_| Fault::Failed)?;
        Ok(address)
    }

    fn make_room(&mut self, bytes: u32) -> Result<Range<u32>> {
        loop {
            let taken = || self.residents.iter().map(|(_, place)| place);
            let starts = [self.room.start].into_iter().chain(taken().map(|place| place.end));
            let is_free = |new: &Range<u32>| {
                new.end <= self.room.end && taken().all(|old| old.end <= new.start || new.end <= old.start)
            };
            match starts.map(|start| start..start.saturating_add(bytes)).find(is_free) {
                Some(place) => return Ok(place),
                None if self.residents.is_empty() => return Err(Fault::Failed),
                None => drop(self.residents.remove(0)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_sent_once_and_the_least_recently_used_gives_way() {
        static BYTES: [u8; 20_000] = [0; _];
        let kernel = |name: usize, bytes| Image { entry: 0, code: &BYTES[name..][..bytes], relocations: &[] };
        let [a, b, c, large] = [kernel(0, 100), kernel(1, 4096), kernel(2, 100), kernel(3, 4097)];
        let mut memory = CodeMemory::new(100..4 * 4096);
        let mut place = |image| {
            let mut was_sent = false;
            let send = |_| {
                was_sent = true;
                Ok(())
            };
            let page = memory.place(image, send).map(|address| address / 4096);
            (page, was_sent)
        };
        assert_eq!(
            [a, b, c, a].map(&mut place),
            [(Ok(1), true), (Ok(2), true), (Ok(3), true), (Ok(1), false)]
        );
        assert_eq!([large, a, b].map(&mut place), [(Ok(2), true), (Ok(1), false), (Ok(2), true)]);
        assert_eq!(place(kernel(4, 3 * 4096 + 1)), (Err(Fault::Failed), false));
    }
}
