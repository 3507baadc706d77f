//! Reads users' files, and says where in them something is wrong.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

use crate::limits::MOST_SOURCE_MIB;

/// Reads a source, header or TOML file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(((MOST_SOURCE_MIB as u64) << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MOST_SOURCE_MIB << 20,
        "{} is over the limit of {MOST_SOURCE_MIB} MiB",
        path.display()
    );
    Ok(bytes)
}

/// Reads RTL or the like, with no BOM and with plain line ends.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).replace('\u{feff}', "").replace("\r\n", "\n"))
}

pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8(read(path)?).ok();
        let text =
            text.with_context(|| format!("{} is not UTF-8\n  help: save it as UTF-8", path.display()))?;
        Ok(Self { path: path.to_owned(), text })
    }

    /// The folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Checks the format version first, since a newer file's keys may be unknown here.
    pub fn parse<T: DeserializeOwned>(&self, newest_version: u32) -> Result<T> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let version = self.parse_any::<Versioned>()?.version.unwrap_or(1);
        ensure!(
            (1..=newest_version).contains(&version),
            "{} has format version {version}, and this clbake reads up to version {newest_version}\n  \
             help: use a newer clbake",
            self.path.display()
        );
        self.parse_any()
    }

    fn parse_any<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error: toml::de::Error| {
            let place = error.span().map_or_else(|| self.path.display().to_string(), |span| self.place(span));
            match error.message().split_once(", expected one of ") {
                Some((problem, known)) => anyhow!("{problem} ({place})\n  help: expected one of {known}"),
                None if error.message() == "invalid type: map, expected a sequence" => {
                    anyhow!("this must be a list ({place})\n  help: a table that may repeat takes two brackets, as in [[program]]")
                }
                None => anyhow!("{} ({place})", error.message()),
            }
        })
    }

    /// `FILE:LINE:COLUMN`.
    pub fn place(&self, span: Range<usize>) -> String {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        format!("{}:{}:{}", self.path.display(), before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    /// Adds a place in this file to an error's first line.
    pub fn blame(&self, span: Range<usize>, error: anyhow::Error) -> anyhow::Error {
        with_place(&self.place(span), error)
    }
}

/// Adds a place to an error's first line.
pub fn with_place(place: &str, error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    let (first, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
    anyhow!("{first} ({place}){rest}")
}

/// "did you mean ...? " where one of `known` is close to `name`, or else nothing.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known.into_iter().map(|known| (strsim::normalized_damerau_levenshtein(name, known), known));
    let closest = scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0));
    closest.map(|(_, known)| format!("did you mean `{known}`? ")).unwrap_or_default()
}
