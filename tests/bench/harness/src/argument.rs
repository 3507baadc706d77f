//! A kernel argument, written as one line.
//!
//! | Line | Argument |
//! |---|---|
//! | `int = n` | a value |
//! | `int = n; float = 0.5` | a struct or vector, each field at its natural alignment |
//! | `in float[n] = FILL` | a buffer that the kernel reads |
//! | `out float[n]` | a buffer that it writes, zero at first unless it has a fill |
//! | `inout float[n] = FILL` | a buffer that it updates, filled again before each launch |
//! | `in rgba uchar[w][h] = FILL` | a 2-D or 3-D image, `r` or `rgba`, of `uchar` (normalised) or `float` |
//! | `local float[256]` | local memory |
//! | `unused uchar[n]` | a buffer that nothing reads or writes, whose pages need never exist |
//! | `same 0` | the buffer of argument 0 again |
//!
//! A fill is `LOW..HIGH` (uniformly random), `bits` (random bits), or a formula that may use the
//! element's index `i` and a random `r` from 0 to 1.

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;

use crate::Scalar;
use crate::formula::{Parsed, Sizes, evaluate};

#[derive(Debug, PartialEq)]
pub enum Argument {
    Value(Vec<u8>),
    Local { bytes: usize },
    Unused { bytes: usize },
    Same(usize),
    Array(Array),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

/// A buffer or an image, with its first contents.
#[derive(Debug, PartialEq)]
pub struct Array {
    pub direction: Direction,
    pub scalar: Scalar,
    /// Set for an image.
    pub channels: Option<usize>,
    pub extents: Vec<usize>,
    pub contents: Vec<u8>,
}

impl Argument {
    pub fn parse(line: &str, sizes: &Sizes, rng: &mut Rng) -> Result<Self> {
        let (word, rest) = line.split_once(' ').context("expected a line such as `int = 1`")?;
        let direction = match word {
            "in" => Direction::In,
            "out" => Direction::Out,
            "inout" => Direction::InOut,
            "same" => return Ok(Self::Same(rest.parse()?)),
            "local" | "unused" => {
                let (scalar, extents) = array_type(rest, sizes)?;
                let bytes = scalar.bytes() * extents.iter().product::<usize>();
                return Ok(if word == "local" { Self::Local { bytes } } else { Self::Unused { bytes } });
            }
            _ => return fields(line, sizes, rng).map(Self::Value),
        };
        let (declaration, rule) = rest.split_once(" = ").unwrap_or((rest, "0"));
        let (channels, declaration) = match declaration.split_once(' ') {
            Some(("r", rest)) => (Some(1), rest),
            Some(("rgba", rest)) => (Some(4), rest),
            _ => (None, declaration),
        };
        let (scalar, extents) = array_type(declaration, sizes)?;
        let count = extents.iter().product::<usize>() * channels.unwrap_or(1);
        let contents = fill(rule, scalar, count, sizes, rng)?;
        Ok(Self::Array(Array { direction, scalar, channels, extents, contents }))
    }
}

fn array_type(text: &str, sizes: &Sizes) -> Result<(Scalar, Vec<usize>)> {
    let Some((name, extents)) = text.strip_suffix(']').and_then(|text| text.split_once('[')) else {
        bail!("expected an array such as `float[n]`, found `{text}`");
    };
    let extents = extents.split("][").map(|extent| Ok(evaluate(extent, sizes)?.round() as usize));
    let extents: Vec<usize> = extents.collect::<Result<_>>()?;
    ensure!(!extents.contains(&0), "`{text}` is empty");
    Ok((Scalar::named(name)?, extents))
}

fn fields(line: &str, sizes: &Sizes, rng: &mut Rng) -> Result<Vec<u8>> {
    let (mut bytes, mut alignment) = (Vec::new(), 1);
    for field in line.split(';') {
        let (name, rule) = field.split_once(" = ").context("expected `TYPE = VALUE`")?;
        let scalar = Scalar::named(name.trim())?;
        alignment = alignment.max(scalar.bytes());
        bytes.resize(bytes.len().next_multiple_of(scalar.bytes()), 0);
        bytes.extend(fill(rule, scalar, 1, sizes, rng)?);
    }
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    Ok(bytes)
}

fn fill(rule: &str, scalar: Scalar, count: usize, sizes: &Sizes, rng: &mut Rng) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count * scalar.bytes());
    if rule == "bits" {
        bytes.resize(count * scalar.bytes(), 0);
        rng.fill(&mut bytes);
    } else if let Some((low, high)) = rule.split_once("..") {
        let (low, high) = (evaluate(low, sizes)?, evaluate(high, sizes)?);
        (0..count).for_each(|_| scalar.append(low + (high - low) * rng.f64(), &mut bytes));
    } else if let Ok(constant) = rule.parse() {
        scalar.append(constant, &mut bytes);
        bytes = bytes.repeat(count);
    } else {
        let formula = Parsed::new(rule)?;
        for index in 0..count {
            let value = formula.at(|name| match name {
                "i" => Some(index as f64),
                "r" => Some(rng.f64()),
                _ => sizes.get(name).copied(),
            })?;
            scalar.append(value, &mut bytes);
        }
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Argument> {
        Argument::parse(line, &Sizes::from([("n".to_owned(), 3.0)]), &mut Rng::with_seed(1))
    }

    fn contents(line: &str) -> Vec<u8> {
        match parse(line).unwrap() {
            Argument::Array(array) => array.contents,
            other => panic!("{other:?} is no array"),
        }
    }

    #[test]
    fn struct_fields_are_aligned_and_padded() {
        let expected = vec![255, 0, 0, 0, 3, 0, 0, 0, 7, 0, 0, 0];
        assert_eq!(parse("char = -1; int = n; short = 7").unwrap(), Argument::Value(expected));
    }

    #[test]
    fn fills_follow_their_rules() {
        assert_eq!(contents("in uchar[n + 1] = 2 * i + n"), [3, 5, 7, 9]);
        assert_eq!(contents("out rgba uchar[n][2]"), [0; 24]);
        let mut random = contents("in char[200] = -2..2");
        random.sort();
        random.dedup();
        assert_eq!(random, [0, 1, 254, 255]);
    }

    #[test]
    fn errors_name_the_cause() {
        assert!(parse("in real[n]").unwrap_err().to_string().contains("`real`"));
        assert!(parse("in int[m]").unwrap_err().to_string().contains("`m`"));
    }
}
