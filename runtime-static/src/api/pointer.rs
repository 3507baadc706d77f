//! Pointers from the application. Each is null or as large as the specification demands.
//!
//! Only a C caller can make one, and none outlives the call, but for the data of a transfer.

use core::ffi::CStr;
use core::{ptr, slice};

use crate::error::{Error, Result, require};

/// Something to read.
#[repr(transparent)]
pub struct In<T>(*const T);

/// Somewhere to write.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn raw(self) -> *const T {
        self.0
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: see the module.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn get(self) -> Result<T> {
        self.at(0).ok_or(Error::InvalidValue)
    }

    /// At least one item.
    pub fn items<'a>(self, count: usize) -> Result<&'a [T]> {
        let is_possible = count <= isize::MAX as usize / size_of::<T>() && self.0.is_aligned();
        require(!self.is_null() && count > 0 && is_possible, Error::InvalidValue)?;
        // SAFETY: see the module.
        Ok(unsafe { slice::from_raw_parts(self.0, count) })
    }

    /// A list that is null exactly when it is empty.
    pub fn list<'a>(self, count: u32) -> Result<&'a [T]> {
        if self.is_null() && count == 0 { Ok(&[]) } else { self.items(count as usize) }
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// Pairs of name and value, and the 0 after them; or nothing for a null list.
    pub fn properties<'a>(self) -> Result<&'a [T]> {
        let end = (0..).step_by(2).find(|&index| self.at(index).is_none_or(|name| name == T::default()));
        end.filter(|_| !self.is_null()).map_or(Ok(&[]), |end| self.items(end + 1))
    }
}

impl In<u8> {
    /// A C string, without its NUL.
    pub fn text<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: see the module.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes())
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn raw(self) -> *mut T {
        self.0
    }

    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// Does nothing to a null pointer, as do the other setters.
    pub fn set(self, value: T) {
        self.set_at(0, value);
    }

    pub fn set_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: see the module.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}

impl Out<u8> {
    /// Writes `items` from the byte `offset` on.
    pub fn set_bytes<T: Copy>(self, offset: usize, items: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module.
            unsafe { self.0.add(offset).copy_from(items.as_ptr().cast(), size_of_val(items)) };
        }
    }
}

/// Whether any name comes twice in a property list.
pub fn repeats_name<T: PartialEq>(properties: &[T]) -> bool {
    let pairs = properties.as_chunks::<2>().0;
    (0..pairs.len()).any(|index| pairs[..index].iter().any(|earlier| earlier[0] == pairs[index][0]))
}
