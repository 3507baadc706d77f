//! The changes to source text that cannot alter its meaning.
//!
//! The bundler compiles the normalised text, so a hit runs code made from exactly what was hashed.

use alloc::vec::Vec;

use crate::Digest;
use crate::digest::Hasher;

const BOM: &[u8] = b"\xef\xbb\xbf";

/// SHA-256 of the normalised text.
pub fn digest(text: &[u8]) -> Digest {
    let mut hasher = Hasher::default();
    for piece in normalised_pieces(text) {
        hasher.append(piece);
    }
    hasher.finish()
}

/// `text` without BOM, CRLF, PyOpenCL's cache defeater and trailing NULs and blanks, ending in one newline.
pub fn normalise(text: &[u8]) -> Vec<u8> {
    normalised_pieces(text).flatten().copied().collect()
}

/// What counts of the next string given to `clCreateProgramWithSource`, after those in `joined`.
///
/// Each string may be a file with its own BOM and final NUL. They are dropped only between lines,
/// where they cannot be part of a token.
pub fn next_string<'a>(joined: &[u8], string: &'a [u8]) -> &'a [u8] {
    let string = if joined.is_empty() || ends_line(joined) { strip_boms(string) } else { string };
    let trimmed = trim_end(string, |byte| byte == 0);
    if ends_line(trimmed) { trimmed } else { string }
}

fn normalised_pieces(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut text = trim_blank_end(strip_boms(text));
    while let Some(rest) = strip_cache_defeater(text) {
        text = trim_blank_end(rest);
    }
    // Beside a lone CR, dropping another could merge two line ends into one.
    let only_crlf = text.windows(2).all(|pair| pair[0] != b'\r' || pair[1] == b'\n');
    text.split(move |&byte| only_crlf && byte == b'\r').chain([&b"\n"[..]])
}

fn strip_boms(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.strip_prefix(BOM) {
        text = rest;
    }
    text
}

fn trim_end(text: &[u8], drop: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !drop(byte)).map_or(0, |last| last + 1)]
}

fn trim_blank_end(text: &[u8]) -> &[u8] {
    trim_end(text, |byte| byte == 0 || byte.is_ascii_whitespace())
}

/// Whether `text` ends in a newline that no backslash continues.
fn ends_line(text: &[u8]) -> bool {
    text.strip_suffix(b"\n").is_some_and(|line| {
        let line = trim_end(line, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
        !line.ends_with(b"\\") && !line.ends_with(b"??/")
    })
}

/// Drops the last line if it is the variable with a random name that PyOpenCL appends.
fn strip_cache_defeater(text: &[u8]) -> Option<&[u8]> {
    const PREFIX: &[u8] = b"pyopencl_defeat_cache_";
    let named = text.strip_suffix(b" = 0;")?;
    let unnamed = trim_end(named, |byte| byte.is_ascii_alphanumeric()).strip_suffix(PREFIX)?;
    let rest = unnamed.strip_suffix(b"__constant int ")?;
    let is_used = rest.windows(PREFIX.len()).any(|window| window == PREFIX);
    (ends_line(rest) && !is_used).then_some(rest)
}
