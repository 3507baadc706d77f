//! `clbake new-device`: a device file and a driver to start from.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::files;
use crate::target::{HOST, Triple};
use crate::tools;

const DEVICE: &str = include_str!("../templates/device.toml");
const DRIVER: &str = include_str!("../templates/driver.c");

#[derive(clap::Args)]
pub struct NewDevice {
    /// The device's name
    name: String,
    /// The folder to make [default: NAME]
    #[arg(short, long = "output", value_name = "DIR")]
    out: Option<PathBuf>,
}

impl NewDevice {
    /// Gives what to tell the user.
    pub fn write(&self) -> Result<String> {
        let name = &self.name;
        let is_plain = |next: char| next.is_ascii_alphanumeric() || next == '_' || next == '-';
        ensure!(
            name.len() <= 100
                && name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(is_plain),
            "`{name}` cannot name a device\n  help: start with a letter, and use letters, digits, `_` and `-`"
        );
        let folder = self.out.as_deref().unwrap_or(Path::new(name));
        let files = [(folder.join(format!("{name}.toml")), DEVICE), (folder.join("driver.c"), DRIVER)];
        for (path, _) in &files {
            ensure!(
                path.symlink_metadata().is_err(),
                "{} exists already\n  help: remove it, or name another folder with -o",
                path.display()
            );
        }
        let host = Triple::parse(HOST)?;
        let values = [
            ("@NAME@", name.clone()),
            ("@SYMBOL@", name.replace('-', "_")),
            ("@HOST@", host.for_llvm()),
            ("@BITS@", host.pointer_bits().to_string()),
            ("@LLC@", quoted_tool("llc")?),
            ("@LLD@", quoted_tool("ld.lld")?),
        ];
        for (path, template) in &files {
            let text =
                values.iter().fold(template.to_string(), |text, (mark, value)| text.replace(mark, value));
            files::write_whole(path, text.as_bytes())?;
        }
        let [device, driver] = files.map(|(path, _)| path.display().to_string());
        Ok(format!("wrote {device} and {driver}\n  next: clbake check-device {device}\n"))
    }
}

/// One of LLVM's programs as a TOML string: its bare name if that finds it, or else its path.
fn quoted_tool(name: &str) -> Result<String> {
    let path = tools::llvm(name)?;
    let bare = files::as_text(Path::new(path.file_name().unwrap_or_default()))?;
    let shown = if tools::on_path(bare).as_ref() == Some(&path) { bare } else { files::as_text(&path)? };
    Ok(serde_json::to_string(shown)?)
}
