//! All that the runtime asks of an operating system. A port supplies the names listed here.

#[cfg(target_os = "none")]
mod bare;
#[cfg(target_os = "linux")]
mod linux;

#[cfg(target_os = "none")]
use bare as port;
#[cfg(target_os = "linux")]
use linux as port;

#[cfg(not(any(target_os = "linux", target_os = "none")))]
compile_error!("clbake's runtime has no port to this operating system");

#[cfg(target_os = "none")]
pub use bare::{Board, io::abort};
#[cfg(target_os = "linux")]
pub use linux::memory::Pages;
#[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
pub use linux::thread::processor_features;
#[cfg(target_os = "linux")]
pub use linux::thread::{CpuSet, MAX_THREADS, Thread, abort, current_cpu, on_fork};
#[cfg(all(target_os = "linux", feature = "drivers"))]
pub use linux::{files, process::run_program};
pub use port::io::{environment, flush_output, print, read_file, replace_file, warn};
pub use port::memory::{BufferMemory, Heap, is_mapped, last_level_cache_bytes, memory_bytes};
pub use port::sync::{RawLock, now_ns, wait, wake_all};
#[cfg(feature = "record")]
pub use port::{library::load_symbol, process::process_id, process::run_process};

/// There is no operating system, and flash and RAM count for more than speed.
pub const IS_BARE: bool = cfg!(target_os = "none");
