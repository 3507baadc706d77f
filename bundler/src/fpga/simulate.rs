//! `clbake sim`: runs a command with a design's model where the board would be.
//!
//! The command gets a `/sys` and a `/dev` of its own, so it cannot reach a real board by mistake.

use std::env;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use fs_err::os::unix::fs::symlink;

use super::model::Model;
use crate::cache::Cache;
use crate::cli::exit_code;
use crate::device::{Description, Device};
use crate::files;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Port {
    /// The UIO transport, on the AXI4-Lite port and the interrupt
    Uio,
    /// The serial transport, on the UART's pins. It is slower, and suits any executable
    Serial,
}

#[derive(clap::Args)]
pub struct Simulate {
    /// A built-in device or a device file, with an [overlay] or a [simulation]
    #[arg(long, default_value = "overlay", value_name = "NAME|FILE.toml")]
    device: String,
    /// How the command reaches the design [default: uio on x86-64, or else serial]
    #[arg(long)]
    port: Option<Port>,
    /// Write a VCD waveform
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "trace.vcd")]
    trace: Option<PathBuf>,
    /// The cache's folder [default: $XDG_CACHE_HOME/clbake]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Simulate {
    /// Gives the command's exit status.
    pub fn run(&self) -> Result<ExitCode> {
        let description = Device::describe(&self.device)?;
        let has_uio = cfg!(target_arch = "x86_64");
        let port = self.port.unwrap_or(if has_uio { Port::Uio } else { Port::Serial });
        ensure!(
            port == Port::Serial || has_uio,
            "UIO can be simulated only on x86-64\n  help: give --port serial"
        );
        let model = Model::of(&description, self.trace.is_some(), &Cache::open(self.cache_dir.as_deref())?)?;
        ensure!(
            port == Port::Uio || model.has_uart,
            "`{}` has no UART\n  help: give --port uio",
            description.name
        );

        let scratch = files::scratch()?;
        let root = fs_err::canonicalize(scratch.path())?;
        fs_err::create_dir(root.join("dev"))?;
        let mut simulator = Command::new(model.simulator());
        simulator
            .arg(port.name())
            .arg(root.join("dev/uio0"))
            .arg(self.trace.as_deref().unwrap_or(Path::new("")));
        let mut simulator = simulator.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(simulator.stdout.take().context("the simulator has no output")?);
        // The design's own `$display` goes to the user.
        let mut lines = output.lines().map_while(Result::ok).filter_map(|line| {
            line.strip_prefix("clbake-sim ").map(str::to_owned).or_else(|| {
                eprintln!("{line}");
                None
            })
        });
        let node = lines.next().context("the simulator did not start")?;

        let (program, arguments) = self.command.split_first().context("no command is given")?;
        let mut command = Command::new(program);
        connect(command.args(arguments), port, &node, &root, &description, &model)?;
        let (status, counts) = std::thread::scope(|scope| {
            let counts = scope.spawn(|| lines.last());
            let status = command.status().with_context(|| format!("cannot run `{}`", program.display()));
            drop(simulator.stdin.take());
            (status, counts.join().ok().flatten().unwrap_or_default())
        });
        let (status, ended) = (status?, simulator.wait()?);
        let counts: Vec<u64> = counts.split(' ').filter_map(|count| count.parse().ok()).collect();
        let [cycles, busy, traffic] = counts[..] else { bail!("the simulator ended early ({ended})") };
        let busy = if model.tells_busy { format!(", {busy} of them busy") } else { String::new() };
        let unit = if port == Port::Uio { "AXI accesses" } else { "bytes on the UART" };
        eprintln!("clbake sim: {cycles} cycles{busy}; {traffic} {unit}");
        if traffic == 0 {
            eprintln!(
                "warning: the command never reached the device\n  \
                 help: bake it with `--device {}`; a static or emulated executable needs `--port serial`",
                self.device
            );
        }
        Ok(exit_code(status))
    }
}

impl Port {
    fn name(self) -> &'static str {
        if self == Self::Uio { "uio" } else { "serial" }
    }
}

/// Lays out `/sys` and `/dev` under `root`, and points the command at them.
fn connect(
    command: &mut Command,
    port: Port,
    node: &str,
    root: &Path,
    device: &Description,
    model: &Model,
) -> Result<()> {
    command.env("CLBAKE_SYS_ROOT", root.join("sys")).env("CLBAKE_DEV_ROOT", root.join("dev"));
    let mut settings = vec![("transport", port.name()), ("loader", "none")];
    if port == Port::Serial {
        symlink(node, root.join("dev/ttyUSB0"))?;
        settings.extend([("serial", "/dev/ttyUSB0"), ("link-time-limit-ms", "60000")]);
    } else {
        let name = device.board.clone().unwrap_or_default().uio_name().to_owned();
        let size = format!("{:#018x}", model.window_bytes.next_multiple_of(4096));
        for (attribute, text) in
            [("name", name), ("maps/map0/size", size), ("maps/map0/offset", "0x0".to_owned())]
        {
            files::write_whole(
                &root.join("sys/class/uio/uio0").join(attribute),
                format!("{text}\n").as_bytes(),
            )?;
        }
        // The cache's path may have a space or a colon, which would split the list.
        symlink(model.preload(), root.join("uio.so"))?;
        let inherited = env::var_os("LD_PRELOAD").filter(|list| !list.is_empty());
        let libraries: Vec<_> = inherited.into_iter().chain([root.join("uio.so").into()]).collect();
        command.env("LD_PRELOAD", libraries.join(":".as_ref())).env("CLBAKE_SIM_NODE", node);
    }
    for (key, value) in settings {
        let name = format!("CLBAKE_{}_{key}", device.name).to_ascii_uppercase();
        command.env(name.replace(|next: char| !next.is_ascii_alphanumeric(), "_"), value);
    }
    Ok(())
}
