//! SPIR-V modules as programs.
//!
//! A module is keyed, recorded and baked as text: [`HEADING`], then a line of hex words for each
//! instruction. A specialisation constant is set by changing its default, so its value is in the key.

use alloc::collections::TryReserveError;
use alloc::vec::Vec;

pub const HEADING: &str = "#error this is a SPIR-V module\n";
const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

/// The opcodes that clbake looks at.
pub mod op {
    pub const MEMORY_MODEL: u32 = 14;
    pub const TYPE_BOOL: u32 = 20;
    pub const TYPE_INT: u32 = 21;
    pub const TYPE_FLOAT: u32 = 22;
    pub const SPEC_CONSTANT_TRUE: u32 = 48;
    pub const SPEC_CONSTANT_FALSE: u32 = 49;
    pub const SPEC_CONSTANT: u32 = 50;
    pub const DECORATE: u32 = 71;
}
const SPEC_ID: u32 = 1;

/// Its instructions are whole, and nothing more is known of it.
#[derive(Clone)]
pub struct Module(Vec<u32>);

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// Its first word's place in the module.
    at: usize,
    pub opcode: u32,
    pub operands: &'a [u32],
}

/// A scalar type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    /// One of [`op`]'s `TYPE_` constants.
    pub kind: u32,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Constant {
    at: usize,
    pub ty: Scalar,
}

impl Module {
    /// Gives none for what is not a little-endian module.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>, TryReserveError> {
        let (chunks, rest) = bytes.as_chunks();
        let mut words = Vec::new();
        words.try_reserve_exact(chunks.len())?;
        words.extend(chunks.iter().copied().map(u32::from_le_bytes));
        Ok(Self::from_words(words).filter(|_| rest.is_empty()))
    }

    /// Whether `bytes` are meant as a module, be it whole or not.
    pub fn is_meant_by(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
    }

    fn from_words(words: Vec<u32>) -> Option<Self> {
        let module = Self(words);
        let end = module.instructions().last().map(|last| last.at + 1 + last.operands.len());
        (module.0.first() == Some(&MAGIC) && end == Some(module.0.len())).then_some(module)
    }

    /// The inverse of [`Self::text`].
    pub fn from_text(text: &[u8]) -> Option<Self> {
        let words = str::from_utf8(text).ok()?.strip_prefix(HEADING)?.split_ascii_whitespace();
        Self::from_words(words.map(|word| u32::from_str_radix(word, 16).ok()).collect::<Option<_>>()?)
    }

    pub fn text(&self) -> Result<Vec<u8>, TryReserveError> {
        let mut text = Vec::new();
        text.try_reserve_exact(HEADING.len() + 9 * self.0.len())?;
        text.extend(HEADING.bytes());
        let lines = self.instructions().map(|next| &self.0[next.at..][..=next.operands.len()]);
        for line in [self.header()].into_iter().chain(lines) {
            for (place, word) in line.iter().enumerate() {
                text.extend(
                    (0..8).rev().map(|digit| b"0123456789abcdef"[(word >> (4 * digit) & 15) as usize]),
                );
                text.push(if place + 1 == line.len() { b'\n' } else { b' ' });
            }
        }
        Ok(text)
    }

    pub fn header(&self) -> &[u32] {
        &self.0[..HEADER_WORDS]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let read = |at: usize| {
            let first = *self.0.get(at)?;
            let operands = self.0.get(at + 1..at + (first >> 16) as usize)?;
            Some(Instruction { at, opcode: first & 0xffff, operands })
        };
        core::iter::successors(read(HEADER_WORDS), move |last| read(last.at + 1 + last.operands.len()))
    }

    /// One of the specialisation constants with this `SpecId`. clang makes one for each use.
    pub fn constant(&self, id: u32, nth: usize) -> Option<Constant> {
        let mut targets = self.instructions().filter_map(|next| match *next.operands {
            [target, SPEC_ID, found] if next.opcode == op::DECORATE && found == id => Some(target),
            _ => None,
        });
        let target = targets.nth(nth)?;
        let constant = self.instructions().find(|next| {
            (op::SPEC_CONSTANT_TRUE..=op::SPEC_CONSTANT).contains(&next.opcode)
                && next.operands.get(1) == Some(&target)
        })?;
        let (_, ty) = self
            .instructions()
            .filter_map(Instruction::scalar)
            .find(|&(id, _)| id == constant.operands[0])?;
        (constant.operands.len() == 2 + ty.words()).then_some(Constant { at: constant.at, ty })
    }

    /// Sets every constant with this `SpecId`. `bits` are as many as their type has.
    pub fn specialise(&mut self, id: u32, bits: u64) {
        for nth in 0.. {
            let Some(Constant { at, ty }) = self.constant(id, nth) else { break };
            if ty.kind == op::TYPE_BOOL {
                self.0[at] =
                    3 << 16 | if bits == 0 { op::SPEC_CONSTANT_FALSE } else { op::SPEC_CONSTANT_TRUE };
            }
            self.0[at + 3..][..ty.words()].copy_from_slice(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
        }
    }
}

impl Instruction<'_> {
    /// The id and the type that it declares, if that is a scalar one.
    pub fn scalar(self) -> Option<(u32, Scalar)> {
        match (self.opcode, self.operands) {
            (kind @ op::TYPE_BOOL, &[id]) => Some((id, Scalar { kind, bytes: 1 })),
            (kind @ (op::TYPE_INT | op::TYPE_FLOAT), &[id, bits @ (8 | 16 | 32 | 64), ..]) => {
                Some((id, Scalar { kind, bytes: bits as usize / 8 }))
            }
            _ => None,
        }
    }
}

impl Scalar {
    /// How many words a literal of it takes.
    pub fn words(self) -> usize {
        if self.kind == op::TYPE_BOOL { 0 } else { self.bytes.div_ceil(4) }
    }
}
