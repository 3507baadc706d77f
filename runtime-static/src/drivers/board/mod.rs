//! A design in an FPGA, as a window of words: finding it, loading it, locking it and reaching it.
//!
//! Its settings come from the device file's `[board]`.

mod exported;
mod frames;
mod loader;
pub mod memory;
mod serial;
mod uio;

use alloc::vec::Vec;
use core::ffi::CStr;
use core::fmt::{self, Display};

use clbake_format::driver::{Device, Fault, Result};

use self::loader::Loader;
use self::serial::Serial;
use self::uio::Uio;
use crate::fallible::text_of;
use crate::os::files::{self, Errno, File};
use crate::os::{environment, now_ns};

const NS_PER_MS: u64 = 1_000_000;
/// For a node to appear after a load.
const APPEARING_NS: u64 = 3000 * NS_PER_MS;

/// Why something failed, in words for the user.
struct Problem {
    text: Vec<u8>,
    is_in_use: bool,
}

type Attempt<T = ()> = core::result::Result<T, Problem>;

macro_rules! problem {
    ($($text:tt)*) => { $crate::drivers::board::Problem::new(format_args!($($text)*)) };
}
use problem;

impl Problem {
    fn new(text: fmt::Arguments) -> Self {
        Self { text: text_of(&text).unwrap_or_default(), is_in_use: false }
    }

    fn report(self, device: &Device, fault: Fault) -> Fault {
        device.report(fault, format_args!("{}", str::from_utf8(&self.text).unwrap_or_default()))
    }
}

#[derive(Clone, Copy)]
struct Settings(&'static Device);

impl Settings {
    fn text(self, key: &CStr) -> Option<&'static str> {
        self.0.setting(key)?.to_str().ok()
    }

    fn required(self, key: &CStr) -> Attempt<&'static str> {
        self.text(key)
            .ok_or_else(|| problem!("it has no {key:?}\n  help: give one in the device file's [board]"))
    }

    fn number(self, key: &CStr) -> Attempt<u64> {
        let text = self.required(key)?;
        text.parse().map_err(|_| problem!("the setting {key:?} is `{text}`, which is no whole number"))
    }

    fn nanoseconds(self, milliseconds_key: &CStr) -> Attempt<u64> {
        Ok(self.number(milliseconds_key)?.saturating_mul(NS_PER_MS))
    }

    fn is_serial(self) -> Attempt<bool> {
        match self.text(c"transport") {
            None => Ok(self.0.setting(c"serial").is_some()),
            Some(name @ ("uio" | "serial")) => Ok(name == "serial"),
            Some(other) => Err(problem!("the transport is `{other}`, and must be `uio` or `serial`")),
        }
    }
}

fn variable(name: &CStr, otherwise: &'static str) -> &'static str {
    environment(name).and_then(|text| str::from_utf8(text).ok()).unwrap_or(otherwise)
}

fn sys_root() -> &'static str {
    variable(c"CLBAKE_SYS_ROOT", "/sys")
}

fn dev_root() -> &'static str {
    variable(c"CLBAKE_DEV_ROOT", "/dev")
}

/// The first line of a sysfs attribute.
fn attribute(path: impl Display, line: &mut [u8; 256]) -> Option<&str> {
    let count = File::to_read(path).ok()?.read(line).ok()?;
    str::from_utf8(&line[..count]).ok()?.lines().next()
}

fn open_and_lock(path: impl Display) -> Attempt<File> {
    let file = File::device(&path).map_err(|error| problem!("cannot open {path}: {error}"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(Errno::WOULD_BLOCK) => {
            Err(Problem { is_in_use: true, ..problem!("{path} is in use by another process") })
        }
        Err(error) => Err(problem!("cannot lock {path}: {error}")),
    }
}

/// Tries until it succeeds, finds the device in use, or runs out of time.
fn persist<T>(limit_ns: u64, mut attempt: impl FnMut() -> Attempt<T>) -> Attempt<T> {
    let end = now_ns().saturating_add(limit_ns);
    loop {
        match attempt() {
            Err(problem) if !problem.is_in_use && now_ns() < end => files::sleep(20 * NS_PER_MS),
            result => return result,
        }
    }
}

/// Keeps other processes from looking at a fabric while this one loads it. The device's own lock
/// cannot, since its node may be away meanwhile.
fn take_turn(limit_ns: u64) -> Attempt<Option<File>> {
    let Ok(folder) = File::to_read(dev_root()) else { return Ok(None) };
    persist(limit_ns, || match folder.try_lock() {
        Err(Errno::WOULD_BLOCK) => Err(problem!("another process is still loading an FPGA")),
        _ => Ok(()),
    })?;
    Ok(Some(folder))
}

enum Link {
    Uio(Uio),
    Serial(Serial),
}

/// Locked against other processes until it is dropped.
pub struct Board {
    device: &'static Device,
    link: Link,
    /// While a load may yet mend what is wrong.
    is_quiet: bool,
}

/// Succeeds if the board holds the design that the driver wants.
pub type Check<'a> = &'a dyn Fn(&mut Board) -> Result;

impl Board {
    /// Succeeds if the board is there, or a load may bring it. It touches nothing.
    pub fn probe(device: &'static Device) -> Result {
        let settings = Settings(device);
        let probe = || match settings.is_serial()? {
            true => Serial::find(settings).map(drop),
            false if Loader::of(settings)?.is_some_and(|loader| loader.may_make_node()) => Ok(()),
            false => Uio::find(settings).map(drop),
        };
        probe().map_err(|problem| problem.report(device, Fault::Failed))
    }

    /// Loads the bitstream, unless `check` finds that design there already. With no check it always does.
    pub fn open(device: &'static Device, check: Option<Check>) -> Result<Self> {
        let (settings, failed) = (Settings(device), |problem: Problem| problem.report(device, Fault::Failed));
        let loader = Loader::of(settings).map_err(failed)?;
        let _turn = settings.nanoseconds(c"load-time-limit-ms").and_then(take_turn).map_err(failed)?;
        if let Some(loader) = &loader {
            match Self::connect(settings, true) {
                Err(problem) if problem.is_in_use => return Err(failed(problem)),
                Ok(mut board) => {
                    // An access to a fabric with no design may hang the bus.
                    if !loader.is_fabric_empty() && check.is_some_and(|check| check(&mut board).is_ok()) {
                        return Ok(Self { is_quiet: false, ..board });
                    }
                }
                Err(_) => {}
            }
            loader.load().map_err(failed)?;
        }
        let patience = if loader.is_some() { APPEARING_NS } else { 0 };
        let mut board = persist(patience, || Self::connect(settings, false)).map_err(failed)?;
        check.map_or(Ok(()), |check| check(&mut board))?;
        Ok(board)
    }

    fn connect(settings: Settings, is_quiet: bool) -> Attempt<Self> {
        let link = match settings.is_serial()? {
            true => Link::Serial(Serial::open(settings)?),
            false => Link::Uio(Uio::open(settings)?),
        };
        Ok(Self { device: settings.0, link, is_quiet })
    }

    /// As [`Device::report`], but silent in a check before a load.
    pub fn report(&self, fault: Fault, text: fmt::Arguments) -> Fault {
        if self.is_quiet { fault } else { self.device.report(fault, text) }
    }

    fn or_lost(&self, attempt: Attempt) -> Result {
        attempt.map_err(
            |problem| if self.is_quiet { Fault::Lost } else { problem.report(self.device, Fault::Lost) },
        )
    }

    /// The offset is in bytes, and a multiple of 4. Any failure is [`Fault::Lost`].
    pub fn read(&mut self, offset: u32, words: &mut [u32]) -> Result {
        let attempt = match &mut self.link {
            Link::Uio(uio) => uio.read(offset, words),
            Link::Serial(serial) => serial.read(offset, words),
        };
        self.or_lost(attempt)
    }

    pub fn word(&mut self, offset: u32) -> Result<u32> {
        let mut word = [0];
        self.read(offset, &mut word).and(Ok(word[0]))
    }

    /// Each word is written once, in order.
    pub fn write(&mut self, offset: u32, words: &[u32]) -> Result {
        let attempt = match &mut self.link {
            Link::Uio(uio) => uio.write(offset, words),
            Link::Serial(serial) => serial.write(offset, words),
        };
        self.or_lost(attempt)
    }

    /// Returns at an interrupt, at the time-out, or sooner. The caller then asks the design how it stands.
    pub fn wait_for_interrupt(&mut self, timeout_ns: u64) -> Result {
        match &self.link {
            Link::Uio(uio) if uio.has_interrupt => self.or_lost(uio.wait(timeout_ns)),
            _ => {
                files::sleep(timeout_ns.min(NS_PER_MS / 4));
                Ok(())
            }
        }
    }
}
