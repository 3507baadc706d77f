//! The application's heap region, which holds objects and buffers alike.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::ptr::{self, NonNull};

use clbake_format::abi::SCRATCH_ALIGN;

use super::Board;
use super::sync::RawLock;

pub fn is_mapped(_address: usize, _bytes: usize) -> bool {
    true
}

pub fn memory_bytes() -> u64 {
    Board::get().map_or(0, |board| board.heap_bytes as u64)
}

pub fn last_level_cache_bytes() -> Option<usize> {
    None
}

/// Its lock comes after every other, since those are held while memory is allocated.
struct Region {
    lock: RawLock,
    holes: UnsafeCell<linked_list_allocator::Heap>,
}

// SAFETY: the lock guards the holes.
unsafe impl Sync for Region {}

static REGION: Region =
    Region { lock: RawLock::new(), holes: UnsafeCell::new(linked_list_allocator::Heap::empty()) };

fn with_holes<R>(action: impl FnOnce(&mut linked_list_allocator::Heap) -> R) -> R {
    REGION.lock.acquire();
    // SAFETY: the lock is held.
    let result = action(unsafe { &mut *REGION.holes.get() });
    REGION.lock.release();
    result
}

/// # Safety
/// This is the first call, and nothing else ever uses the memory.
pub(super) unsafe fn adopt(start: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    with_holes(|holes| unsafe { holes.init(start, bytes) });
}

pub struct Heap;

// SAFETY: each block is of the layout asked for, and goes back with the same.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        with_holes(|holes| holes.allocate_first_fit(layout).map_or(ptr::null_mut(), NonNull::as_ptr))
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a block from `alloc`.
        with_holes(|holes| unsafe { holes.deallocate(NonNull::new_unchecked(block), layout) });
    }
}

/// The bytes of one buffer, aligned for every OpenCL type.
pub struct BufferMemory {
    data: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the block belongs to this value alone.
unsafe impl Send for BufferMemory {}

impl BufferMemory {
    pub fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), SCRATCH_ALIGN).ok()?;
        // SAFETY: the layout is not empty.
        NonNull::new(unsafe { Heap.alloc(layout) }).map(|data| Self { data, layout })
    }

    pub fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }
}

impl Drop for BufferMemory {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout.
        unsafe { Heap.dealloc(self.data(), self.layout) };
    }
}
