//! The command that runs the differential test.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use clbake_differential::{Arithmetic, Comparison, Device, Failure, Kernel, Tester, Variant};
use clbake_harness::{Baker, Peer, load_suite};

/// Seeds whose quotient by this is the same share a program, a kind of arithmetic and a forced width.
const BATCH: u32 = 40;
const WIDTHS: [u32; 5] = [8, 64, 4, 32, 16];

/// Generates kernels and checks that every ISA and gang width gives the bits that width 1 gives.
///
/// Each kernel is baked for each ISA at the cost model's width. Two programs in seven are also baked
/// for one ISA at a forced width.
#[derive(Parser)]
struct Options {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many kernels to generate
    #[arg(long, default_value_t = 1000)]
    count: u32,
    /// Test only these devices, such as x86-64-v3, aarch64 under QEMU, or overlay [default: this machine's ISAs]
    #[arg(long, value_delimiter = ',')]
    device: Vec<String>,
    /// Force each of these widths on each device, in place of the usual choice
    #[arg(long, value_delimiter = ',')]
    width: Vec<u32>,
    /// Check width 1 against PoCL, from POCL_PREFIX or else installed with micromamba
    #[arg(long, conflicts_with = "width")]
    against_pocl: bool,
    /// Test the cases in this folder, such as a reproducer, in place of generated kernels
    #[arg(long, value_name = "DIR", conflicts_with_all = ["seed", "count"])]
    suite: Option<PathBuf>,
    /// Only write the kernels and their launches into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "suite")]
    emit: Option<PathBuf>,
    /// Shrink at most this many failures
    #[arg(long, default_value_t = 3, value_name = "N")]
    shrink: u32,
    /// Start no new batch after this many failures
    #[arg(long, default_value_t = 20, value_name = "N")]
    most_failures: u32,
    /// Batches to run at once [default: one a core]
    #[arg(long)]
    jobs: Option<usize>,
    /// The clbake to test [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    clbake: Option<PathBuf>,
    /// Where bundles and reproducers go
    #[arg(long, default_value = "build", value_name = "DIR")]
    build: PathBuf,
    /// Further arguments for `clbake build`, such as --disable NAME
    #[arg(last = true)]
    bake: Vec<String>,
}

impl Options {
    fn devices(&self) -> Vec<Device> {
        let wanted =
            |device: &Device| self.device.is_empty() || self.device.iter().any(|name| name == device.name);
        let emulated = Device::emulated().into_iter().filter(|_| !self.device.is_empty());
        Device::all().into_iter().chain(emulated).filter(wanted).collect()
    }

    fn arithmetic(&self, batch: u32) -> Arithmetic {
        match batch % 4 {
            _ if self.against_pocl => Arithmetic::Portable,
            1 => Arithmetic::Native,
            // RV64GC has no sub-groups, and the overlay none of the optional features.
            2 if self.device.iter().all(|name| name != "riscv64" && name != "overlay") => {
                Arithmetic::Optional
            }
            _ => Arithmetic::Portable,
        }
    }

    fn kernels(&self, seeds: Range<u32>) -> Vec<Kernel> {
        let kernels = seeds.map(|seed| Kernel::generate(seed, self.arithmetic(seed / BATCH)));
        let devices = self.devices();
        let fit = |kernel: Kernel, device: &Device| match *device {
            Device::OVERLAY => kernel.for_overlay(),
            _ if device.is_armv7() => kernel.for_armv7(),
            _ => Some(kernel),
        };
        kernels.filter_map(|kernel| devices.iter().try_fold(kernel, fit)).collect()
    }

    /// Without a batch, every width is forced on every device.
    fn comparisons(&self, batch: Option<u32>) -> Vec<Comparison> {
        let portable = batch.is_some_and(|batch| self.arithmetic(batch) != Arithmetic::Native);
        let devices = self.devices();
        let mut comparisons = Vec::new();
        for (index, &device) in devices.iter().enumerate() {
            let mut widths = vec![None];
            let mut reference = Variant::Clbake { device: device.reference(portable), width: Some(1) };
            match batch.map(|batch| batch as usize) {
                _ if self.against_pocl => (widths, reference) = (vec![Some(1)], Variant::Pocl),
                _ if device == Device::OVERLAY => {}
                _ if !self.width.is_empty() => widths = self.width.iter().copied().map(Some).collect(),
                Some(batch) if batch % 7 < 2 && batch % devices.len() == index => {
                    widths.push(Some(WIDTHS[batch % WIDTHS.len()]))
                }
                Some(_) => {}
                None => widths.extend(WIDTHS.map(Some)),
            }
            let compared = |width| Comparison { subject: Variant::Clbake { device, width }, reference };
            comparisons.extend(widths.into_iter().map(compared));
        }
        comparisons
    }

    fn tester(&self, job: usize) -> Result<Tester> {
        Ok(Tester {
            baker: Baker::new(self.clbake.as_deref())?.with(&self.bake),
            pocl: self.against_pocl.then(|| Peer::Pocl.runtime(&self.build)).transpose()?,
            folder: std::path::absolute(self.build.join(format!("differential/job-{job}")))?,
        })
    }
}

/// The state that the jobs share.
struct Campaign<'a> {
    options: &'a Options,
    seeds: Mutex<Range<u32>>,
    tested: AtomicU32,
    failed: AtomicU32,
    start: Instant,
}

impl Campaign<'_> {
    fn next_batch(&self) -> Option<Range<u32>> {
        let mut seeds = self.seeds.lock().ok()?;
        let batch = seeds.start..seeds.end.min((seeds.start / BATCH + 1).saturating_mul(BATCH));
        seeds.start = batch.end;
        (!batch.is_empty() && self.failed.load(Ordering::Relaxed) < self.options.most_failures)
            .then_some(batch)
    }

    fn work(&self, tester: &Tester) -> Result<()> {
        while let Some(seeds) = self.next_batch() {
            let comparisons = self.options.comparisons(Some(seeds.start / BATCH));
            let kernels = self.options.kernels(seeds);
            for failure in tester.compare_kernels(&kernels, &comparisons)? {
                self.report(tester, &kernels[failure.index], &failure)?;
            }
            let before = self.tested.fetch_add(kernels.len() as u32, Ordering::Relaxed);
            if before / 1000 != (before + kernels.len() as u32) / 1000 {
                eprintln!("{}", self.progress());
            }
        }
        Ok(())
    }

    fn report(&self, tester: &Tester, kernel: &Kernel, failure: &Failure) -> Result<()> {
        let folder = self.options.build.join(format!("differential/failures/{}", kernel.seed));
        kernel.save(&folder)?;
        println!("FAILED seed {}: {}\n  reproducer: --suite {}", kernel.seed, failure.why, folder.display());
        if self.failed.fetch_add(1, Ordering::Relaxed) < self.options.shrink {
            tester.shrink(kernel, failure)?.save(&folder)?;
        }
        Ok(())
    }

    fn progress(&self) -> String {
        let [tested, failed] = [&self.tested, &self.failed].map(|count| count.load(Ordering::Relaxed));
        let seconds = self.start.elapsed().as_secs_f64();
        format!(
            "{tested} kernels, {failed} failed, in {seconds:.0} s ({:.1} a second)",
            f64::from(tested) / seconds
        )
    }
}

fn test_generated(options: &Options, seeds: Range<u32>) -> Result<bool> {
    let (tested, failed) = Default::default();
    let campaign = &Campaign { options, seeds: Mutex::new(seeds), tested, failed, start: Instant::now() };
    let jobs = options.jobs.unwrap_or(thread::available_parallelism()?.get()).max(1);
    let testers = (0..jobs).map(|job| options.tester(job)).collect::<Result<Vec<_>>>()?;
    thread::scope(|scope| {
        let jobs: Vec<_> = testers.iter().map(|tester| scope.spawn(|| campaign.work(tester))).collect();
        jobs.into_iter()
            .try_for_each(|job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    println!("{}", campaign.progress());
    Ok(campaign.failed.load(Ordering::Relaxed) == 0)
}

fn main() -> Result<ExitCode> {
    clbake_harness::serve_if_worker()?;
    let options = Options::parse();
    let seeds = options.seed..options.seed.saturating_add(options.count);
    if let Some(folder) = &options.emit {
        options.kernels(seeds).iter().try_for_each(|kernel| kernel.save(folder))?;
        return Ok(ExitCode::SUCCESS);
    }

    let (names, devices): (Vec<_>, _) = (
        Device::all().iter().chain(&Device::emulated()).map(|device| device.name).collect(),
        options.devices(),
    );
    ensure!(devices.len() >= options.device.len(), "--device takes these: {}", names.join(", "));
    for device in devices.iter().filter(|device| device.simulated) {
        println!("This CPU cannot run {}: its passes are tested, but lowered to AVX2.", device.name);
    }
    let passed = match &options.suite {
        Some(folder) => {
            let cases = load_suite(folder)?;
            let failures = options.tester(0)?.compare_cases(&cases, &options.comparisons(None))?;
            failures
                .iter()
                .for_each(|failure| println!("FAILED {}: {}", cases[failure.index].name, failure.why));
            println!("{} cases, {} failed", cases.len(), failures.len());
            failures.is_empty()
        }
        None => test_generated(&options, seeds)?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
