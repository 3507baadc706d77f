//! clbake's FPGA overlay. The bundler depends on this crate for its `sources`, and builds those.

#![no_std]

#[cfg(feature = "firmware")]
mod firmware;
#[cfg(not(feature = "firmware"))]
pub mod sources;
