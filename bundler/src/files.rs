//! Files that appear whole, and folders that nobody else can read.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

/// Writes a file, and its folder, so that others see all of it or none.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(())
}

/// A folder for users' sources and the like, which goes with the value.
pub fn scratch() -> Result<TempDir> {
    scratch_in(&std::env::temp_dir())
}

pub fn scratch_in(folder: &Path) -> Result<TempDir> {
    Ok(tempfile::Builder::new()
        .prefix("clbake")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(folder)?)
}

/// For formats that hold only text.
pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {} is not UTF-8\n  help: rename it", path.display()))
}
