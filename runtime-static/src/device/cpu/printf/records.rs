//! The output of kernels on a device with its own memory, laid out as [`print_buffer`] says.

use alloc::vec::Vec;
use core::iter;

use clbake_format::abi::{print_buffer, printf_kind};

use super::{Argument, Text};
use crate::os;

fn take_word(rest: &mut &[u8]) -> Option<[u8; 4]> {
    rest.split_off(..4)?.try_into().ok()
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Option<Argument<'a>> {
    let head @ [kind, element_bytes, lanes, _] = take_word(rest)?;
    let (element_bytes, lanes) = match kind {
        print_buffer::STRING => (u32::from_le_bytes(head) as usize >> 8, 1),
        _ => (element_bytes.into(), lanes.into()),
    };
    let lanes = &rest.split_off(..(element_bytes * lanes).next_multiple_of(4))?[..element_bytes * lanes];
    // The host must not follow a device's pointer.
    let kind = if kind == printf_kind::POINTER { printf_kind::INTEGER } else { kind };
    Some(Argument { kind, element_bytes, lanes })
}

/// Prints each record up to the first that is not whole.
pub fn print_records(mut rest: &[u8]) {
    while let Some(bytes) = take_word(&mut rest).and_then(|word| u32::from_le_bytes(word).checked_sub(4))
        && let Some(mut record) = rest.split_off(..bytes as usize)
    {
        let (mut fields, mut text) = (iter::from_fn(|| take_field(&mut record)), Text(Vec::new()));
        let format = fields.next().and_then(|format| format.lanes.strip_suffix(b"\0"));
        if format.and_then(|format| text.format(format, &mut fields)).is_some() {
            os::print(&text.0);
        }
    }
    os::flush_output();
}
