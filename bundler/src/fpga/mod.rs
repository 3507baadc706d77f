//! Devices in an FPGA: the tables `[overlay]`, `[board]` and `[simulation]` of a device file.

mod board;
mod image;
mod model;
mod overlay;
mod rtl;
mod simulate;

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

pub use self::board::Board;
pub use self::image::Toolkit;
pub use self::model::Simulation;
pub use self::overlay::Overlay;
pub use self::rtl::Export;
pub use self::simulate::Simulate;
use crate::device::{Description, WorkItems};

/// The keys that hold paths, by table.
pub const PATH_KEYS: [(&str, &str); 4] = [
    ("overlay", "instructions-rtl"),
    ("board", "bitstream"),
    ("board", "device-tree"),
    ("simulation", "sources"),
];

/// Checks the three tables, and that the rest of an overlay's file suits it.
pub fn check(device: &Description) -> Result<()> {
    device.board.iter().try_for_each(Board::check)?;
    device.simulation.iter().try_for_each(Simulation::check)?;
    let Some(overlay) = &device.overlay else { return Ok(()) };
    ensure!(
        device.isa.custom_port
            && device.isa.incoherent_caches
            && device.board.is_some()
            && device.backend.is_none()
            && device.simulation.is_none()
            && device.work_items == Some(WorkItems::Loop),
        "an [overlay] needs the built-in overlay's `work-items`, [isa] and [board], and no `backend` or [simulation]\n  \
         help: start from it with `base = \"overlay\"`"
    );
    overlay.check(&device.limits)
}

fn check_range(key: &str, value: u32, range: RangeInclusive<u32>, step: u32) -> Result<()> {
    let multiple = if step == 1 { String::new() } else { format!("a multiple of {step} ") };
    ensure!(
        range.contains(&value) && value.is_multiple_of(step),
        "`{key}` is {value}, and must be {multiple}from {} to {}",
        range.start(),
        range.end()
    );
    Ok(())
}

/// Both languages take these as they are, so a name that passes can go into generated code.
fn check_identifier(what: &str, name: &str) -> Result<()> {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
    ensure!(is_plain, "{what} {name:?} is not an identifier");
    Ok(())
}
