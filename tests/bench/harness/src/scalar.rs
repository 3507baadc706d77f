//! OpenCL C's scalar types, as little-endian bytes.

use std::fmt;

use anyhow::{Context, Result};
use bincode::{Decode, Encode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Self; 10] = [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Float, Double];

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|scalar| scalar.to_string() == name);
        found.with_context(|| format!("`{name}` is not a scalar type of OpenCL C"))
    }

    pub fn bytes(self) -> usize {
        match self {
            Char | Uchar => 1,
            Short | Ushort => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Float | Double)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    /// Integers round down and wrap.
    pub(crate) fn append(self, value: f64, to: &mut Vec<u8>) {
        let whole = || value as i64 - i64::from((value as i64) as f64 > value);
        match self {
            Float => to.extend((value as f32).to_le_bytes()),
            Double => to.extend(value.to_le_bytes()),
            Char | Uchar => to.push(whole() as u8),
            Short | Ushort => to.extend((whole() as u16).to_le_bytes()),
            Int | Uint => to.extend((whole() as u32).to_le_bytes()),
            Long | Ulong => to.extend(whole().to_le_bytes()),
        }
    }

    /// The nearest `f64` to the element that `bytes` starts with.
    pub(crate) fn value(self, bytes: &[u8]) -> f64 {
        fn head<const N: usize>(bytes: &[u8]) -> [u8; N] {
            *bytes.first_chunk().expect("a whole element")
        }
        match self {
            Char => i8::from_le_bytes(head(bytes)).into(),
            Uchar => bytes[0].into(),
            Short => i16::from_le_bytes(head(bytes)).into(),
            Ushort => u16::from_le_bytes(head(bytes)).into(),
            Int => i32::from_le_bytes(head(bytes)).into(),
            Uint => u32::from_le_bytes(head(bytes)).into(),
            Long => i64::from_le_bytes(head(bytes)) as f64,
            Ulong => u64::from_le_bytes(head(bytes)) as f64,
            Float => f32::from_le_bytes(head(bytes)).into(),
            Double => f64::from_le_bytes(head(bytes)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
