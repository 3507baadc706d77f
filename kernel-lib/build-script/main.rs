//! Compiles `cl/` to bitcode modules and writes the index that `src/lib.rs` searches.

mod toolchain;
mod unit;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, thread};

use toolchain::{Module, Toolchain};
use unit::Unit;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const SOURCES: &str = "cl";

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed={SOURCES}");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set: build with Cargo")?);
    // The cache is keyed by content, so where it lies cannot change the result.
    let cache = env::var_os("CLBAKE_KERNEL_LIB_CACHE").map_or_else(|| out.join("cache"), PathBuf::from);
    let toolchain = Toolchain::find(cache)?;
    let units = unit::find_all(Path::new(SOURCES))?;
    let modules = compile_all(&toolchain, &units)?;
    write_modules(&out, &modules)?;
    [32, 64].into_iter().try_for_each(|pointer_bits| write_index(&out, &modules, pointer_bits))
}

fn compile_all<'a>(toolchain: &Toolchain, units: &'a [Unit]) -> Result<BTreeMap<&'a str, Module>> {
    let jobs = env::var("NUM_JOBS").map_or(Ok(1), |jobs| jobs.parse())?;
    let waiting = Mutex::new(units.iter());
    let next = || waiting.lock().ok()?.next();
    let work = || -> Result<Vec<_>> {
        std::iter::from_fn(next).map(|unit| Ok((unit.name.as_str(), toolchain.compile(unit)?))).collect()
    };
    thread::scope(|scope| {
        let mut modules = BTreeMap::new();
        for worker in (0..jobs).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            modules.extend(worker.join().map_err(|_| "a worker panicked")??);
        }
        Ok(modules)
    })
}

fn write_modules(out: &Path, modules: &BTreeMap<&str, Module>) -> Result<()> {
    let mut list = String::new();
    for (name, module) in modules {
        fs::write(out.join(format!("{name}.bc")), &module.bitcode)?;
        list += &format!("include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{name}.bc\")),\n");
    }
    Ok(fs::write(out.join("modules.rs"), format!("[{list}]"))?)
}

fn write_index(out: &Path, modules: &BTreeMap<&str, Module>, pointer_bits: u32) -> Result<()> {
    let mut owners = BTreeMap::new();
    for (number, (name, module)) in modules.iter().enumerate() {
        if module.pointer_bits.is_some_and(|bits| bits != pointer_bits) {
            continue;
        }
        for symbol in module.symbols.lines() {
            if let Some((_, other)) = owners.insert(symbol, (u16::try_from(number)?, name)) {
                return Err(format!("both {name} and {other} define {symbol}").into());
            }
        }
    }
    let mut names = String::new();
    let mut index = Vec::new();
    for (symbol, (module, _)) in owners {
        index.extend(u32::try_from(names.len())?.to_le_bytes());
        index.extend(u16::try_from(symbol.len())?.to_le_bytes());
        index.extend(module.to_le_bytes());
        names += symbol;
    }
    fs::write(out.join(format!("names-{pointer_bits}.txt")), names)?;
    Ok(fs::write(out.join(format!("index-{pointer_bits}.bin")), index)?)
}
