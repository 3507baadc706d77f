//! What differs between processors. Each of these modules has the same functions.

#[cfg(not(target_arch = "x86_64"))]
mod portable;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "arm", path = "arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "soft_float.rs")]
#[cfg_attr(target_arch = "riscv64", path = "riscv64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;

#[cfg(not(target_arch = "x86_64"))]
pub use portable::*;
pub use processor::*;

/// Only the operating system can tell on these processors.
#[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
pub fn has_feature(name: &str) -> bool {
    FEATURES.iter().any(|&(known, bit)| known == name && crate::os::processor_features() >> bit & 1 != 0)
}

/// With no operating system there is no way to ask.
#[cfg(target_os = "none")]
pub fn has_feature(_name: &str) -> bool {
    false
}
