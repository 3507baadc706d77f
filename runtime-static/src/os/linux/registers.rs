//! A mapping of a device's registers.

use super::libc;

/// A device's words, each reached by one aligned access. They are never inlined, so that the access
/// is a plain move, which `clbake sim` can follow.
pub struct Registers {
    pub(super) start: *mut u8,
    pub(super) bytes: usize,
}

// SAFETY: a mapping belongs to no thread.
unsafe impl Send for Registers {}

impl Registers {
    fn word(&self, index: usize) -> Option<*mut u32> {
        (index < self.bytes / 4).then(|| self.start.cast::<u32>().wrapping_add(index))
    }

    #[inline(never)]
    pub fn load(&self, index: usize) -> Option<u32> {
        // SAFETY: the word is in the mapping.
        self.word(index).map(|word| unsafe { word.read_volatile() })
    }

    #[inline(never)]
    pub fn store(&self, index: usize, value: u32) -> Option<()> {
        // SAFETY: the word is in the mapping.
        self.word(index).map(|word| unsafe { word.write_volatile(value) })
    }
}

impl Drop for Registers {
    fn drop(&mut self) {
        // SAFETY: nothing points into it any more.
        unsafe { libc::munmap(self.start, self.bytes) };
    }
}
