//! From what an application asks for to an entry. A false hit runs the wrong code, so doubt is a miss.

use crate::bundle::{Build, Bundle, Entry, Step};
use crate::digest::Hasher;
use crate::headers::{self, HeaderProgram, ReadFile};
use crate::miss::{Cause, Miss};
use crate::options::{OptionError, Options};
use crate::token::Token;
use crate::{Digest, source};

/// One call of `clBuildProgram`, `clCompileProgram` or `clLinkProgram`.
#[derive(Clone, Debug)]
pub struct Request<'r> {
    pub step: Step,
    /// The digest of the normalised source, or of a link's inputs.
    pub source: Digest,
    /// Over the step, the source, the options but for `-I`, and the header programs.
    pub key: Digest,
    pub options: Options<'r>,
    /// The source's strings, joined by [`source::next_string`]. Empty for a link.
    pub text: &'r [u8],
    pub header_programs: &'r [HeaderProgram<'r>],
    /// The [`Entry::id`] of each of a link's inputs.
    pub inputs: &'r [Digest],
}

impl<'r> Request<'r> {
    pub fn build(text: &'r [u8], options: &'r str) -> Result<Self, OptionError<'r>> {
        Ok(Self::new(Step::Build, text, Options::parse(options)?, &[], &[]))
    }

    pub fn compile(
        text: &'r [u8],
        options: &'r str,
        header_programs: &'r [HeaderProgram<'r>],
    ) -> Result<Self, OptionError<'r>> {
        Ok(Self::new(Step::Compile, text, Options::parse(options)?, header_programs, &[]))
    }

    pub fn link(inputs: &'r [Digest], options: &'r str) -> Result<Self, OptionError<'r>> {
        let options = Options::parse_link(options)?;
        let step = if options.has("-create-library") { Step::Library } else { Step::Link };
        Ok(Self::new(step, &[], options, &[], inputs))
    }

    fn new(
        step: Step,
        text: &'r [u8],
        options: Options<'r>,
        header_programs: &'r [HeaderProgram<'r>],
        inputs: &'r [Digest],
    ) -> Self {
        let source = match step {
            Step::Build | Step::Compile => source::digest(text),
            Step::Link | Step::Library => {
                inputs.iter().fold(&mut Hasher::new("link"), Hasher::field).finish()
            }
        };
        let mut keyed_options = Hasher::default();
        options.keyed().for_each_piece(|piece| {
            keyed_options.append(piece.as_bytes());
        });
        let mut key = Hasher::new(step.name());
        key.field(source).field(keyed_options.finish());
        for (name, text) in header_programs {
            key.field(name).field(source::digest(text));
        }
        Self { step, source, key: key.finish(), options, text, header_programs, inputs }
    }
}

/// An entry, and its build for the device that was asked for.
#[derive(Clone, Copy)]
pub struct Found<'a, B> {
    pub bundle: B,
    /// The device's place in the bundle.
    pub device: usize,
    pub entry: Entry<'a>,
    pub build: Build<'a>,
}

/// The entries for one source, in every bundle that has the named device.
pub(crate) fn entries_for<'a, B: AsRef<Bundle<'a>> + Clone>(
    bundles: impl Iterator<Item = B>,
    device: &str,
    source: Digest,
) -> impl Iterator<Item = Found<'a, B>> {
    let indexed = bundles.filter_map(move |bundle| Some((bundle.as_ref().device_index(device)?, bundle)));
    indexed.flat_map(move |(device, bundle)| {
        bundle.as_ref().entries.starting_with(&source).filter_map(move |entry| {
            Some(Found { bundle: bundle.clone(), device, entry, build: entry.builds.get(device)? })
        })
    })
}

/// Finds the one program that `request` means on the named device. `read` is called only for headers.
///
/// The build that is found may have [`Build::failed`] set.
pub fn find<'a, 'q, B: AsRef<Bundle<'a>> + Clone, I: Iterator<Item = B> + Clone>(
    bundles: I,
    device: &'q str,
    request: &'q Request<'q>,
    read: &mut ReadFile,
) -> Result<Found<'a, B>, Miss<'a, 'q, I>> {
    let miss = |cause| Miss { cause, bundles: bundles.clone(), device, request };
    let mut cause = Cause::UnknownSource;
    let mut hit: Option<Found<B>> = None;
    for found in entries_for(bundles.clone(), device, request.source) {
        if found.entry.key != request.key {
            if cause == Cause::UnknownSource {
                cause = Cause::OtherOptions;
            }
            continue;
        }
        let mismatch = headers::check(&found.entry, &request.options, read);
        match (mismatch.map_err(|_| miss(Cause::OutOfMemory))?, &hit) {
            (Some(mismatch), _) => cause = Cause::Header(mismatch),
            (None, None) => hit = Some(found),
            (None, Some(first)) if first.build.meaning == found.build.meaning => {}
            // A run that failed for want of a header says nothing against one that had it.
            (None, Some(first))
                if first.build.failed != found.build.failed && first.entry.id != found.entry.id =>
            {
                if first.build.failed {
                    hit = Some(found);
                }
            }
            (None, Some(first)) => {
                return Err(miss(Cause::Disagreement(
                    first.bundle.as_ref().name,
                    found.bundle.as_ref().name,
                )));
            }
        }
    }
    hit.ok_or_else(|| {
        let has_source = |bundle: &B| bundle.as_ref().entries.starting_with(&request.source).next().is_some();
        let elsewhere = bundles.clone().find(has_source).filter(|_| cause == Cause::UnknownSource);
        miss(elsewhere.map_or(cause, |bundle| Cause::OtherDevices(bundle.as_ref().name)))
    })
}

/// Finds the program that a binary names, unless it failed to build or bundles disagree on it.
pub fn find_binary<'a, B: AsRef<Bundle<'a>> + Clone>(
    bundles: impl Iterator<Item = B>,
    device: &str,
    token: &Token,
) -> Option<Found<'a, B>> {
    let mut named = entries_for(bundles, device, token.source).filter(|found| found.entry.id == token.id);
    let first = named.next()?;
    (!first.build.failed && named.all(|other| other.build.meaning == first.build.meaning)).then_some(first)
}
