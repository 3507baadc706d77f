//! SPIR-V to SPIR bitcode, by Khronos's translator.

mod respell;

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};
use clbake_format::Digest;
use clbake_format::spirv::{self, op};
use toml::Value;

use crate::cache::Cache;
use crate::device::Device;
use crate::files;
use crate::frontend::Module;
use crate::limits;
use crate::tools;

/// Debian has one version of the translator, and others name theirs likewise.
const TRANSLATORS: [&str; 9] = [
    "llvm-spirv-22",
    "llvm-spirv-21",
    "llvm-spirv-20",
    "llvm-spirv-19",
    "llvm-spirv-18",
    "llvm-spirv-17",
    "llvm-spirv-16",
    "llvm-spirv-15",
    "llvm-spirv",
];

/// The text of a `.spv` file's program.
pub fn text_of(bytes: &[u8]) -> Result<Vec<u8>> {
    let module = spirv::Module::read(bytes)?.context(
        "this is not a whole little-endian SPIR-V module\n  help: make it again; `spirv-val` checks one",
    )?;
    Ok(module.text()?)
}

/// The text of a module with one specialisation constant changed.
pub fn specialise(text: &[u8], id: &str, value: &Value) -> Result<Vec<u8>> {
    let mut module = spirv::Module::from_text(text)
        .context("only a SPIR-V module has `constants`\n  help: use `defines` for OpenCL C")?;
    let (number, constant) =
        id.parse().ok().and_then(|id| Some((id, module.constant(id, 0)?))).with_context(|| {
            format!("the module has no specialisation constant `{id}`\n  help: name one by its SpecId number")
        })?;
    let width = 8 * constant.ty.bytes;
    let bits = match (constant.ty.kind, value) {
        (op::TYPE_BOOL, &Value::Boolean(truth)) => truth.into(),
        (op::TYPE_INT, &Value::Integer(number))
            if (-1 << (width - 1)..1 << width).contains(&i128::from(number)) =>
        {
            number as u64 & u64::MAX >> (64 - width)
        }
        (op::TYPE_FLOAT, &Value::Float(number)) if width == 16 => {
            half::f16::from_f64(number).to_bits().into()
        }
        (op::TYPE_FLOAT, &Value::Float(number)) if width == 32 => (number as f32).to_bits().into(),
        (op::TYPE_FLOAT, &Value::Float(number)) => number.to_bits(),
        (op::TYPE_BOOL, _) => bail!("constant {id} takes `true` or `false`"),
        (op::TYPE_INT, _) => bail!("constant {id} takes an integer of {width} bits"),
        _ => bail!("constant {id} takes a number with a point, such as 1.0"),
    };
    module.specialise(number, bits);
    Ok(module.text()?)
}

pub fn translator() -> Result<std::path::PathBuf> {
    TRANSLATORS.into_iter().find_map(tools::on_path).context(
        "cannot find llvm-spirv, which reads SPIR-V\n  help: on Debian, `apt-get install llvm-spirv-15`",
    )
}

pub fn translate(module: &spirv::Module, device: &Device, cache: &Cache, seconds: u32) -> Result<Module> {
    if let Some(reason) = misfit(module, device) {
        return Ok(Module { bitcode: None, diagnostics: format!("error: {reason}\n") });
    }
    let translator = translator()?;
    let bytes = respell::for_translator(module, device.pointer_bits());
    cache.get_or_make(&("spirv", tools::identity(&translator)?, Digest::of(&bytes).0), || {
        let scratch = files::scratch()?;
        fs_err::write(scratch.path().join("module.spv"), &bytes)?;
        let mut command = Command::new(&translator);
        command.args([
            "-r",
            "--spirv-target-env=CL2.0",
            "--spirv-ext=+all,-SPV_INTEL_inline_assembly",
            "--spirv-gen-kernel-arg-name-md",
            "module.spv",
            "-o",
            "-",
        ]);
        let Output { status, stdout, stderr } =
            limits::run_confined(command.current_dir(scratch.path()), seconds)?;
        // A kill, as for want of memory, says nothing lasting of the module.
        ensure!(status.signal() != Some(libc::SIGKILL), "llvm-spirv was killed");
        if status.success() {
            return Ok(Module { bitcode: Some(stdout), diagnostics: String::new() });
        }
        let stderr = String::from_utf8_lossy(&stderr);
        let said = stderr.split("PLEASE submit").next().unwrap_or_default().trim();
        let diagnostics = format!(
            "error: Khronos's translator cannot read this SPIR-V module ({status}): {said}\n  \
             help: check it with `spirv-val`, make it again with -O1 or higher, or bake its OpenCL C source\n"
        );
        Ok(Module { bitcode: None, diagnostics })
    })
}

fn misfit(module: &spirv::Module, device: &Device) -> Option<String> {
    let (name, bits) = (device.name(), device.pointer_bits());
    if !device.has_extension("cl_khr_il_program") {
        return Some(format!(
            "the device `{name}` takes no SPIR-V\n  help: bake the module's OpenCL C source"
        ));
    }
    // Physical32 and Physical64 are 1 and 2, and OpenCL's memory model is 2.
    let model = module.instructions().find(|next| next.opcode == op::MEMORY_MODEL);
    (model.map(|model| model.operands) != Some(&[bits / 32, 2])).then(|| {
        format!(
            "this is not an OpenCL module with {bits}-bit addresses, which `{name}` needs\n  \
             help: compile it with `--target=spirv{bits}`"
        )
    })
}
