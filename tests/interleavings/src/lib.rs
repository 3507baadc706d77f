//! Runs the runtime's real code under shuttle, which chooses a thread before each atomic operation.
//!
//! The linker's `--wrap` hands this crate the threads, futexes and clock of the C library. The
//! runtime's state is static and its workers never end, so each schedule has a process of its own.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_long, c_ulong, c_void};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicUsize};

use runtime as _;
use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
use shuttle::thread::{self, Thread};

/// A schedule that takes more steps has a thread that spins for ever.
const MOST_STEPS: usize = 2_000_000;
const CPUS: u32 = 3;
const SYS_FUTEX: c_long = 202;
const FUTEX_WAIT_PRIVATE: usize = 128;
/// The runtime polls for 200 µs before it sleeps, so both happen.
const NS_A_READING: i64 = 70_000;

static SLEEPERS: Mutex<BTreeMap<usize, Vec<Thread>>> = Mutex::new(BTreeMap::new());

/// Stays with one thread for runs of random length, as a fault often needs one thread to stall
/// while another goes far. The seed also sets how long the runs are.
struct Runs {
    state: u64,
    mean_run: u64,
}

impl Scheduler for Runs {
    fn new_execution(&mut self) -> Option<Schedule> {
        Some(Schedule::new(self.state))
    }

    fn next_task(&mut self, runnable: &[&Task], current: Option<TaskId>, _: bool) -> Option<TaskId> {
        // A parked thread is offered too, but waking it for nothing would hide a lost wake-up.
        let ready: Vec<_> = runnable.iter().filter(|task| task.runnable()).map(|task| task.id()).collect();
        let stays = !self.next_u64().is_multiple_of(self.mean_run);
        current
            .filter(|id| stays && ready.contains(id))
            .or(Some(ready[self.next_u64() as usize % ready.len()]))
    }

    fn next_u64(&mut self) -> u64 {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.state >> 33
    }
}

/// Runs `scenario`, which must end the process, under one schedule.
#[unsafe(no_mangle)]
extern "C" fn run_scheduled(scenario: extern "C" fn(), seed: u64) {
    let mut config = shuttle::Config::new();
    config.stack_size = 1 << 20;
    config.max_steps = shuttle::MaxSteps::FailAfter(MOST_STEPS);
    config.failure_persistence = shuttle::FailurePersistence::None;
    shuttle::Runner::new(Runs { state: seed, mean_run: 2 << (seed % 7) }, config).run(move || scenario());
}

#[unsafe(no_mangle)]
fn offer_a_switch() {
    thread::sleep(std::time::Duration::ZERO);
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_pthread_create(
    id: &mut usize,
    _: *const c_void,
    main: extern "C" fn(usize) -> usize,
    argument: usize,
) -> c_int {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    *id = COUNT.fetch_add(1, Relaxed);
    thread::spawn(move || main(argument));
    0
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_syscall(number: c_long, word: &AtomicU32, operation: usize, value: u32) -> c_long {
    if number != SYS_FUTEX {
        return -1;
    }
    let address = word.as_ptr().addr();
    let sleeps =
        || SLEEPERS.lock().unwrap()[&address].iter().any(|other| other.id() == thread::current().id());
    offer_a_switch();
    if operation as u32 as usize != FUTEX_WAIT_PRIVATE {
        let woken: Vec<_> = (SLEEPERS.lock().unwrap().get_mut(&address).into_iter())
            .flat_map(|sleepers| sleepers.drain(..sleepers.len().min(value as usize)))
            .collect();
        woken.iter().for_each(Thread::unpark);
    } else if word.load(Relaxed) == value {
        SLEEPERS.lock().unwrap().entry(address).or_default().push(thread::current());
        while sleeps() {
            thread::park();
        }
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_clock_gettime(_: c_int, time: &mut [i64; 2]) -> c_int {
    static NOW_NS: AtomicI64 = AtomicI64::new(1);
    let now = NOW_NS.fetch_add(NS_A_READING, Relaxed);
    *time = [now / 1_000_000_000, now % 1_000_000_000];
    0
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_sched_getaffinity(_: c_int, _: usize, first_word: &mut c_ulong) -> c_int {
    *first_word = (1 << CPUS) - 1;
    0
}

macro_rules! without_effect {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            0
        }
    )*};
}
without_effect!(__wrap_sched_getcpu __wrap_pthread_setaffinity_np __wrap_pthread_setschedparam);
