//! The files of the output folder, and how they replace the old ones.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clbake_format::token::Token;

use crate::constants::{Constants, distinct_names};
use crate::depfile;
use crate::link::{LOADER, bundle_symbol};
use crate::translate::Translated;

const LIST_SUFFIX: &str = ".outputs";
const STAGING_PREFIX: &str = ".clbake-staging-";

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
        // For `-lOpenCL` and CMake's `find_package(OpenCL)`. The archive itself may have this name.
        self.files.insert("libOpenCL.a".to_owned(), Output::Symlink(self.archive_name().into()));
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
        let folder = match khronos_headers() {
            Ok(folder) => folder,
            Err(error) => return Ok(Some(format!("warning: include/CL is left out, as {error}"))),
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

    pub fn add_depfile(&mut self, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        self.add(format!("{}.d", self.name), depfile::for_make(&self.archive_path(), inputs)?);
        Ok(())
    }

    /// Writes all changed files beside the old ones, and only then renames them into place.
    pub fn commit(self, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        fs_err::create_dir_all(self.folder)?;
        let lock = fs_err::File::open(self.folder)?;
        // Some network file systems have no locks. Each file is still replaced whole.
        if lock.file().lock().is_ok() {
            self.remove_leftovers()?;
        }
        let list = format!(".{}{LIST_SUFFIX}", self.name);
        let stale = self.stale_files(&list)?;
        let list_of = |more: &[String]| {
            Output::File(
                self.files.keys().chain(more).flat_map(|path| [path, "\n"]).collect::<String>().into(),
            )
        };
        let (longer_list, final_list) = (list_of(&stale), list_of(&[]));

        // However early this ends, the list names every file, and make sees an archive that is due.
        let (archive, others): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|(path, _)| **path == self.archive_name());
        let ordered = [(&list, &longer_list)].into_iter().chain(others).chain(archive);
        let mut changed: Vec<_> = ordered.map(|(path, output)| (self.folder.join(path), output)).collect();
        changed.retain(|(path, output)| !output.is_at(path));
        let before_removals = changed.len();
        changed.extend((!stale.is_empty()).then(|| (self.folder.join(&list), &final_list)));
        if !changed.is_empty() {
            let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(self.folder)?;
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
                if index == before_removals {
                    let stale = stale.iter().map(|path| self.folder.join(path));
                    stale
                        .filter(|path| path.is_symlink() || path.is_file())
                        .try_for_each(fs_err::remove_file)?;
                }
                fs_err::rename(staged(index), path)?;
            }
        }
        self.satisfy_make(inputs)
    }

    /// What a bake that was killed had staged.
    fn remove_leftovers(&self) -> Result<()> {
        for entry in fs_err::read_dir(self.folder)? {
            let entry = entry?;
            if entry.file_name().as_bytes().starts_with(STAGING_PREFIX.as_bytes())
                && entry.file_type()?.is_dir()
            {
                fs_err::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }

    /// What an earlier bake of this bundle wrote, and no bundle in the folder writes now.
    fn stale_files(&self, own_list: &str) -> Result<Vec<String>> {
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
                        // A link that both wrote goes with the file that it leads to.
                        let target = self.folder.join(&path).read_link().unwrap_or_default();
                        if !stale.contains(&*target.to_string_lossy()) {
                            stale.remove(&path);
                        }
                    }
                }
            }
        }
        Ok(stale.into_iter().collect())
    }

    /// An unchanged archive keeps its date, unless make would then run clbake for ever.
    fn satisfy_make(&self, inputs: &BTreeSet<PathBuf>) -> Result<()> {
        let archive = self.archive_path();
        let modified = |path: &PathBuf| path.metadata().and_then(|file| file.modified()).ok();
        if archive.exists() && inputs.iter().filter_map(modified).max() > modified(&archive) {
            depfile::renew_date(&archive)?;
        }
        Ok(())
    }

    pub fn archive_path(&self) -> PathBuf {
        self.folder.join(self.archive_name())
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

/// The folder `CL`.
pub fn khronos_headers() -> Result<PathBuf> {
    let in_prefix = ["CONDA_PREFIX", "LLVM_SYS_221_PREFIX"].into_iter().filter_map(env::var_os);
    let prefixes = ["/usr/local", "/usr"].into_iter().map(Into::into).chain(in_prefix);
    let mut folders = prefixes.map(|prefix| Path::new(&prefix).join("include/CL"));
    folders
        .find(|folder| folder.join("cl.h").is_file())
        .context("the Khronos headers are not installed\n  help: on Debian, `apt-get install opencl-headers`")
}
