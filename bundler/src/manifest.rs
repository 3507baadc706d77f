//! `clbake.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::budget::Budget;
use crate::device::{Device, DeviceType};
use crate::input::TomlFile;
use crate::limits::{MOST_PROGRAMS, check_program_count};
use crate::program::{Action, Program, Source};
use crate::spirv;
use crate::target::Triple;

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    #[serde(rename = "version")]
    _version: Option<u32>,
    name: Option<String>,
    target: Option<Spanned<String>>,
    #[serde(default)]
    devices: Vec<Spanned<String>>,
    report_as: Option<DeviceType>,
    code_section: Option<String>,
    #[serde(default)]
    recordings: Vec<PathBuf>,
    contract: Option<bool>,
    #[serde(default)]
    budget: Budget,
    #[serde(default)]
    program: Vec<ProgramKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ProgramKeys {
    source: Spanned<Value>,
    name: Option<String>,
    options: Option<Spanned<String>>,
    #[serde(default)]
    include_dirs: Vec<String>,
    #[serde(default)]
    defines: BTreeMap<String, Spanned<Value>>,
    #[serde(default)]
    constants: BTreeMap<String, Spanned<Value>>,
    #[serde(default)]
    local_sizes: Vec<Spanned<Vec<u32>>>,
    #[serde(default)]
    may_fail_on: Vec<String>,
    contract: Option<bool>,
    #[serde(default)]
    budget: Budget,
}

/// A manifest, with its sources and devices read.
pub struct Manifest {
    pub name: Option<String>,
    pub target: Option<Triple>,
    pub devices: Vec<Device>,
    pub report_as: Option<DeviceType>,
    pub code_section: Option<String>,
    pub recordings: Vec<PathBuf>,
    pub contract: bool,
    pub budget: Budget,
    pub programs: Vec<Program>,
}

impl Default for Manifest {
    fn default() -> Self {
        let (devices, recordings, budget, programs) = Default::default();
        Self {
            name: None,
            target: None,
            devices,
            report_as: None,
            code_section: None,
            recordings,
            contract: true,
            budget,
            programs,
        }
    }
}

impl Manifest {
    /// Adds itself and its device files to `read`.
    pub fn load(path: &Path, read: &mut Vec<PathBuf>) -> Result<Self> {
        let file = TomlFile::read(path)?;
        read.push(path.to_owned());
        let keys: Keys = file.parse(VERSION)?;
        let contract = keys.contract.unwrap_or(true);
        let target = keys.target.map(|target| at(&file, &target, |text| Triple::parse(text))).transpose()?;
        let load_device = |name| at(&file, name, |name: &String| Device::load(name, file.folder(), read));
        let devices = keys.devices.iter().map(load_device).collect::<Result<_>>()?;
        let mut programs = Vec::new();
        for program in &keys.program {
            programs.extend(program.expand(&file, contract, keys.budget)?);
            at(&file, &program.source, |_| check_program_count(programs.len()))?;
        }
        let recordings = keys.recordings.iter().map(|folder| file.folder().join(folder)).collect();
        Ok(Self {
            name: keys.name,
            target,
            devices,
            report_as: keys.report_as,
            code_section: keys.code_section,
            recordings,
            contract,
            budget: keys.budget,
            programs,
        })
    }
}

impl ProgramKeys {
    /// One program for each combination of `defines` and `constants`.
    fn expand(&self, file: &TomlFile, contract: bool, budget: Budget) -> Result<Vec<Program>> {
        let source = at(file, &self.source, |value| {
            let paths: Option<Vec<_>> = one_or_more(value).iter().map(Value::as_str).collect();
            match paths {
                Some(paths) if !paths.is_empty() => Source::read(file.folder(), &paths, &self.include_dirs),
                _ => bail!("`source` must be a file's name, or a list of them"),
            }
        })?;
        let source = Arc::new(source);
        let mut plain = match &self.options {
            Some(options) => at(file, options, |options| Program::listed(source, options.clone()))?,
            None => Program::listed(source, String::new())?,
        };
        plain.binary_name = self.name.clone().unwrap_or(plain.binary_name);
        plain.may_fail_on = self.may_fail_on.clone();
        plain.contract = self.contract.unwrap_or(contract);
        plain.budget = self.budget.or(budget);
        let local_sizes = self.local_sizes.iter().map(|size| at(file, size, |size| local_size(size)));
        plain.local_sizes = local_sizes.collect::<Result<_>>()?;

        let mut count = 1;
        let mut defines = Vec::new();
        for (name, values) in &self.defines {
            defines.push(at(file, values, |values| {
                let definitions = definitions(name, one_or_more(values))?;
                count *= definitions.len();
                ensure!(count <= MOST_PROGRAMS, "`defines` has over {MOST_PROGRAMS} combinations");
                Ok(definitions)
            })?);
        }
        let combination = |mut index: usize| {
            let mut program = plain.clone();
            for definitions in &defines {
                let definition = &definitions[index % definitions.len()];
                index /= definitions.len();
                let quote = if definition.contains(char::is_whitespace) { "\"" } else { "" };
                program.options += &format!(" -D{quote}{definition}{quote}");
                program.binary_name += &format!("-{definition}");
            }
            program
        };
        let programs = (0..count).map(combination).collect();
        self.constants.iter().try_fold(programs, |programs: Vec<Program>, (id, values)| {
            at(file, values, |values| specialise(&programs, id, one_or_more(values)))
        })
    }
}

/// Each program with each value of a specialisation constant.
fn specialise(programs: &[Program], id: &str, values: &[Value]) -> Result<Vec<Program>> {
    ensure!(!values.is_empty(), "constant {id} has no values, so nothing would be baked");
    let count = programs.len() * values.len();
    ensure!(count <= MOST_PROGRAMS, "`constants` has over {MOST_PROGRAMS} combinations");
    let specialised = |(program, value): (&Program, &Value)| {
        let mut source = program.source().context("a manifest lists only sources")?.clone();
        source.text = spirv::specialise(&source.text, id, value)?;
        let binary_name = format!("{}-{id}={}", program.binary_name, spelling(value).unwrap_or_default());
        Ok(Program { action: Action::Build(Arc::new(source)), binary_name, ..program.clone() })
    };
    programs
        .iter()
        .flat_map(|program| values.iter().map(move |value| (program, value)))
        .map(specialised)
        .collect()
}

/// `NAME=VALUE` for each value.
fn definitions(name: &str, values: &[Value]) -> Result<Vec<String>> {
    let is_name = name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
    ensure!(
        is_name && name.starts_with(|first: char| !first.is_ascii_digit()),
        "`{name}` cannot name a macro"
    );
    ensure!(!values.is_empty(), "`{name}` has no values, so nothing would be baked");
    let definition = |value: &Value| {
        let text = spelling(value).with_context(|| {
            format!("a value of `{name}` must be a number, or one line of text with no double quote")
        })?;
        Ok(format!("{name}={text}"))
    };
    values.iter().map(definition).collect()
}

fn spelling(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.contains(['"', '\n', '\r', '\0']) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(format!("{number:?}")),
        Value::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}

fn local_size(sizes: &[u32]) -> Result<[u32; 3]> {
    let is_valid = (1..=3).contains(&sizes.len()) && !sizes.contains(&0);
    ensure!(is_valid, "a local size is one to three numbers, each at least 1, such as [16, 16]");
    Ok(std::array::from_fn(|dimension| sizes.get(dimension).copied().unwrap_or(1)))
}

fn one_or_more(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Uses a value, and gives any error the value's place.
fn at<T, R>(file: &TomlFile, value: &Spanned<T>, using: impl FnOnce(&T) -> Result<R>) -> Result<R> {
    using(value.get_ref()).map_err(|error| file.blame(value.span(), error))
}
