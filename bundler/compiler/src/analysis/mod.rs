//! Facts about a function, kept in side tables. Nothing here changes the IR.

pub mod address;
pub mod buffers;
pub mod cfg;
pub mod frontier;
pub mod guesses;
pub mod lockstep;
pub mod rules;
pub mod shapes;
pub mod slope;
pub mod spin;
pub mod strides;
