//! What differs between processors. Each of these modules has the same functions.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(not(target_arch = "x86_64"))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub use self::{
    aarch64::*,
    portable::{finish_streaming, has_feature, stream},
};
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use portable::{plain_calls::*, *};
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;
