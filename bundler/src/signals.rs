//! Names the program over which LLVM crashed, as the process cannot go on.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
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
    EARLIER_ACTIONS.get_or_init(|| SIGNALS.map(take_over));
    LAST_WORDS.set(Some(message));
    let _forget = Forget;
    work()
}

fn take_over(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the handler calls only what a handler may.
    unsafe {
        let [mut own, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
        own.sa_sigaction = on_crash as *const () as usize;
        // The thread's own stack may be what ran out.
        own.sa_flags = libc::SA_ONSTACK;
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
