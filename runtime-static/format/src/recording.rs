//! The files of a recording.
//!
//! | Path | Holds |
//! |---|---|
//! | `sources/DIGEST.cl` | the normalised text of a source or header, named by its SHA-256 |
//! | `programs/ID.toml` | one build, compile or link |
//! | `local-sizes/ID.XxYxZ` | nothing: the program was launched with that local size |
//!
//! A name follows from the contents, so writers never conflict and folders merge by union. Each
//! file is renamed into place from a name that starts with a dot, and a program comes after its
//! sources, so a recording is valid at every moment.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display};

use crate::bundle::Step;
use crate::digest::Hasher;
use crate::headers::{self, ReadFile};
use crate::lookup::Request;
use crate::miss::{AllOptions, write_quoted};
use crate::{Digest, source};

pub const VERSION: u32 = 1;
pub const SOURCES: &str = "sources";
pub const PROGRAMS: &str = "programs";
pub const LOCAL_SIZES: &str = "local-sizes";

const INCLUDE: &str = "include";

/// Headers that include each other by ever longer paths end here.
const MOST_HEADERS: usize = 4096;

/// A request, with the headers that it needs.
pub struct Program<'r> {
    pub request: &'r Request<'r>,
    /// Text by path, as the header search spells it, in order. A map would add 3 KiB to the runtime.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The entry's id and whether it built. Only a compiler can tell, so a miss has none.
    pub outcome: Option<(Digest, bool)>,
}

impl<'r> Program<'r> {
    /// A miss, with every header that its text names outright and that `read` can find.
    pub fn missed(request: &'r Request<'r>, read: &mut ReadFile) -> Self {
        let mut found: Vec<(String, _)> = Vec::new();
        let header_programs = request.header_programs.iter().map(|(_, text)| *text);
        let mut unscanned: Vec<_> =
            header_programs.chain([request.text]).map(|text| (String::new(), text.to_vec())).collect();
        while let Some((includer, text)) = unscanned.pop() {
            for (name, angled) in headers::names_after(INCLUDE, &text) {
                let folders = request.options.include_folders().map(|folder| folder.pieces());
                let quoted_in = (!angled).then_some(includer.as_str());
                if let Ok(Some((path, text))) = headers::search(name, quoted_in, folders, &mut *read)
                    && found.len() < MOST_HEADERS
                    && let Err(place) = found.binary_search_by(|(other, _)| other.cmp(&path))
                {
                    found.insert(place, (path.clone(), text.clone()));
                    unscanned.push((path, text));
                }
            }
        }
        Self { request, headers: found, outcome: None }
    }

    /// Paths within the recording and their contents, in the order in which to write them.
    /// The program's own file is the last.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let Request { step, text, options, header_programs, inputs, .. } = self.request;
        let mut files = Vec::new();
        let mut store = |text: &[u8]| {
            let text = source::normalise(text);
            let digest = Digest::of(&text);
            files.push((source_path(&digest), text));
            digest
        };
        let mut toml = format!("version = {VERSION}\nstep = \"{}\"\n", step.name());
        if matches!(step, Step::Build | Step::Compile) {
            toml += &format!("source = \"{}\"\n", store(text));
        } else {
            toml += "inputs = [\n";
            toml.extend(inputs.iter().map(|input| format!("    \"{input}\",\n")));
            toml += "]\n";
        }
        // Folders that gave no header are often temporary, and would make each run a new program.
        let may_include =
            self.outcome.is_none() && text.windows(INCLUDE.len()).any(|word| word == INCLUDE.as_bytes());
        let needs_folders = may_include || !self.headers.is_empty();
        let options =
            if needs_folders { AllOptions(options).to_string() } else { options.keyed().to_string() };
        toml += &format!("options = {}\n", TomlString(options));
        if let Some((id, built)) = self.outcome {
            toml += &format!("id = \"{id}\"\nbuilt = {built}\n");
        }
        let header_programs = header_programs.iter().map(|&(name, text)| ("header-program", name, text));
        let headers = self.headers.iter().map(|(path, text)| ("header", path.as_str(), text.as_slice()));
        for (table, path, text) in header_programs.chain(headers) {
            toml += &format!("\n[[{table}]]\npath = {}\nsource = \"{}\"\n", TomlString(path), store(text));
        }
        files.push((format!("{PROGRAMS}/{}.toml", program_stem(&toml)), toml.into_bytes()));
        files
    }
}

pub fn program_stem(toml: &str) -> String {
    format!("{:.32}", Hasher::new("recorded").field(toml).finish())
}

pub fn source_path(digest: &Digest) -> String {
    format!("{SOURCES}/{digest}.cl")
}

/// The empty file which says that the entry `id` was launched with a local size.
pub fn local_size_path(id: &Digest, [x, y, z]: [usize; 3]) -> String {
    format!("{LOCAL_SIZES}/{id}.{x}x{y}x{z}")
}

/// A TOML basic string.
pub(crate) struct TomlString<T>(pub T);

impl<T: Display> Display for TomlString<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_quoted(f, '"', &self.0, |f, next| match next {
            '"' | '\\' => write!(f, "\\{next}"),
            _ if next.is_ascii_control() => write!(f, "\\u{:04X}", u32::from(next)),
            _ => write!(f, "{next}"),
        })
    }
}
