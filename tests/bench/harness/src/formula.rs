//! Numbers in a case, which may be arithmetic on its named sizes.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use fasteval::{Compiler, Evaler, Instruction, Parser, Slab};
use serde::{Deserialize, Serialize};

pub type Sizes = BTreeMap<String, f64>;

/// A number, or arithmetic in `fasteval`'s notation, where `%` binds tighter than `*` and `/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Formula {
    Number(u64),
    Text(String),
}

impl Formula {
    pub fn value(&self, sizes: &Sizes) -> Result<f64> {
        match self {
            Self::Number(number) => Ok(*number as f64),
            Self::Text(text) => evaluate(text, sizes),
        }
    }
}

pub fn evaluate(text: &str, sizes: &Sizes) -> Result<f64> {
    Parsed::new(text)?.at(|name| sizes.get(name).copied())
}

/// A formula to evaluate many times.
pub struct Parsed<'a> {
    text: &'a str,
    slab: Slab,
    instruction: Instruction,
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut slab = Slab::new();
        let expression =
            Parser::new().parse(text, &mut slab.ps).map_err(|error| anyhow!("in `{text}`: {error}"))?;
        let instruction = expression.from(&slab.ps).compile(&slab.ps, &mut slab.cs);
        Ok(Self { text, slab, instruction })
    }

    pub fn at(&self, mut variable: impl FnMut(&str) -> Option<f64>) -> Result<f64> {
        let mut namespace = |name: &str, _: Vec<f64>| variable(name);
        self.instruction
            .eval(&self.slab, &mut namespace)
            .map_err(|error| anyhow!("in `{}`: {error}", self.text))
    }
}
