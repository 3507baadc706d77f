//! The runtime's object: the one that was built or installed with clbake, or else a new one.

mod cargo;
pub mod installed;

use std::collections::BTreeSet;
use std::path::Path;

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

const OVERLAY_TARGET: &str = "riscv32im-unknown-none-elf";
const OVERLAY_FEATURE: &str = "firmware";

fn built_in(target: &Triple, flavour: Flavour) -> Option<Runtime> {
    let (object, rustc) = match flavour {
        Flavour::Static => prebuilt!("export"),
        Flavour::Drivers => prebuilt!("drivers"),
        Flavour::Icd => prebuilt!("icd"),
        Flavour::Record => prebuilt!("record"),
    };
    let fits = target.as_str() == HOST && target.pointer_bits() == 64 && !object.is_empty();
    fits.then(|| Runtime { object: object.to_vec(), support: Vec::new(), rustc: rustc.to_owned() })
}

pub fn get(target: &Triple, flavour: Flavour, cache: &Cache) -> Result<Runtime> {
    if let Some(runtime) = built_in(target, flavour) {
        return Ok(runtime);
    }
    let found = installed::find(target.as_str(), flavour.feature())?;
    let mut runtime = found.map_or_else(|| cargo::build(target.as_str(), flavour, cache.folder()), Ok)?;
    // The 64-bit processors have an instruction for all that a kernel does.
    if target.pointer_bits() == 64 {
        runtime.support.clear();
    }
    Ok(runtime)
}

/// The FPGA overlay's firmware, with the routines that its kernels may call.
pub fn overlay_firmware(cache: &Cache) -> Result<Runtime> {
    if let Some(firmware) = installed::find(OVERLAY_TARGET, OVERLAY_FEATURE)? {
        return Ok(firmware);
    }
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
    cargo::build_workspace(OVERLAY_TARGET, &files.collect::<Vec<_>>(), OVERLAY_FEATURE, cache.folder())
}

/// Stores under `prefix` each flavour that a target can use and that this executable lacks.
pub fn install(prefix: &Path, target: &Triple, cache: &Cache) -> Result<()> {
    let applies = |flavour: &Flavour| match flavour {
        Flavour::Static => true,
        Flavour::Drivers | Flavour::Icd => !target.is_bare_metal(),
        Flavour::Record => target.as_str() == HOST,
    };
    let flavours =
        [Flavour::Static, Flavour::Drivers, Flavour::Icd, Flavour::Record].into_iter().filter(applies);
    flavours.filter(|&flavour| built_in(target, flavour).is_none()).try_for_each(|flavour| {
        installed::store(prefix, target.as_str(), flavour.feature(), get(target, flavour, cache)?)
    })
}

pub fn install_overlay_firmware(prefix: &Path, cache: &Cache) -> Result<()> {
    installed::store(prefix, OVERLAY_TARGET, OVERLAY_FEATURE, overlay_firmware(cache)?)
}

/// Where a target's runtime would come from, in words.
pub fn origin(target: &Triple) -> Result<&'static str> {
    let flavour = Flavour::Static;
    built_in(target, flavour)
        .map_or_else(|| outside_origin(target.as_str(), flavour.feature()), |_| Ok("built in"))
}

pub fn overlay_firmware_origin() -> Result<&'static str> {
    outside_origin(OVERLAY_TARGET, OVERLAY_FEATURE)
}

fn outside_origin(target: &str, feature: &str) -> Result<&'static str> {
    Ok(match installed::find(target, feature)? {
        Some(_) => "installed",
        None if cargo::Toolchain::find(target)?.library.is_some() => "built at first need, from rust-src",
        None => "built at first need",
    })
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
