//! OpenCL C's built-in functions, as many small `spir64` bitcode modules.
//!
//! A module's undefined symbols are LLVM intrinsics, definitions of other modules, and the
//! primitives in `cl/include/primitives.h`, which the kernel compiler supplies.

static MODULES: &[&[u8]] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));
static NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/names.txt"));
/// One record a symbol, sorted by name. It is read in place, so start-up costs nothing.
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/index.bin"));

/// Little-endian: the name's offset in [`NAMES`] (4 bytes), its length (2) and the module (2).
type Record = [u8; 8];

fn records() -> &'static [Record] {
    INDEX.as_chunks().0
}

fn name(&[a, b, c, d, low, high, ..]: &Record) -> &'static str {
    &NAMES[u32::from_le_bytes([a, b, c, d]) as usize..][..u16::from_le_bytes([low, high]).into()]
}

/// The bitcode that defines a mangled name. Symbols of one module give the same slice.
pub fn module_defining(symbol: &str) -> Option<&'static [u8]> {
    let found = records().binary_search_by(|record| name(record).cmp(symbol)).ok()?;
    let [.., low, high] = records()[found];
    Some(MODULES[usize::from(u16::from_le_bytes([low, high]))])
}

/// Every module's bitcode.
pub fn modules() -> &'static [&'static [u8]] {
    MODULES
}
