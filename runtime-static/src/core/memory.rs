//! Buffers, sub-buffers and the storage of images. The host and the CPU use them in place.

use alloc::vec::Vec;

use super::context::Context;
use super::image::Image;
use super::object::{Destructors, Handle, Ref, object};
use super::rect::Rect;
use super::schedule;
use crate::cl;
use crate::device::{Source, Transfer, Window, Work};
use crate::error::{Error, Result, require};
use crate::fallible::TryGrow;
use crate::os::BufferMemory;
use crate::sync::{Domain, Locked};

pub struct Memory {
    pub context: Ref<Context>,
    pub flags: u64,
    pub bytes: usize,
    pub data: *mut u8,
    pub storage: Storage,
    pub image: Option<Image>,
    /// It was created with a property list, which can only be empty.
    pub has_property_list: bool,
    pub destructors: Destructors<Self>,
    /// Unused in a part of another object.
    #[cfg(feature = "drivers")]
    pub copies: super::offload::Copies,
    /// The addresses that are mapped, once for each time.
    mappings: Locked<Vec<usize>>,
}
object!(Memory, InvalidMemObject);

/// What a command does with some bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Update,
    /// Writes every byte, and reads none.
    Replace,
}

pub enum Storage {
    Own(BufferMemory),
    /// The application's, through `CL_MEM_USE_HOST_PTR`.
    Host(*mut u8),
    Part {
        parent: Ref<Memory>,
        offset: usize,
    },
}

impl Storage {
    /// Storage as `flags` ask, for contents that `given` lays out at `host`, and its own layout.
    pub fn new(context: &Context, flags: u64, host: *mut u8, given: Rect) -> Result<(Self, Rect)> {
        if flags & cl::MEM_USE_HOST_PTR != 0 {
            return Ok((Self::Host(host), given));
        }
        let packed = Rect::new([0; 3], given.extent, 0, 0)?;
        let memory = BufferMemory::new(packed.end).ok_or(Error::MemObjectAllocationFailure)?;
        if flags & cl::MEM_COPY_HOST_PTR != 0 {
            let from = Source::Memory(given.window(host));
            let copy = Work::Transfer(Transfer::new(packed.window(memory.data()), from, given.extent));
            schedule::run_at_once(context.devices[0].driver, &copy)?;
        }
        Ok((Self::Own(memory), packed))
    }

    pub fn data(&self) -> *mut u8 {
        match self {
            Self::Own(memory) => memory.data(),
            Self::Host(data) => *data,
            Self::Part { parent, offset } => parent.data.wrapping_add(*offset),
        }
    }
}

impl Memory {
    pub fn new(context: Ref<Context>, flags: u64, bytes: usize, storage: Storage) -> Self {
        Self {
            context,
            flags,
            bytes,
            data: storage.data(),
            storage,
            image: None,
            has_property_list: false,
            destructors: Destructors::new(),
            #[cfg(feature = "drivers")]
            copies: super::offload::Copies::new(flags),
            mappings: Locked::new(Domain::Objects, Vec::new()),
        }
    }

    /// The object that this is a part of, and where in it.
    pub fn parent(&self) -> Option<(&Ref<Self>, usize)> {
        match &self.storage {
            Storage::Part { parent, offset } => Some((parent, *offset)),
            _ => None,
        }
    }

    pub fn as_image(&self) -> Result<&Image> {
        self.image.as_ref().ok_or(Error::InvalidMemObject)
    }

    /// Where `rect` lies, if it is inside.
    pub fn window(&self, rect: &Rect) -> Result<Window> {
        require(rect.end <= self.bytes, Error::InvalidValue).map(|()| rect.window(self.data))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.data < other.data.wrapping_add(other.bytes) && other.data < self.data.wrapping_add(self.bytes)
    }

    pub fn add_mapping(&self, address: usize) -> Result {
        self.mappings.with(|mappings| mappings.try_push(address))
    }

    pub fn remove_mapping(&self, address: usize) -> Result {
        self.mappings.with(|mappings| {
            let index = mappings.iter().rposition(|&mapped| mapped == address).ok_or(Error::InvalidValue)?;
            mappings.swap_remove(index);
            Ok(())
        })
    }

    pub fn mapping_count(&self) -> usize {
        self.mappings.with(|mappings| mappings.len())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        #[cfg(feature = "drivers")]
        self.copies.release();
        let handle = Handle::of(self);
        self.destructors.run(handle);
    }
}
