//! Which headers a program reads. clang says what it asks for, and the runtime's own search finds them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clbake_format::{Digest, bundle, headers, source};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::{input, probes};

/// A way of including that the runtime could not check. The program counts as one that does not compile.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unhashable(pub String);

/// Where a program's headers are.
#[derive(Clone, Default)]
pub struct Files {
    /// Normalised text by path. It hides the disk.
    pub memory: BTreeMap<PathBuf, Vec<u8>>,
    /// The folder that relative paths start from. With none, the disk is out of reach.
    pub disk: Option<PathBuf>,
}

impl Files {
    pub fn on_disk(root: &Path) -> Self {
        Self { memory: BTreeMap::new(), disk: Some(root.to_owned()) }
    }

    pub fn insert(&mut self, path: &str, text: Vec<u8>) {
        self.memory.insert(without_dots(Path::new(path)), text);
    }

    /// The files that were found, and no disk.
    pub fn only(headers: &[Header]) -> Result<Self> {
        let mut found: BTreeMap<PathBuf, &HeaderFile> = BTreeMap::new();
        for file in headers.iter().flat_map(|header| &header.file) {
            let first = *found.entry(without_dots(Path::new(&file.path))).or_insert(file);
            ensure!(
                first.digest == file.digest,
                Unhashable(format!(
                    "the headers {} and {} differ, as `..` leaves a linked folder\n  help: name that folder by its real path",
                    first.path, file.path
                ))
            );
        }
        Ok(Self {
            memory: found.into_iter().map(|(path, file)| (path, file.text.clone())).collect(),
            disk: None,
        })
    }

    /// The path of the file that `path` is taken to be another spelling of, for `#pragma once`.
    ///
    /// Links are not hashed, so this goes by contents: equal texts are one file, unless each
    /// includes a neighbour that the other does not.
    pub fn first_spelling<'a>(&'a self, path: &'a Path) -> &'a Path {
        let text = &self.memory[path];
        if memmem::find(text, b"once").is_none() {
            return path;
        }
        let neighbours = |path: &Path| -> BTreeSet<_> {
            let quoted = headers::names_after("include", text).filter(|(_, angled)| !angled);
            let beside = quoted.map(|(name, _)| without_dots(&path.with_file_name(name)));
            beside.filter(|beside| self.memory.contains_key(beside)).collect()
        };
        let own = neighbours(path);
        let equal = self.memory.iter().filter(|(_, other)| *other == text);
        let equal = equal.map(|(other, _)| (other.as_path(), neighbours(other)));
        let covering = equal.filter(|(_, theirs)| theirs.is_superset(&own));
        covering.min_by_key(|(_, theirs)| Reverse(theirs.len())).map_or(path, |(other, _)| other)
    }

    fn read(&self, path: &str) -> Option<Result<(Vec<u8>, Option<PathBuf>)>> {
        if let Some(text) = self.memory.get(&without_dots(Path::new(path))) {
            return Some(Ok((text.clone(), None)));
        }
        let path = self.disk.as_ref()?.join(path);
        path.is_file().then(|| Ok((source::normalise(&input::read(&path)?), Some(path))))
    }
}

/// Resolves `.` and `..` by the text alone, as clang's virtual file system does.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match (component, plain.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

/// An `#include` or a `__has_include`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Directive {
    pub name: String,
    pub angled: bool,
    /// The earlier directive whose file holds this one; none for the source itself.
    pub includer: Option<u32>,
}

#[derive(Clone)]
pub struct Header {
    pub directive: Directive,
    pub file: Option<HeaderFile>,
}

#[derive(Clone)]
pub struct HeaderFile {
    /// As the search spells it.
    pub path: String,
    pub text: Vec<u8>,
    pub digest: Digest,
    pub on_disk: Option<PathBuf>,
}

impl Header {
    pub fn digest(&self) -> Option<Digest> {
        self.file.as_ref().map(|file| file.digest)
    }

    pub fn record(&self) -> bundle::Header<'_> {
        let Directive { name, angled, includer } = &self.directive;
        bundle::Header { name, angled: *angled, includer: *includer, digest: self.digest() }
    }
}

/// The directives in the output of `clang -E -dI`, each once.
pub fn directives_in(preprocessed: &str) -> Result<Vec<Directive>> {
    const MARK: &str = " /* clang -E -dI */";
    let mut directives = Vec::new();
    let mut numbers = BTreeMap::new();
    let mut open_files = Vec::new();
    let mut last = None;
    for line in preprocessed.lines().skip_while(|line| *line != "# 1 \"<stdin>\" 2").skip(1) {
        let includer = open_files.last().copied().flatten();
        if let Some(marker) = line.strip_prefix("# ") {
            match marker.rsplit('"').next().and_then(|flags| flags.split_whitespace().next()) {
                // Text that was preprocessed before has markers with no directive.
                Some("1") => open_files.push(last.take().or(includer)),
                Some("2") => (_, last) = (open_files.pop(), None),
                _ => {}
            }
        } else if let Some(spelled) = line.strip_prefix("#include ").and_then(|rest| rest.strip_suffix(MARK))
        {
            let name = spelled.get(1..spelled.len().saturating_sub(1)).unwrap_or_default().to_owned();
            let directive = Directive { name, angled: spelled.starts_with('<'), includer };
            last = Some(*numbers.entry(directive).or_insert_with_key(|directive| {
                directives.push(directive.clone());
                directives.len() as u32 - 1
            }));
        } else if let Some(other) = line.strip_suffix(MARK).filter(|_| line.starts_with("#i")) {
            bail!(Unhashable(format!(
                "the runtime could not check the header of `{other}`\n  help: use `#include`, with the header's path"
            )))
        } else if !line.is_empty() {
            last = None;
        }
    }
    Ok(directives)
}

/// Finds the file of each directive, and of each `__has_include` in `text` or in those files.
pub fn resolve(
    directives: &[Directive],
    text: &[u8],
    files: &Files,
    folders: &[String],
) -> Result<Vec<Header>> {
    let find = |directive: Directive, earlier: &[Header]| {
        let includer = match directive.includer {
            Some(index) => earlier[index as usize].file.as_ref().map(|file| file.path.as_str()),
            None => Some(""),
        };
        let folders = folders.iter().map(|folder| std::iter::once(folder.as_str()));
        let quoted_in = includer.filter(|_| !directive.angled);
        let file = headers::search(&directive.name, quoted_in, folders, |path| files.read(path))?;
        let file = file.map(|(path, read)| {
            read.map(|(text, on_disk)| HeaderFile { path, digest: Digest::of(&text), text, on_disk })
        });
        anyhow::Ok(Header { directive, file: file.transpose()? })
    };
    let mut found = Vec::new();
    for directive in directives {
        found.push(find(directive.clone(), &found)?);
    }
    let texts = found
        .iter()
        .zip(0..)
        .filter_map(|(header, index)| Some((&header.file.as_ref()?.text[..], Some(index))));
    let probes = probes::find_all([(text, None)].into_iter().chain(texts))?;
    for probe in probes {
        found.push(find(probe, &found)?);
    }
    Ok(found)
}

/// Adds to `all` those of `more` that it lacks and that `keep` accepts.
pub fn merge(all: &mut Vec<Header>, more: Vec<Header>, keep: impl Fn(&Header) -> bool) {
    let mut numbers: BTreeMap<_, _> = all.iter().map(|header| header.directive.clone()).zip(0..).collect();
    let mut renumbered: Vec<Option<u32>> = Vec::new();
    for mut header in more {
        header.directive.includer = header.directive.includer.and_then(|index| renumbered[index as usize]);
        renumbered.push(keep(&header).then(|| {
            *numbers.entry(header.directive.clone()).or_insert_with(|| {
                all.push(header);
                all.len() as u32 - 1
            })
        }));
    }
}
