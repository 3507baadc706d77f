//! The build log of a program that is in no bundle: which case it is, and the cure.

use core::fmt::{self, Display};

use crate::bundle::{Bundle, Step};
use crate::headers::Mismatch;
use crate::lookup::{Request, entries_for};
use crate::options::Options;
use crate::recording::TomlString;

/// A source that is baked with more sets of options than this lists only the first.
const MOST_LISTED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause<'a> {
    UnknownSource,
    OtherOptions,
    /// The named bundle has the source, but not the device.
    OtherDevices(&'a str),
    Header(Mismatch<'a>),
    /// The named bundles, which may be the same one, each hold a different program that fits.
    Disagreement(&'a str, &'a str),
    OutOfMemory,
}

impl Cause<'_> {
    /// The case, with no names.
    pub fn summary(&self) -> &'static str {
        match self {
            Self::UnknownSource => "unknown source: this program is in no linked bundle",
            Self::OtherOptions => "this source was baked, but with other options",
            Self::OtherDevices(_) => "this source was baked, but for other devices",
            Self::Header(_) => "this source was baked, but with other headers or -I options",
            Self::Disagreement(..) => "this program was baked in two different ways",
            Self::OutOfMemory => "out of memory",
        }
    }
}

/// One line, for stderr.
impl Display for Cause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherDevices(bundle) => {
                write!(f, "this source is in bundle `{bundle}`, which is for other devices")
            }
            Self::UnknownSource | Self::OtherOptions | Self::OutOfMemory => f.write_str(self.summary()),
            Self::Header(Mismatch::Differs(name)) => {
                write!(f, "the header `{name}` differs from the one that was baked")
            }
            Self::Header(Mismatch::OtherFolders(name)) => {
                write!(
                    f,
                    "the header `{name}` is absent, and the -I options differ from those that were baked"
                )
            }
            Self::Disagreement(first, second) if first == second => {
                write!(f, "bundle `{first}` holds this program with different headers, which are absent here")
            }
            Self::Disagreement(first, second) => {
                write!(f, "bundles `{first}` and `{second}` disagree on this program")
            }
        }
    }
}

/// A failed lookup. It prints as the whole build log.
pub struct Miss<'a, 'q, I> {
    pub cause: Cause<'a>,
    pub(crate) bundles: I,
    pub(crate) device: &'q str,
    pub(crate) request: &'q Request<'q>,
}

impl<'a, B: AsRef<Bundle<'a>> + Clone, I: Iterator<Item = B> + Clone> Miss<'a, '_, I> {
    fn write_baked(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for bundle in self.bundles.clone() {
            let Bundle { name, hash, entries, .. } = *bundle.as_ref();
            let plural = if entries.len() == 1 { "" } else { "s" };
            write!(f, "  linked: bundle `{name}` ({hash:.12}), {} program{plural}", entries.len())?;
            let has_device = bundle.as_ref().device_index(self.device).is_some();
            writeln!(f, "{}", if has_device { "" } else { ", for other devices" })?;
        }
        let mut same_source = entries_for(self.bundles.clone(), self.device, self.request.source);
        for entry in same_source.by_ref().take(MOST_LISTED).map(|found| found.entry) {
            let gap = if entry.options.is_empty() || entry.include_options.is_empty() { "" } else { " " };
            let step = entry.step.name();
            writeln!(
                f,
                "  baked: {step} of {} with \"{}{gap}{}\"",
                entry.name, entry.options, entry.include_options
            )?;
        }
        match same_source.count() {
            0 => Ok(()),
            more => writeln!(f, "  baked: {more} more, which `clbake inspect` lists"),
        }
    }

    fn write_cure(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Cause::Disagreement(..) = self.cause {
            return writeln!(f, "  help: bake it once only, or give each version options of its own");
        }
        if let Cause::OtherDevices(_) = self.cause {
            return writeln!(f, "  help: bake all bundles of one application with the same --device");
        }
        if self.request.step == Step::Build {
            let known = entries_for(self.bundles.clone(), self.device, self.request.source).next();
            let is_spirv = self.request.text.starts_with(crate::spirv::HEADING.as_bytes());
            let file = known.map(|found| found.entry.name).filter(|name| !name.starts_with('<'));
            let file = file.unwrap_or(if is_spirv { "FILE.spv" } else { "FILE.cl" });
            let options = AllOptions(&self.request.options);
            writeln!(
                f,
                "  help: bake it too, as in `clbake build {} --options {} -o out`,",
                Shell(file),
                Shell(&options)
            )?;
            writeln!(f, "  or add to clbake.toml:\n    [[program]]")?;
            writeln!(f, "    source = {}\n    options = {}", TomlString(file), TomlString(&options))?;
            if is_spirv {
                f.write_str(
                    "    constants = {} # each specialisation constant that is set, as ID = VALUE\n",
                )?;
            }
        }
        writeln!(
            f,
            "  help: to bake whatever the application builds, run `clbake record -o recorded -- COMMAND`"
        )?;
        writeln!(
            f,
            "  (or run it with CLBAKE_MISSES=recorded), then `clbake build --recording recorded -o out`\n  \
             note: a bake keeps nothing of the last one, so add these to the bundle's own inputs, folders and \
             flags; then link again"
        )
    }
}

impl<'a, B: AsRef<Bundle<'a>> + Clone, I: Iterator<Item = B> + Clone> Display for Miss<'a, '_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Request { step, source, options, .. } = self.request;
        writeln!(f, "clbake: {}", self.cause)?;
        writeln!(f, "  wanted: {} of source {source:.12} with \"{}\"", step.name(), AllOptions(options))?;
        self.write_baked(f)?;
        self.write_cure(f)
    }
}

/// The canonical text of a set of options, `-I` included.
pub struct AllOptions<'o>(pub &'o Options<'o>);

impl Display for AllOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (keyed, includes) = (self.0.keyed(), self.0.includes());
        let gap = if keyed.is("") || includes.is("") { "" } else { " " };
        write!(f, "{keyed}{gap}{includes}")
    }
}

/// Prints `text` between two `quote`s, with each character as `escape` writes it.
pub(crate) fn write_quoted(
    f: &mut fmt::Formatter<'_>,
    quote: char,
    text: &dyn Display,
    escape: fn(&mut fmt::Formatter<'_>, char) -> fmt::Result,
) -> fmt::Result {
    struct Escaper<F>(F);
    impl<F: FnMut(char) -> fmt::Result> fmt::Write for Escaper<F> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            text.chars().try_for_each(&mut self.0)
        }
    }
    write!(f, "{quote}")?;
    fmt::write(&mut Escaper(|next| escape(f, next)), format_args!("{text}"))?;
    write!(f, "{quote}")
}

/// One word of a shell command.
pub struct Shell<T>(pub T);

impl<T: Display> Display for Shell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_quoted(f, '\'', &self.0, |f, next| match next {
            '\'' => f.write_str("'\\''"),
            _ => write!(f, "{next}"),
        })
    }
}
