//! A design that is mapped into memory, through Linux's UIO.

use super::{Attempt, Problem, Settings, attribute, dev_root, open_and_lock, problem, sys_root};
use crate::os::files::{Errno, File, Registers};

/// Numbers are given out lowest first.
const MOST_DEVICES: u32 = 256;

pub struct Uio {
    registers: Registers,
    node: File,
    /// Where the map starts in its first page.
    first_word: usize,
    pub has_interrupt: bool,
}

impl Uio {
    /// The N of `/dev/uioN`.
    pub(super) fn find(settings: Settings) -> Attempt<u32> {
        let (wanted, sys) = (settings.required(c"uio")?, sys_root());
        let is_wanted = |number: &u32| {
            let mut line = [0; _];
            let name = attribute(format_args!("{sys}/class/uio/uio{number}/name"), &mut line);
            // Some kernels give a device-tree node's name with its address.
            name.is_some_and(|name| name == wanted || name.split('@').next() == Some(wanted))
        };
        (0..MOST_DEVICES).find(is_wanted).ok_or_else(|| {
            problem!(
                "{sys}/class/uio has no device named `{wanted}`\n  \
                 help: with no board, run the program under `clbake sim`; for one on a serial port, set `serial` in [board]"
            )
        })
    }

    pub(super) fn open(settings: Settings) -> Attempt<Self> {
        let number = Self::find(settings)?;
        let of_map = |name| {
            let path = format_args!("{}/class/uio/uio{number}/maps/map0/{name}", sys_root());
            let number = |text: &str| usize::from_str_radix(text.trim_start_matches("0x"), 16).ok();
            attribute(path, &mut [0; _]).and_then(number).ok_or_else(|| problem!("cannot read {path}"))
        };
        let (bytes, offset) = (of_map("size")?, of_map("offset")?);
        let node = open_and_lock(format_args!("{}/uio{number}", dev_root()))?;
        let registers = node.map(bytes).map_err(|error| problem!("cannot map uio{number}: {error}"))?;
        Ok(Self { has_interrupt: arm(&node).is_ok(), registers, node, first_word: offset / 4 })
    }

    pub(super) fn read(&self, offset: u32, words: &mut [u32]) -> Attempt {
        for (index, word) in (self.first_word + offset as usize / 4..).zip(words) {
            *word = self.registers.load(index).ok_or_else(|| beyond(index))?;
        }
        Ok(())
    }

    pub(super) fn write(&self, offset: u32, words: &[u32]) -> Attempt {
        let mut placed = (self.first_word + offset as usize / 4..).zip(words);
        placed.try_for_each(|(index, &word)| self.registers.store(index, word).ok_or_else(|| beyond(index)))
    }

    pub(super) fn wait(&self, timeout_ns: u64) -> Attempt {
        let wait = || {
            arm(&self.node)?;
            if self.node.wait_to_read(timeout_ns)? && self.node.read(&mut [0; 4])? != 4 {
                return Err(Errno::IO);
            }
            Ok(())
        };
        wait().map_err(|error| problem!("its UIO device is gone: {error}"))
    }
}

/// The kernel masks the interrupt each time that it comes.
fn arm(node: &File) -> Result<(), Errno> {
    node.write_all(&1u32.to_ne_bytes(), 1000 * super::NS_PER_MS)
}

fn beyond(index: usize) -> Problem {
    problem!(
        "offset {:#x} is past the end of its UIO map\n  help: enlarge `reg` in the device tree",
        4 * index
    )
}
