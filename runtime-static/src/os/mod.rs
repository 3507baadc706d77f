//! All that the runtime asks of an operating system. A port supplies the names listed here.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as port;

#[cfg(not(target_os = "linux"))]
compile_error!("clbake's runtime has no port to this operating system");

pub use port::io::{environment, flush_output, print, read_file, replace_file, warn};
pub use port::memory::{BufferMemory, Heap, Pages, last_level_cache_bytes, memory_bytes};
#[cfg(feature = "record")]
pub use port::process::{load_symbol, process_id, run_process};
pub use port::sync::{RawLock, now_ns, wait, wake_all};
#[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
pub use port::thread::processor_features;
pub use port::thread::{CpuSet, MAX_THREADS, Thread, abort, current_cpu, on_fork};
