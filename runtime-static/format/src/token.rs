//! The program binary: a token that names a program by source, options and headers.
//!
//! | Offset | Bytes | Holds |
//! |---|---|---|
//! | 0 | 7 | `CLBAKE\0` |
//! | 7 | 1 | the token's version, 1 |
//! | 8 | 32 | [`Entry::source`] |
//! | 40 | 32 | [`Entry::id`] |
//!
//! It needs no checksum, since a damaged one names nothing.

use crate::Digest;
use crate::bundle::Entry;

const MAGIC: &[u8; 8] = b"CLBAKE\0\x01";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub source: Digest,
    pub id: Digest,
}

impl Token {
    pub const BYTES: usize = 72;

    pub fn of(entry: &Entry) -> Self {
        Self { source: entry.source, id: entry.id }
    }

    pub fn encode(&self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        for (byte, value) in bytes.iter_mut().zip(MAGIC.iter().chain(&self.source.0).chain(&self.id.0)) {
            *byte = *value;
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (source, id) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
        Some(Self { source: Digest(*source), id: Digest(id.try_into().ok()?) })
    }
}
