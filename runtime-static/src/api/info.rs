//! The protocol of `clGet*Info`: the size if it is asked for, and the value if there is room.

use super::pointer::Out;
use crate::core::object::{Handle, Object, Ref};
use crate::error::{Error, Result, require};
use crate::fallible::collect;

pub struct Answer {
    pub room: usize,
    pub value: Out<u8>,
    pub size: Out<usize>,
}

/// `cl_name_version`.
#[repr(C)]
#[derive(Clone, Copy)]
struct NameVersion {
    version: u32,
    name: [u8; 64],
}

/// A `cl_version`.
pub const fn version(major: u32, minor: u32) -> u32 {
    major << 22 | minor << 12
}

impl Answer {
    /// States the size, and checks that it fits.
    pub fn reserve(&self, bytes: usize) -> Result {
        require(self.value.is_null() || bytes <= self.room, Error::InvalidValue)?;
        self.size.set(bytes);
        Ok(())
    }

    #[inline(never)]
    pub fn list<T: Copy>(&self, items: &[T]) -> Result {
        self.reserve(size_of_val(items)).map(|()| self.value.set_bytes(0, items))
    }

    pub fn empty(&self) -> Result {
        self.reserve(0)
    }

    /// Also for a `cl_int` or an enumeration.
    #[inline(never)]
    pub fn uint(&self, value: u32) -> Result {
        self.list(&[value])
    }

    pub fn boolean(&self, value: bool) -> Result {
        self.uint(value.into())
    }

    /// Also for a bit field.
    #[inline(never)]
    pub fn ulong(&self, value: u64) -> Result {
        self.list(&[value])
    }

    /// Also for a pointer.
    #[inline(never)]
    pub fn size(&self, value: usize) -> Result {
        self.list(&[value])
    }

    pub fn object<T: Object>(&self, object: Option<&Ref<T>>) -> Result {
        self.size(object.map_or(Handle::NULL, Ref::handle).address())
    }

    pub fn objects<T: Object>(&self, objects: &[Ref<T>]) -> Result {
        self.list(&collect(objects.iter().map(|object| Ok(object.handle().address())))?)
    }

    pub fn text(&self, text: &str) -> Result {
        self.text_bytes(text.as_bytes())
    }

    #[inline(never)]
    pub fn text_bytes(&self, text: &[u8]) -> Result {
        self.reserve(text.len() + 1)?;
        self.value.set_bytes(0, text);
        self.value.set_at(text.len(), 0);
        Ok(())
    }

    /// Each of the space-separated `names`, with its version.
    pub fn versioned(&self, names: &str, version: fn(&str) -> u32) -> Result {
        self.list(&collect(
            names.split_ascii_whitespace().map(|name| Ok(NameVersion::new(name, version(name)))),
        )?)
    }

    pub fn versions_of<const N: usize>(&self, name: &str, versions: [u32; N]) -> Result {
        self.list(&versions.map(|version| NameVersion::new(name, version)))
    }
}

impl NameVersion {
    fn new(text: &str, version: u32) -> Self {
        let mut name = [0; 64];
        name[..63].iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from);
        Self { version, name }
    }
}
