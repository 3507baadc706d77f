//! Compiles OpenCL kernels at build time into a static archive that needs no compiler on the target.
//!
//! [`Build`] does so from a build script, and the `clbake` command from anywhere else.

mod archive;
mod bake;
mod budget;
mod builder;
mod cache;
mod cargo_script;
mod check_device;
mod cli;
mod compile;
mod constants;
mod depfile;
mod device;
mod doctor;
mod driver;
mod features;
mod files;
mod fpga;
mod frontend;
mod includes;
mod input;
mod inspect;
mod install;
mod jobs;
mod limits;
mod link;
mod manifest;
mod new_device;
mod output;
mod probes;
mod program;
mod recorder;
mod recording;
mod report;
mod runtime;
mod signals;
mod spirv;
mod tables;
mod target;
mod toolchain;
mod tools;
mod translate;
mod verify;

pub use anyhow::Error;
pub use builder::Build;
#[doc(hidden)]
pub use cli::main;
pub use device::DeviceType;
#[doc(hidden)]
pub use recording::recorded_keys;
