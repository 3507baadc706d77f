//! Limits on a bake, so that no input can take a machine's time or memory without end.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// Without --compile-seconds. Real programs keep clang for a second or two, and LLVM for up to minutes.
pub const CLANG_SECONDS: u32 = 60;
pub const LLVM_SECONDS: u32 = 600;
/// Of a file, and of the files that are joined into one source.
pub const MOST_SOURCE_MIB: usize = 64;
pub const MOST_PROGRAMS: usize = 100_000;
/// Of preprocessed text, bitcode or diagnostics.
const MOST_OUTPUT_MIB: u64 = 256;
const MOST_MEMORY_GIB: u64 = 8;

const TIME_CURE: &str = "help: look for a runaway macro or `#pragma unroll`, or raise --compile-seconds";

pub fn check_program_count(count: usize) -> Result<()> {
    ensure!(
        count <= MOST_PROGRAMS,
        "there are over {MOST_PROGRAMS} programs\n  help: split them among several bundles"
    );
    Ok(())
}

/// Runs a compiler to its end, unless it goes past a limit. `seconds` counts its CPU time.
pub fn run_confined(command: &mut Command, seconds: u32) -> Result<Output> {
    let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let limits = [
        (libc::RLIMIT_CPU, seconds.into()),
        (libc::RLIMIT_DATA, MOST_MEMORY_GIB << 30),
        (libc::RLIMIT_CORE, 0),
    ];
    for (resource, most) in limits {
        let (id, mut limit) = (child.id() as libc::pid_t, libc::rlimit64 { rlim_cur: 0, rlim_max: 0 });
        // SAFETY: `limit` outlives both calls, and the id is the child's until it is waited for.
        unsafe {
            if libc::prlimit64(id, resource, std::ptr::null(), &mut limit) == 0 {
                limit.rlim_cur = limit.rlim_cur.min(most);
                libc::prlimit64(id, resource, &limit, std::ptr::null_mut());
            }
        }
    }
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (stdout, stderr) = thread::scope(|scope| {
        let stderr = scope.spawn(|| read_some(stderr));
        (read_some(stdout), stderr.join().expect("reading does not panic"))
    });
    let (status, stdout, stderr) = (child.wait()?, stdout?, stderr?);
    ensure!(
        stdout.len().max(stderr.len()) as u64 <= MOST_OUTPUT_MIB << 20,
        "the program expands to over {MOST_OUTPUT_MIB} MiB\n  help: look for a runaway macro or `#include`"
    );
    ensure!(status.signal() != Some(libc::SIGXCPU), "compiling takes over {seconds} s\n  {TIME_CURE}");
    ensure!(
        status.signal().is_none() || memchr::memmem::find(&stderr, b"LLVM ERROR: out of memory").is_none(),
        "compiling takes more memory than there is, or over {MOST_MEMORY_GIB} GiB\n  help: look for a runaway macro"
    );
    Ok(Output { status, stdout, stderr })
}

/// Closes the pipe just past the limit, which ends its writer.
fn read_some(pipe: Option<impl Read>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.map(|pipe| pipe.take((MOST_OUTPUT_MIB << 20) + 1).read_to_end(&mut bytes)).transpose()?;
    Ok(bytes)
}

/// LLVM cannot be interrupted, so past the limit this ends the process. No output has been written by then.
pub fn within<R>(seconds: u32, what: &str, work: impl FnOnce() -> R) -> R {
    let (done, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            if finished.recv_timeout(Duration::from_secs(seconds.into())) == Err(RecvTimeoutError::Timeout) {
                // Held for good, so that a second late program does not print too.
                let _stderr = std::io::stderr().lock();
                eprintln!("error: compiling takes over {seconds} s ({what})\n  {TIME_CURE}");
                // SAFETY: unlike `exit`, it runs none of LLVM's destructors under the working threads.
                unsafe { libc::_exit(1) }
            }
        });
        let _done = done;
        work()
    })
}
