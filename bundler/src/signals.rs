//! Signals: those of a crash inside LLVM, and those that are meant for a command that clbake runs.

use std::cell::Cell;
use std::ffi::c_int;
use std::process::{Child, ExitStatus};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{mem, ptr};

const SIGNALS: [c_int; 6] =
    [libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGTRAP];

static EARLIER_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static LAST_WORDS: Cell<Option<*const str>> = const { Cell::new(None) };
}

/// If `work` crashes, prints `message` and ends the process with status 1.
pub fn with_last_words<R>(message: &str, work: impl FnOnce() -> R) -> R {
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            LAST_WORDS.set(None);
        }
    }
    // The thread's own stack may be what ran out.
    let take_over = |signal| handle(signal, on_crash as *const () as usize, libc::SA_ONSTACK);
    EARLIER_ACTIONS.get_or_init(|| SIGNALS.map(take_over));
    LAST_WORDS.set(Some(message));
    let _forget = Forget;
    work()
}

/// Gives the action that it replaces.
fn handle(signal: c_int, handler: usize, flags: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and this module's handlers call only what a handler may.
    unsafe {
        let [mut own, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
        (own.sa_sigaction, own.sa_flags) = (handler, flags);
        libc::sigaction(signal, &own, &mut earlier);
        earlier
    }
}

extern "C" fn on_crash(signal: c_int) {
    if let Some(message) = LAST_WORDS.get() {
        // SAFETY: the message is set only while it is borrowed. `_exit` runs no destructor under other threads.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.cast(), (&*message).len());
            libc::_exit(1);
        }
    }
    // Not LLVM's crash, but perhaps a build script's own: it comes again, to whoever had it before.
    let earlier = EARLIER_ACTIONS.get().into_iter().flatten().zip(SIGNALS).find(|(_, own)| *own == signal);
    // SAFETY: the action is one that the system gave for this signal, or the default.
    unsafe {
        libc::sigaction(signal, earlier.map_or(&mem::zeroed(), |(action, _)| action), ptr::null_mut());
        libc::raise(signal);
    }
}

/// A parent that ignores its children's ends would otherwise hide those of clang and the linker.
pub fn expect_children() {
    // SAFETY: it sets no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// Waits for a command, which gets any request to stop. This process then outlives it, and can tidy up.
pub fn wait_passing_on(mut child: Child) -> std::io::Result<ExitStatus> {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn pass_on(signal: c_int, info: &libc::siginfo_t, _: usize) {
        // A terminal's signal has reached the child already.
        if info.si_code == libc::SI_USER && CHILD.load(Relaxed) > 0 {
            // SAFETY: a handler may call it.
            unsafe { libc::kill(CHILD.load(Relaxed), signal) };
        }
    }
    CHILD.store(child.id() as i32, Relaxed);
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        handle(signal, pass_on as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
    }
    let status = child.wait();
    CHILD.store(0, Relaxed);
    status
}
