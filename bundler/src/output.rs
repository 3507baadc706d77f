//! The files of the output folder, and how they replace the old ones.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use clbake_format::token::Token;

use crate::constants::Constants;
use crate::link::{LOADER, bundle_symbol};
use crate::translate::Translated;

const LIST_SUFFIX: &str = ".outputs";

enum Output {
    File(Vec<u8>),
    Symlink(PathBuf),
}

/// One bundle's files. Other files in the folder are left alone.
pub struct Outputs<'a> {
    folder: &'a Path,
    name: &'a str,
    files: BTreeMap<String, Output>,
}

impl<'a> Outputs<'a> {
    pub fn new(folder: &'a Path, name: &'a str) -> Self {
        Self { folder, name, files: BTreeMap::new() }
    }

    pub fn add(&mut self, path: String, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path, Output::File(bytes.into()));
    }

    pub fn add_archive(&mut self, bytes: Vec<u8>, libraries: &[String]) {
        let libraries: String = libraries.iter().flat_map(|option| [" ", option]).collect();
        let (name, symbol, version) = (self.name, bundle_symbol(self.name), env!("CARGO_PKG_VERSION"));
        self.add(self.archive_name(), bytes);
        // `-lNAME` would take the shared library where there is one.
        let pkg_config = format!(
            "prefix=${{pcfiledir}}\n\nName: {name}\nDescription: OpenCL kernels and their runtime, from clbake\n\
             Version: {version}\nCflags: -I${{prefix}}/include\n\
             Libs: -L${{prefix}} -Wl,-u,{symbol} -l:lib{name}.a{libraries} -pthread -Wl,--gc-sections\n"
        );
        self.add(format!("{name}.pc"), pkg_config);
    }

    pub fn add_driver(&mut self, bytes: Vec<u8>) -> Result<()> {
        let library = format!("lib{}.so", self.name);
        for alias in [LOADER, "libOpenCL.so"] {
            self.files.insert(alias.to_owned(), Output::Symlink(PathBuf::from(&library)));
        }
        let path = std::path::absolute(self.folder.join(&library))?;
        self.add(format!("vendors/{}.icd", self.name), [path.as_os_str().as_bytes(), b"\n"].concat());
        self.add(library, bytes);
        Ok(())
    }

    /// Gives a warning where the Khronos headers are not installed.
    pub fn add_headers(&mut self) -> Result<Option<String>> {
        for (path, text) in
            clbake_runtime::sources::FILES.iter().filter(|(path, _)| path.starts_with("include/"))
        {
            self.add((*path).to_owned(), *text);
        }
        let in_prefix = ["CONDA_PREFIX", "LLVM_SYS_221_PREFIX"].into_iter().filter_map(env::var_os);
        let prefixes = ["/usr/local", "/usr"].into_iter().map(Into::into).chain(in_prefix);
        let mut folders = prefixes.map(|prefix| Path::new(&prefix).join("include/CL"));
        let Some(folder) = folders.find(|folder| folder.join("cl.h").is_file()) else {
            let warning = "warning: include/CL is left out, as the Khronos headers are not installed\n  \
                           help: on Debian, `apt-get install opencl-headers`";
            return Ok(Some(warning.to_owned()));
        };
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            if let Some(name) = path.file_name().filter(|_| path.is_file()) {
                self.add(format!("include/CL/{}", name.display()), fs_err::read(&path)?);
            }
        }
        Ok(None)
    }

    /// As files, and as constants in C and Rust.
    pub fn add_binaries<'p>(&mut self, programs: impl Iterator<Item = &'p Translated<'p>>) {
        let named: Vec<_> = programs
            .map(|Translated { program, source, id, .. }| {
                (&*program.binary_name, Token { source: *source, id: *id })
            })
            .collect();
        let stem = |name: &str| {
            let stem = name.replace(|next: char| !next.is_alphanumeric() && !"_-=+.".contains(next), "_");
            stem[..stem.floor_char_boundary(200)].to_owned()
        };
        for (stem, token) in distinct_names(named.iter().map(|&(name, token)| (stem(name), token)), '-') {
            self.add(format!("binaries/{stem}.bin"), token.encode());
        }
        let (constants, name) = (Constants::new(named.into_iter()), self.name);
        self.add(format!("include/{name}_programs.h"), constants.to_c(name));
        self.add(format!("{name}_programs.rs"), constants.to_rust());
    }

    /// Each input is a target of its own too, so that make goes on when one is deleted.
    pub fn add_depfile(&mut self, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        let inputs = inputs.iter().map(|path| make_word(path)).collect::<Result<Vec<_>>>()?;
        let mut text = [&make_word(&self.folder.join(self.archive_name()))?[..], b":"].concat();
        text.extend(inputs.iter().flat_map(|input| [b" \\\n  ", &input[..]].concat()));
        text.push(b'\n');
        text.extend(inputs.iter().flat_map(|input| [b"\n", &input[..], b":\n"].concat()));
        self.add(format!("{}.d", self.name), text);
        Ok(())
    }

    /// Writes all changed files beside the old ones, and only then renames them into place.
    pub fn commit(mut self, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        fs_err::create_dir_all(self.folder)?;
        let lock = fs_err::File::open(self.folder)?;
        // Some network file systems have no locks. Each file is still replaced whole.
        let _ = lock.file().lock();
        let list = format!(".{}{LIST_SUFFIX}", self.name);
        let stale = self.stale_files(&list)?;
        self.add(list, self.files.keys().flat_map(|path| [path, "\n"]).collect::<String>());

        let changed: Vec<_> = self
            .files
            .iter()
            .map(|(path, output)| (self.folder.join(path), output))
            .filter(|(path, output)| !output.is_at(path))
            .collect();
        if !changed.is_empty() {
            let staging = tempfile::Builder::new().prefix(".clbake").tempdir_in(self.folder)?;
            let staged = |index: usize| staging.path().join(index.to_string());
            for (index, (path, output)) in changed.iter().enumerate() {
                ensure!(!path.is_dir(), "cannot write {}, as it is a folder", path.display());
                fs_err::create_dir_all(path.parent().unwrap_or(self.folder))?;
                match output {
                    Output::File(bytes) => fs_err::write(staged(index), bytes)?,
                    Output::Symlink(target) => fs_err::os::unix::fs::symlink(target, staged(index))?,
                }
            }
            for (index, (path, _)) in changed.iter().enumerate() {
                fs_err::rename(staged(index), path)?;
            }
        }
        for path in stale.iter().filter(|path| path.is_symlink() || path.is_file()) {
            fs_err::remove_file(path)?;
        }
        self.satisfy_make(inputs)
    }

    /// What an earlier bake of this bundle wrote, and no bundle in the folder writes now.
    fn stale_files(&self, own_list: &str) -> Result<Vec<PathBuf>> {
        let listed = |list: &Path| -> Vec<String> {
            std::fs::read_to_string(list).unwrap_or_default().lines().map(str::to_owned).collect()
        };
        let mut stale: BTreeSet<_> = listed(&self.folder.join(own_list)).into_iter().collect();
        let is_inside =
            |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        stale.retain(|path| !self.files.contains_key(path) && is_inside(path));
        if !stale.is_empty() {
            for entry in fs_err::read_dir(self.folder)? {
                let name = entry?.file_name();
                if name != own_list && name.as_bytes().ends_with(LIST_SUFFIX.as_bytes()) {
                    for path in listed(&self.folder.join(name)) {
                        stale.remove(&path);
                    }
                }
            }
        }
        Ok(stale.iter().map(|path| self.folder.join(path)).collect())
    }

    /// An unchanged archive keeps its date, unless make would then run clbake for ever.
    fn satisfy_make(&self, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        let archive = self.folder.join(self.archive_name());
        let modified = |path: &PathBuf| path.metadata().and_then(|file| file.modified()).ok();
        if archive.exists() && inputs.iter().filter_map(modified).max() > modified(&archive) {
            fs_err::File::open(archive)?.file().set_modified(std::time::SystemTime::now())?;
        }
        Ok(())
    }

    fn archive_name(&self) -> String {
        format!("lib{}.a", self.name)
    }
}

impl Output {
    fn is_at(&self, path: &Path) -> bool {
        match self {
            Self::File(bytes) => !path.is_symlink() && std::fs::read(path).is_ok_and(|old| old == *bytes),
            Self::Symlink(target) => path.read_link().is_ok_and(|old| old == *target),
        }
    }
}

/// Programs that share a name each get the start of their id after it.
pub fn distinct_names(named: impl Iterator<Item = (String, Token)>, joint: char) -> BTreeMap<String, Token> {
    let mut by_name: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
    for (name, token) in named {
        by_name.entry(name).or_default().insert(token.id, token);
    }
    let mut distinct = BTreeMap::new();
    for (name, tokens) in by_name {
        for (id, token) in &tokens {
            let distinction = if tokens.len() > 1 { format!("{joint}{id:.12}") } else { String::new() };
            distinct.insert(format!("{name}{distinction}"), *token);
        }
    }
    distinct
}

/// A path as one word of a depfile.
fn make_word(path: &Path) -> Result<Vec<u8>> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        ensure!(
            !byte.is_ascii_control(),
            "{path:?} cannot stand in a depfile\n  help: rename it without control characters"
        );
        match byte {
            b'$' => word.extend(b"$$"),
            b' ' | b'#' | b':' | b'*' | b'?' | b'[' | b'|' => {
                // Backslashes count as escapes only before such a character.
                let backslashes = word.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                word.extend(std::iter::repeat_n(b'\\', backslashes + 1).chain([byte]));
            }
            // make would read a recipe or an assignment here, and has no escape. `?` matches the file.
            b';' | b'=' | b'%' | b'(' => word.push(b'?'),
            _ => word.push(byte),
        }
    }
    Ok(word)
}
