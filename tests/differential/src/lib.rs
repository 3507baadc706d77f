//! Checks every gang width and ISA against width 1. docs/testing.md says how to use it.

mod batch;
mod generate;
mod variant;

pub use batch::{Comparison, Failure, Tester};
pub use generate::{Arithmetic, Kernel};
pub use variant::{Device, Variant};
