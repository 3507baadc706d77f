//! Threads, where they run, and the life of the process.

use core::ffi::{c_uint, c_ulong, c_void};
use core::num::NonZero;
use core::ptr;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::libc;

/// The most threads that work on one launch.
pub const MAX_THREADS: usize = 256;

const WORD_BITS: usize = c_ulong::BITS as usize;

#[derive(Clone, Copy)]
pub struct CpuSet([c_ulong; 1024 / WORD_BITS]);

impl CpuSet {
    pub const EMPTY: Self = Self([0; _]);

    /// The CPUs of the main thread, which stand for the process's: the caller's may be fewer.
    pub fn of_process() -> Self {
        let mut set = Self::EMPTY;
        // SAFETY: the size is that of the set, which stays empty on failure.
        unsafe { libc::sched_getaffinity(libc::getpid(), size_of::<Self>(), set.0.as_mut_ptr()) };
        set
    }

    pub fn only(cpu: usize) -> Option<Self> {
        let mut set = Self::EMPTY;
        *set.0.get_mut(cpu / WORD_BITS)? = 1 << (cpu % WORD_BITS);
        Some(set)
    }

    pub fn without(mut self, cpu: usize) -> Self {
        if let Some(word) = self.0.get_mut(cpu / WORD_BITS) {
            *word &= !(1 << (cpu % WORD_BITS));
        }
        self
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}

/// glibc takes these out of a thread's stack.
fn thread_local_bytes() -> usize {
    extern "C" fn add(object: &libc::LoadedObject, _: usize, sum: &mut usize) -> core::ffi::c_int {
        // SAFETY: the loader lists so many headers, and holds its lock.
        let segments = unsafe { core::slice::from_raw_parts(object.segments, object.segment_count.into()) };
        *sum +=
            segments.iter().find(|segment| segment.kind == libc::PT_TLS).map_or(0, |own| own.memory_bytes);
        0
    }
    // Asked once, as after `fork` the loader's lock may be held for good.
    static KNOWN: AtomicUsize = AtomicUsize::new(0);
    if KNOWN.load(Relaxed) == 0 {
        let mut sum = 1;
        // SAFETY: `add` has the callback's type, and is given `sum`.
        unsafe { libc::dl_iterate_phdr(add, &mut sum) };
        KNOWN.store(sum, Relaxed);
    }
    KNOWN.load(Relaxed) - 1
}

/// A detached thread that runs until the process ends.
#[derive(Clone, Copy)]
pub struct Thread(pub NonZero<usize>);

impl Thread {
    /// Runs `main(argument)` on a thread that takes none of the application's signals.
    pub fn spawn(main: libc::ThreadMain, argument: usize, stack_bytes: usize) -> Option<Self> {
        let [mut attributes, mut blocked, mut callers_mask] = [libc::Opaque::default(); 3];
        let mut id = 0;
        // SAFETY: each object is large enough, and is initialised by libc before libc reads it.
        let failed = unsafe {
            libc::sigfillset(&mut blocked);
            for signal in libc::FAULT_SIGNALS {
                libc::sigdelset(&mut blocked, signal);
            }
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setstacksize(
                &mut attributes,
                stack_bytes.saturating_add(thread_local_bytes()),
            );
            libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
            libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut callers_mask);
            let failed = libc::pthread_create(&mut id, &attributes, main, argument as *mut c_void);
            libc::pthread_sigmask(libc::SIG_SETMASK, &callers_mask, ptr::null_mut());
            libc::pthread_attr_destroy(&mut attributes);
            failed
        };
        NonZero::new(id).filter(|_| failed == 0).map(Self)
    }

    /// Names the calling thread, and gives it the process's nice value in place of its creator's.
    pub fn adopt_current() {
        // SAFETY: the name ends in a NUL and is under 16 bytes.
        unsafe { libc::pthread_setname_np(libc::pthread_self(), c"clbake-worker".as_ptr()) };
        let nice = libc::getpriority(libc::PRIO_PROCESS, libc::getpid() as c_uint);
        libc::setpriority(libc::PRIO_PROCESS, 0, nice);
    }

    pub fn confine_to(self, cpus: &CpuSet) -> bool {
        // SAFETY: the thread never ends, and the size is that of the set.
        unsafe { libc::pthread_setaffinity_np(self.0.get(), size_of::<CpuSet>(), cpus.0.as_ptr()) == 0 }
    }

    /// 0 is normal scheduling, and anything above it a real-time priority.
    pub fn set_priority(self, priority: i32) -> bool {
        let policy = if priority == 0 { libc::SCHED_OTHER } else { libc::SCHED_FIFO };
        let mut parameter = libc::SchedParam::default();
        parameter[0] = priority;
        // SAFETY: the thread never ends.
        unsafe { libc::pthread_setschedparam(self.0.get(), policy, &parameter) == 0 }
    }
}

pub fn current_cpu() -> usize {
    libc::sched_getcpu() as usize
}

#[cfg(not(target_arch = "x86_64"))]
pub fn processor_features() -> c_ulong {
    libc::getauxval(libc::AT_HWCAP)
}

pub fn on_fork(prepare: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    libc::pthread_atfork(prepare, in_parent, in_child);
}

pub fn abort() -> ! {
    libc::abort()
}
