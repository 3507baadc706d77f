//! OpenCL C's built-in functions, as many small SPIR bitcode modules.
//!
//! A module's undefined symbols are LLVM intrinsics, definitions of other modules, and the
//! primitives in `cl/include/primitives.h`, which the kernel compiler supplies. A module that has no
//! use for the size of a pointer is compiled once, as `spir64`, and serves `spir` too.

static MODULES: &[&[u8]] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// Little-endian: the name's offset in [`Library::names`] (4 bytes), its length (2) and the module (2).
type Record = [u8; 8];

/// The built-ins for one size of pointer.
#[derive(Clone, Copy)]
pub struct Library {
    names: &'static str,
    /// One record a symbol, sorted by name. It is read in place, so start-up costs nothing.
    records: &'static [Record],
}

macro_rules! library {
    ($bits:literal) => {
        Library {
            names: include_str!(concat!(env!("OUT_DIR"), "/names-", $bits, ".txt")),
            records: include_bytes!(concat!(env!("OUT_DIR"), "/index-", $bits, ".bin")).as_chunks().0,
        }
    };
}

impl Library {
    /// `bits` is 32 or 64.
    pub fn for_pointer_bits(bits: u32) -> Self {
        if bits == 32 { library!(32) } else { library!(64) }
    }

    /// The bitcode that defines a mangled name. Symbols of one module give the same slice.
    pub fn module_defining(&self, symbol: &str) -> Option<&'static [u8]> {
        let found = self.records.binary_search_by(|record| self.name(record).cmp(symbol)).ok()?;
        let [.., low, high] = self.records[found];
        Some(MODULES[usize::from(u16::from_le_bytes([low, high]))])
    }

    fn name(&self, &[a, b, c, d, low, high, ..]: &Record) -> &'static str {
        &self.names[u32::from_le_bytes([a, b, c, d]) as usize..][..u16::from_le_bytes([low, high]).into()]
    }
}

/// Every module's bitcode, for either size of pointer.
pub fn modules() -> &'static [&'static [u8]] {
    MODULES
}
