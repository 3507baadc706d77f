//! How kernels run with no operating system. These stand in for the modules of the same names.

pub mod pool;
pub mod runner;
pub mod team;
