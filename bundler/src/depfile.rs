//! Depfiles. Make and Ninja spell unusual paths differently, so each has its own.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};

use crate::files;

/// The characters that take a backslash, and those that have no escape.
struct Dialect {
    escaped: &'static [u8],
    unspeakable: &'static [u8],
}

const MAKE: Dialect = Dialect { escaped: b" #:*?[|", unspeakable: b";=%(" };
const NINJA: Dialect = Dialect { escaped: b" #", unspeakable: b"" };

/// Each input is a target of its own too, so that make goes on when one is deleted.
pub fn for_make(archive: &Path, inputs: &BTreeSet<PathBuf>) -> Result<Vec<u8>> {
    let inputs = inputs.iter().map(|path| MAKE.word(path)).collect::<Result<Vec<_>>>()?;
    let mut text = rule(&MAKE.word(archive)?, &inputs);
    text.extend(inputs.iter().flat_map(|input| [b"\n", &input[..], b":\n"].concat()));
    Ok(text)
}

/// As a compiler would leave it: the archive is new, and the inputs are named from the root.
pub fn write_portable(path: &Path, archive: &Path, inputs: &BTreeSet<PathBuf>) -> Result<()> {
    let inputs = inputs.iter().map(|path| NINJA.word(&std::path::absolute(path)?));
    let text = rule(&NINJA.word(archive)?, &inputs.collect::<Result<Vec<_>>>()?);
    files::write_whole(&Path::new(".").join(path), &text)?;
    renew_date(archive)
}

/// For before the bake, which must not fail once it has replaced its outputs.
pub fn check_writable(path: &Path) -> Result<()> {
    let path = Path::new(".").join(path);
    ensure!(!path.is_dir(), "cannot write {}, as it is a folder", path.display());
    let folder = path.parent().unwrap_or(&path);
    fs_err::create_dir_all(folder)?;
    files::scratch_in(folder).map(drop)
}

pub fn renew_date(path: &Path) -> Result<()> {
    Ok(fs_err::File::open(path)?.file().set_modified(SystemTime::now())?)
}

fn rule(target: &[u8], inputs: &[Vec<u8>]) -> Vec<u8> {
    let mut text = [target, b":"].concat();
    text.extend(inputs.iter().flat_map(|input| [b" \\\n  ", &input[..]].concat()));
    text.push(b'\n');
    text
}

impl Dialect {
    /// A path as one word of a depfile.
    fn word(&self, path: &Path) -> Result<Vec<u8>> {
        let mut word = Vec::new();
        for &byte in path.as_os_str().as_bytes() {
            ensure!(
                !byte.is_ascii_control(),
                "{path:?} cannot stand in a depfile\n  help: rename it without control characters"
            );
            match byte {
                b'$' => word.extend(b"$$"),
                _ if self.escaped.contains(&byte) => {
                    // Backslashes count as escapes only before such a character.
                    let backslashes = word.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                    word.extend(std::iter::repeat_n(b'\\', backslashes + 1).chain([byte]));
                }
                // make would read a recipe or an assignment here. `?` matches the file.
                _ if self.unspeakable.contains(&byte) => word.push(b'?'),
                _ => word.push(byte),
            }
        }
        Ok(word)
    }
}
