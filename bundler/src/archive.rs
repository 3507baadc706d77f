//! The static archive, and the seal by which `clbake verify` checks it.
//!
//! The seal follows the ELF file in the member `bundle.o`, where no linker looks. It is
//! [`SEAL_MAGIC`], its version on a line, and then the members' digests as `sha256sum` prints them.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use clbake_format::Digest;
use object::read::archive::ArchiveFile;

pub const BUNDLE_MEMBER: &str = "bundle.o";
const SEAL_MAGIC: &str = "\nclbake seal ";
const SEAL_VERSION: u32 = 1;

type Member<'a> = (&'a str, &'a [u8]);

/// A sealed archive with a symbol index, and no date or owner.
pub fn write(members: &[Member]) -> Result<Vec<u8>> {
    let mut seal = format!("{SEAL_MAGIC}{SEAL_VERSION}\n");
    seal.extend(members.iter().map(|(name, bytes)| format!("{}  {name}\n", Digest::of(bytes))));
    pack(members.iter().map(|&(name, bytes)| {
        (name, [bytes, if name == BUNDLE_MEMBER { seal.as_bytes() } else { &[] }].concat())
    }))
}

fn pack<'a>(members: impl Iterator<Item = (&'a str, Vec<u8>)>) -> Result<Vec<u8>> {
    let member = |(name, bytes): (&str, _)| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name.into());
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(
        &mut archive,
        &members.map(member).collect::<Vec<_>>(),
        ArchiveKind::Gnu,
        false,
        None,
    )?;
    Ok(archive.into_inner())
}

/// By either of two signs, so that damage to one does not make an archive pass for a raw image.
pub fn is_archive(bytes: &[u8]) -> bool {
    let index_name = b"/               ";
    bytes.starts_with(&object::archive::MAGIC)
        || bytes.get(object::archive::MAGIC.len()..).is_some_and(|rest| rest.starts_with(index_name))
}

/// Succeeds only if every byte is as [`write`] left it.
pub fn check(bytes: &[u8]) -> Result<()> {
    let members = read_members(bytes).context("its structure is broken")?;
    let (_, sealed) =
        members.iter().find(|(name, _)| *name == BUNDLE_MEMBER).context("it has no bundle.o")?;
    let start = memchr::memmem::rfind(sealed, SEAL_MAGIC.as_bytes()).context("bundle.o has lost its seal")?;
    let seal =
        str::from_utf8(&sealed[start + SEAL_MAGIC.len()..]).ok().and_then(|text| text.strip_suffix('\n'));
    let mut lines = seal.context("its seal is unreadable")?.split('\n');
    let version = lines.next().unwrap_or_default();
    ensure!(
        version == SEAL_VERSION.to_string(),
        "its seal has version {version:?}, and this clbake reads version {SEAL_VERSION}"
    );
    for &(name, contents) in &members {
        let contents =
            if name == BUNDLE_MEMBER { contents.get(..start).unwrap_or_default() } else { contents };
        let Some((digest, _)) =
            lines.next().and_then(|line| line.split_once("  ")).filter(|line| line.1 == name)
        else {
            bail!("the member {name:?} is not one that was baked there");
        };
        ensure!(Digest::of(contents).to_string() == digest, "the member {name} does not match its digest");
    }
    ensure!(lines.next().is_none(), "a member is missing");
    let repacked = pack(members.iter().map(|&(name, contents)| (name, contents.to_vec())))?;
    ensure!(repacked == bytes, "its members are intact, but its symbol index or a member's header differs");
    Ok(())
}

fn read_members(bytes: &[u8]) -> Result<Vec<Member<'_>>> {
    let members = ArchiveFile::parse(bytes)?.members().map(|member| {
        let member = member?;
        Ok((str::from_utf8(member.name())?, member.data(bytes)?))
    });
    members.collect()
}
