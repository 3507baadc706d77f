//! Running cases on other processors: under QEMU, or on the FPGA overlay's RTL.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use opencl3::memory::CL_MEM_OBJECT_BUFFER;

use crate::argument::{Argument, Direction};
use crate::launch::describe_image;
use crate::{Case, Measurement, Outcomes, Output, output_of};

/// A Linux target, with Debian's tools for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Board {
    pub name: &'static str,
    /// GCC's triple.
    pub target: &'static str,
    /// For `--device`.
    pub device: &'static str,
    pub qemu: &'static str,
    /// The least that QEMU can be and still run the device's code.
    pub cpu: &'static str,
}

impl Board {
    pub const AARCH64: Self = Self::generic("aarch64", "aarch64-linux-gnu", "qemu-aarch64", "cortex-a53");
    pub const ARMV7: Self = Self::generic("armv7", "arm-linux-gnueabihf", "qemu-arm", "cortex-a8");
    pub const RISCV64: Self = Self::generic("riscv64", "riscv64-linux-gnu", "qemu-riscv64", "rv64");
    pub const RISCV64_V: Self = Self {
        name: "riscv64-v",
        device: concat!(env!("CARGO_MANIFEST_DIR"), "/riscv64-v.toml"),
        cpu: "rv64,v=true,vlen=128,vext_spec=v1.0",
        ..Self::RISCV64
    };
    pub const ALL: [Self; 4] = [Self::AARCH64, Self::ARMV7, Self::RISCV64, Self::RISCV64_V];

    const fn generic(
        name: &'static str,
        target: &'static str,
        qemu: &'static str,
        cpu: &'static str,
    ) -> Self {
        Self { name, target, device: name, qemu, cpu }
    }

    /// For `clbake build`.
    pub fn arguments(self) -> [String; 2] {
        [format!("--target={}", self.target), format!("--device={}", self.device)]
    }

    pub fn compiler(self) -> String {
        format!("{}-gcc", self.target)
    }

    /// For [`Self::qemu`], before the program's name.
    pub fn qemu_arguments(self) -> [String; 4] {
        ["-cpu".to_owned(), self.cpu.to_owned(), "-L".to_owned(), format!("/usr/{}", self.target)]
    }
}

/// An FPGA overlay with room for the tests' kernels.
pub const OVERLAY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../e2e/tests/fpga/roomy.toml");

/// `player.c`, linked with one bundle.
#[derive(Clone, Debug)]
pub struct Player {
    /// The program that runs it, and that program's first arguments.
    launcher: (PathBuf, Vec<String>),
    pub executable: PathBuf,
    /// Beside the thread that waits.
    pub workers: u32,
    pub qemu_options: Vec<String>,
}

impl Player {
    /// `out` is the output folder of `clbake build`.
    pub(crate) fn link(board: Board, out: &Path) -> Result<Self> {
        let launcher = (board.qemu.into(), board.qemu_arguments().into());
        Self::link_with(Command::new(board.compiler()).arg("-static"), launcher, out)
    }

    pub(crate) fn link_with(cc: &mut Command, launcher: (PathBuf, Vec<String>), out: &Path) -> Result<Self> {
        fs::write(out.join("player.c"), include_str!("player.c"))?;
        let arguments = "-Wall -Werror -Iinclude player.c libkernels.a -lm -o player";
        output_of(cc.args(arguments.split(' ')).current_dir(out))?;
        Ok(Self {
            launcher,
            executable: out.canonicalize()?.join("player"),
            workers: 1,
            qemu_options: Vec::new(),
        })
    }

    /// Gives each case a new outcome, which has no times.
    pub fn run(&self, cases: &[Case], outcomes: &Outcomes) -> Result<()> {
        let (job, results) = (outcomes.folder().join("job"), outcomes.folder().join("results"));
        let log = File::create(outcomes.log())?;
        let launches = cases.iter().map(Launch::of).collect::<Result<Vec<_>>>()?;
        let mut waiting = &launches[..];
        while !waiting.is_empty() {
            let counts = [self.workers as usize, waiting.len()].map(word);
            let parts =
                counts.iter().map(|count| &count[..]).chain(waiting.iter().map(|launch| &*launch.bytes));
            fs::write(&job, parts.collect::<Vec<_>>().concat())?;
            fs::write(&results, [])?;
            let (launcher, arguments) = &self.launcher;
            let mut command = Command::new(launcher);
            command.args(arguments).args(&self.qemu_options);
            command.args([&self.executable, &job, &results]).current_dir(outcomes.folder());
            let ended = command.stdout(log.try_clone()?).output();
            let ended = ended.with_context(|| format!("cannot start {}", launcher.display()))?;
            let written = fs::read(&results)?;
            let mut unread = &written[..];
            while let Some(launch) = waiting.split_off_first() {
                let Some(outputs) = launch.take_outputs(&mut unread) else {
                    let errors = String::from_utf8_lossy(&ended.stderr);
                    outcomes
                        .put(launch.case, &Err(format!("crashed ({}): {}", ended.status, errors.trim())))?;
                    break;
                };
                outcomes.put(launch.case, &Ok(Measurement { outputs, ..Measurement::default() }))?;
            }
        }
        Ok(())
    }
}

/// A case as `player.c` reads it: 64-bit numbers, and bytes after their count.
struct Launch<'a> {
    case: &'a Case,
    bytes: Vec<u8>,
    /// With their first contents.
    outputs: Vec<Output>,
}

fn word(number: usize) -> [u8; 8] {
    (number as u64).to_le_bytes()
}

impl<'a> Launch<'a> {
    fn of(case: &'a Case) -> Result<Self> {
        let mut launch = Self { case, bytes: Vec::new(), outputs: Vec::new() };
        launch.blob(&fs::read(&case.source)?).blob(case.options.as_bytes()).blob(case.kernel.as_bytes());
        for sizes in case.range()? {
            launch.numbers(&[sizes.len()]).numbers(&sizes);
        }
        let arguments = case.arguments()?;
        launch.numbers(&[case.disturb_float_mode.into(), case.memory as usize, arguments.len()]);
        for (index, argument) in arguments.into_iter().enumerate() {
            launch.argument(index, argument)?;
        }
        Ok(launch)
    }

    /// Each starts with its kind, as `player.c` numbers them.
    fn argument(&mut self, index: usize, argument: Argument) -> Result<&mut Self> {
        let array = match argument {
            Argument::Value(bytes) => return Ok(self.numbers(&[0]).blob(&bytes)),
            Argument::Local { bytes } => return Ok(self.numbers(&[1, bytes])),
            Argument::Unused { bytes } => return Ok(self.numbers(&[2, bytes])),
            Argument::Same(earlier) => return Ok(self.numbers(&[3, earlier])),
            Argument::Array(array) => array,
        };
        let is_output = array.direction != Direction::In;
        self.numbers(&[4 + usize::from(is_output)]).blob(&array.contents);
        match array.channels.map(|channels| describe_image(&array, channels)).transpose()? {
            None => self.numbers(&[CL_MEM_OBJECT_BUFFER as usize]),
            Some((format, shape)) => {
                let kinds = [shape.image_type, format.image_channel_order, format.image_channel_data_type];
                let extents = [shape.image_width, shape.image_height, shape.image_depth];
                self.numbers(&kinds.map(|kind| kind as usize)).numbers(&extents)
            }
        };
        self.outputs.extend(is_output.then_some(Output {
            argument: index,
            scalar: array.scalar,
            bytes: array.contents,
        }));
        Ok(self)
    }

    fn numbers(&mut self, numbers: &[usize]) -> &mut Self {
        self.bytes.extend(numbers.iter().copied().flat_map(word));
        self
    }

    fn blob(&mut self, bytes: &[u8]) -> &mut Self {
        self.numbers(&[bytes.len()]).bytes.extend_from_slice(bytes);
        self
    }

    /// None where the player did not finish this case.
    fn take_outputs(&self, unread: &mut &[u8]) -> Option<Vec<Output>> {
        let take = |output: &Output| {
            Some(Output { bytes: unread.split_off(..output.bytes.len())?.to_vec(), ..*output })
        };
        let outputs = self.outputs.iter().map(take).collect::<Option<_>>()?;
        unread.split_off_first().map(|_| outputs)
    }
}
