//! Allocation that fails with an error code, where `alloc`'s own would abort.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::alloc::Layout;

use crate::error::{Error, Result};

pub trait TryGrow<T> {
    fn try_push(&mut self, item: T) -> Result;

    fn try_extend(&mut self, items: &[T]) -> Result
    where
        T: Copy;
}

impl<T> TryGrow<T> for Vec<T> {
    fn try_push(&mut self, item: T) -> Result {
        self.try_reserve(1)?;
        self.push(item);
        Ok(())
    }

    fn try_extend(&mut self, items: &[T]) -> Result
    where
        T: Copy,
    {
        self.try_reserve(items.len())?;
        self.extend_from_slice(items);
        Ok(())
    }
}

pub fn copy_of<T: Copy>(items: &[T]) -> Result<Vec<T>> {
    let mut copy = Vec::new();
    copy.try_extend(items)?;
    Ok(copy)
}

pub fn filled<T: Clone>(item: T, count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count)?;
    items.resize(count, item);
    Ok(items)
}

/// Stops at the first error.
pub fn collect<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    for result in results {
        items.try_push(result?)?;
    }
    Ok(items)
}

pub fn concat(parts: &[&[u8]]) -> Result<Vec<u8>> {
    let mut joined = Vec::new();
    parts.iter().try_for_each(|part| joined.try_extend(part))?;
    Ok(joined)
}

pub fn boxed<T>(value: T) -> Result<Box<T>> {
    const { assert!(size_of::<T>() > 0) };
    // SAFETY: the layout is not empty.
    let place = unsafe { alloc::alloc::alloc(Layout::new::<T>()) }.cast::<T>();
    if place.is_null() {
        return Err(Error::OutOfHostMemory);
    }
    // SAFETY: `place` is a fresh allocation with the layout of `T`, as `Box` asks.
    unsafe {
        place.write(value);
        Ok(Box::from_raw(place))
    }
}
