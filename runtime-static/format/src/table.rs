//! The encoding of a bundle's tables, for reading in place.
//!
//! A record is its fields in order, little-endian, with no padding and no alignment. A string or
//! a list is a 32-bit offset from the start of the bundle and a 32-bit length. Whatever lies
//! outside the bundle reads as zero or empty, so that a damaged one cannot cause a panic.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::Digest;

/// A value of fixed size in a table.
pub trait Field<'a>: Sized {
    const BYTES: usize;

    /// Decodes the value at `at`, and moves `at` past it.
    fn read(bundle: &'a [u8], at: &mut usize) -> Self;

    /// Appends the value to `record`, and whatever it points at to `writer`.
    fn write(&self, record: &mut Vec<u8>, writer: &mut Writer);
}

fn read_bytes<const N: usize>(bundle: &[u8], at: &mut usize) -> [u8; N] {
    let bytes = bundle.get(*at..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N]);
    *at = at.saturating_add(N);
    bytes
}

macro_rules! integer_fields {
    ($($type:ty),*) => {$(
        impl Field<'_> for $type {
            const BYTES: usize = size_of::<Self>();

            #[inline(never)]
            fn read(bundle: &[u8], at: &mut usize) -> Self {
                Self::from_le_bytes(read_bytes(bundle, at))
            }

            fn write(&self, record: &mut Vec<u8>, _: &mut Writer) {
                record.extend(self.to_le_bytes());
            }
        }
    )*};
}
integer_fields!(u8, u32, u64);

impl Field<'_> for bool {
    const BYTES: usize = 1;

    fn read(bundle: &[u8], at: &mut usize) -> Self {
        u8::read(bundle, at) != 0
    }

    fn write(&self, record: &mut Vec<u8>, _: &mut Writer) {
        record.push(u8::from(*self));
    }
}

impl Field<'_> for Digest {
    const BYTES: usize = size_of::<Self>();

    #[inline(never)]
    fn read(bundle: &[u8], at: &mut usize) -> Self {
        Self(read_bytes(bundle, at))
    }

    fn write(&self, record: &mut Vec<u8>, _: &mut Writer) {
        record.extend(self.0);
    }
}

impl Field<'_> for [u32; 3] {
    const BYTES: usize = size_of::<Self>();

    fn read(bundle: &[u8], at: &mut usize) -> Self {
        [u32::read(bundle, at), u32::read(bundle, at), u32::read(bundle, at)]
    }

    fn write(&self, record: &mut Vec<u8>, _: &mut Writer) {
        record.extend(self.iter().flat_map(|size| size.to_le_bytes()));
    }
}

impl<'a, T: Field<'a> + Default> Field<'a> for Option<T> {
    const BYTES: usize = 1 + T::BYTES;

    fn read(bundle: &'a [u8], at: &mut usize) -> Self {
        bool::read(bundle, at).then_some(T::read(bundle, at))
    }

    fn write(&self, record: &mut Vec<u8>, writer: &mut Writer) {
        self.is_some().write(record, writer);
        self.as_ref().unwrap_or(&T::default()).write(record, writer);
    }
}

/// Where a slice of bytes starts, counted from the start of the bundle.
pub const SLICE_ALIGN: usize = 16;

impl<'a> Field<'a> for &'a [u8] {
    const BYTES: usize = List::<u8>::BYTES;

    #[inline(never)]
    fn read(bundle: &'a [u8], at: &mut usize) -> Self {
        let list = List::<u8>::read(bundle, at);
        bundle.get(list.offset as usize..).and_then(|rest| rest.get(..list.len())).unwrap_or_default()
    }

    fn write(&self, record: &mut Vec<u8>, writer: &mut Writer) {
        let is_aligned = |offset: &u32| (*offset as usize).is_multiple_of(SLICE_ALIGN);
        let offset =
            if self.is_empty() { Some(0) } else { writer.stored.get(*self).copied().filter(is_aligned) };
        let offset = offset.unwrap_or_else(|| {
            let start = writer.bytes.len().next_multiple_of(SLICE_ALIGN);
            writer.bytes.resize(start, 0);
            writer.bytes.extend_from_slice(self);
            writer.stored.insert(self.to_vec(), start as u32);
            start as u32
        });
        List::<u8> { offset, len: self.len() as u32, ..List::default() }.write(record, writer);
    }
}

impl<'a> Field<'a> for &'a str {
    const BYTES: usize = List::<u8>::BYTES;

    #[inline(never)]
    fn read(bundle: &'a [u8], at: &mut usize) -> Self {
        let bytes = <&[u8]>::read(bundle, at);
        if cfg!(target_os = "none") {
            // SAFETY: there the only bundles are the linked ones, whose strings a `Writer` wrote.
            return unsafe { str::from_utf8_unchecked(bytes) };
        }
        str::from_utf8(bytes).unwrap_or_default()
    }

    fn write(&self, record: &mut Vec<u8>, writer: &mut Writer) {
        writer.list(self.as_bytes()).write(record, writer);
    }
}

/// A list of values, each decoded when it is asked for.
pub struct List<'a, T> {
    bundle: &'a [u8],
    offset: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T> Clone for List<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<'_, T> {}

impl<T> Default for List<'_, T> {
    fn default() -> Self {
        Self { bundle: &[], offset: 0, len: 0, item: PhantomData }
    }
}

impl<'a, T: Field<'a>> List<'a, T> {
    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    pub fn get(self, index: usize) -> Option<T> {
        (index < self.len()).then(|| self.read_at(index))
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + Clone {
        (0..self.len()).map(move |index| self.read_at(index))
    }

    /// The items whose first field is `key`, in a list that is sorted by that field.
    pub fn starting_with<K: Field<'a> + Ord>(
        self,
        key: &K,
    ) -> impl Iterator<Item = T> + Clone + use<'a, T, K> {
        let count_while = |is_before: fn(&K, &K) -> bool| {
            let (mut low, mut high) = (0, self.len());
            while low < high {
                let middle = low + (high - low) / 2;
                if is_before(&self.read_at(middle), key) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            low
        };
        (count_while(K::lt)..count_while(K::le)).map(move |index| self.read_at(index))
    }

    fn read_at<F: Field<'a>>(self, index: usize) -> F {
        F::read(self.bundle, &mut (self.offset as usize).saturating_add(index.saturating_mul(T::BYTES)))
    }
}

impl<'a, T> Field<'a> for List<'a, T> {
    const BYTES: usize = 8;

    fn read(bundle: &'a [u8], at: &mut usize) -> Self {
        let (offset, len) = (u32::read(bundle, at), u32::read(bundle, at));
        // A false length could keep a reader busy for hours. Firmware reads only the bundles that it links.
        let len = if cfg!(target_os = "none") || len as usize <= bundle.len() { len } else { 0 };
        Self { bundle, offset, len, item: PhantomData }
    }

    fn write(&self, record: &mut Vec<u8>, writer: &mut Writer) {
        self.offset.write(record, writer);
        self.len.write(record, writer);
    }
}

/// Lays out a bundle from the leaves up. Equal strings and lists are stored once.
#[derive(Clone)]
pub struct Writer {
    pub(crate) bytes: Vec<u8>,
    stored: BTreeMap<Vec<u8>, u32>,
}

impl Default for Writer {
    fn default() -> Self {
        Self { bytes: alloc::vec![0; crate::bundle::FIXED_BYTES], stored: BTreeMap::new() }
    }
}

impl Writer {
    /// Stores `items`. The result is for a record of this writer, and cannot itself be read.
    pub fn list<'a, T: Field<'a>>(&mut self, items: &[T]) -> List<'a, T> {
        let mut records = Vec::with_capacity(items.len() * T::BYTES);
        for item in items {
            item.write(&mut records, self);
        }
        // `finish` refuses a bundle whose offsets do not fit.
        let offset = *self.stored.entry(records).or_insert_with_key(|records| {
            self.bytes.extend(records);
            (self.bytes.len() - records.len()) as u32
        });
        List { offset, len: items.len() as u32, ..List::default() }
    }
}

/// Declares a struct together with its encoding.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident<'a> { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default)]
        pub struct $name<'a> { $($(#[$doc])* pub $field: $type,)* }

        impl<'a> $crate::table::Field<'a> for $name<'a> {
            const BYTES: usize = 0 $(+ <$type as $crate::table::Field<'a>>::BYTES)*;

            #[inline(never)]
            fn read(bundle: &'a [u8], at: &mut usize) -> Self {
                Self { $($field: $crate::table::Field::read(bundle, at),)* }
            }

            fn write(&self, record: &mut alloc::vec::Vec<u8>, writer: &mut $crate::table::Writer) {
                $(self.$field.write(record, writer);)*
            }
        }
    };
}

/// Declares an enum that is stored as one byte. An unknown value reads as the default.
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $value:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant = $value,)* }

        impl $crate::table::Field<'_> for $name {
            const BYTES: usize = 1;

            fn read(bundle: &[u8], at: &mut usize) -> Self {
                match u8::read(bundle, at) {
                    $($value => Self::$variant,)*
                    _ => Self::default(),
                }
            }

            fn write(&self, record: &mut alloc::vec::Vec<u8>, _: &mut $crate::table::Writer) {
                record.push(*self as u8);
            }
        }
    };
}

pub(crate) use {choice, record};
