//! SHA-256, by which everything is named.

use core::fmt;
use core::str::FromStr;

use sha2::{Digest as _, Sha256};

/// A SHA-256 digest. It prints as hexadecimal, and `{:.12}` prints the first 12 digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// What `sha256sum` gives.
    pub fn of(bytes: &[u8]) -> Self {
        Hasher::default().append(bytes).finish()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = f.precision().map_or(self.0.len(), |digits| digits / 2);
        self.0.iter().take(bytes).try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut digest = Self::default();
        if text.len() != 2 * digest.0.len() || !text.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err("expected 64 hexadecimal digits");
        }
        for (index, digit) in text.chars().filter_map(|digit| digit.to_digit(16)).enumerate() {
            digest.0[index / 2] = digest.0[index / 2] << 4 | digit as u8;
        }
        Ok(digest)
    }
}

/// Builds a [`Digest`] from several values.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// Digests made for different purposes never coincide.
    pub fn new(purpose: &str) -> Self {
        let mut hasher = Self::default();
        hasher.field(purpose);
        hasher
    }

    /// Adds a value with its length, so that it cannot run into its neighbours.
    pub fn field(&mut self, value: impl AsRef<[u8]>) -> &mut Self {
        let bytes = value.as_ref();
        self.append(&(bytes.len() as u64).to_le_bytes()).append(bytes)
    }

    /// Adds bare bytes.
    pub fn append(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    pub fn finish(&self) -> Digest {
        Digest(self.0.clone().finalize().into())
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
