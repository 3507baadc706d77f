//! A device's code, and the launches that run it.

use clbake_format::driver::{Fault, Launch, Result};

use super::{Session, outcome};
use crate::os;

/// How long a wait may keep transfers of other buffers from the device.
const WAIT_SLICE_NS: u64 = 2_000_000;

impl Session {
    /// The driver's name for an image, which is loaded unless it is there already.
    pub fn load(self, image: &'static [u8]) -> Result<u64> {
        let key = image.as_ptr().addr();
        self.call(|table, face, state| {
            state.code.try_reserve(1).map_err(|_| Fault::NoMemory)?;
            let mut code = 0;
            match state.code.iter().rposition(|&(loaded, _)| loaded == key) {
                Some(index) => code = state.code.remove(index).1,
                None => {
                    // SAFETY: the call is the device's only one, and the image lasts.
                    let loaded =
                        table.load.map(|load| unsafe { load(face, image.as_ptr(), image.len(), &mut code) });
                    outcome(loaded)?;
                }
            }
            state.code.push((key, code));
            Ok(code)
        })
    }

    /// Unloads the least recently used image other than `kept`, and says whether there was one.
    pub fn unload_one(self, kept: &[u8]) -> Result<bool> {
        self.call(|table, face, state| {
            let Some(index) = state.code.iter().position(|&(loaded, _)| loaded != kept.as_ptr().addr())
            else {
                return Ok(false);
            };
            let (_, code) = state.code.remove(index);
            // SAFETY: the call is the device's only one, and the driver gave this name.
            table.unload.inspect(|unload| unsafe { unload(face, code) });
            Ok(true)
        })
    }

    /// Runs a kernel to its end or its time limit, and gives its time by the device's clock, or 0.
    /// The caller sees to it that no other launch is under way.
    pub fn run(self, launch: &Launch) -> Result<u64> {
        // SAFETY: the call is the device's only one, and the launch outlives the waits below.
        self.call(|table, face, _| outcome(table.launch.map(|start| unsafe { start(face, launch) })))?;
        let (mut busy_ns, mut limit_ms) = (0, None);
        let start_ns = os::now_ns();
        loop {
            // SAFETY: the call is the device's only one.
            let wait = |table: &super::Table, face, _: &mut _| unsafe {
                outcome(table.wait.map(|wait| wait(face, WAIT_SLICE_NS, &mut busy_ns)))
            };
            match self.call(wait) {
                Ok(()) => return Ok(busy_ns),
                Err(Fault::Running) => {}
                Err(Fault::Lost) => return Err(Fault::Lost),
                Err(_) => return Err(Fault::Failed),
            }
            let limit_ms = *limit_ms.get_or_insert_with(|| self.time_limit_ms());
            if limit_ms != 0 && (os::now_ns() - start_ns) / 1_000_000 >= limit_ms {
                self.device.tell(format_args!(
                    "a kernel outlasted the time limit of {limit_ms} ms\n  \
                     help: set `time-limit-ms` in the device file's `[limits]`; 0 is no limit"
                ));
                return Err(self.stop());
            }
        }
    }

    fn time_limit_ms(self) -> u64 {
        let stated = self.device.record.time_limit_ms.into();
        let Some(text) = self.device.setting(b"time-limit-ms") else { return stated };
        str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or_else(|| {
            self.device.tell(format_args!("the setting `time-limit-ms` is no whole number, and is ignored"));
            stated
        })
    }

    fn stop(self) -> Fault {
        // SAFETY: the call is the device's only one.
        let stop = |table: &super::Table, face, _: &mut _| unsafe {
            outcome(table.stop.map(|stop| stop(face))).map_err(|_| Fault::Lost)
        };
        self.call(stop).err().unwrap_or(Fault::Failed)
    }
}
