//! The triple that the application runs on.

use anyhow::{Result, bail};

/// The triple that clbake itself was built for.
pub const HOST: &str = env!("CLBAKE_HOST");

/// Every triple that [`Triple::parse`] can give.
pub const TARGETS: [&str; 10] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-gnu",
    "aarch64-unknown-linux-musl",
    "armv7-unknown-linux-gnueabihf",
    "armv7-unknown-linux-musleabihf",
    "riscv64gc-unknown-linux-gnu",
    "riscv64gc-unknown-linux-musl",
    "thumbv7em-none-eabihf",
    "riscv32imac-unknown-none-elf",
];

/// A triple in Rust's spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple(String);

impl Triple {
    /// Takes Rust's, LLVM's and GCC's spellings, with any vendor field or none, as in
    /// `aarch64-poky-linux` and `arm-linux-gnueabihf`.
    pub fn parse(text: &str) -> Result<Self> {
        let (arch, system, environment) = match text.split('-').collect::<Vec<_>>()[..] {
            [arch, "linux"] | [arch, _, "linux"] => (arch, "linux", "gnu"),
            [arch, system @ ("linux" | "none"), environment]
            | [arch, _, system @ ("linux" | "none"), environment] => (arch, system, environment),
            [arch, _, "elf"] => (arch, "none", "elf"),
            _ => ("", "", ""),
        };
        let arch = match (arch, system) {
            ("amd64", _) => "x86_64",
            ("arm64", _) => "aarch64",
            ("arm" | "armv7a" | "armv7l" | "armv7hl" | "thumbv7neon", "linux") => "armv7",
            ("riscv64", _) => "riscv64gc",
            ("riscv32", _) => "riscv32imac",
            _ => arch,
        };
        Ok(Self(match (arch, system, environment) {
            ("x86_64" | "aarch64" | "riscv64gc", "linux", "gnu" | "musl")
            | ("armv7", "linux", "gnueabihf" | "musleabihf") => format!("{arch}-unknown-linux-{environment}"),
            ("thumbv7em", "none", "eabihf") => "thumbv7em-none-eabihf".to_owned(),
            ("riscv32imac", "none", "elf") => "riscv32imac-unknown-none-elf".to_owned(),
            ("armv7", "linux", "gnueabi" | "musleabi") => bail!(
                "the target `{text}` does not name the hard-float ABI, which clbake needs on 32-bit Arm Linux\n  \
                 help: if the system is hard-float, as most Yocto systems of this name are, give `{text}hf`"
            ),
            _ => bail!(
                "unsupported target `{text}`\n  help: give a triple for x86-64, AArch64, ARMv7 or RV64 Linux, \
                 such as `aarch64-linux-gnu`, or else `thumbv7em-none-eabihf` or \
                 `riscv32imac-unknown-none-elf`"
            ),
        }))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As LLVM spells it, with no RISC-V extension.
    pub fn arch(&self) -> &str {
        let arch = arch_of(&self.0);
        if arch.starts_with("riscv") { &arch[.."riscv32".len()] } else { arch }
    }

    /// LLVM would take the `none` of Rust's three fields for a vendor, and miss the float ABI.
    pub fn for_llvm(&self) -> String {
        let rest = self.0.split_once('-').map_or("", |(_, rest)| rest);
        format!("{}-unknown-{}", self.arch(), rest.trim_start_matches("unknown-"))
    }

    pub fn is_bare_metal(&self) -> bool {
        self.0.contains("-none-")
    }

    pub fn pointer_bits(&self) -> u32 {
        if self.arch().ends_with("64") { 64 } else { 32 }
    }

    /// Where the triple does not tell LLVM: the ABI's name, and the feature that the ABI rests on.
    pub fn abi(&self) -> Option<(&'static str, &'static str)> {
        match arch_of(&self.0) {
            "riscv64gc" => Some(("lp64d", "+d")),
            "riscv32imac" => Some(("ilp32", "+i")),
            _ => None,
        }
    }

    /// Whether code for `other` can be linked into a program for this target. The C library does not matter.
    pub fn takes_code_for(&self, other: &Self) -> bool {
        let kind = |triple: &Self| (triple.is_bare_metal(), triple.0.ends_with("hf"));
        self.arch() == other.arch() && kind(self) == kind(other)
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
        for (rust, llvm, spellings) in [
            (
                "x86_64-unknown-linux-gnu",
                "x86_64-unknown-linux-gnu",
                "x86_64-poky-linux x86_64-linux-gnu x86_64-pc-linux-gnu x86_64-linux",
            ),
            ("aarch64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "aarch64-none-linux-gnu arm64-linux"),
            ("aarch64-unknown-linux-musl", "aarch64-unknown-linux-musl", "aarch64-oe-linux-musl"),
            (
                "armv7-unknown-linux-gnueabihf",
                "armv7-unknown-linux-gnueabihf",
                "arm-linux-gnueabihf arm-buildroot-linux-gnueabihf armv7l-linux-gnueabihf",
            ),
            ("riscv64gc-unknown-linux-gnu", "riscv64-unknown-linux-gnu", "riscv64-poky-linux"),
            ("thumbv7em-none-eabihf", "thumbv7em-unknown-none-eabihf", "thumbv7em-acme-none-eabihf"),
            ("riscv32imac-unknown-none-elf", "riscv32-unknown-none-elf", "riscv32-unknown-elf"),
        ] {
            for spelling in spellings.split(' ').chain([rust, llvm]) {
                let triple = Triple::parse(spelling).unwrap();
                assert_eq!((triple.as_str(), &*triple.for_llvm()), (rust, llvm), "{spelling}");
            }
        }
        for wrong in ["", "linux", "x86_64-pc-windows-msvc", "../x-linux", "x86_64-linux-", "arm-none-eabi"] {
            assert!(Triple::parse(wrong).is_err(), "{wrong}");
        }
    }
}
