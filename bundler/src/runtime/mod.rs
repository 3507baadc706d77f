//! The runtime's object: the one that was built with clbake, or else a new one.

mod cargo;

use std::collections::BTreeSet;

use anyhow::Result;
pub use cargo::{Flavour, Runtime};
use clbake_fpga_firmware::sources::FIRMWARE;
use object::{Object, ObjectSymbol};

use crate::cache::Cache;
use crate::target::{HOST, Triple};

macro_rules! prebuilt {
    ($feature:literal) => {
        (
            &include_bytes!(concat!(env!("OUT_DIR"), "/", $feature, ".o"))[..],
            include_str!(concat!(env!("OUT_DIR"), "/", $feature, ".rustc")),
        )
    };
}

pub fn get(target: &Triple, flavour: Flavour, cache: &Cache) -> Result<Runtime> {
    let (object, rustc) = match flavour {
        Flavour::Static => prebuilt!("export"),
        Flavour::Drivers => prebuilt!("drivers"),
        Flavour::Icd => prebuilt!("icd"),
        Flavour::Record => prebuilt!("record"),
    };
    if target.as_str() == HOST && target.pointer_bits() == 64 && !object.is_empty() {
        return Ok(Runtime { object: object.to_vec(), support: Vec::new(), rustc: rustc.to_owned() });
    }
    let mut runtime = cargo::build(target.as_str(), flavour, cache.folder())?;
    // The 64-bit processors have an instruction for all that a kernel does.
    if target.pointer_bits() == 64 {
        runtime.support.clear();
    }
    Ok(runtime)
}

/// The FPGA overlay's firmware, with the routines that its kernels may call.
pub fn overlay_firmware(cache: &Cache) -> Result<Runtime> {
    // Of the format, it needs only two files, which need no allocator.
    let own = [
        ("Cargo.toml", include_str!("firmware.toml")),
        ("Cargo.lock", include_str!("firmware.lock")),
        ("format/Cargo.toml", "[package]\nname = 'clbake-format'\nversion = '0.0.0'\nedition = '2024'\n"),
        ("format/src/lib.rs", "#![no_std]\npub mod abi;\npub mod overlay;\n"),
    ];
    let shared =
        clbake_format::FILES.iter().filter(|(path, _)| ["src/abi.rs", "src/overlay.rs"].contains(path));
    let shared = shared.map(|(path, text)| (format!("format/{path}"), (*text).to_owned()));
    let files =
        own.iter().chain(FIRMWARE).map(|&(path, text)| (path.to_owned(), text.to_owned())).chain(shared);
    cargo::build_workspace(
        "riscv32im-unknown-none-elf",
        &files.collect::<Vec<_>>(),
        "firmware",
        cache.folder(),
    )
}

impl Runtime {
    /// The functions that [`Self::support`] defines.
    pub fn support_routines(&self) -> Result<BTreeSet<String>> {
        if self.support.is_empty() {
            return Ok(BTreeSet::new());
        }
        let file = object::File::parse(&*self.support)?;
        let defined = file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        defined.map(|symbol| Ok(symbol.name()?.to_owned())).collect()
    }
}
