//! The few declarations of the C library that the runtime uses.

use core::ffi::{c_char, c_int, c_long, c_uint, c_ulong, c_void};

#[cfg(target_arch = "x86_64")]
pub const SYS_FUTEX: c_long = 202;
#[cfg(any(target_arch = "aarch64", target_arch = "riscv64"))]
pub const SYS_FUTEX: c_long = 98;
#[cfg(any(target_arch = "arm", target_arch = "x86"))]
pub const SYS_FUTEX: c_long = 240;
pub const FUTEX_WAIT_PRIVATE: c_int = 128;
pub const FUTEX_WAKE_PRIVATE: c_int = 129;

#[cfg(not(target_arch = "x86_64"))]
pub const AT_HWCAP: c_ulong = 16;
pub const CLOCK_MONOTONIC: c_int = 1;
pub const SC_PAGESIZE: c_int = 30;
pub const SC_PHYS_PAGES: c_int = 85;
pub const SC_LEVEL2_CACHE_SIZE: c_int = 191;
pub const SC_LEVEL3_CACHE_SIZE: c_int = 194;

pub const PROT_NONE: c_int = 0;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MS_ASYNC: c_int = 1;
pub const MADV_HUGEPAGE: c_int = 14;

pub const SCHED_OTHER: c_int = 0;
pub const SCHED_FIFO: c_int = 1;
pub const PRIO_PROCESS: c_int = 0;
pub const PTHREAD_CREATE_DETACHED: c_int = 1;
pub const SIG_SETMASK: c_int = 2;
/// SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV and SIGSYS.
pub const FAULT_SIGNALS: [c_int; 6] = [4, 5, 7, 8, 11, 31];

#[repr(C)]
pub struct Timespec {
    pub seconds: c_long,
    pub nanoseconds: c_long,
}

/// The start of a `dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    address_and_name: [usize; 2],
    pub segments: *const Segment,
    pub segment_count: u16,
}

/// An ELF program header, in which the size in memory is the sixth word for either class.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    between: [usize; 4],
    pub memory_bytes: usize,
    rest: [u32; 2],
}

pub const PT_TLS: u32 = 7;

/// Room for a `pthread_attr_t` or a `sigset_t` of any C library.
pub type Opaque = [u64; 16];

/// musl's `sched_param` has reserved fields after the priority.
pub type SchedParam = [c_int; 12];

pub type ThreadMain = extern "C" fn(*mut c_void) -> *mut c_void;

#[link(name = "c")]
unsafe extern "C" {
    pub static stdout: *mut c_void;
    pub static stderr: *mut c_void;

    pub safe fn abort() -> !;
    #[cfg(not(target_arch = "x86_64"))]
    pub safe fn getauxval(kind: c_ulong) -> c_ulong;
    pub safe fn getpid() -> c_int;
    pub safe fn sched_getcpu() -> c_int;

    pub safe fn sysconf(name: c_int) -> c_long;
    pub safe fn getpriority(which: c_int, who: c_uint) -> c_int;
    pub safe fn setpriority(which: c_int, who: c_uint, nice: c_int) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int;
    pub fn secure_getenv(name: *const c_char) -> *const c_char;

    pub fn malloc(bytes: usize) -> *mut u8;
    pub fn calloc(count: usize, bytes: usize) -> *mut u8;
    pub fn posix_memalign(block: *mut *mut u8, align: usize, bytes: usize) -> c_int;
    pub safe fn msync(start: usize, bytes: usize, flags: c_int) -> c_int;
    pub fn free(block: *mut u8);
    pub fn mmap(
        at: *mut u8,
        bytes: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: Offset,
    ) -> *mut u8;
    pub fn munmap(at: *mut u8, bytes: usize) -> c_int;
    pub fn mprotect(at: *mut u8, bytes: usize, protection: c_int) -> c_int;
    pub fn madvise(at: *mut u8, bytes: usize, advice: c_int) -> c_int;

    pub fn fopen(path: *const u8, mode: *const c_char) -> *mut c_void;
    pub fn fread(into: *mut u8, size: usize, count: usize, file: *mut c_void) -> usize;
    pub fn fwrite(from: *const u8, size: usize, count: usize, file: *mut c_void) -> usize;
    pub fn ferror(file: *mut c_void) -> c_int;
    pub fn fflush(file: *mut c_void) -> c_int;
    pub fn fclose(file: *mut c_void) -> c_int;
    pub fn mkdir(path: *const u8, mode: c_uint) -> c_int;
    pub fn rename(from: *const u8, to: *const u8) -> c_int;
    pub fn unlink(path: *const u8) -> c_int;

    pub fn sigfillset(set: *mut Opaque) -> c_int;
    pub fn sigdelset(set: *mut Opaque, signal: c_int) -> c_int;
    pub fn dl_iterate_phdr(
        visit: extern "C" fn(&LoadedObject, usize, &mut usize) -> c_int,
        data: &mut usize,
    ) -> c_int;
    pub fn sched_getaffinity(pid: c_int, bytes: usize, set: *mut c_ulong) -> c_int;
}

// A library of its own before glibc 2.34.
#[link(name = "pthread")]
unsafe extern "C" {
    pub safe fn pthread_self() -> usize;
    pub safe fn pthread_atfork(
        prepare: extern "C" fn(),
        parent: extern "C" fn(),
        child: extern "C" fn(),
    ) -> c_int;
    pub fn pthread_attr_init(attributes: *mut Opaque) -> c_int;
    pub fn pthread_attr_destroy(attributes: *mut Opaque) -> c_int;
    pub fn pthread_attr_setstacksize(attributes: *mut Opaque, bytes: usize) -> c_int;
    pub fn pthread_attr_setdetachstate(attributes: *mut Opaque, state: c_int) -> c_int;
    pub fn pthread_create(
        id: *mut usize,
        attributes: *const Opaque,
        main: ThreadMain,
        arg: *mut c_void,
    ) -> c_int;
    pub fn pthread_sigmask(how: c_int, set: *const Opaque, old: *mut Opaque) -> c_int;
    pub fn pthread_setaffinity_np(id: usize, bytes: usize, set: *const c_ulong) -> c_int;
    pub fn pthread_setschedparam(id: usize, policy: c_int, parameter: *const SchedParam) -> c_int;
    pub fn pthread_setname_np(id: usize, name: *const c_char) -> c_int;
}

#[cfg(target_env = "musl")]
pub type Offset = i64;
#[cfg(not(target_env = "musl"))]
pub type Offset = c_long;
