//! This crate's files, as names and text.

macro_rules! files {
    ($folder:literal: $($name:literal)*) => { &[$(($name, include_str!(concat!("../", $folder, $name)))),*] };
}

/// The overlay, but for its core, its `custom_instructions` and `parameters.svh`.
pub const RTL: &[(&str, &str)] = files!("rtl/":
    "arbiter.sv" "axi_port.sv" "control.sv" "custom_port.sv" "float_unit.sv" "overlay.sv" "serial_port.sv"
    "shared_memory.sv" "tile.sv" "uart.sv"
);
pub const NO_INSTRUCTIONS: &str = include_str!("../rtl/no_instructions.sv");
/// Top modules and pin constraints.
pub const BOARDS: &[(&str, &str)] = files!("rtl/": "boards/ulx3s.lpf" "boards/ulx3s.sv");

pub const SIMULATOR: &[(&str, &str)] =
    files!("sim/": "bench.h" "main.cpp" "messages.h" "serial.h" "uio.h" "uio_preload.c");

pub const FIRMWARE: &[(&str, &str)] = files!("":
    "src/lib.rs" "src/firmware/atomics.rs" "src/firmware/hardware.rs" "src/firmware/mod.rs" "src/firmware/start.rs"
);

/// The package that has the core.
pub const CORE_PACKAGE: &str = "pythondata-cpu-vexriscv==1.0.1.post407";
pub const CORE_PATH: &str = "pythondata_cpu_vexriscv/verilog/VexRiscv_FullCfu.v";
pub const CORE_SHA256: &str = "04dc3c5c9f906c0f78de6955aaea44f9ba06ec8dff6d6314c4fe141c803cf332";
