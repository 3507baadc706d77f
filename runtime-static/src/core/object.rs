//! Reference-counted objects, and the check of a handle.
//!
//! Each type of object lives in a slab of its own, whose memory is reused but never freed. A handle
//! is the address of a slot. So any value at all can be checked without following it, a released
//! handle still points at readable memory, and a warm slab allocates nothing.

use alloc::vec::Vec;
use core::alloc::Layout;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, offset_of};
use core::ops::Deref;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use crate::error::{Error, Result};
use crate::fallible::TryGrow;
use crate::os;
use crate::sync::{Domain, Locked};

pub trait Object: Sized + 'static {
    /// The error for a handle that names no such object.
    const INVALID: Error;

    fn slab() -> &'static Slab;
}

/// Makes a type an [`Object`].
macro_rules! object {
    ($type:ty, $invalid:ident) => {
        impl $crate::core::object::Object for $type {
            const INVALID: $crate::error::Error = $crate::error::Error::$invalid;

            fn slab() -> &'static $crate::core::object::Slab {
                static SLOTS: $crate::core::object::Slots = $crate::core::object::Slots::new();
                static SLAB: $crate::core::object::Slab = $crate::core::object::Slab::of::<$type>(&SLOTS);
                &SLAB
            }
        }
    };
}
pub(crate) use object;

/// All zeros in a slot that was never used.
#[repr(C)]
struct Header {
    /// The ICD loader looks for its table here.
    dispatch: AtomicPtr<u8>,
    /// 0 in a free slot.
    references: AtomicU32,
    /// Those of the references that the application holds.
    handles: AtomicU32,
    /// Counts the objects that have died here.
    generation: AtomicU32,
    next_free: AtomicPtr<Header>,
}

#[repr(C)]
struct Slot<T> {
    header: Header,
    value: T,
}

const FIRST_CHUNK_SLOTS: usize = if os::IS_BARE { 1 } else { 4 };
const MAX_CHUNKS: usize = if os::IS_BARE { 13 } else { 26 };

pub struct Slab {
    slot: Layout,
    slots: &'static Slots,
}

/// What changes of a slab. It starts as all zeros, and so takes no flash.
pub struct Slots {
    /// Each is twice the size of the one before.
    chunks: [AtomicPtr<u8>; MAX_CHUNKS],
    vacancies: Locked<Vacancies>,
}

struct Vacancies {
    freed: *mut Header,
    chunks: usize,
    /// Slots at the end of the last chunk that were never used.
    fresh: usize,
}

// SAFETY: free slots belong to no thread.
unsafe impl Send for Vacancies {}

impl Slots {
    pub const fn new() -> Self {
        Self {
            chunks: [const { AtomicPtr::new(ptr::null_mut()) }; _],
            vacancies: Locked::new(Domain::Memory, Vacancies { freed: ptr::null_mut(), chunks: 0, fresh: 0 }),
        }
    }
}

impl Slab {
    pub const fn of<T>(slots: &'static Slots) -> Self {
        Self { slot: Layout::new::<Slot<T>>(), slots }
    }

    fn allocate(&self) -> Option<NonNull<Header>> {
        self.slots.vacancies.with(|vacancies| {
            if let Some(freed) = NonNull::new(vacancies.freed) {
                vacancies.freed = header(freed).next_free.load(Relaxed);
                return Some(freed);
            }
            if vacancies.fresh == 0 {
                let (place, slots) =
                    (self.slots.chunks.get(vacancies.chunks)?, FIRST_CHUNK_SLOTS << vacancies.chunks);
                let layout = Layout::from_size_align(self.slot.size().checked_mul(slots)?, self.slot.align());
                // SAFETY: a slot is never empty.
                let chunk = NonNull::new(unsafe { alloc::alloc::alloc_zeroed(layout.ok()?) })?;
                place.store(chunk.as_ptr(), Release);
                (vacancies.chunks, vacancies.fresh) = (vacancies.chunks + 1, slots);
            }
            let last = vacancies.chunks - 1;
            let offset = ((FIRST_CHUNK_SLOTS << last) - vacancies.fresh) * self.slot.size();
            vacancies.fresh -= 1;
            NonNull::new(self.slots.chunks[last].load(Relaxed).wrapping_add(offset).cast())
        })
    }

    fn free(&self, slot: NonNull<Header>) {
        header(slot).generation.fetch_add(1, Relaxed);
        self.slots.vacancies.with(|vacancies| {
            header(slot).next_free.store(vacancies.freed, Relaxed);
            vacancies.freed = slot.as_ptr();
        });
    }

    /// The slot at `address`, which may be vacant.
    fn find(&self, address: usize) -> Option<NonNull<Header>> {
        let chunks = self.slots.chunks.iter().map_while(|chunk| NonNull::new(chunk.load(Acquire)));
        let (chunk, offset) = chunks.enumerate().find_map(|(index, chunk)| {
            let offset = address.wrapping_sub(chunk.addr().get());
            (offset < (FIRST_CHUNK_SLOTS << index) * self.slot.size()).then_some((chunk, offset))
        })?;
        let slot = NonNull::new(chunk.as_ptr().wrapping_add(offset).cast())?;
        offset.is_multiple_of(self.slot.size()).then_some(slot)
    }

    /// Takes a reference to the live object at `address`, if there is one.
    fn acquire(&self, address: usize) -> Option<NonNull<Header>> {
        self.find(address).filter(|&slot| header(slot).try_reference())
    }
}

fn header(slot: NonNull<Header>) -> &'static Header {
    // SAFETY: every pointer to a header in this module is a slot of a slab, and those last for ever.
    unsafe { slot.as_ref() }
}

impl Header {
    /// Drops one of the application's references, if it has any. The caller holds another.
    fn drop_handle(&self) -> bool {
        let had_one = self.handles.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok();
        if had_one {
            self.references.fetch_sub(1, Release);
        }
        had_one
    }

    fn try_reference(&self) -> bool {
        let more = |count: u32| (1..u32::MAX / 2).contains(&count).then(|| count + 1);
        self.references.try_update(Acquire, Relaxed, more).is_ok()
    }
}

/// What the application holds: `cl_mem` and the like. It may be any value.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T: Object> Handle<T> {
    pub const NULL: Self = Self::from_address(0);

    pub const fn from_address(address: usize) -> Self {
        Self(address, PhantomData)
    }

    /// The handle of an object, which lives in a slab as they all do.
    pub fn of(object: &T) -> Self {
        Self::from_address(ptr::from_ref(object).addr() - offset_of!(Slot<T>, value))
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn get(self) -> Result<Ref<T>> {
        T::slab().acquire(self.0).map(|slot| Ref(slot.cast())).ok_or(T::INVALID)
    }

    /// Borrows the application's own reference, which it must keep through the call. This spares two
    /// locked instructions.
    pub fn borrow(self) -> Result<ManuallyDrop<Ref<T>>> {
        let held = T::slab().find(self.0).filter(|&slot| header(slot).handles.load(Acquire) > 0);
        held.map(|slot| ManuallyDrop::new(Ref(slot.cast()))).ok_or(T::INVALID)
    }

    pub fn retain(self) -> Result {
        self.get().map(|object| _ = object.into_handle())
    }

    /// Gives up one of the application's references, and returns one that outlives it.
    pub fn release(self) -> Result<Ref<T>> {
        let object = self.get()?;
        if object.header().drop_handle() { Ok(object) } else { Err(T::INVALID) }
    }
}

/// Keeps an object alive.
pub struct Ref<T: Object>(NonNull<Slot<T>>);

// SAFETY: what changes in an object is atomic or behind a lock, and the raw pointers in one lead to
// memory that OpenCL lets any thread use.
unsafe impl<T: Object> Send for Ref<T> {}
// SAFETY: as above.
unsafe impl<T: Object> Sync for Ref<T> {}

impl<T: Object> Ref<T> {
    pub fn new(value: T) -> Result<Self> {
        let slot = T::slab().allocate().ok_or(Error::OutOfHostMemory)?;
        // SAFETY: the slot is vacant, and nobody reads its value until it has a reference.
        unsafe { (&raw mut (*slot.cast::<Slot<T>>().as_ptr()).value).write(value) };
        #[cfg(feature = "icd")]
        header(slot).dispatch.store(crate::api::icd::dispatch_table(), Relaxed);
        header(slot).references.store(1, Release);
        Ok(Self(slot.cast()))
    }

    fn header(&self) -> &'static Header {
        header(self.0.cast())
    }

    pub fn handle(&self) -> Handle<T> {
        Handle::from_address(self.0.addr().get())
    }

    /// Hands the reference to the application.
    pub fn into_handle(self) -> Handle<T> {
        self.header().handles.fetch_add(1, Relaxed);
        ManuallyDrop::new(self).handle()
    }

    /// The answer to `CL_*_REFERENCE_COUNT`.
    pub fn handle_count(&self) -> u32 {
        self.header().handles.load(Relaxed)
    }

    pub fn downgrade(&self) -> Weak<T> {
        Weak { slot: self.0, generation: self.header().generation.load(Relaxed) }
    }

    #[inline(never)]
    fn destroy(&mut self) {
        // SAFETY: the last reference is gone, and a count of 0 never rises.
        unsafe { (&raw mut (*self.0.as_ptr()).value).drop_in_place() };
        T::slab().free(self.0.cast());
    }
}

impl<T: Object> Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the value lives as long as any reference.
        unsafe { &(*self.0.as_ptr()).value }
    }
}

impl<T: Object> Clone for Ref<T> {
    fn clone(&self) -> Self {
        self.header().references.fetch_add(1, Relaxed);
        Self(self.0)
    }
}

impl<T: Object> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Object> Drop for Ref<T> {
    #[inline(never)]
    fn drop(&mut self) {
        if self.header().references.fetch_sub(1, AcqRel) == 1 {
            self.destroy();
        }
    }
}

/// Names an object without keeping it alive.
pub struct Weak<T> {
    slot: NonNull<Slot<T>>,
    generation: u32,
}

// SAFETY: as for `Ref`.
unsafe impl<T> Send for Weak<T> {}

impl<T> Clone for Weak<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Weak<T> {}

#[cfg(feature = "drivers")]
impl<T> PartialEq for Weak<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.slot, self.generation) == (other.slot, other.generation)
    }
}

impl<T: Object> Weak<T> {
    /// False only if the object is gone.
    #[cfg(feature = "drivers")]
    pub fn may_live(self) -> bool {
        header(self.slot.cast()).generation.load(Relaxed) == self.generation
    }

    /// Adds the object to `held`, which has room, if it still lives. This drops no reference, so a
    /// lock may be held; in return `held` may gain a later tenant of the slot.
    pub fn upgrade_into(self, held: &mut Vec<Ref<T>>) -> Option<&T> {
        let header = header(self.slot.cast());
        if !header.try_reference() {
            return None;
        }
        held.push(Ref(self.slot));
        held.last().filter(|_| header.generation.load(Relaxed) == self.generation).map(Deref::deref)
    }
}

/// The application's own pointer, passed back to its callback.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

pub type Notify<T> = extern "C" fn(Handle<T>, UserData);

/// Callbacks for the death of an object.
pub struct Destructors<T>(Locked<Vec<(Notify<T>, UserData)>>);

impl<T> Destructors<T> {
    pub const fn new() -> Self {
        Self(Locked::new(Domain::Objects, Vec::new()))
    }

    pub fn add(&self, function: Notify<T>, data: UserData) -> Result {
        self.0.with(|list| list.try_push((function, data)))
    }

    /// Calls the newest first.
    pub fn run(&mut self, dying: Handle<T>) {
        self.0.get_mut().iter().rev().for_each(|&(function, data)| function(dying, data));
    }
}
