//! Bytes at any alignment, to and from a memory that the host can reach only by whole words.

use clbake_format::driver::Result;

use super::Board;

const PART_WORDS: usize = 256;

pub fn read(board: &mut Board, mut offset: u32, mut to: &mut [u8]) -> Result {
    let mut room = [0; PART_WORDS];
    while !to.is_empty() {
        let (skipped, bytes, words) = next_part(offset, to.len(), &mut room);
        board.read(offset & !3, words)?;
        let arrived = words.iter().flat_map(|word| word.to_le_bytes()).skip(skipped);
        to.iter_mut().zip(arrived).for_each(|(place, byte)| *place = byte);
        (offset, to) = (offset + bytes as u32, &mut to[bytes..]);
    }
    Ok(())
}

pub fn write(board: &mut Board, mut offset: u32, mut from: &[u8]) -> Result {
    let mut room = [0; PART_WORDS];
    while !from.is_empty() {
        let (skipped, bytes, words) = next_part(offset, from.len(), &mut room);
        let (start, last) = (offset & !3, words.len() - 1);
        if skipped != 0 {
            board.read(start, &mut words[..1])?;
        }
        if !(skipped + bytes).is_multiple_of(4) {
            board.read(start + 4 * last as u32, &mut words[last..])?;
        }
        for (index, &byte) in (skipped..).zip(&from[..bytes]) {
            let (word, shift) = (&mut words[index / 4], index % 4 * 8);
            *word = *word & !(0xff << shift) | u32::from(byte) << shift;
        }
        board.write(start, words)?;
        (offset, from) = (offset + bytes as u32, &from[bytes..]);
    }
    Ok(())
}

/// The bytes of its first word that are not wanted, the bytes that are, and its words.
fn next_part(offset: u32, left: usize, room: &mut [u32]) -> (usize, usize, &mut [u32]) {
    let skipped = offset as usize % 4;
    let bytes = left.min(4 * room.len() - skipped);
    (skipped, bytes, &mut room[..(skipped + bytes).div_ceil(4)])
}
