//! clbake's runtime: an OpenCL 3.0 platform that answers builds from the bundles linked with it.
//!
//! `api` checks and converts, `core` acts, `device` runs work, and only `os` knows the operating
//! system. They exist only with the feature `export`, which defines OpenCL's symbols; the bundler
//! depends on this crate for its `sources` alone, and builds those for each target.

#![no_std]

#[cfg(feature = "export")]
extern crate alloc;

#[cfg(any(feature = "icd", feature = "sources"))]
mod entry_points;
#[cfg(feature = "record")]
mod record;
#[cfg(feature = "sources")]
pub mod sources;

#[cfg(feature = "export")]
mod api;
#[cfg(feature = "export")]
mod cl;
#[cfg(feature = "export")]
mod core;
#[cfg(feature = "export")]
mod device;
#[cfg(all(feature = "drivers", target_os = "linux"))]
mod drivers;
#[cfg(feature = "export")]
mod error;
#[cfg(feature = "export")]
mod fallible;
#[cfg(feature = "export")]
mod os;
#[cfg(feature = "export")]
mod sync;

#[cfg(feature = "export")]
pub use os::{Heap, abort, warn};
