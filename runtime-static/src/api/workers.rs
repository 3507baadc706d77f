//! `clbake_configure`, where the runtime starts threads of its own.

use super::pointer::In;
use super::{Status, status};
use crate::core::platform::Platform;
use crate::core::schedule;
use crate::device::cpu::pool::{self, Settings};
use crate::error::{Error, Result, require};
use crate::fallible::collect;
use crate::os::CpuSet;

/// `clbake_config`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Config {
    size: usize,
    workers: i32,
    priority: i32,
    cpus: In<i32>,
    cpu_count: u32,
    stack_bytes: usize,
}

const DEFAULT_WORKERS: i32 = -1;

fn read_settings(config: In<Config>) -> Result<Settings> {
    let Some(size) = config.cast::<usize>().at(0) else { return Ok(Settings::DEFAULT) };
    require(size == size_of::<Config>(), Error::InvalidValue)?;
    let Config { workers, priority, cpus, cpu_count, stack_bytes, .. } = config.get()?;
    require(workers >= DEFAULT_WORKERS && (0..=99).contains(&priority), Error::InvalidValue)?;
    let only = |&cpu: &i32| usize::try_from(cpu).ok().and_then(CpuSet::only).ok_or(Error::InvalidValue);
    let cpus = collect(cpus.list(cpu_count)?.iter().map(only))?;
    Ok(Settings { workers: usize::try_from(workers).ok(), cpus, priority, stack_bytes })
}

#[unsafe(no_mangle)]
pub extern "C" fn clbake_configure(config: In<Config>) -> Status {
    status(|| {
        Platform::get()?;
        pool::configure(read_settings(config)?)?;
        schedule::flush();
        Ok(())
    })
}
