//! `[simulation]`, and building a design's Verilator model.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clbake_format::digest::Hasher;
use clbake_fpga_firmware::sources::SIMULATOR;
use serde::Deserialize;

use super::rtl::{self, CORE_NAME};
use super::{check_identifier, check_range};
use crate::cache::Cache;
use crate::device::Description;
use crate::files;
use crate::{input, tools};

/// Far faster than a board's, since each bit costs cycles to simulate.
const CYCLES_PER_BIT: u32 = 4;
const AXI_SIGNALS: &str = "awaddr awvalid awready wdata wstrb wvalid wready bvalid bready araddr arvalid arready rdata rvalid rready";

/// Any RTL with a 32-bit AXI4-Lite port.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Simulation {
    sources: Vec<PathBuf>,
    top: String,
    clock: String,
    reset_n: String,
    /// A port's name, with `{signal}` or `{SIGNAL}` for AXI's name in that case.
    axi: String,
    interrupt: Option<String>,
    busy: Option<String>,
    window_bytes: u32,
}

impl Default for Simulation {
    fn default() -> Self {
        let [top, clock, reset_n, axi] = ["", "clk", "resetn", "s_axi_{signal}"].map(str::to_owned);
        Self {
            sources: Vec::new(),
            top,
            clock,
            reset_n,
            axi,
            interrupt: None,
            busy: None,
            window_bytes: 4096,
        }
    }
}

impl Simulation {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.sources.is_empty() && !self.top.is_empty(), "[simulation] needs `sources` and `top`");
        ensure!(self.axi.to_lowercase().contains("{signal}"), "`axi` must hold {{signal}} or {{SIGNAL}}");
        check_range("window-bytes", self.window_bytes, 4..=1 << 30, 4)?;
        check_identifier("the module", &self.top)?;
        self.pins().iter().try_for_each(|(_, port)| check_identifier("the port", port))
    }

    /// The simulator's name for each port, and the design's.
    fn pins(&self) -> Vec<(String, String)> {
        let axi = AXI_SIGNALS.split(' ').map(|signal| {
            let upper = signal.to_uppercase();
            let port = self.axi.replace("{signal}", signal).replace("{SIGNAL}", &upper);
            (upper, port)
        });
        let others = [
            ("CLOCK", Some(&self.clock)),
            ("RESET_N", Some(&self.reset_n)),
            ("INTERRUPT", self.interrupt.as_ref()),
            ("BUSY", self.busy.as_ref()),
        ];
        axi.chain(others.into_iter().filter_map(|(pin, port)| Some((pin.to_owned(), port?.clone()))))
            .collect()
    }
}

/// A built simulator.
pub struct Model {
    folder: PathBuf,
    pub window_bytes: u32,
    pub has_uart: bool,
    pub tells_busy: bool,
}

impl Model {
    /// From the cache, or else built now.
    pub fn of(description: &Description, traces: bool, cache: &Cache) -> Result<Self> {
        let (simulation, mut files) = sources(description, cache)?;
        let has_uart = description.overlay.is_some();
        let mut header =
            format!("#define ADDRESS_MASK {}u\n", simulation.window_bytes.next_power_of_two() - 1);
        simulation.pins().iter().try_for_each(|(pin, port)| writeln!(header, "#define PIN_{pin} {port}"))?;
        if has_uart {
            writeln!(
                header,
                "#define PIN_RX uart_rx\n#define PIN_TX uart_tx\n#define CYCLES_PER_BIT {CYCLES_PER_BIT}"
            )?;
        }
        let mut arguments = verilator_arguments(&simulation.top, traces);
        let is_unit = |name: &&String| name.ends_with(".v") || name.ends_with(".sv");
        arguments.extend(files.iter().map(|(name, _)| name).filter(is_unit).map(|name| format!("./{name}")));
        files.extend(SIMULATOR.iter().map(|&(name, text)| (name.to_owned(), text.into())));
        files.push(("pins.h".to_owned(), header.into()));

        let version = tools::run(Command::new("verilator").arg("--version")).context(
            "`clbake sim` needs Verilator 5, g++ and make (on Debian, `apt-get install verilator g++ make`)",
        )?;
        let mut key = Hasher::new("model");
        key.field(version).field(arguments.join("\n"));
        files.iter().for_each(|(name, text)| _ = key.field(name).field(text));
        let model = Self {
            folder: cache.folder().join(format!("fpga/{}", key.finish())),
            window_bytes: simulation.window_bytes,
            has_uart,
            tells_busy: simulation.busy.is_some(),
        };
        fs_err::create_dir_all(&model.folder)?;
        // Whoever comes second waits for the first one's result.
        let lock = fs_err::File::create(model.folder.join("lock"))?;
        lock.file().lock()?;
        if !model.simulator().exists() {
            eprintln!("clbake: building the Verilator model of `{}`, which is then cached", description.name);
            model.build(&files, &arguments)?;
        }
        Ok(model)
    }

    pub fn simulator(&self) -> PathBuf {
        self.folder.join("simulator")
    }

    pub fn preload(&self) -> PathBuf {
        self.folder.join("uio.so")
    }

    fn build(&self, files: &[(String, Vec<u8>)], arguments: &[String]) -> Result<()> {
        // Not in the cache, whose path may have a space, which Verilator's makefiles refuse.
        let scratch = files::scratch()?;
        let folder = scratch.path();
        files.iter().try_for_each(|(name, text)| fs_err::write(folder.join(name), text))?;
        let jobs = std::thread::available_parallelism()?.to_string();
        let mut verilator = Command::new("verilator");
        verilator.current_dir(folder).args(arguments).args(["-j", &jobs]).env_remove("MAKEFLAGS");
        tools::run(&mut verilator).context("cannot build the model")?;
        if cfg!(target_arch = "x86_64") {
            let mut cc = Command::new("cc");
            tools::run(
                cc.current_dir(folder)
                    .args(["-O2", "-shared", "-fPIC", "uio_preload.c", "-o"])
                    .arg(self.preload()),
            )?;
        }
        let partial = self.folder.join("partial");
        fs_err::copy(folder.join("Design"), &partial)?;
        Ok(fs_err::rename(partial, self.simulator())?)
    }
}

fn verilator_arguments(top: &str, traces: bool) -> Vec<String> {
    // One file at -O1 builds soonest, and runs about as fast as at -O2.
    let fixed = "--cc --exe --build --prefix Design --Mdir . -O3 --x-assign fast --x-initial unique --output-split 0 \
        -MAKEFLAGS OPT_FAST=-O1 -MAKEFLAGS OPT_GLOBAL=-O0 --no-timing --timescale 1ns/1ps -DSYNTHESIS \
        -Wno-fatal -Wno-lint -Wno-style main.cpp --top-module";
    fixed.split_whitespace().chain([top]).chain(traces.then_some("--trace")).map(str::to_owned).collect()
}

/// Files by name, in the order in which they are read.
type Files = Vec<(String, Vec<u8>)>;

fn sources(description: &Description, cache: &Cache) -> Result<(Simulation, Files)> {
    if let Some(overlay) = &description.overlay {
        let files = overlay.rtl(CYCLES_PER_BIT)?.into_iter().chain([(CORE_NAME, rtl::core(cache)?)]);
        let [top, interrupt, busy] = ["overlay", "irq", "busy"].map(str::to_owned);
        let (interrupt, busy, window_bytes) = (Some(interrupt), Some(busy), overlay.window_bytes());
        let simulation = Simulation { top, interrupt, busy, window_bytes, ..Simulation::default() };
        return Ok((simulation, files.map(|(name, text)| (name.to_owned(), text.into())).collect()));
    }
    let Some(simulation) = &description.simulation else {
        bail!(
            "the device `{}` has no RTL to simulate\n  \
             help: use `overlay`, or a device file with an [overlay] or a [simulation]",
            description.name
        );
    };
    let mut seen: BTreeMap<String, &Path> = BTreeMap::new();
    let mut files = Vec::new();
    for path in &simulation.sources {
        let name = path.file_name().unwrap_or_default().to_string_lossy().replace(' ', "_");
        if let Some(other) = seen.insert(name.clone(), path) {
            bail!("{} and {} have the same name\n  help: rename one", other.display(), path.display());
        }
        files.push((name, input::read_text(path)?.into_bytes()));
    }
    Ok((simulation.clone(), files))
}
