//! The triple that the application runs on.

use anyhow::{Result, bail};

/// The triple that clbake itself was built for.
pub const HOST: &str = env!("CLBAKE_HOST");

/// A triple in Rust's spelling, with no vendor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple(String);

impl Triple {
    /// Takes any vendor field, or none, as in `x86_64-poky-linux` and `x86_64-linux-gnu`.
    pub fn parse(text: &str) -> Result<Self> {
        let is_word = |field: &str| field.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
        let fields: Vec<_> = text.split('-').collect();
        let (arch, environment) = match fields[..] {
            [arch, "linux"] | [arch, _, "linux"] => (arch, "gnu"),
            [arch, "linux", environment] | [arch, _, "linux", environment] => (arch, environment),
            _ => ("", ""),
        };
        if arch.is_empty() || environment.is_empty() || !is_word(arch) || !is_word(environment) {
            bail!("unsupported target `{text}`\n  help: give a Linux triple, such as `{HOST}`");
        }
        Ok(Self(format!("{arch}-unknown-linux-{environment}")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn arch(&self) -> &str {
        arch_of(&self.0)
    }
}

pub fn arch_of(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_vendor_names_the_same_target() {
        for spelling in ["x86_64-poky-linux", "x86_64-linux-gnu", "x86_64-pc-linux-gnu", "x86_64-linux"] {
            assert_eq!(Triple::parse(spelling).unwrap().as_str(), "x86_64-unknown-linux-gnu");
        }
        assert_eq!(Triple::parse("aarch64-oe-linux-musl").unwrap().as_str(), "aarch64-unknown-linux-musl");
        for wrong in ["", "linux", "x86_64-pc-windows-msvc", "../x-linux", "x86_64-linux-"] {
            assert!(Triple::parse(wrong).is_err(), "{wrong}");
        }
    }
}
