//! All that clbake's bundler and runtime share.

#![no_std]

pub mod abi;
