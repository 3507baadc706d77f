//! Makes each driver one object, whose only global is its table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clbake_format::Digest;
use clbake_format::driver::{SYMBOL_PREFIX, VERSION};
use object::{Object, ObjectSection, ObjectSymbol};
use serde_bytes::ByteBuf;

use super::DriverParts;
use crate::cache::Cache;
use crate::device::Device;
use crate::files;
use crate::target::Triple;
use crate::{link, tools};

/// A bundle's drivers, other than those that the application links itself.
#[derive(Default)]
pub struct Drivers {
    /// Those that device files bring, by name.
    pub objects: BTreeMap<String, Vec<u8>>,
    pub libraries: Vec<String>,
    /// Their sources, and the headers that those read.
    pub files: Vec<PathBuf>,
}

impl Drivers {
    pub fn build(devices: &[Device], target: &Triple) -> Result<Self> {
        let mut drivers = Self::default();
        for driver in devices.iter().filter_map(|device| device.driver.as_ref()) {
            drivers.libraries.extend(driver.libraries.iter().map(|name| format!("-l{name}")));
            if driver.sources.is_empty() {
                continue;
            }
            let object = build(driver, target, &mut drivers.files)
                .with_context(|| format!("cannot build the driver `{}`", driver.name))?;
            ensure!(
                *drivers.objects.entry(driver.name.clone()).or_insert_with(|| object.clone()) == object,
                "two different drivers are named `{}`\n  help: rename one, with its symbol",
                driver.name
            );
        }
        Ok(drivers)
    }

    pub fn check_fit(&self, runtime: &[u8], target: &Triple) -> Result<()> {
        for (name, object) in &self.objects {
            let own = object::File::parse(&object[..])?.architecture();
            ensure!(
                own == object::File::parse(runtime)?.architecture(),
                "the driver `{name}` was compiled for {own:?}, but the target is {0}\n  help: set CC to a compiler for {0}",
                target.as_str()
            );
        }
        Ok(())
    }
}

fn build(driver: &DriverParts, target: &Triple, read: &mut Vec<PathBuf>) -> Result<Vec<u8>> {
    let scratch = files::scratch()?;
    let folder = scratch.path();
    for (path, text) in clbake_runtime::sources::FILES {
        if let Some(name) = path.strip_prefix("include/") {
            fs_err::write(folder.join(name), text)?;
        }
    }
    let symbol = driver.symbol();
    let mut inputs = vec![PathBuf::from(format!("--undefined={symbol}"))];
    for (index, source) in driver.sources.iter().enumerate() {
        fs_err::metadata(source)?;
        read.push(source.clone());
        let source = std::path::absolute(source)?;
        inputs.push(match source.extension().and_then(|extension| extension.to_str()) {
            Some("o" | "a") => source,
            Some("c") => compile(&source, &folder.join(format!("{index}.o")), target, read)?,
            _ => {
                bail!("{} is no .c, .o or .a file\n  help: compile it, and name the result", source.display())
            }
        });
    }
    let object = tools::merge_objects(folder, &inputs, &[&symbol], &[])?;
    let version = version_of(&object, &symbol).with_context(|| {
        format!("its sources do not define `{symbol}`\n  help: define `const clbake_driver {symbol}`, or correct `name`")
    })?;
    ensure!(
        version == VERSION,
        "it was built for version {version} of the driver interface, and this clbake has version {VERSION}\n  \
         help: build it again with this clbake's clbake_driver.h, and set `.version = CLBAKE_DRIVER_VERSION`"
    );
    Ok(object)
}

fn compile(source: &Path, object: &Path, target: &Triple, read: &mut Vec<PathBuf>) -> Result<PathBuf> {
    let (folder, headers) = (object.parent().unwrap_or(object), object.with_extension("d"));
    let mut compiler = link::c_compiler(target, folder)?;
    // From its own folder, so that the code does not depend on where that is.
    let home = source.parent().unwrap_or(source);
    compiler.current_dir(home).args(["-c", "-O2", "-fPIC", "-MMD", "-MT", "x", "-MF"]).arg(&headers);
    compiler.arg("-I").arg(folder).arg(Path::new(".").join(source.file_name().unwrap_or_default()));
    tools::run(compiler.arg("-o").arg(object))?;
    let rule = fs_err::read_to_string(headers)?.replace("\\\n", " ").replace("\\ ", "\0");
    let named = rule.split_whitespace().skip(2).map(|word| home.join(word.replace('\0', " ")));
    read.extend(named.filter(|path| path.is_file() && !path.starts_with(folder)));
    Ok(object.to_owned())
}

fn version_of(object: &[u8], symbol: &str) -> Option<u32> {
    let file = object::File::parse(object).ok()?;
    let table = file.symbol_by_name(symbol)?;
    let data = file.section_by_index(table.section_index()?).ok()?.data().ok()?;
    // A table of all zeros has no bytes in the file.
    Some(
        data.get(table.address() as usize..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |&word| u32::from_le_bytes(word)),
    )
}

pub fn member_name(driver: &str) -> String {
    format!("driver-{driver}.o")
}

/// The runtime's object as archive members: itself, and then each of the drivers that come with it.
pub fn split_runtime(runtime: &[u8], cache: &Cache) -> Result<Vec<(String, Vec<u8>)>> {
    let file = object::File::parse(runtime)?;
    let globals = file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
    let names = globals.map(|symbol| symbol.name()).collect::<Result<Vec<_>, _>>()?;
    let (drivers, api): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| name.starts_with(SYMBOL_PREFIX));
    if drivers.is_empty() {
        return Ok(vec![("runtime.o".to_owned(), runtime.to_vec())]);
    }
    let digest = Digest::of(runtime).0;
    let part = |member: String, kept: &[&str]| {
        let object = cache.get_or_make(&("runtime part", digest, &member), || {
            let scratch = files::scratch()?;
            fs_err::write(scratch.path().join("whole.o"), runtime)?;
            let roots = kept.iter().map(|name| format!("--undefined={name}"));
            let inputs: Vec<_> =
                roots.chain(["--unique", "--gc-sections", "whole.o"].map(str::to_owned)).collect();
            tools::merge_objects(scratch.path(), &inputs, kept, &[]).map(ByteBuf::from)
        })?;
        Ok((member, object.into_vec()))
    };
    let own = drivers.iter().map(|symbol| part(member_name(&symbol[SYMBOL_PREFIX.len()..]), &[symbol]));
    [part("runtime.o".to_owned(), &api)].into_iter().chain(own).collect()
}
