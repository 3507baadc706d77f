//! One launch of one kernel, and folders of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::argument::Argument;
use crate::formula::Sizes;
use crate::{Formula, Tolerance};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Case {
    pub name: String,
    /// Relative to the case's file. `NAME.cl` by default.
    #[serde(default)]
    pub source: PathBuf,
    /// By default, the source's name with `_` for `-`.
    #[serde(default)]
    pub kernel: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: String,
    /// Names for the formulas to use.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sizes: Sizes,
    /// Rounded up to a multiple of `local`, as host programs do.
    pub global: Vec<Formula>,
    /// Leave `global` as it is, for a kernel that allows a smaller last group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial_groups: bool,
    /// Left out, the runtime chooses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: Vec<Formula>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Vec<Formula>,
    /// In the notation of [`crate::argument`].
    pub args: Vec<String>,
    /// Of the random fills.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seed: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory: Memory,
    /// Launch from a thread that rounds toward zero and flushes denormals.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disturb_float_mode: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerance: Tolerance,
    /// Bytes that must move, where bandwidth bounds the kernel.
    pub bytes: Option<Formula>,
    /// Single-precision operations, where arithmetic bounds the kernel. A double one counts twice.
    pub flops: Option<Formula>,
    /// Too slow for a quick run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub long: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Where buffers live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Memory {
    /// Wherever the runtime puts them.
    #[default]
    Runtime,
    /// In host memory that starts right after a page that faults.
    GuardBefore,
    /// In host memory that ends right before a page that faults, and so has only its element's alignment.
    GuardAfter,
}

impl Case {
    pub fn arguments(&self) -> Result<Vec<Argument>> {
        let mut rng = fastrand::Rng::with_seed(self.seed.into());
        let parse = |line: &String| {
            Argument::parse(line, &self.sizes, &mut rng).with_context(|| format!("argument `{line}`"))
        };
        self.args.iter().map(parse).collect()
    }

    /// The bytes in its buffers and images.
    pub fn footprint(&self) -> Result<usize> {
        let bytes = |argument: &Argument| match argument {
            Argument::Array(array) => array.contents.len(),
            _ => 0,
        };
        Ok(self.arguments()?.iter().map(bytes).sum())
    }

    /// The global offset, the global size and the local size. The first and last may be empty.
    pub fn range(&self) -> Result<[Vec<usize>; 3]> {
        let numbers = |formulas: &[Formula]| -> Result<Vec<usize>> {
            ensure!([0, self.global.len()].contains(&formulas.len()), "the ranges differ in dimensions");
            formulas.iter().map(|formula| Ok(formula.value(&self.sizes)?.round() as usize)).collect()
        };
        let (mut global, local) = (numbers(&self.global)?, numbers(&self.local)?);
        for (global, &local) in global.iter_mut().zip(&local).filter(|_| !self.partial_groups) {
            *global = global.checked_next_multiple_of(local).context("a local size is 0")?;
        }
        Ok([numbers(&self.offset)?, global, local])
    }

    /// What the runtime builds a program from.
    pub fn program(&self) -> (&Path, &str) {
        (&self.source, &self.options)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SuiteFile {
    case: Vec<Case>,
}

/// Reads the cases of every `.toml` file in a folder, in the order of the files' names.
pub fn load_suite(folder: &Path) -> Result<Vec<Case>> {
    let folder = folder.canonicalize().with_context(|| format!("no suite at {}", folder.display()))?;
    let mut files = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    let (mut cases, mut names) = (Vec::new(), BTreeSet::new());
    for file in files {
        let suite: SuiteFile =
            toml::from_str(&fs::read_to_string(&file)?).with_context(|| format!("in {}", file.display()))?;
        for mut case in suite.case {
            ensure!(names.insert(case.name.clone()), "{}: a second case `{}`", file.display(), case.name);
            if is_default(&case.source) {
                case.source = format!("{}.cl", case.name).into();
            }
            if case.kernel.is_empty() {
                case.kernel = case.source.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
            }
            case.source = folder.join(&case.source);
            cases.push(case);
        }
    }
    ensure!(!cases.is_empty(), "{} has no .toml file with a [[case]]", folder.display());
    Ok(cases)
}

/// Writes a file that [`load_suite`] reads.
pub fn save_suite(file: &Path, cases: &[Case]) -> Result<()> {
    Ok(fs::write(file, toml::to_string_pretty(&SuiteFile { case: cases.to_vec() })?)?)
}
