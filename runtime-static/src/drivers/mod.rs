//! The drivers that come with the runtime. They use only the public driver interface, and `os`.

mod almaif;
mod board;
mod registers;

use alloc::vec::Vec;

use clbake_format::driver::{Fault, Result};

use crate::fallible::TryGrow;

/// An image's place among those that a driver has been given, for one that keeps them on the host.
fn number_of(image: &'static [u8], known: &mut Vec<&'static [u8]>) -> Result<u64> {
    let place = known.iter().position(|&other| core::ptr::eq(other, image)).unwrap_or(known.len());
    if place == known.len() {
        known.try_push(image).map_err(|_| Fault::Failed)?;
    }
    Ok(place as u64)
}
