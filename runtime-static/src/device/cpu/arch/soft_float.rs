//! A core with no FPU, and so with no mode to set.

pub struct FloatMode;

pub fn enter_float_mode(_flushes_denormals: bool) -> FloatMode {
    FloatMode
}

pub fn restore_float_mode(_: FloatMode) {}
