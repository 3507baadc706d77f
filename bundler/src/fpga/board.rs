//! `[board]`: how the runtime reaches an FPGA, and how it loads the design.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clbake_format::Digest;
use memchr::memmem;
use serde::Deserialize;

use super::check_range;
use crate::driver::{Blob, DriverParts};
use crate::input;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Loader {
    None,
    FpgaManager,
    DeviceTree,
    Command,
}

impl Loader {
    fn name(self) -> &'static str {
        ["none", "fpga-manager", "device-tree", "command"][self as usize]
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Board {
    uio: String,
    serial: Option<String>,
    pub baud: u32,
    link_time_limit_ms: u32,
    loader: Loader,
    load_time_limit_ms: u32,
    bitstream: Option<PathBuf>,
    embed: bool,
    zynq_7000: bool,
    firmware_folder: String,
    firmware_name: Option<String>,
    manager: String,
    device_tree: Option<PathBuf>,
    command: Vec<String>,
}

impl Default for Board {
    fn default() -> Self {
        Self {
            uio: "clbake".to_owned(),
            serial: None,
            baud: 1_000_000,
            link_time_limit_ms: 2000,
            loader: Loader::None,
            load_time_limit_ms: 120_000,
            bitstream: None,
            embed: true,
            zynq_7000: false,
            firmware_folder: "/lib/firmware".to_owned(),
            firmware_name: None,
            manager: "fpga0".to_owned(),
            device_tree: None,
            command: Vec::new(),
        }
    }
}

impl Board {
    pub fn check(&self) -> Result<()> {
        let paths = [&self.firmware_folder].into_iter().chain(&self.serial).chain(&self.command);
        let names = [&self.uio, &self.manager].into_iter().chain(&self.firmware_name);
        for text in paths.chain(names.clone()) {
            ensure!(!text.contains(char::is_control), "{text:?} holds a control character");
        }
        for name in names {
            ensure!(
                !name.contains('/') && !name.trim_matches('.').is_empty(),
                "{name:?} is not a file's name"
            );
        }
        check_range("baud", self.baud, 300..=12_000_000, 1)?;
        for (key, is_given, is_needed) in [
            ("bitstream", self.bitstream.is_some(), self.loader != Loader::None),
            ("device-tree", self.device_tree.is_some(), self.loader == Loader::DeviceTree),
            ("command", !self.command.is_empty(), self.loader == Loader::Command),
        ] {
            let verb = if is_needed { "needs a" } else { "has no use for a" };
            ensure!(is_given == is_needed, "the loader `{}` {verb} `{key}`", self.loader.name());
        }
        if let [program, arguments @ ..] = &self.command[..] {
            let has = |wanted: &[&str]| arguments.iter().any(|argument| wanted.contains(&argument.as_str()));
            ensure!(
                arguments.iter().any(|argument| argument.contains("{bitstream}")),
                "`command` has no argument with {{bitstream}}\n  help: the bitstream's path goes in its place"
            );
            ensure!(
                !(program.ends_with("openFPGALoader") && has(&["-f", "--write-flash"])),
                "`command` would write the board's flash\n  help: load to SRAM, which is openFPGALoader's default"
            );
        }
        Ok(())
    }

    pub fn uio_name(&self) -> &str {
        &self.uio
    }

    /// Adds the settings and blobs that the runtime's `drivers/board` reads.
    pub fn add_to(&self, driver: &mut DriverParts, read: &mut Vec<PathBuf>) -> Result<()> {
        read.extend(self.bitstream.iter().chain(&self.device_tree).cloned());
        let mut set = |key: &str, value: String| drop(driver.settings.insert(key.to_owned(), value));
        set("uio", self.uio.clone());
        self.serial.iter().for_each(|port| set("serial", port.clone()));
        set("baud", self.baud.to_string());
        set("link-time-limit-ms", self.link_time_limit_ms.to_string());
        set("loader", self.loader.name().to_owned());
        set("load-time-limit-ms", self.load_time_limit_ms.to_string());
        let Some(path) = &self.bitstream else { return Ok(()) };

        let mut bytes = fs_err::read(path).map_err(|error| {
            anyhow::anyhow!(
                "{error}\n  help: `bitstream` in `[board]` names it; leave that out until you have one"
            )
        })?;
        ensure!(!bytes.is_empty(), "the bitstream {} is empty", path.display());
        if self.zynq_7000 {
            bytes = for_zynq_7000(&bytes).with_context(|| {
                format!("{} is no Zynq-7000 bitstream\n  help: give Vivado's .bit or .bin", path.display())
            })?;
        }
        let name = self.firmware_name.clone().unwrap_or_else(|| format!("{}.bin", Digest::of(&bytes)));
        set("firmware-name", name.clone());
        set("firmware-folder", self.firmware_folder.clone());
        set("manager", self.manager.clone());
        set("command", self.command.join("\n"));
        path.extension().inspect(|suffix| set("bitstream-suffix", format!(".{}", suffix.display())));
        driver.blobs.push(Blob { name: "bitstream".to_owned(), bytes, embed: self.embed });

        let Some(path) = &self.device_tree else { return Ok(()) };
        let bytes = input::read(path)?;
        if !bytes.starts_with(&0xd00d_feed_u32.to_be_bytes()) {
            bail!("{} is no compiled device tree\n  help: `dtc -@ -O dtb` makes one", path.display());
        }
        ensure!(
            memmem::find(&bytes, format!("{name}\0").as_bytes()).is_some(),
            "{} does not name the bitstream\n  \
             help: give it `firmware-name = \"{name}\";`, or give its name as `firmware-name` in [board]",
            path.display()
        );
        driver.blobs.push(Blob { name: "device-tree".to_owned(), bytes, embed: true });
        Ok(())
    }
}

/// As that chip's FPGA manager wants it: with no header, and each word's bytes reversed.
fn for_zynq_7000(file: &[u8]) -> Option<Vec<u8>> {
    const SYNC: u32 = 0xaa99_5566;
    let (words, rest) = without_bit_header(file)?.as_chunks::<4>();
    let sync = words.iter().find(|&&word| word == SYNC.to_be_bytes() || word == SYNC.to_le_bytes());
    let is_swapped = *sync.filter(|_| rest.is_empty())? == SYNC.to_le_bytes();
    Some(
        words.iter().flat_map(|&[a, b, c, d]| if is_swapped { [a, b, c, d] } else { [d, c, b, a] }).collect(),
    )
}

/// A `.bit` file has 13 fixed bytes, texts keyed `a` to `d`, and then the data, keyed `e`.
fn without_bit_header(file: &[u8]) -> Option<&[u8]> {
    if !file.starts_with(&[0x00, 0x09, 0x0f, 0xf0]) {
        return Some(file);
    }
    let mut rest = file.get(13..)?;
    while *rest.split_off_first()? != b'e' {
        let (length, text) = rest.split_first_chunk()?;
        rest = text.get(u16::from_be_bytes(*length).into()..)?;
    }
    let (length, data) = rest.split_first_chunk()?;
    data.get(..u32::from_be_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_zynq_bitstream_becomes_the_swapped_one() {
        let (plain, swapped) =
            (b"\xff\xff\xff\xff\xaa\x99\x55\x661234", b"\xff\xff\xff\xff\x66\x55\x99\xaa4321");
        let header = b"\x00\x09\x0f\xf0\x0f\xf0\x0f\xf0\x0f\xf0\x00\x00\x01a\x00\x04eee\x00e\x00\x00\x00\x0c";
        let bit = [&header[..], plain].concat();
        for file in [&bit[..], plain, swapped] {
            assert_eq!(for_zynq_7000(file).unwrap(), swapped);
        }
        for file in [&bit[..bit.len() - 1], &plain[..11], b"text"] {
            assert_eq!(for_zynq_7000(file), None);
        }
    }
}
