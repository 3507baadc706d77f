//! Where a compiler looks for a header, and whether the files there are the ones that were baked.

use alloc::collections::TryReserveError;
use alloc::string::String;
use alloc::vec::Vec;

use crate::bundle::Entry;
use crate::options::Options;
use crate::{Digest, source};

/// Gives the contents of the regular file at a path, if there is one.
pub type ReadFile<'r> = dyn FnMut(&str) -> Option<Vec<u8>> + 'r;

/// A header program of `clCompileProgram`: its include name and its source.
pub type HeaderProgram<'a> = (&'a str, &'a [u8]);

/// Tries each path at which `name` may be, until `read` gives something.
///
/// A quoted name is looked for beside its includer, which for the source itself is the empty path.
/// Then come the folders, each given in pieces, and last the current folder.
pub fn search<'f, T>(
    name: &str,
    quoted_in: Option<&'f str>,
    folders: impl Iterator<Item = impl Iterator<Item = &'f str>>,
    mut read: impl FnMut(&str) -> Option<T>,
) -> Result<Option<(String, T)>, TryReserveError> {
    let mut try_in = |folder: &mut dyn Iterator<Item = &'f str>| {
        let mut path = String::new();
        for piece in folder {
            path.try_reserve(piece.len())?;
            path.push_str(piece);
        }
        path.try_reserve(name.len() + 1)?;
        if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(name);
        Ok::<_, TryReserveError>(read(&path).map(|contents| (path, contents)))
    };
    if !name.starts_with('/') {
        if let Some(includer) = quoted_in {
            let folder =
                includer.bytes().rposition(|byte| byte == b'/').and_then(|slash| includer.get(..=slash));
            if let Some(found) = try_in(&mut folder.into_iter())? {
                return Ok(Some(found));
            }
        }
        for mut folder in folders {
            if let Some(found) = try_in(&mut folder)? {
                return Ok(Some(found));
            }
        }
    }
    try_in(&mut core::iter::empty())
}

/// Why an entry does not suit the headers at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch<'a> {
    /// The named header has other contents, or was not there at the bake.
    Differs(&'a str),
    /// The named header is absent, and the `-I` options are not the baked ones.
    OtherFolders(&'a str),
}

/// Compares the headers that `entry` read with those that a compiler would find now.
pub fn check<'a>(
    entry: &Entry<'a>,
    options: &Options,
    read: &mut ReadFile,
) -> Result<Option<Mismatch<'a>>, TryReserveError> {
    let mut paths: Vec<Option<String>> = Vec::new();
    paths.try_reserve_exact(entry.headers.len())?;
    let mut absent = None;
    for header in entry.headers.iter() {
        let includer = match header.includer {
            Some(index) => paths.get(index as usize).and_then(Option::as_deref),
            None => Some(""),
        };
        let folders = options.include_folders().map(|folder| folder.pieces());
        let digest_at = |path: &str| read(path).map(|text| source::digest(&text));
        // Where there are no files, the search would only take up flash.
        let found: Option<(String, Digest)> = match cfg!(target_os = "none") {
            true => None,
            false => search(header.name, includer.filter(|_| !header.angled), folders, digest_at)?,
        };
        match &found {
            Some((_, digest)) if Some(*digest) != header.digest => {
                return Ok(Some(Mismatch::Differs(header.name)));
            }
            None if header.digest.is_some() => absent = absent.or(Some(header.name)),
            _ => {}
        }
        paths.push(found.map(|(path, _)| path));
    }
    Ok(absent.filter(|_| !options.includes().is(entry.include_options)).map(Mismatch::OtherFolders))
}

/// The names, and whether each is angled, that directly follow `keyword` anywhere in `text`.
///
/// With no preprocessor, this sees names in comments and dead branches, and none that macros make.
pub fn names_after<'t>(keyword: &'t str, text: &'t [u8]) -> impl Iterator<Item = (&'t str, bool)> {
    (0..text.len()).filter_map(move |at| {
        let rest = text[at..].strip_prefix(keyword.as_bytes())?.trim_ascii_start();
        let rest = rest.strip_prefix(b"(").unwrap_or(rest).trim_ascii_start();
        let (close, rest) = match rest.split_first()? {
            (b'"', rest) => (b'"', rest),
            (b'<', rest) => (b'>', rest),
            _ => return None,
        };
        let end = rest.iter().position(|&byte| byte == close || byte == b'\n' || byte == b'<')?;
        let name = str::from_utf8(&rest[..end]).ok()?;
        (rest[end] == close && end > 0).then_some((name, close == b'>'))
    })
}
