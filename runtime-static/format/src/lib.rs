//! All that clbake's bundler and runtime share.
//!
//! A lookup allocates only in ways that can fail without aborting, and no input makes it panic.

#![no_std]

extern crate alloc;

pub mod abi;
pub mod bundle;
pub mod digest;
pub mod driver;
pub mod headers;
pub mod linked;
pub mod lookup;
pub mod miss;
pub mod options;
pub mod overlay;
pub mod processor;
pub mod recording;
pub mod registers;
pub mod source;
pub mod spirv;
pub mod table;
pub mod token;

pub use digest::Digest;

/// This crate's files, as paths within it and their text.
#[cfg(feature = "sources")]
pub const FILES: &[(&str, &str)] = {
    macro_rules! files {
        ($($name:literal)*) => { &[$((concat!("src/", $name, ".rs"), include_str!(concat!($name, ".rs")))),*] };
    }
    files!(
        "abi" "bundle" "digest" "driver" "headers" "lib" "linked" "lookup" "miss" "options" "overlay"
        "processor" "recording" "registers" "source" "spirv" "table" "token"
    )
};
