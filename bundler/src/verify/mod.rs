//! `clbake verify`: is an artifact intact, and was it built from these sources?

mod sources;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clbake_format::bundle::{Bundle, entry_id};
use clbake_format::{Digest, bundle};

use crate::archive;
use crate::builder::Build;
use crate::inspect::{find_bundles, read_artifact};
use crate::report::first_few;

const MOST_LISTED: usize = 20;
/// These options of `build` leave no trace in a bundle. They are taken so that its line can be reused.
const IGNORED_OPTIONS: [&str; 5] = ["icd", "remarks", "jobs", "compile_seconds", "cache_dir"];

#[derive(clap::Args)]
pub struct Verify {
    /// An archive, executable, shared library or raw image
    artifact: PathBuf,
    #[command(flatten)]
    inputs: Box<Build>,
}

pub fn hide_unused(option: clap::Arg) -> clap::Arg {
    match option.get_id().as_str() {
        "files" => option.help("Source files that it should have been built from"),
        "target" => option.help("The triple that it should have been built for"),
        "devices" => option.help("A device that it should have"),
        name if IGNORED_OPTIONS.contains(&name) => option.hide(true),
        _ => option,
    }
}

impl Verify {
    pub fn run(&self) -> Result<String> {
        let bytes = read_artifact(&self.artifact)?;
        let (bundles, path) = (intact_bundles(&bytes, &self.artifact)?, self.artifact.display());
        let checked = match archive::is_archive(&bytes) {
            true => "intact",
            false => "intact; code can be checked only before it is linked",
        };
        let mut text = String::new();
        for Bundle { name, hash, .. } in &bundles {
            writeln!(text, "{path}: the bundle `{name}` ({hash}) is {checked}")?;
        }
        let Some(sources) = sources::Sources::load(&self.inputs)? else { return Ok(text) };

        let claim = if self.inputs.names_inputs() { "from these sources" } else { "with these options" };
        let compared = bundles.iter().map(|bundle| Ok((bundle, sources.compare(bundle)?)));
        let closest = compared.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(|(_, found)| found.len());
        let (bundle, differences) = closest.context("there is no bundle")?;
        ensure!(
            differences.is_empty(),
            "the bundle `{}` in {path} was not built {claim}:\n  {}\n  \
             help: bake it again, or look for the sources whose digests `clbake inspect` lists",
            bundle.name,
            first_few(differences, MOST_LISTED).join("\n  ")
        );
        writeln!(text, "{path}: the bundle `{}` was built {claim}", bundle.name)?;
        text.extend(
            sources.unstated(bundle).map(|what| format!("note: {what}, which these sources leave open\n")),
        );
        Ok(text)
    }
}

/// Recomputes every hash that a file holds.
fn intact_bundles<'a>(bytes: &'a [u8], path: &Path) -> Result<Vec<Bundle<'a>>> {
    let damaged = |error: anyhow::Error| {
        anyhow!("{} is damaged or was altered: {error:#}\n  help: build or copy it again", path.display())
    };
    let found = find_bundles(bytes, path)?;
    if archive::is_archive(bytes) {
        archive::check(bytes).map_err(damaged)?;
    } else if bytes.starts_with(&object::elf::ELFMAG) {
        object::File::parse(bytes).context("it is cut short, or its headers are broken").map_err(damaged)?;
    }
    for (start, bundle) in &found {
        check_tables(&bytes[*start..], bundle).map_err(damaged)?;
    }
    Ok(found.into_iter().map(|(_, bundle)| bundle).collect())
}

fn check_tables(bytes: &[u8], bundle: &Bundle) -> Result<()> {
    ensure!(hash_of(bytes) == Some(bundle.hash), "the bundle does not match its hash");
    for entry in bundle.entries.iter() {
        ensure!(
            entry_id(&entry.key, entry.headers.iter()) == entry.id,
            "{} does not match its id",
            entry.name
        );
    }
    let drivers = bundle.devices.iter().flat_map(|device| device.driver.iter());
    for blob in drivers.flat_map(|driver| driver.blobs.iter()).filter(|blob| !blob.data.is_empty()) {
        ensure!(Digest::of(blob.data) == blob.digest, "the blob `{}` does not match its digest", blob.name);
    }
    Ok(())
}

/// The digest of the tables as they were before their hash was entered.
fn hash_of(bytes: &[u8]) -> Option<Digest> {
    let (start, rest) = bytes.split_at_checked(bundle::MAGIC.len() + 2 * size_of::<u32>())?;
    let length = u32::from_le_bytes(*start.last_chunk()?) as usize;
    let after_hash = rest.get(2 * size_of::<Digest>()..length.checked_sub(start.len())?)?;
    let body = [&Digest::default().0, after_hash].concat();
    Some(Digest::of(&[start, &Digest::of(&body).0, &body].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_thousand_changes_to_an_archive_are_refused() {
        const CHANGES: usize = 10_000;
        let scratch = tempfile::tempdir().unwrap();
        let source = scratch.path().join("k.cl");
        fs_err::write(&source, "kernel void k(global int *p) { p[get_global_id(0)] = 7; }").unwrap();
        let mut build = Build::new();
        build.file(source).platform.cache_dir = Some(scratch.path().join("cache"));
        build.bake(None, scratch.path()).unwrap();
        let mut bytes = fs_err::read(scratch.path().join("libkernels.a")).unwrap();
        let is_intact = |bytes: &[u8]| intact_bundles(bytes, Path::new("it")).is_ok();
        assert!(is_intact(&bytes));

        // The headers and the seal are small, and even steps would mostly miss them.
        let length = bytes.len();
        let bundle_header = memchr::memmem::find(&bytes, b"bundle.o/").unwrap();
        let dense = (0..80).chain(bundle_header..bundle_header + 60).chain(length - 200..length);
        let spread = (0..CHANGES).map(|change| change * length / CHANGES);
        for (change, at) in dense.chain(spread).enumerate() {
            bytes[at] ^= 1 << (change % 8);
            assert!(!is_intact(&bytes), "bit {} of byte {at}", change % 8);
            bytes[at] ^= 1 << (change % 8);
            assert!(!is_intact(&bytes[..at]), "cut at {at}");
        }
    }
}
