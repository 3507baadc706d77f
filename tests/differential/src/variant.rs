//! The ways of compiling a kernel whose results are compared.

use std::fmt;

use clbake_harness::{Board, host_device};

/// A device with one ISA that this machine runs, or that QEMU does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Device {
    pub name: &'static str,
    /// It has the facts of an ISA that this machine lacks, and the instructions of one that it has.
    pub simulated: bool,
    pub board: Option<Board>,
}

impl Device {
    /// The FPGA overlay's RTL.
    pub const OVERLAY: Self = Self { name: "overlay", simulated: false, board: None };

    /// Narrowest first.
    pub fn all() -> Vec<Self> {
        let real = |name| Self { name, simulated: false, board: None };
        let [v1, v3, v4] = ["x86-64-v1", "x86-64-v3", "x86-64-v4"].map(real);
        match real(host_device()) {
            host if host == v4 => vec![v1, v3, v4],
            host if host == v3 => vec![v1, v3, Self { simulated: true, ..v4 }],
            host => vec![host],
        }
    }

    pub fn emulated() -> Vec<Self> {
        let boards = Board::ALL.map(|board| Self { name: board.name, simulated: false, board: Some(board) });
        boards.into_iter().chain([Self::OVERLAY]).collect()
    }

    /// Its addresses and ids have 32 bits, and its vectors flush denormals.
    pub fn is_armv7(self) -> bool {
        self.board == Some(Board::ARMV7)
    }

    /// The widest device whose width-1 code computes as this one's must.
    pub fn reference(self, portable: bool) -> Self {
        let widest = Self::all().into_iter().rfind(|device| !device.simulated).unwrap_or(self);
        if portable || self.simulated || self == Self::OVERLAY { widest } else { self }
    }

    fn argument(self) -> &'static str {
        if self.simulated { concat!(env!("CARGO_MANIFEST_DIR"), "/simulated-v4.toml") } else { self.name }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    /// With no width, the cost model chooses.
    Clbake {
        device: Device,
        width: Option<u32>,
    },
    Pocl,
}

impl Variant {
    /// For `clbake build`.
    pub fn arguments(self) -> Vec<String> {
        let Self::Clbake { device, width } = self else { return Vec::new() };
        let width = width.map(|width| format!("--gang-width={width}"));
        let is_native = device.board.is_none() && device != Device::OVERLAY;
        let native = is_native.then(|| format!("--device={}", device.argument()));
        native.into_iter().chain(width).collect()
    }

    pub fn board(self) -> Option<Board> {
        let Self::Clbake { device, .. } = self else { return None };
        device.board
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::Clbake { device, width } = self else { return f.write_str("PoCL") };
        write!(f, "{}{}", if device.simulated { "simulated " } else { "" }, device.name)?;
        width.map_or(Ok(()), |width| write!(f, " at width {width}"))
    }
}
