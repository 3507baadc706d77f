//! Finds a device's file, and merges it with its bases.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Description;
use crate::driver;
use crate::input::{TomlFile, did_you_mean, with_place};

const VERSION: u32 = 1;
const MOST_NESTING: usize = 16;

macro_rules! built_in {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../devices/", $name, ".toml")))),*] };
}
pub const BUILT_IN: &[(&str, &str)] = built_in!(
    "x86-64" "x86-64-v1" "x86-64-v3" "x86-64-v4"
    "aarch64" "cortex-a53" "cortex-a72" "cortex-a76"
    "armv7" "cortex-a9"
    "riscv64" "riscv64-v"
    "cortex-m4f" "cortex-m7" "rv32imac"
    "overlay"
);

const BASES: &[(&str, &str)] = built_in!("linux-cpu");

pub fn is_file_name(name: &str) -> bool {
    name.ends_with(".toml") || name.contains('/')
}

pub fn open(name: &str, folder: &Path, read: &mut Vec<PathBuf>) -> Result<TomlFile> {
    if is_file_name(name) {
        read.push(folder.join(name));
        return TomlFile::read(&folder.join(name));
    }
    match BUILT_IN.iter().chain(BASES).find(|(known, _)| *known == name) {
        Some((name, text)) => Ok(TomlFile { path: name.into(), text: (*text).to_owned() }),
        None => bail!(
            "unknown device `{name}`\n  help: {}`clbake devices` lists them all, and a device file ends in .toml",
            did_you_mean(name, BUILT_IN.iter().map(|(name, _)| *name))
        ),
    }
}

pub fn merge_with_bases(file: &TomlFile, read: &mut Vec<PathBuf>, depth: usize) -> Result<toml::Table> {
    let place = file.path.display().to_string();
    ensure!(depth < MOST_NESTING, "`base` leads in a circle, or over {MOST_NESTING} deep ({place})");
    // Alone first, while an error still has a line to point at.
    let alone: Description = file.parse(VERSION)?;
    let mut own: toml::Table = file.parse(VERSION)?;
    driver::rebase_paths(&mut own, file.folder());
    if !alone.variants.is_empty() {
        // They are opened after merging, when it is no longer known which file named them.
        let rebase = |name: &String| match is_file_name(name) {
            true => file.folder().join(name).to_string_lossy().into_owned(),
            false => name.clone(),
        };
        own.insert("variants".into(), alone.variants.iter().map(rebase).collect::<Vec<_>>().into());
    }
    let Some(base) = alone.base else { return Ok(own) };
    let base_file = open(&base, file.folder(), read).map_err(|error| with_place(&place, error))?;
    let mut merged = merge_with_bases(&base_file, read, depth + 1)?;
    let adds_instructions =
        own.contains_key("cpu") || alone.features.iter().any(|feature| feature.starts_with('+'));
    ensure!(
        !adds_instructions
            || own.contains_key("requires")
            || !is_file_name(&place)
            || merged.contains_key("driver")
            || own.contains_key("driver"),
        "this `cpu` or `features` may use instructions that the `requires` of `{base}` leaves out ({place})\n  \
         help: list in `requires` what the runtime must check for, or give `requires = []` if the code will \
         only ever meet that processor"
    );
    if ["cpu", "features", "isa"].iter().any(|key| own.contains_key(*key)) {
        merged.remove("variants");
        merged.remove("level");
    }
    for (key, value) in own {
        match (merged.get_mut(&key), value) {
            (Some(toml::Value::Table(inherited)), toml::Value::Table(table)) => inherited.extend(table),
            (_, value) => drop(merged.insert(key, value)),
        }
    }
    Ok(merged)
}
