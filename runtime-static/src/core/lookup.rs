//! Finding a program in the linked bundles, and reporting a miss.

use alloc::vec::Vec;
use core::slice;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clbake_format::bundle::{self, Step};
use clbake_format::linked::Linked;
use clbake_format::lookup::{self, Request};
use clbake_format::miss::Cause;
use clbake_format::recording;
use clbake_format::table::List;
use clbake_format::token::Token;

use super::platform::{Device, Platform};
use crate::error::{Error, Result, require};
use crate::fallible::{concat, copy_of, text_of};
use crate::os;

/// A program in a bundle, for one device.
#[derive(Clone, Copy)]
pub struct Found {
    pub bundle: &'static Linked,
    /// The device's place in the bundle.
    pub device: usize,
    pub token: Token,
    pub step: Step,
    pub kernels: List<'static, bundle::Kernel<'static>>,
    pub flushes_denormals: bool,
    /// The address of a built program's `global` variables, or 0.
    pub variables: usize,
}

impl Found {
    fn new(found: &lookup::Found<'static, &'static Linked>) -> Self {
        // In canonical options the flags come before any definition.
        let mut flags =
            found.entry.options.split_ascii_whitespace().take_while(|word| !word.starts_with("-D"));
        Self {
            bundle: found.bundle,
            device: found.device,
            token: Token::of(&found.entry),
            step: found.entry.step,
            kernels: found.build.kernels,
            variables: 0,
            flushes_denormals: flags.any(|flag| flag == "-cl-denorms-are-zero"),
        }
    }

    /// The best that the machine can run.
    pub fn code_of(
        &self,
        device: &Device,
        kernel: &bundle::Kernel<'static>,
    ) -> Option<bundle::Code<'static>> {
        kernel.code.get(device.driver.choose_variant(&self.bundle.bundle.devices.get(self.device)?)?)
    }
}

/// What came of a build on one device.
pub struct Outcome {
    /// Absent after a miss, and for a program that was recorded as failing.
    pub found: Option<Found>,
    pub log: Vec<u8>,
}

/// The recorder's bundle for a request if there is one, or else those that are linked.
fn bundles(recorded: Option<Linked>) -> Result<slice::Iter<'static, Linked>> {
    match recorded {
        // The recorder never unloads a bundle.
        Some(recorded) => Ok(copy_of(&[recorded])?.leak().iter()),
        None => Ok(Platform::get()?.bundles.iter()),
    }
}

pub fn find(device: &Device, request: &Request) -> Result<Outcome> {
    #[cfg(feature = "record")]
    let recorded = crate::record::build(request);
    #[cfg(not(feature = "record"))]
    let recorded = None;
    // A header that cannot be read for want of memory must not pass for an absent one.
    let mut read_all = Ok(());
    let mut read =
        |path: &str| os::read_file(path.as_bytes()).inspect_err(|&error| read_all = Err(error)).ok()?;
    let result = lookup::find(bundles(recorded)?, device.info.name, request, &mut read);
    read_all?;
    match result {
        Ok(found) => {
            let log = copy_of(found.build.log.as_bytes())?;
            Ok(Outcome { found: (!found.build.failed).then(|| Found::new(&found)), log })
        }
        Err(miss) => {
            require(miss.cause != Cause::OutOfMemory, Error::OutOfHostMemory)?;
            if os::IS_BARE {
                // Formatting the whole log would take several KiB of flash.
                let cure =
                    b"\n  help: `clbake inspect` lists what is baked, and `clbake record` finds the rest\n";
                let log = concat(&[b"clbake: ", miss.cause.summary().as_bytes(), cure])?;
                os::warn(&log);
                return Ok(Outcome { found: None, log });
            }
            report_miss(request, &miss.cause)?;
            Ok(Outcome { found: None, log: text_of(&miss)? })
        }
    }
}

pub fn find_binary(device: &Device, binary: &[u8]) -> Option<Found> {
    let token = Token::decode(binary)?;
    #[cfg(feature = "record")]
    let recorded = crate::record::binary(&token);
    #[cfg(not(feature = "record"))]
    let recorded = None;
    lookup::find_binary(bundles(recorded).ok()?, device.info.name, &token).as_ref().map(Found::new)
}

/// Many libraries fall back in silence, so the first miss is also told on standard error.
fn report_miss(request: &Request, cause: &Cause) -> Result {
    static TOLD: AtomicBool = AtomicBool::new(false);
    if !TOLD.swap(true, Relaxed) {
        os::warn(&text_of(&format_args!("clbake: {cause}; the build log has the cure\n"))?);
    }
    if let Some(folder) = os::environment(c"CLBAKE_MISSES") {
        let program = recording::Program::missed(request, &mut |path| os::read_file(path.as_bytes()).ok()?);
        if save(folder, &program.files()).is_none() {
            os::warn(&concat(&[b"clbake: cannot write to `", folder, b"`, which CLBAKE_MISSES names\n"])?);
        }
    }
    Ok(())
}

/// Writes files of a recording, given by their paths within `folder`, in order.
pub fn save(folder: &[u8], files: &[(impl AsRef<str>, Vec<u8>)]) -> Option<()> {
    files.iter().try_for_each(|(path, contents)| {
        os::replace_file(&concat(&[folder, b"/", path.as_ref().as_bytes()]).ok()?, contents)
    })
}
