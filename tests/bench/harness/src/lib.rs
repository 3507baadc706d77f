//! Runs kernel launches, described as data, on any OpenCL runtime.
//!
//! A [`Case`] names a kernel, its range and its arguments. A [`Baker`] bakes cases with clbake, a
//! [`Runtime`] runs them in a child process that may crash or hang, and [`Tolerance`] compares what
//! they wrote. The benchmark and the differential test are both built on this.

mod argument;
mod bake;
mod board;
mod case;
mod compare;
mod formula;
mod host;
mod launch;
mod outcome;
mod runtime;
mod scalar;

pub use argument::{Argument, Array, Direction};
pub use bake::{Baked, Baker};
pub use board::{Board, OVERLAY, Player};
pub use case::{Case, Memory, load_suite, save_suite};
pub use compare::Tolerance;
pub use formula::Formula;
pub use host::host_device;
pub use outcome::{Measurement, Outcome, Outcomes, Output};
pub use runtime::{Peer, Repeat, Runtime, output_of, serve_if_worker};
pub use scalar::Scalar;
