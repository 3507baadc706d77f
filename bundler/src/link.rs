//! Turns tables and kernel code into the bundle's object, and that into a library.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use clbake_format::linked::{
    BUNDLE_SYMBOL_PREFIX, DEFAULT_SYMBOL, DRIVERS_SYMBOL, PRINTF_SYMBOL, RUNTIME_SYMBOL, SECTION,
};
use clbake_format::table::SLICE_ALIGN;

use crate::driver::object::{Drivers, member_name};
use crate::files;
use crate::tables::Tables;
use crate::target::{HOST, Triple};
use crate::tools;

/// The name of the ICD loader, for which the shared library can stand in.
pub const LOADER: &str = "libOpenCL.so.1";

pub fn bundle_symbol(name: &str) -> String {
    format!("{BUNDLE_SYMBOL_PREFIX}{}", name.replace('-', "_"))
}

/// One relocatable object, whose only globals are the bundle's two names.
/// It has its own copy of the routines of `support` that its kernels call.
pub fn bundle_object(
    tables: &Tables,
    name: &str,
    target: &Triple,
    support: &[u8],
    code_section: Option<&str>,
) -> Result<Vec<u8>> {
    let scratch = assemble(tables, name, target)?;
    let mut inputs = vec!["@objects"];
    if !support.is_empty() {
        fs_err::write(scratch.path().join("support.o"), support)?;
        inputs.extend(["--gc-sections", "--start-lib", "support.o", "--end-lib"]);
    }
    if let Some(section) = code_section {
        let script = format!("SECTIONS {{ \"{section}\" : {{ *(.text .text.*) }} }}");
        fs_err::write(scratch.path().join("sections.ld"), script)?;
        inputs.push("--script=sections.ld");
    }
    // gdb cannot read several objects' name tables end to end.
    tools::merge_objects(scratch.path(), &inputs, &["clbake_*bundle_*"], &["*.debug_*", "!*.debug_names"])
}

/// A library of the bundle alone, for the recorder to load.
pub fn loadable_bundle(tables: &Tables, name: &str, host: &Triple, path: &Path) -> Result<()> {
    let scratch = assemble(tables, name, host)?;
    // GNU ld starts ten times as fast as lld, which loads LLVM, but is not needed for anything else.
    let mut link = Command::new(tools::on_path("ld.bfd").map_or_else(|| tools::llvm("ld.lld"), Ok)?);
    link.current_dir(scratch.path())
        .args(["-shared", "-Bsymbolic", "--no-undefined", "@objects", "-o"])
        .arg(path);
    // The fewest mappings, as a process may load many thousands of these.
    link.args(["-z", "norelro", "-z", "noseparate-code"]);
    tools::run(link.arg(format!("--defsym={RUNTIME_SYMBOL}={DEFAULT_SYMBOL}"))).map(drop)
}

/// A folder of objects, which its file `objects` lists.
fn assemble(tables: &Tables, name: &str, target: &Triple) -> Result<tempfile::TempDir> {
    let scratch = files::scratch()?;
    let (abi, feature) = target.abi().unwrap_or_default();
    let link = clbake_compiler::assemble(&assembly(tables, name, target)?, &target.for_llvm(), feature, abi)?;
    // A merged object has the build attributes of the first, which should be a kernel's.
    let objects = tables.objects.iter().map(|object| &object.bytes).chain([&link]);
    let mut list = String::new();
    for (index, object) in objects.enumerate() {
        fs_err::write(scratch.path().join(format!("{index}.o")), object)?;
        writeln!(list, "{index}.o")?;
    }
    fs_err::write(scratch.path().join("objects"), list)?;
    Ok(scratch)
}

/// A [`clbake_format::linked::Link`], and what it points at.
fn assembly(tables: &Tables, name: &str, target: &Triple) -> Result<String> {
    let symbol = bundle_symbol(name);
    let (table_bytes, function_count) = (tables.bytes.len(), tables.functions.len());
    let prints = tables.objects.iter().flat_map(|object| &object.kernels).any(|kernel| kernel.code.prints);
    let printf = match prints && target.is_bare_metal() {
        true => format!("{PRINTF_SYMBOL} - .\n        .hidden {PRINTF_SYMBOL}"),
        false => "0".to_owned(),
    };
    let (runtime, align) =
        if tables.has_drivers { (DRIVERS_SYMBOL, SLICE_ALIGN) } else { (RUNTIME_SYMBOL, 1) };
    let encoded = BASE64_STANDARD.encode(&tables.bytes);
    let mut text = format!(
        r#"
        .section {SECTION}, "aR", %progbits
        .p2align 2
        .globl {symbol}
        .weak {DEFAULT_SYMBOL}
        .hidden {runtime}
        .type {symbol}, %object
        .type {DEFAULT_SYMBOL}, %object
{symbol}:
{DEFAULT_SYMBOL}:
        .long .Ltables - ., {table_bytes}
        .long .Lfunctions - ., {function_count}
        .long {runtime} - .
        .long {printf}
        .size {symbol}, . - {symbol}
        .size {DEFAULT_SYMBOL}, . - {symbol}
        .section .rodata.{symbol}, "a", %progbits
        .balign {align}
.Ltables:
        .base64 "{encoded}"
        .p2align 2
.Lfunctions:
"#
    );
    for function in &tables.functions {
        // Only an `asm` label can put such characters in a kernel's name.
        let is_plain = !function.contains(|next: char| next.is_control() || next == '"' || next == '\\');
        anyhow::ensure!(is_plain, "{function:?} cannot be a kernel's symbol");
        writeln!(text, "        .hidden \"{function}\"\n        .long \"{function}\" - .")?;
    }
    Ok(text)
}

/// One library that is both an installable driver and a stand-in for the loader.
pub fn shared_library(runtime: &[u8], bundle: &[u8], drivers: &Drivers, target: &Triple) -> Result<Vec<u8>> {
    let scratch = files::scratch()?;
    let folder = scratch.path();
    fs_err::write(folder.join("runtime.o"), runtime)?;
    fs_err::write(folder.join("bundle.o"), bundle)?;
    fs_err::write(folder.join("versions"), version_script())?;
    let mut link = c_compiler(target, folder)?;
    link.current_dir(folder).args(["-shared", "-pthread", "runtime.o", "bundle.o", "-o", "library.so"]);
    for (name, object) in &drivers.objects {
        let file = member_name(name);
        fs_err::write(folder.join(&file), object)?;
        link.arg(file);
    }
    link.args(&drivers.libraries);
    // Workers outlive `dlclose`, and calls within the library must not go round through a loader.
    link.arg(format!(
        "-Wl,-soname,{LOADER},--version-script=versions,-Bsymbolic,-z,nodelete,-z,defs,--gc-sections"
    ));
    tools::run(&mut link)
        .with_context(|| format!("--icd needs a C compiler for {}, which CC may name", target.as_str()))?;
    Ok(fs_err::read(folder.join("library.so"))?)
}

/// The target's C compiler, which may write in `folder`.
pub fn c_compiler(target: &Triple, folder: &Path) -> Result<Command> {
    let mut toolchain = cc::Build::new();
    toolchain.target(target.as_str()).host(HOST).opt_level(2).debug(false).out_dir(folder);
    let compiler =
        toolchain.cargo_metadata(false).cargo_warnings(false).no_default_flags(true).try_get_compiler()?;
    Ok(compiler.to_command())
}

fn version_script() -> String {
    let mut versions: BTreeMap<&str, String> = BTreeMap::new();
    for (name, version) in clbake_runtime::sources::ENTRY_POINTS {
        *versions.entry(version).or_default() += &format!("    {name};\n");
    }
    let versioned: String =
        versions.iter().map(|(version, names)| format!("{version} {{\n  global:\n{names}}};\n")).collect();
    format!(
        "CLBAKE_1 {{\n  local:\n    clbake_*bundle_*;\n    clbake_driver_*;\n    clbake_fpga_*;\n    __st*_{SECTION};\n}};\n{versioned}"
    )
}

/// The variables by which `cc` chooses the target's C compiler and its flags.
pub fn compiler_variables(target: &str) -> Vec<String> {
    let spellings = |name| {
        let for_target = format!("{name}_{target}");
        [
            for_target.replace(['-', '.'], "_"),
            for_target,
            format!("HOST_{name}"),
            format!("TARGET_{name}"),
            name,
        ]
    };
    ["CC", "CFLAGS"]
        .map(str::to_owned)
        .into_iter()
        .flat_map(spellings)
        .chain(["CROSS_COMPILE".to_owned()])
        .collect()
}

/// What changes when the target's C compiler or its flags do.
pub fn compiler_identity(target: &Triple) -> Result<String> {
    let values: Vec<_> =
        compiler_variables(target.as_str()).iter().map(|name| env::var(name).unwrap_or_default()).collect();
    // Asking `cc` starts processes, which a rebuild for this machine does without.
    let usual = match target.as_str() {
        HOST => "cc".to_owned(),
        _ => c_compiler(target, files::scratch()?.path())?.get_program().to_string_lossy().into_owned(),
    };
    let programs =
        values.iter().flat_map(|value| value.split(' ')).chain([&*usual]).filter_map(tools::on_path);
    Ok(format!("{values:?} {:?}", programs.map(|path| tools::identity(&path)).collect::<Result<Vec<_>>>()?))
}
