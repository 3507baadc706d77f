//! No operating system: the application's [`Board`] stands in for one.

pub mod board;
pub mod io;
pub mod memory;
pub mod sync;

pub use board::Board;
