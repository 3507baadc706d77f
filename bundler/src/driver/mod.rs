//! What a device file says of a device that has a driver, and of its back end.

pub mod backend;
pub mod fixed;
pub mod object;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::fpga::PATH_KEYS;

/// The `[driver]` table. Its paths have been made relative to the current folder.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DriverKeys {
    pub name: String,
    sources: Vec<PathBuf>,
    libraries: Vec<String>,
    settings: BTreeMap<String, String>,
    blobs: BTreeMap<String, BlobKeys>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a path, or `{ path = \"...\", embed = false }`")]
enum BlobKeys {
    Embedded(PathBuf),
    Either { path: PathBuf, embed: bool },
}

/// A device's driver, with all that the bundle carries for it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DriverParts {
    pub name: String,
    /// With none, the driver is one of the runtime's own, or the application links it.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    pub libraries: Vec<String>,
    pub settings: BTreeMap<String, String>,
    pub blobs: Vec<Blob>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Blob {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Otherwise it goes to `OUT/firmware/`, and the bundle has only its digest.
    pub embed: bool,
}

impl DriverKeys {
    /// Adds each file that it reads to `read`.
    pub fn load(&self, read: &mut Vec<PathBuf>) -> Result<DriverParts> {
        let Self { name, sources, libraries, settings, blobs } = self.clone();
        ensure!(
            !name.is_empty() && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_'),
            "`[driver]` needs a `name` of letters, digits and `_`\n  \
             help: for a driver that defines `clbake_driver_mycore`, give `name = \"mycore\"`"
        );
        for library in &libraries {
            let is_plain = library.chars().all(|next| next.is_ascii_alphanumeric() || "_-+.".contains(next));
            ensure!(
                is_plain && !library.is_empty(),
                "{library:?} is no library's name\n  help: for -ldl, give \"dl\""
            );
        }
        ensure!(!settings.values().any(|value| value.contains('\0')), "a setting of the driver holds a NUL");
        let mut load = |(name, keys): (String, BlobKeys)| {
            let (path, embed) = match keys {
                BlobKeys::Embedded(path) => (path, true),
                BlobKeys::Either { path, embed } => (path, embed),
            };
            let bytes = fs_err::read(&path)?;
            read.push(path);
            Ok(Blob { name, bytes, embed })
        };
        let blobs = blobs.into_iter().map(&mut load).collect::<Result<_>>()?;
        Ok(DriverParts { name, sources, libraries, settings, blobs })
    }
}

impl DriverParts {
    pub fn symbol(&self) -> String {
        format!("{}{}", clbake_format::driver::SYMBOL_PREFIX, self.name)
    }
}

/// Makes the paths in one file's keys good from the current folder, as merging forgets which file named them.
pub fn rebase_paths(keys: &mut toml::Table, folder: &Path) {
    fn rebase(value: &mut toml::Value, folder: &Path) {
        match value {
            toml::Value::String(path) => *path = folder.join(&*path).to_string_lossy().into_owned(),
            toml::Value::Array(paths) => paths.iter_mut().for_each(|path| rebase(path, folder)),
            toml::Value::Table(table) => table.iter_mut().for_each(|(_, path)| rebase(path, folder)),
            _ => {}
        }
    }
    if keys.contains_key("backend") {
        keys.entry("backend-folder").or_insert(".".into());
    }
    for (key, value) in keys.iter_mut() {
        match (key.as_str(), value) {
            ("builtins" | "header" | "backend-folder", paths) => rebase(paths, folder),
            ("driver", toml::Value::Table(driver)) => {
                let paths = driver.iter_mut().filter(|(key, _)| matches!(key.as_str(), "sources" | "blobs"));
                paths.for_each(|(_, paths)| rebase(paths, folder));
            }
            (name, toml::Value::Table(table)) => {
                let paths = table.iter_mut().filter(|(key, _)| PATH_KEYS.contains(&(name, key.as_str())));
                paths.for_each(|(_, paths)| rebase(paths, folder));
            }
            _ => {}
        }
    }
}

/// A key that takes one value or a list of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "this has the wrong type; docs/devices.md lists the keys")]
pub enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> OneOrMore<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::More(more) => more,
        }
    }
}
