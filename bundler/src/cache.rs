//! Results stored by the digest of all that went into them. Only this module knows `bincode`.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use clbake_format::Digest;
use clbake_format::digest::Hasher;
use object::Object;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files;

const CURE: &str = "cannot use the cache (--cache-dir names another folder)";

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_KEPT: u32 = 30;

pub struct Cache {
    folder: PathBuf,
    /// Of this executable and its LLVM, so that no other build's results are reused.
    identity: Digest,
    /// Stands in for a user's cache that cannot be written, and goes with this value.
    temporary: Option<tempfile::TempDir>,
}

impl Cache {
    /// Opens `folder`, or else the user's cache, or else one that lasts for this run.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let user_cache = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let is_writable = |folder: &PathBuf| {
            std::fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
        };
        let lasting =
            folder.map(Path::to_owned).or_else(|| Some(user_cache()?.join("clbake")).filter(is_writable));
        let (folder, temporary) = match lasting {
            Some(folder) => (folder, None),
            None => {
                files::scratch().map(|scratch| (scratch.path().to_owned(), Some(scratch))).context(CURE)?
            }
        };
        fs_err::create_dir_all(&folder).context(CURE)?;
        // Another's folder may be read-only, and a full cache is no reason to fail.
        _ = drop_unused(&folder, SystemTime::now());
        let identity =
            Hasher::new("cache").field(executable_id()?).field(clbake_compiler::llvm_version()).finish();
        Ok(Self { folder: std::path::absolute(folder)?, identity, temporary })
    }

    pub fn describe(&self) -> String {
        match self.temporary {
            Some(_) => "none is kept; for one, set XDG_CACHE_HOME or give --cache-dir".to_owned(),
            None => self.folder.display().to_string(),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The stored result for `key`, or else a new one, which is stored.
    pub fn get_or_make<T>(&self, key: &impl Serialize, make: impl FnOnce() -> Result<T>) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
    {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let value = make()?;
        self.put(key, &value)?;
        Ok(value)
    }

    /// A damaged entry counts as absent.
    pub fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        read_checked(&self.path(key))
    }

    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) -> Result<()> {
        write_checked(&self.path(key), value).context(CURE)
    }

    fn path(&self, key: &impl Serialize) -> PathBuf {
        let name = Hasher::default().field(self.identity).field(encode(key)).finish().to_string();
        self.folder.join(&name[..2]).join(&name[2..])
    }
}

/// Once a day, deletes the entries that have long been neither written nor read.
fn drop_unused(folder: &Path, now: SystemTime) -> std::io::Result<()> {
    let is_older = |time: SystemTime, age| now.duration_since(time).is_ok_and(|since| since > age);
    let marker = folder.join("clbake-swept");
    if marker.metadata().and_then(|file| file.modified()).is_ok_and(|time| !is_older(time, DAY)) {
        return Ok(());
    }
    std::fs::write(marker, "Unused entries were last deleted at this file's date.\n")?;
    let named_in_hex = |folder: &Path, digits| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter(move |entry| {
            let name = entry.file_name();
            name.len() == digits && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
        })
    };
    for entry in named_in_hex(folder, 2).flat_map(|group| named_in_hex(&group.path(), 62)) {
        let file = entry.metadata()?;
        if is_older(file.accessed()?.max(file.modified()?), DAYS_KEPT * DAY) {
            std::fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Gives none unless the file is as [`write_checked`] left it.
pub fn read_checked<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = std::fs::read(path).ok()?;
    let (checksum, encoded) = bytes.split_first_chunk()?;
    let intact = (Digest::of(encoded) == Digest(*checksum)).then_some(encoded)?;
    Some(bincode::serde::decode_from_slice(intact, bincode::config::standard()).ok()?.0)
}

pub fn write_checked(path: &Path, value: &impl Serialize) -> Result<()> {
    let encoded = encode(value);
    files::write_whole(path, &[&Digest::of(&encoded).0[..], &encoded].concat())
}

/// The digest of a value, the same on every machine.
pub fn digest_of(value: &impl Serialize) -> Digest {
    Digest::of(&encode(value))
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).expect("plain data always encodes")
}

/// The linker's digest of this executable, which spares reading it all.
pub fn executable_id() -> Result<Vec<u8>> {
    let path = env::current_exe()?;
    let file = object::ReadCache::new(std::fs::File::open(&path)?);
    match object::File::parse(&file)?.build_id()? {
        Some(id) => Ok(id.to_vec()),
        None => Ok(Digest::of(&fs_err::read(path)?).0.to_vec()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_that_are_long_unused_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(Some(folder.path())).unwrap();
        cache.put(&"key", &1_u8).unwrap();
        let (entry, foreign) = (cache.path(&"key"), cache.path(&"key").with_file_name("notes.txt"));
        std::fs::write(&foreign, "").unwrap();
        drop_unused(folder.path(), SystemTime::now() + 29 * DAY).unwrap();
        assert!(entry.exists());
        drop_unused(folder.path(), SystemTime::now() + 31 * DAY).unwrap();
        assert!(!entry.exists() && foreign.exists());
    }
}
