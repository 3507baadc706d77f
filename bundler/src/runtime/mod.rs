//! The runtime's object: the one that was built with clbake, or else a new one.

mod cargo;

use anyhow::Result;
pub use cargo::{Flavour, Runtime};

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
        Flavour::Icd => prebuilt!("icd"),
        Flavour::Record => prebuilt!("record"),
    };
    if target.as_str() == HOST && !object.is_empty() {
        return Ok(Runtime { object: object.to_vec(), rustc: rustc.to_owned() });
    }
    cargo::build(target.as_str(), flavour, cache.folder())
}
