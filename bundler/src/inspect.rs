//! `clbake inspect`: finds the bundles in any file by their magic, and describes them.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use clbake_format::bundle::{self, Bundle, Entry, FORMAT_VERSION, Kernel, MAGIC, OpenError};
use serde_json::{Value, json};

use crate::device::DeviceType;
use crate::report::gang_text;

/// The version of the JSON's shape. Keys may be added within a version.
const JSON_VERSION: u32 = 1;

pub fn read_artifact(path: &Path) -> Result<Vec<u8>> {
    ensure!(
        fs_err::metadata(path)?.is_file(),
        "{} is not a file\n  help: name an archive, executable or image",
        path.display()
    );
    Ok(fs_err::read(path)?)
}

pub fn inspect(path: &Path, as_json: bool) -> Result<String> {
    let bytes = read_artifact(path)?;
    let bundles: Vec<_> = find_bundles(&bytes, path)?.into_iter().map(|(_, bundle)| bundle).collect();
    if as_json {
        let bundles: Vec<_> = bundles.iter().map(bundle_json).collect();
        return Ok(
            serde_json::to_string_pretty(&json!({"version": JSON_VERSION, "bundles": bundles}))? + "\n"
        );
    }
    Ok(bundles.iter().map(bundle_text).collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Each bundle, with the offset at which it starts.
pub fn find_bundles<'a>(bytes: &'a [u8], path: &Path) -> Result<Vec<(usize, Bundle<'a>)>> {
    let path = path.display();
    let mut bundles = Vec::new();
    for at in memchr::memmem::find_iter(bytes, &MAGIC) {
        match Bundle::open(&bytes[at..]) {
            Ok(bundle) => bundles.push((at, bundle)),
            Err(OpenError::OtherVersion(version)) => bail!(
                "the bundle in {path} has format version {version}, and this clbake reads version {FORMAT_VERSION}\n  \
                 help: use a newer clbake"
            ),
            Err(_) => bail!(
                "the bundle at byte {at} of {path} is damaged or cut short\n  help: build or copy it again"
            ),
        }
    }
    ensure!(
        !bundles.is_empty(),
        "there is no clbake bundle in {path}\n  help: name an archive, executable or uncompressed image that holds one; \
         `objcopy -I ihex -O binary` converts Intel HEX"
    );
    Ok(bundles)
}

fn type_name(device: &bundle::Device) -> &'static str {
    DeviceType::ALL
        .iter()
        .find(|(_, _, bit)| *bit == device.device_type)
        .map_or("unknown", |(_, name, _)| name)
}

fn bundle_text(bundle: &Bundle) -> Result<String> {
    let tools: Vec<_> = bundle.tools.iter().map(|tool| format!("{} {}", tool.name, tool.version)).collect();
    let mut text =
        format!("bundle {}\n  hash    {}\n  target  {}\n", bundle.name, bundle.hash, bundle.target);
    writeln!(text, "  tools   {}", tools.join("\n          "))?;
    for input in bundle.inputs.iter() {
        writeln!(text, "  {:7} {} {}", input.kind, input.digest, input.name)?;
    }
    for device in bundle.devices.iter() {
        let variants: Vec<_> = device.variants.iter().map(|variant| variant.name).collect();
        writeln!(text, "\ndevice {} ({}): {}", device.name, type_name(&device), variants.join(", "))?;
    }
    let mut entries: Vec<_> = bundle.entries.iter().collect();
    entries.sort_by_key(|entry| (entry.name, entry.options));
    for entry in entries {
        write_entry(&mut text, bundle, &entry)?;
    }
    Ok(text)
}

fn write_entry(text: &mut String, bundle: &Bundle, entry: &Entry) -> Result<()> {
    writeln!(text, "\nprogram {} ({}, key {:.12})", entry.name, entry.step.name(), entry.key)?;
    let options = format!("{} {}", entry.options, entry.include_options);
    if !options.trim().is_empty() {
        writeln!(text, "  options {}", options.trim())?;
    }
    for header in entry.headers.iter() {
        let digest = header.digest.map_or("absent".to_owned(), |digest| format!("{digest:.12}"));
        writeln!(text, "  header {} ({digest})", header.name)?;
    }
    for (build, device) in entry.builds.iter().zip(bundle.devices.iter()) {
        if build.failed {
            writeln!(
                text,
                "  fails on {}: {}",
                device.name,
                build.log.lines().find(|line| line.contains("error")).unwrap_or("")
            )?;
        }
        for kernel in build.kernels.iter() {
            let args: Vec<_> =
                kernel.args.iter().map(|arg| format!("{} {}", arg.type_name, arg.name)).collect();
            writeln!(text, "  kernel {}({}) on {}", kernel.name, args.join(", "), device.name)?;
            for (code, variant) in kernel.code.iter().zip(device.variants.iter()) {
                let (width, scratch) = (gang_text(code.gang), code.scratch_bytes);
                write!(text, "    {:9} width {width:6} code {:<7} ", variant.name, code.code_bytes)?;
                write!(text, "stack {:<6} scratch {scratch:<8} {}", code.stack_bytes, code.symbol)?;
                writeln!(
                    text,
                    "{}{}",
                    if code.scalar_reason.is_empty() { "" } else { ": " },
                    code.scalar_reason
                )?;
            }
        }
    }
    Ok(())
}

fn bundle_json(bundle: &Bundle) -> Value {
    let device = |device: bundle::Device| {
        let words = |text: &str| text.split_whitespace().map(Value::from).collect::<Value>();
        let variant =
            |variant: bundle::Variant| json!({"name": variant.name, "requires": words(variant.requires)});
        json!({
            "name": device.name,
            "type": type_name(&device),
            "triple": device.triple,
            "extensions": words(device.extensions),
            "variants": device.variants.iter().map(variant).collect::<Value>(),
        })
    };
    let input = |input: bundle::Input| json!({"kind": input.kind, "name": input.name, "sha256": input.digest.to_string()});
    json!({
        "name": bundle.name,
        "hash": bundle.hash.to_string(),
        "format": FORMAT_VERSION,
        "target": bundle.target,
        "tools": bundle.tools.iter().map(|tool| (tool.name, tool.version)).collect::<Value>(),
        "inputs": bundle.inputs.iter().map(input).collect::<Value>(),
        "devices": bundle.devices.iter().map(device).collect::<Value>(),
        "programs": bundle.entries.iter().map(|entry| entry_json(bundle, &entry)).collect::<Value>(),
    })
}

fn entry_json(bundle: &Bundle, entry: &Entry) -> Value {
    let header = |header: bundle::Header| json!({"name": header.name, "sha256": header.digest.map(|digest| digest.to_string())});
    let build = |(build, device): (bundle::Build, bundle::Device)| {
        let kernels: Value = build.kernels.iter().map(|kernel| kernel_json(&kernel, &device)).collect();
        json!({"device": device.name, "failed": build.failed, "log": build.log, "kernels": kernels})
    };
    json!({
        "name": entry.name,
        "step": entry.step.name(),
        "source": entry.source.to_string(),
        "key": entry.key.to_string(),
        "id": entry.id.to_string(),
        "options": entry.options,
        "include_options": entry.include_options,
        "headers": entry.headers.iter().map(header).collect::<Value>(),
        "builds": entry.builds.iter().zip(bundle.devices.iter()).map(build).collect::<Value>(),
    })
}

fn kernel_json(kernel: &Kernel, device: &bundle::Device) -> Value {
    let arg = |arg: bundle::Arg| json!({"name": arg.name, "type": arg.type_name, "kind": format!("{:?}", arg.kind).to_lowercase()});
    let code = |(code, variant): (bundle::Code, bundle::Variant)| {
        json!({
            "variant": variant.name,
            "symbol": code.symbol,
            "width": code.gang.iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul),
            "gang": code.gang,
            "scalar_reason": (!code.scalar_reason.is_empty()).then_some(code.scalar_reason),
            "code_bytes": code.code_bytes,
            "stack_bytes": code.stack_bytes,
            "scratch_bytes": code.scratch_bytes,
            "local_memory_bytes": code.local_memory_bytes,
            "private_memory_bytes": code.private_memory_bytes,
            "max_work_group_size": code.max_work_group_size,
        })
    };
    json!({
        "name": kernel.name,
        "args": kernel.args.iter().map(arg).collect::<Value>(),
        "required_local_size": kernel.required_local_size,
        "code": kernel.code.iter().zip(device.variants.iter()).map(code).collect::<Value>(),
    })
}
