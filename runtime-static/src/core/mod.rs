//! OpenCL's objects and what they do. Arguments reach this layer already checked.

pub mod built_in;
pub mod command;
pub mod context;
pub mod event;
#[cfg(not(target_os = "none"))]
mod fork;
mod graph;
pub mod image;
pub mod kernel;
pub mod lookup;
pub mod memory;
pub mod object;
#[cfg(feature = "drivers")]
pub mod offload;
pub mod platform;
pub mod program;
pub mod queue;
pub mod rect;
pub mod sampler;
pub mod schedule;
pub mod svm;
mod variables;
