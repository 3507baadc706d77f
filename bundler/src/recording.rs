//! Reads recordings, whose layout [`clbake_format::recording`] describes.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clbake_format::recording::{LOCAL_SIZES, PROGRAMS, VERSION, program_stem, source_path};
use clbake_format::{Digest, source};
use serde::Deserialize;

use crate::budget::Budget;
use crate::includes::Files;
use crate::input::{self, TomlFile, with_place};
use crate::program::{Action, Origin, Part, Program, Source};
use crate::translate::with_request;

/// A program that was launched with more sizes than this has none that is worth code of its own.
const MOST_LOCAL_SIZES: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    #[serde(rename = "version")]
    _version: u32,
    step: Step,
    source: Option<Hex>,
    #[serde(default)]
    inputs: Vec<Hex>,
    options: String,
    id: Option<Hex>,
    built: Option<bool>,
    #[serde(default)]
    header_program: Vec<HeaderKeys>,
    #[serde(default)]
    header: Vec<HeaderKeys>,
}

impl Keys {
    fn read(path: &Path) -> Result<Self> {
        const CURE: &str = "help: the file is damaged; restore it, or delete it and record again";
        let with_cure = |error: anyhow::Error| match error.to_string().contains("help:") {
            true => error,
            false => anyhow!("{error}\n  {CURE}"),
        };
        let keys = TomlFile::read(path)?.parse(VERSION).map_err(with_cure)?;
        let (stem, text) = (path.file_stem().unwrap_or_default().to_string_lossy(), input::read(path)?);
        let text = String::from_utf8_lossy(&text);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let own = program_stem(&format!("{}\n", text.trim_end()));
        let is_renamed = stem.len() != own.len() || !stem.bytes().all(|digit| digit.is_ascii_hexdigit());
        ensure!(
            is_renamed || stem == own,
            "the contents of {} do not match its name\n  {CURE}",
            path.display()
        );
        Ok(keys)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    Build,
    Compile,
    Link,
    Library,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HeaderKeys {
    path: String,
    source: Hex,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Hex(Digest);

impl TryFrom<String> for Hex {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// The key of each program in a recording, for the fuzzer.
pub fn recorded_keys(folder: &Path) -> Result<Vec<Digest>> {
    let programs = Recording { folder }.load(&mut Vec::new())?;
    programs.iter().map(|program| with_request(program, |request| Ok(request.key))).collect()
}

pub struct Recording<'a> {
    pub folder: &'a Path,
}

impl Recording<'_> {
    /// Every program, with the local sizes that it was launched with. Adds what it reads to `read`.
    pub fn load(&self, read: &mut Vec<PathBuf>) -> Result<Vec<Program>> {
        let files = self.program_files()?;
        ensure!(
            self.folder.join(PROGRAMS).is_dir()
                || fs_err::metadata(self.folder).and(Ok(self.files_in("")?.is_empty()))?,
            "{} is not a recording, as it has no `{PROGRAMS}` folder\n  help: `clbake record` makes one",
            self.folder.display()
        );
        let local_sizes = self.local_sizes()?;
        let mut programs = Vec::new();
        for file in &files {
            let mut program = self.load_program(file, None)?;
            let sizes = program.recorded_id.and_then(|id| local_sizes.get(&id));
            program.local_sizes =
                sizes.filter(|sizes| sizes.len() <= MOST_LOCAL_SIZES).cloned().unwrap_or_default();
            programs.push(program);
        }
        // A folder's date changes when a file is added to it.
        read.extend(
            [self.folder.to_owned(), self.folder.join(PROGRAMS), self.folder.join(LOCAL_SIZES)]
                .into_iter()
                .filter(|path| path.exists()),
        );
        read.extend(files);
        Ok(programs)
    }

    pub fn program_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = self.files_in(PROGRAMS)?;
        files.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
        Ok(files)
    }

    /// The file of each program that has an id.
    pub fn files_by_id(&self) -> Result<BTreeMap<Digest, PathBuf>> {
        let mut files = BTreeMap::new();
        for path in self.program_files()? {
            let keys = Keys::read(&path)?;
            files.extend(keys.id.map(|id| (id.0, path)));
        }
        Ok(files)
    }

    /// One program. With `disk`, headers that the recording lacks are looked for from that folder.
    pub fn load_program(&self, path: &Path, disk: Option<&Path>) -> Result<Program> {
        let keys = Keys::read(path)?;
        self.program_from(keys, path, disk).map_err(|error| with_place(&path.display().to_string(), error))
    }

    fn program_from(&self, keys: Keys, path: &Path, disk: Option<&Path>) -> Result<Program> {
        let action = match keys.step {
            Step::Build => Action::Build(self.source(&keys, disk)?),
            Step::Compile => Action::Compile(self.source(&keys, disk)?),
            Step::Link | Step::Library if keys.inputs.is_empty() => bail!("a link needs `inputs`"),
            Step::Link | Step::Library => Action::Link(keys.inputs.iter().map(|input| input.0).collect()),
        };
        let mut program = Program {
            name: String::new(),
            binary_name: String::new(),
            action,
            options: keys.options,
            recorded_id: keys.id.map(|id| id.0),
            origin: Origin::Recorded { file: path.to_owned(), built: keys.built },
            may_fail_on: Vec::new(),
            contract: true,
            budget: Budget::default(),
            local_sizes: BTreeSet::new(),
        };
        (program.name, program.binary_name) = with_request(&program, |request| {
            Ok((format!("<recorded {:.12}>", request.source), format!("{:.16}", request.key)))
        })?;
        Ok(program)
    }

    fn source(&self, keys: &Keys, disk: Option<&Path>) -> Result<Arc<Source>> {
        let Hex(digest) = keys.source.context("`source` is missing")?;
        let mut files = Files { disk: disk.map(Path::to_owned), ..Files::default() };
        for header in &keys.header {
            files.insert(&header.path, self.text(&header.source.0)?);
        }
        let header_program = |header: &HeaderKeys| Ok((header.path.clone(), self.text(&header.source.0)?));
        Ok(Arc::new(Source {
            text: self.text(&digest)?,
            parts: vec![Part { path: self.folder.join(source_path(&digest)), digest, lines_before: 0 }],
            header_programs: keys.header_program.iter().map(header_program).collect::<Result<_>>()?,
            files,
            folders: Vec::new(),
            is_recorded: true,
        }))
    }

    /// Normalised once more, since git may have changed the line ends.
    fn text(&self, digest: &Digest) -> Result<Vec<u8>> {
        let path = self.folder.join(source_path(digest));
        let text = source::normalise(&input::read(&path)?);
        ensure!(
            Digest::of(&text) == *digest,
            "{} is damaged: its contents do not match its name\n  help: restore it, or delete it and record again",
            path.display()
        );
        Ok(text)
    }

    fn local_sizes(&self) -> Result<BTreeMap<Digest, BTreeSet<[u32; 3]>>> {
        let parse = |path: &Path| {
            let (id, sizes) = path.file_name()?.to_str()?.split_once('.')?;
            let sizes: Option<Vec<u32>> =
                sizes.split('x').map(|size| size.parse().ok().filter(|&size| size > 0)).collect();
            Some((id.parse().ok()?, sizes?.try_into().ok()?))
        };
        let mut by_id: BTreeMap<Digest, BTreeSet<_>> = BTreeMap::new();
        for path in self.files_in(LOCAL_SIZES)? {
            let damaged = || anyhow!("{} is not named ID.XxYxZ\n  help: delete it", path.display());
            let (id, size) = parse(&path).ok_or_else(damaged)?;
            by_id.entry(id).or_default().insert(size);
        }
        Ok(by_id)
    }

    /// In order, without those that a writer has not finished.
    fn files_in(&self, name: &str) -> Result<Vec<PathBuf>> {
        let folder = self.folder.join(name);
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let mut paths =
            fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| !path.file_name().is_some_and(|name| name.as_bytes().starts_with(b".")));
        paths.sort();
        Ok(paths)
    }
}
