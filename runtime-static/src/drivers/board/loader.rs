//! The ways of putting a bitstream into an FPGA.

use core::fmt::{self, Display};

use clbake_format::Digest;
use clbake_format::digest::Hasher;
use clbake_format::driver::Blob;

use super::{Attempt, Settings, attribute, problem, sys_root, variable};
use crate::fallible::text_of;
use crate::os;
use crate::os::files::{self, Errno, File};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Xilinx's sysfs attributes.
    FpgaManager,
    /// An overlay through configfs, whose `firmware-name` is the bitstream.
    DeviceTree,
    Command,
}

pub struct Loader {
    way: Way,
    settings: Settings,
}

impl Loader {
    /// None where the design is loaded by other means.
    pub(super) fn of(settings: Settings) -> Attempt<Option<Self>> {
        let way = match settings.required(c"loader")? {
            "none" => return Ok(None),
            "fpga-manager" => Way::FpgaManager,
            "device-tree" => Way::DeviceTree,
            "command" => Way::Command,
            other => return Err(problem!("there is no loader `{other}`")),
        };
        Ok(Some(Self { way, settings }))
    }

    fn manager(&self) -> impl Display {
        let name = self.settings.text(c"manager").unwrap_or_default();
        fmt::from_fn(move |out| write!(out, "{}/class/fpga_manager/{name}", sys_root()))
    }

    /// Whether a load could make a UIO device that is not there yet.
    pub(super) fn may_make_node(&self) -> bool {
        self.way != Way::FpgaManager && files::exists(self.manager())
    }

    /// The manager's state, unless it is `operating` or there is no manager.
    fn unusual_state<'l>(&self, line: &'l mut [u8; 256]) -> Option<&'l str> {
        attribute(format_args!("{}/state", self.manager()), line).filter(|&state| state != "operating")
    }

    pub(super) fn is_fabric_empty(&self) -> bool {
        self.settings.is_serial().is_ok_and(|is_serial| !is_serial)
            && self.unusual_state(&mut [0; _]).is_some()
    }

    pub(super) fn load(&self) -> Attempt {
        let bitstream = self.blob(c"bitstream")?;
        if let (Way::Command, Some(bytes)) = (self.way, bitstream.data()) {
            return self.run_on_copy(bytes);
        }
        let name = self.settings.required(c"firmware-name")?;
        let path = format_args!("{}/{name}", self.settings.required(c"firmware-folder")?);
        place(path, &bitstream)?;
        match self.way {
            Way::FpgaManager => self.tell_manager(name),
            Way::DeviceTree => self.apply_overlay(),
            Way::Command => self.run_command(path),
        }
    }

    fn blob(&self, name: &core::ffi::CStr) -> Attempt<Blob> {
        let blob =
            self.settings.0.blob(name).ok_or_else(|| problem!("its loader needs a {name:?} in [board]"))?;
        match blob.data().is_none_or(|bytes| Digest::of(bytes) == blob.digest()) {
            true => Ok(blob),
            false => {
                Err(problem!("the {name:?} in this program is damaged\n  help: install the program again"))
            }
        }
    }

    fn tell_manager(&self, name: &str) -> Attempt {
        let manager = self.manager();
        if files::exists(&manager) && !files::exists(format_args!("{manager}/firmware")) {
            return Err(problem!(
                "{manager} is read-only, as it is in mainline Linux\n  \
                 help: use Xilinx's kernel, or the loader `device-tree` or `command`"
            ));
        }
        // They persist, and the last user may have asked for a partial load.
        store(format_args!("{manager}/flags"), b"0")?;
        store(format_args!("{manager}/firmware"), name.as_bytes())?;
        match self.unusual_state(&mut [0; _]) {
            Some(state) => {
                Err(problem!("the load failed: {manager}/state is `{state}`\n  help: `dmesg` says why"))
            }
            None => Ok(()),
        }
    }

    fn apply_overlay(&self) -> Attempt {
        let tree = self.blob(c"device-tree")?;
        let name = self.settings.required(c"uio")?;
        let folder = format_args!("{}/kernel/config/device-tree/overlays/{name}", sys_root());
        if files::exists(folder) {
            files::remove_folder(folder).map_err(|error| problem!("cannot remove {folder}: {error}"))?;
        }
        files::make_folder(folder).map_err(|error| {
            problem!(
                "cannot make {folder}: {error}\n  help: it needs root, and a kernel with CONFIG_OF_CONFIGFS"
            )
        })?;
        // The kernel applies it when the file is closed, and tells only `status` how that went.
        let applied = store(format_args!("{folder}/dtbo"), tree.data().unwrap_or_default()).and_then(|()| {
            match attribute(format_args!("{folder}/status"), &mut [0; _]) {
                Some("applied") => Ok(()),
                _ => Err(problem!(
                    "the load failed: {folder}/status is not `applied`\n  help: `dmesg` says why"
                )),
            }
        });
        applied.inspect_err(|_| _ = files::remove_folder(folder))
    }

    fn run_on_copy(&self, bitstream: &[u8]) -> Attempt {
        let (folder, suffix) = (variable(c"TMPDIR", "/tmp"), self.settings.text(c"bitstream-suffix"));
        let failed = |error: Errno| problem!("cannot write the bitstream in {folder}: {error}");
        let (file, path) = File::temporary(folder, suffix.unwrap_or_default()).map_err(failed)?;
        let (written, path) = (file.write_all(bitstream, 0), str::from_utf8(&path).unwrap_or_default());
        drop(file);
        let ran = written.map_err(failed).and_then(|()| self.run_command(path));
        _ = files::remove_file(path);
        ran
    }

    fn run_command(&self, bitstream: impl Display) -> Attempt {
        let (command, bitstream) = (self.settings.required(c"command")?, &bitstream);
        let arguments = command.split('\n').map(|argument| {
            fmt::from_fn(move |out| match argument.split_once("{bitstream}") {
                Some((before, after)) => write!(out, "{before}{bitstream}{after}"),
                None => out.write_str(argument),
            })
        });
        let program = command.lines().next().unwrap_or_default();
        match crate::os::run_program(arguments, self.settings.nanoseconds(c"load-time-limit-ms")?) {
            Ok(true) => Ok(()),
            Ok(false) => Err(problem!("the load failed: `{program}` did not succeed")),
            Err(error) => Err(problem!("the load failed: `{program}`: {error}")),
        }
    }
}

fn store(path: impl Display, bytes: &[u8]) -> Attempt {
    let written = File::to_write(&path).and_then(|file| file.write_all(bytes, 0));
    written.map_err(|error| problem!("the load failed: cannot write {path}: {error}"))
}

/// Sees to it that the file at `path` is the bitstream.
fn place(path: impl Display, bitstream: &Blob) -> Attempt {
    let digest = bitstream.digest();
    match (digest_of_file(&path, bitstream.bytes), bitstream.data()) {
        (Ok(found), _) if found == digest => Ok(()),
        (_, Some(bytes)) => text_of(&path).ok().and_then(|text| os::replace_file(&text, bytes)).ok_or_else(|| {
            problem!("cannot write {path}\n  help: on a read-only root, set `embed = false` and install it there")
        }),
        (Ok(_), None) => Err(problem!("{path} is damaged\n  help: install OUT/firmware/{digest}.bin there again")),
        (Err(error), None) => {
            Err(problem!("cannot read {path}: {error}\n  help: install OUT/firmware/{digest}.bin there"))
        }
    }
}

/// Stops once the file is longer than expected.
fn digest_of_file(path: impl Display, expected_bytes: u64) -> Result<Digest, Errno> {
    let (file, mut hasher, mut part, mut total) = (File::to_read(path)?, Hasher::default(), [0; 4096], 0);
    while total <= expected_bytes
        && let count @ 1.. = file.read(&mut part)?
    {
        hasher.append(&part[..count]);
        total += count as u64;
    }
    Ok(hasher.finish())
}
