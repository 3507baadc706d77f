//! The runtime's object: the one that was built with clbake, or else a new one.

mod cargo;

use std::collections::BTreeSet;

use anyhow::Result;
pub use cargo::{Flavour, Runtime};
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
