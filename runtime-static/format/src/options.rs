//! Build options, split as PoCL splits them and put in one canonical form.
//!
//! Blanks separate options, except between double quotes. Double quotes are then dropped, and
//! single quotes and backslashes are ordinary characters.

use alloc::collections::TryReserveError;
use alloc::vec::Vec;
use core::fmt::{self, Write};

/// Options of both compiler and linker.
const MATHS_FLAGS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
];
const COMPILER_FLAGS: &[&str] = &[
    "-Werror",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-g",
    "-w",
];
/// The specification spells `zeroes` so for the linker.
const LINKER_FLAGS: &[&str] = &["-cl-no-signed-zeroes", "-create-library", "-enable-link-options"];
const STANDARDS: &[&str] = &[
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-std=CLC++",
    "-cl-std=CLC++1.0",
    "-cl-std=CLC++2021",
];

/// Text as it was written, whose double quotes do not count.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a>(&'a str);

impl<'a> Word<'a> {
    /// The text between the quotes.
    pub fn pieces(self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.split('"')
    }

    fn bytes(self) -> impl Iterator<Item = u8> + Clone + use<'a> {
        self.0.bytes().filter(|&byte| byte != b'"')
    }

    fn is_empty(self) -> bool {
        self.bytes().next().is_none()
    }

    fn strip_prefix(self, prefix: &str) -> Option<Self> {
        prefix
            .chars()
            .try_fold(self.0, |rest, next| rest.trim_start_matches('"').strip_prefix(next))
            .map(Self)
    }

    fn among(self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.bytes().eq(name.bytes()))
    }
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces().try_for_each(|piece| f.write_str(piece))
    }
}

/// One option.
#[derive(Clone, Copy, Debug)]
pub enum BuildOption<'a> {
    /// What follows `-D`.
    Define(Word<'a>),
    /// What follows `-I`.
    Include(Word<'a>),
    /// `-cl-std=...`.
    Standard(&'static str),
    Flag(&'static str),
}

impl<'a> BuildOption<'a> {
    /// Options with different subjects may change places.
    fn subject(self) -> impl Iterator<Item = u8> + use<'a> {
        let (rank, text) = match self {
            Self::Standard(_) => (0, ""),
            Self::Flag(name) => (1, name),
            Self::Define(word) => (2, word.0),
            Self::Include(_) => (3, ""),
        };
        let is_name = move |byte: &u8| rank == 1 || is_identifier(*byte);
        core::iter::once(rank).chain(Word(text).bytes().take_while(is_name))
    }

    /// Writes text that parses as this option again.
    fn write(self, out: &mut impl Write) -> fmt::Result {
        let (prefix, word) = match self {
            Self::Standard(name) | Self::Flag(name) => return out.write_str(name),
            Self::Define(word) => ("-D", word),
            Self::Include(word) => ("-I", word),
        };
        let quote = if word.bytes().any(|byte| byte.is_ascii_whitespace()) { "\"" } else { "" };
        [prefix, quote]
            .into_iter()
            .chain(word.pieces())
            .chain([quote])
            .try_for_each(|text| out.write_str(text))
    }
}

fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// Why options cannot be used.
#[derive(Clone, Copy, Debug)]
pub enum OptionError<'a> {
    Unknown(Word<'a>),
    /// `-D` or `-I`.
    MissingValue(&'static str),
    BadMacroName(Word<'a>),
    UnclosedQuote,
    /// `-enable-link-options` without `-create-library`.
    LinkOptionsWithoutLibrary,
    OutOfMemory,
}

impl From<TryReserveError> for OptionError<'_> {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl fmt::Display for OptionError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(word) => write!(f, "unknown build option `{word}`"),
            Self::MissingValue(option) => write!(f, "the build option `{option}` needs a value"),
            Self::BadMacroName(word) => write!(f, "the build option `-D{word}` names no macro"),
            Self::UnclosedQuote => f.write_str("a double quote in the build options is not closed"),
            Self::LinkOptionsWithoutLibrary => f.write_str("`-enable-link-options` needs `-create-library`"),
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

/// A valid set of options, in canonical order.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    list: Vec<BuildOption<'a>>,
}

impl<'a> Options<'a> {
    /// The options of `clBuildProgram` or `clCompileProgram`.
    pub fn parse(text: &'a str) -> Result<Self, OptionError<'a>> {
        Self::parse_with(text, |word, words| {
            let mut value_of = |option| {
                let joined = word.strip_prefix(option)?;
                let value = if joined.is_empty() { words.next() } else { Some(joined) };
                Some(value.ok_or(OptionError::MissingValue(option)))
            };
            if let Some(definition) = value_of("-D") {
                return define(definition?);
            }
            if let Some(folder) = value_of("-I") {
                return folder.map(BuildOption::Include);
            }
            let flag = word.among(COMPILER_FLAGS).or_else(|| word.among(MATHS_FLAGS)).map(BuildOption::Flag);
            flag.or_else(|| word.among(STANDARDS).map(BuildOption::Standard))
                .ok_or(OptionError::Unknown(word))
        })
    }

    /// The options of `clLinkProgram`.
    pub fn parse_link(text: &'a str) -> Result<Self, OptionError<'a>> {
        let options = Self::parse_with(text, |word, _| {
            let flag = word.among(LINKER_FLAGS).or_else(|| word.among(MATHS_FLAGS));
            flag.map(BuildOption::Flag).ok_or(OptionError::Unknown(word))
        })?;
        if options.has("-enable-link-options") && !options.has("-create-library") {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    fn parse_with(
        text: &'a str,
        read: impl Fn(Word<'a>, &mut dyn Iterator<Item = Word<'a>>) -> Result<BuildOption<'a>, OptionError<'a>>,
    ) -> Result<Self, OptionError<'a>> {
        if text.bytes().filter(|&byte| byte == b'"').count() % 2 == 1 {
            return Err(OptionError::UnclosedQuote);
        }
        let mut quoted = false;
        let separates = |next: char| {
            quoted ^= next == '"';
            !quoted && next.is_ascii_whitespace()
        };
        let mut words = text.split(separates).map(Word).filter(|word| !word.is_empty());
        let mut list: Vec<BuildOption> = Vec::new();
        while let Some(word) = words.next() {
            list.try_reserve(1)?;
            let option = read(word, &mut words)?;
            // Insertion keeps the order within a subject, and takes far less flash than a sort.
            list.insert(list.partition_point(|earlier| earlier.subject().le(option.subject())), option);
        }
        list.dedup_by(|a, b| matches!((a, b), (BuildOption::Flag(a), BuildOption::Flag(b)) if a == b));
        Ok(Self { list })
    }

    pub fn iter(&self) -> impl Iterator<Item = BuildOption<'a>> + Clone {
        self.list.iter().copied()
    }

    /// Whether a flag such as `-cl-kernel-arg-info` is given.
    pub fn has(&self, flag: &str) -> bool {
        self.iter().any(|option| matches!(option, BuildOption::Flag(name) if name == flag))
    }

    /// The folders after `-I`, in order.
    pub fn include_folders(&self) -> impl Iterator<Item = Word<'a>> + Clone {
        self.iter().filter_map(|option| match option {
            BuildOption::Include(folder) => Some(folder),
            _ => None,
        })
    }

    /// The canonical text of all but `-I`.
    pub fn keyed(&self) -> Text<'_, 'a> {
        Text { options: self, includes: false }
    }

    /// The canonical text of the `-I` options.
    pub fn includes(&self) -> Text<'_, 'a> {
        Text { options: self, includes: true }
    }
}

fn define(definition: Word<'_>) -> Result<BuildOption<'_>, OptionError<'_>> {
    let starts_name =
        definition.bytes().next().is_some_and(|byte| is_identifier(byte) && !byte.is_ascii_digit());
    let after_name = definition.bytes().find(|&byte| !is_identifier(byte));
    if starts_name && matches!(after_name, None | Some(b'=' | b'(' | b' ')) {
        Ok(BuildOption::Define(definition))
    } else {
        Err(OptionError::BadMacroName(definition))
    }
}

/// Some of a set of options, as canonical text.
pub struct Text<'o, 'a> {
    options: &'o Options<'a>,
    includes: bool,
}

impl Text<'_, '_> {
    /// Hands the text to `visit` a piece at a time.
    pub fn for_each_piece(&self, visit: impl FnMut(&str)) {
        struct Visitor<F>(F);
        impl<F: FnMut(&str)> Write for Visitor<F> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                (self.0)(piece);
                Ok(())
            }
        }
        // The visitor has no way to fail.
        let _ = self.write(&mut Visitor(visit));
    }

    pub fn is(&self, text: &str) -> bool {
        let mut rest = Some(text);
        self.for_each_piece(|piece| rest = rest.and_then(|rest| rest.strip_prefix(piece)));
        rest == Some("")
    }

    fn write(&self, out: &mut impl Write) -> fmt::Result {
        let chosen = |option: &BuildOption| matches!(option, BuildOption::Include(_)) == self.includes;
        self.options.iter().filter(chosen).enumerate().try_for_each(|(index, option)| {
            out.write_str(if index == 0 { "" } else { " " })?;
            option.write(out)
        })
    }
}

impl fmt::Display for Text<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)
    }
}
