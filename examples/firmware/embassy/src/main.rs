//! The sensor filter as an Embassy task, beside one that keeps ticking while the kernel runs.

#![no_std]
#![no_main]

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use clbake_bindings::{Hooks, Queue};
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m::singleton;
use cortex_m_semihosting::{debug, hprint, hprintln};
use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;

mod programs {
    include!(concat!(env!("OUT_DIR"), "/kernels/kernels_programs.rs"));
}

const COUNT: usize = 4096;
const OVERLAP: usize = 10;
const HEAP_BYTES: usize = 32 << 10;
/// 0.1 ms at 25 MHz.
const TICK_CYCLES: u32 = 2500;

static TIMER: Signal<CriticalSectionRawMutex, ()> = Signal::new();
static TICKS: AtomicU32 = AtomicU32::new(0);

#[cortex_m_rt::exception]
fn SysTick() {
    TIMER.signal(());
}

#[embassy_executor::task]
async fn tick() {
    loop {
        TIMER.wait().await;
        TICKS.fetch_add(1, Relaxed);
    }
}

/// A sawtooth with noise and spikes.
fn read_sensor(time: u32) -> i16 {
    if time.is_multiple_of(97) {
        4095
    } else {
        (time % 512 * 6 + (time.wrapping_mul(2654435761) >> 26)) as i16
    }
}

/// FNV-1a.
fn checksum(values: &[f32]) -> u32 {
    let bytes = values.iter().flat_map(|value| value.to_le_bytes());
    bytes.fold(2166136261, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(16777619))
}

async fn filter() -> clbake_bindings::Result {
    let heap = singleton!(: [MaybeUninit<u8>; HEAP_BYTES] = [MaybeUninit::uninit(); _]).unwrap();
    // One executor's tasks never pre-empt each other, so no hook is needed.
    // SAFETY: only one task calls the runtime.
    unsafe { clbake_bindings::init(heap, None, Hooks::default()) }?;
    hprint!("bundle: ");
    clbake_bindings::bundle_hash(0)?.iter().for_each(|byte| hprint!("{:02x}", byte));
    hprintln!();

    let queue = Queue::new()?;
    let mut kernel = queue.program(&programs::FILTER)?.kernel(c"filter")?;
    let input = queue.buffer::<i16>(COUNT + OVERLAP)?;
    queue
        .write(&input, &core::array::from_fn::<_, { COUNT + OVERLAP }, _>(|time| read_sensor(time as u32)))?;
    let output = queue.buffer::<f32>(COUNT)?;
    kernel.set_buffer(0, &input)?;
    kernel.set_buffer(1, &output)?;
    kernel.set_value(2, 3.3f32 / 4096.0)?;

    let ticks_before = TICKS.load(Relaxed);
    // SAFETY: the kernel reads `OVERLAP` samples past its id, and writes at its id.
    let launch = unsafe { queue.launch(&kernel, [COUNT], Some([64])) }?;
    launch.finish(1).await?;
    hprintln!("ticks during the launch: {:#010x}", TICKS.load(Relaxed) - ticks_before);

    let mut volts = [0.0; COUNT];
    queue.read(&output, &mut volts)?;
    hprintln!("result: {:#010x}", checksum(&volts));
    Ok(())
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(TICK_CYCLES - 1);
    timer.enable_interrupt();
    timer.enable_counter();
    spawner.must_spawn(tick());

    let result = filter().await.map_err(|error| hprintln!("{}", error));
    debug::exit(result);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    hprintln!("panic");
    loop {
        debug::exit(debug::EXIT_FAILURE);
    }
}
