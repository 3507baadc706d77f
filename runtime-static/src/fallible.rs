//! Allocation that fails with an error code, where `alloc`'s own would abort.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};
use core::hint::assert_unchecked;

use crate::error::{Error, Result};
use crate::os;

pub trait TryGrow<T> {
    fn try_push(&mut self, item: T) -> Result;

    fn try_extend(&mut self, items: &[T]) -> Result
    where
        T: Copy;
}

/// Most lists have an item or two, and a small heap cannot give each the usual room for four.
fn make_room<T>(items: &mut Vec<T>, more: usize) -> Result {
    let is_tight = os::IS_BARE && items.len() < 4;
    Ok(if is_tight { items.try_reserve_exact(more) } else { items.try_reserve(more) }?)
}

impl<T> TryGrow<T> for Vec<T> {
    fn try_push(&mut self, item: T) -> Result {
        make_room(self, 1)?;
        // SAFETY: room was just reserved. Saying so keeps a second way to grow out of the program.
        unsafe { assert_unchecked(self.len() != self.capacity()) };
        self.push(item);
        Ok(())
    }

    fn try_extend(&mut self, items: &[T]) -> Result
    where
        T: Copy,
    {
        make_room(self, items.len())?;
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
    clbake_format::driver::try_box(value).ok_or(Error::OutOfHostMemory)
}

pub fn text_of(value: &dyn Display) -> Result<Vec<u8>> {
    struct Text(Vec<u8>);
    impl Write for Text {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.try_extend(text.as_bytes()).map_err(|_| fmt::Error)
        }
    }
    let mut text = Text(Vec::new());
    write!(text, "{value}").map_err(|_| Error::OutOfHostMemory)?;
    Ok(text.0)
}
