//! A program to bake, whether it comes from a file, a manifest or a recording.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clbake_compiler::SourceFiles;
use clbake_format::options::{OptionError, Options};
use clbake_format::{Digest, source, spirv};

use crate::budget::Budget;
use crate::files;
use crate::frontend::SOURCE_NAME;
use crate::includes::Files;
use crate::input;
use crate::limits::MOST_SOURCE_MIB;

#[derive(Clone)]
pub struct Program {
    /// What the bundle calls it, so it holds no folder.
    pub name: String,
    /// The stem of its file in `binaries/`.
    pub binary_name: String,
    pub action: Action,
    pub options: String,
    /// The name that a recording's links and local sizes know it by.
    pub recorded_id: Option<Digest>,
    pub origin: Origin,
    /// The names of the devices that it need not build for.
    pub may_fail_on: Vec<String>,
    pub contract: bool,
    pub budget: Budget,
    pub local_sizes: BTreeSet<[u32; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Named by the user, and so must build.
    Listed,
    /// From this file of a recording, which says whether it built, unless it is a miss.
    Recorded { file: PathBuf, built: Option<bool> },
}

#[derive(Clone)]
pub enum Action {
    Build(Arc<Source>),
    Compile(Arc<Source>),
    /// The inputs' ids.
    Link(Vec<Digest>),
}

#[derive(Clone)]
pub struct Source {
    /// Normalised.
    pub text: Vec<u8>,
    /// The files that were joined into `text`.
    pub parts: Vec<Part>,
    pub header_programs: Vec<(String, Vec<u8>)>,
    pub files: Files,
    /// Searched for headers after the `-I` folders.
    pub folders: Vec<String>,
    pub is_recorded: bool,
}

#[derive(Clone)]
pub struct Part {
    pub path: PathBuf,
    pub digest: Digest,
    pub lines_before: u32,
}

impl Source {
    /// Text that is in no file of the user's, and can include none.
    pub fn standalone(text: &[u8]) -> Self {
        let (parts, header_programs, files, folders) = Default::default();
        Self { text: source::normalise(text), parts, header_programs, files, folders, is_recorded: false }
    }

    /// Joins files. All paths, those of headers too, are relative to `root`.
    pub fn read(root: &Path, paths: &[impl AsRef<Path>], include_dirs: &[String]) -> Result<Self> {
        let (mut joined, mut parts, mut lines_before) = (Vec::new(), Vec::new(), 0);
        if let Some(absent) =
            include_dirs.iter().map(|folder| root.join(folder)).find(|folder| !folder.is_dir())
        {
            anyhow::bail!(
                "the include folder {} does not exist\n  help: correct its name, or leave it out",
                absent.display()
            );
        }
        let mut folders = include_dirs.to_vec();
        for path in paths.iter().map(AsRef::as_ref) {
            let mut bytes = input::read(&root.join(path))?;
            if spirv::Module::is_meant_by(&bytes)
                || path.extension().is_some_and(|extension| extension == "spv")
            {
                let place = |error| input::with_place(&root.join(path).display().to_string(), error);
                anyhow::ensure!(paths.len() == 1, "a SPIR-V module cannot be joined with other files");
                bytes = crate::spirv::text_of(&bytes).map_err(place)?;
            }
            let text = source::next_string(&joined, &bytes);
            parts.push(Part { path: root.join(path), digest: source::digest(text), lines_before });
            lines_before += memchr::memchr_iter(b'\n', text).count() as u32;
            joined.extend(text);
            anyhow::ensure!(
                paths.len() == 1 || joined.len() <= MOST_SOURCE_MIB << 20,
                "the joined files are over the limit of {MOST_SOURCE_MIB} MiB"
            );
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            // Only a source with headers needs its folder's name.
            let folder =
                folder.filter(|_| memchr::memmem::find(text, b"include").is_some() || paths.len() > 1);
            folders.extend(folder.map(files::as_text).transpose()?.map(str::to_owned));
        }
        let text = source::normalise(&joined);
        Ok(Self {
            text,
            parts,
            header_programs: Vec::new(),
            files: Files::on_disk(root),
            folders,
            is_recorded: false,
        })
    }

    /// Its files with its header programs, and the folders that are searched, in order.
    pub fn header_places(&self, options: &Options) -> (Files, Vec<String>) {
        let mut files = self.files.clone();
        // Of header programs with one name, the first counts.
        for (name, text) in self.header_programs.iter().rev() {
            files.insert(name, text.clone());
        }
        let before_options = (!self.header_programs.is_empty()).then(String::new);
        let from_options = options.include_folders().map(|folder| folder.to_string());
        (files, before_options.into_iter().chain(from_options).chain(self.folders.iter().cloned()).collect())
    }

    pub fn file_names(&self) -> SourceFiles {
        let part = |part: &Part| (part.path.to_string_lossy().into_owned(), part.lines_before);
        let (joined, folder) = (SOURCE_NAME.to_owned(), self.files.disk.clone().unwrap_or_default());
        SourceFiles { joined, parts: self.parts.iter().map(part).collect(), folder }
    }
}

impl Program {
    /// A program for `clBuildProgram`, named after the last of its files.
    pub fn listed(source: Arc<Source>, options: String) -> Result<Self> {
        Options::parse(&options).map_err(explain_options)?;
        let path = source.parts.last().map_or(Path::new(""), |part| &part.path);
        Ok(Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            binary_name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            action: Action::Build(source),
            options,
            recorded_id: None,
            origin: Origin::Listed,
            may_fail_on: Vec::new(),
            contract: true,
            budget: Budget::default(),
            local_sizes: BTreeSet::new(),
        })
    }

    pub fn source(&self) -> Option<&Source> {
        match &self.action {
            Action::Build(source) | Action::Compile(source) => Some(source),
            Action::Link(_) => None,
        }
    }

    /// How a message names it: where it came from, and its options.
    pub fn describe(&self) -> String {
        let path = match &self.origin {
            Origin::Recorded { file, .. } => Some(file),
            Origin::Listed => self.source().and_then(|source| source.parts.last()).map(|part| &part.path),
        };
        let path = path.map_or_else(|| self.name.clone(), |path| path.display().to_string());
        match self.options.trim() {
            "" => path,
            options => format!("{path} with `{options}`"),
        }
    }
}

pub fn explain_options(error: OptionError) -> anyhow::Error {
    anyhow!(
        "{error}\n  help: clbake takes OpenCL's own options: -D NAME[=VALUE], -I FOLDER, -w, -Werror, -g, \
         -cl-std=CL1.2, CL2.0, CL3.0 or CLC++, and the specification's other -cl- flags"
    )
}
