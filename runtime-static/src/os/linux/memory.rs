//! The heap, whole pages, and the memory behind buffers.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::libc;
use crate::sync::{Domain, Locked};

const HUGE_PAGE: usize = 2 << 20;

fn page_bytes() -> usize {
    libc::sysconf(libc::SC_PAGESIZE) as usize
}

pub fn memory_bytes() -> u64 {
    libc::sysconf(libc::SC_PHYS_PAGES).max(0) as u64 * page_bytes() as u64
}

pub fn last_level_cache_bytes() -> Option<usize> {
    let sizes = [libc::SC_LEVEL3_CACHE_SIZE, libc::SC_LEVEL2_CACHE_SIZE].into_iter();
    sizes.map(|name| libc::sysconf(name)).find(|&bytes| bytes > 0).map(|bytes| bytes as usize)
}

/// Whether all of these bytes are. On Linux, `MS_ASYNC` does nothing but check that.
pub fn is_mapped(address: usize, bytes: usize) -> bool {
    libc::msync(address - address % page_bytes(), bytes, libc::MS_ASYNC) == 0
}

/// The C library's allocator.
pub struct Heap;

const MALLOC_ALIGN: usize = 2 * size_of::<usize>();

// SAFETY: each method returns null or a block of the size and alignment asked for.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let mut block = ptr::null_mut();
        // SAFETY: an alignment above `malloc`'s is a power of two and a multiple of a pointer's size.
        unsafe {
            if layout.align() <= MALLOC_ALIGN {
                return libc::malloc(layout.size());
            }
            libc::posix_memalign(&mut block, layout.align(), layout.size());
        }
        block
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: only a block that was allocated is cleared. `calloc` leaves fresh pages untouched.
        unsafe {
            if layout.align() <= MALLOC_ALIGN {
                return libc::calloc(1, layout.size());
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller passes a block from `alloc`.
        unsafe { libc::free(block) }
    }
}

/// Page-aligned memory that costs nothing until it is touched.
pub struct Pages {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: the mapping belongs to this value alone.
unsafe impl Send for Pages {}

impl Pages {
    pub fn new(bytes: usize) -> Option<Self> {
        let bytes = bytes.checked_next_multiple_of(page_bytes())?;
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe {
            libc::mmap(ptr::null_mut(), bytes, libc::PROT_READ_WRITE, libc::MAP_PRIVATE_ANONYMOUS, -1, 0)
        };
        NonNull::new(start)
            .filter(|start| start.addr().get() != usize::MAX)
            .map(|start| Self { start, bytes })
    }

    /// Pages whose lowest one faults.
    pub fn stack(bytes: usize) -> Option<Self> {
        let pages = Self::new(bytes.checked_add(page_bytes())?)?;
        // SAFETY: the page is part of the new mapping.
        unsafe { libc::mprotect(pages.start(), page_bytes(), libc::PROT_NONE) };
        Some(pages)
    }

    fn huge(bytes: usize) -> Option<Self> {
        let bytes = bytes.checked_next_multiple_of(page_bytes())?;
        let mut pages = Self::new(bytes.checked_add(HUGE_PAGE)?)?;
        let head = pages.start.addr().get().wrapping_neg() % HUGE_PAGE;
        // SAFETY: both ends lie in the new mapping, and what is left is what `pages` then describes.
        unsafe {
            libc::munmap(pages.start(), head);
            libc::munmap(pages.start().add(head + bytes), HUGE_PAGE - head);
            pages.start = pages.start.add(head);
            pages.bytes = bytes;
            libc::madvise(pages.start(), bytes, libc::MADV_HUGEPAGE);
        }
        Some(pages)
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping belongs to this value.
        unsafe { libc::munmap(self.start(), self.bytes) };
    }
}

/// The mappings of the buffers released last, newest first. A program that creates its buffers
/// anew for each frame would otherwise pay for clearing them each time.
static RELEASED: Locked<[Option<Pages>; 4]> = Locked::new(Domain::Memory, [const { None }; _]);
const MAX_KEPT_BYTES: usize = 33 << 20;

/// The bytes of one buffer, aligned for every OpenCL type.
pub struct BufferMemory {
    data: *mut u8,
    backing: Backing,
}

enum Backing {
    Heap(NonNull<u8>),
    Pages(Option<Pages>),
}

impl BufferMemory {
    const ALIGN: usize = clbake_format::abi::SCRATCH_ALIGN;

    pub fn new(bytes: usize) -> Option<Self> {
        if bytes < HUGE_PAGE {
            let offset = if bytes < 16 << 10 { 0 } else { next_stagger() % 4096 };
            let period = if bytes < 16 << 10 { Self::ALIGN } else { 4096 };
            // SAFETY: any size may be asked for.
            let block = NonNull::new(unsafe { libc::malloc(bytes + period) })?;
            let padding = offset.wrapping_sub(block.addr().get()) % period;
            return Some(Self { data: block.as_ptr().wrapping_add(padding), backing: Backing::Heap(block) });
        }
        let needed = bytes.checked_add(STAGGERS * STAGGER_BYTES)?;
        let fits = |pages: &mut Pages| pages.bytes >= needed && pages.bytes - needed <= needed / 4;
        let reused = RELEASED.with(|released| released.iter_mut().find_map(|pages| pages.take_if(fits)));
        let pages = reused.or_else(|| Pages::huge(needed))?;
        Some(Self { data: pages.start().wrapping_add(next_stagger()), backing: Backing::Pages(Some(pages)) })
    }

    pub fn data(&self) -> *mut u8 {
        self.data
    }
}

const STAGGERS: usize = 16;
/// A page and about 0.4 of one, which keeps any few consecutive buffers well apart within a page.
const STAGGER_BYTES: usize = 4096 + 13 * BufferMemory::ALIGN;

/// Buffers that start at the same offset in a page share cache sets, and loads from one wait for
/// stores to another.
fn next_stagger() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Relaxed) % STAGGERS * STAGGER_BYTES
}

impl Drop for BufferMemory {
    fn drop(&mut self) {
        match &mut self.backing {
            // SAFETY: the block came from `malloc`.
            Backing::Heap(block) => unsafe { libc::free(block.as_ptr()) },
            Backing::Pages(pages) if pages.as_ref().is_some_and(|pages| pages.bytes <= MAX_KEPT_BYTES) => {
                // The oldest ends up in `pages`, and is unmapped outside the lock.
                RELEASED.with(|released| {
                    for kept in released {
                        if pages.is_some() {
                            core::mem::swap(kept, pages);
                        }
                    }
                });
            }
            Backing::Pages(_) => {}
        }
    }
}
