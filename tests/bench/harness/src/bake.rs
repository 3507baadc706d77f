//! Baking the programs of some cases with the `clbake` command.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::{Board, Case, OVERLAY, Outcomes, Player, Repeat, Runtime, output_of};

/// A `clbake` executable, and the arguments to add to its `build`.
#[derive(Clone, Debug)]
pub struct Baker {
    clbake: PathBuf,
    arguments: Vec<String>,
}

#[derive(Serialize)]
struct Manifest<'a> {
    program: Vec<Program<'a>>,
}

#[derive(Serialize)]
struct Program<'a> {
    source: &'a Path,
    options: &'a str,
}

impl Baker {
    /// Without a path, takes the `clbake` beside the running program.
    pub fn new(clbake: Option<&Path>) -> Result<Self> {
        let clbake = match clbake {
            Some(path) => std::path::absolute(path)?,
            None => std::env::current_exe()?.with_file_name("clbake"),
        };
        ensure!(clbake.is_file(), "no {}: build it with `cargo build -p clbake`", clbake.display());
        Ok(Self { clbake, arguments: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        &self.clbake
    }

    pub fn with<T: ToString>(&self, arguments: impl IntoIterator<Item = T>) -> Self {
        let mut baker = self.clone();
        baker.arguments.extend(arguments.into_iter().map(|argument| argument.to_string()));
        baker
    }

    /// Bakes every program of the cases into `out`, or none.
    pub fn build<'a>(&self, cases: impl IntoIterator<Item = &'a Case>, out: &Path) -> Result<Runtime> {
        self.with(["--icd"]).run(cases, out)?;
        Ok(Runtime::with_vendors(&out.canonicalize()?.join("vendors")))
    }

    /// Likewise, for another processor.
    pub fn build_for(&self, board: Board, cases: &[Case], out: &Path) -> Result<Player> {
        self.with(board.arguments()).run(cases, out)?;
        Player::link(board, out)
    }

    /// Likewise, for [`OVERLAY`] under `clbake sim`, which reaches it through `port`.
    pub fn build_for_overlay(&self, port: &str, cases: &[Case], out: &Path) -> Result<Player> {
        self.with(["--device", OVERLAY]).run(cases, out)?;
        let cache = self.arguments.iter().skip_while(|argument| *argument != "--cache-dir").take(2);
        let sim = ["sim", "--device", OVERLAY, "--port", port].into_iter().chain(cache.map(String::as_str));
        let launcher = (self.clbake.clone(), sim.chain(["--"]).map(str::to_owned).collect());
        // A kernel that divides doubles in software can take many million cycles.
        Player::link_with(Command::new("cc").arg("-DSECONDS_FOR_A_CASE=1200"), launcher, out)
    }

    fn run<'a>(&self, cases: impl IntoIterator<Item = &'a Case>, out: &Path) -> Result<()> {
        let programs: BTreeSet<_> = cases.into_iter().map(Case::program).collect();
        let program = programs.into_iter().map(|(source, options)| Program { source, options }).collect();
        let manifest = out.with_added_extension("toml");
        fs::create_dir_all(out.parent().unwrap_or(out))?;
        fs::write(&manifest, toml::to_string(&Manifest { program })?)?;
        let mut command = Command::new(&self.clbake);
        command.args(["build", "--manifest"]).arg(manifest).arg("-o").arg(out);
        output_of(command.args(&self.arguments)).map(drop)
    }

    /// Bakes the programs that can be baked.
    pub fn bake(&self, cases: &[Case], out: &Path) -> Result<Baked> {
        let error = match self.build(cases, out) {
            Ok(runtime) => return Ok(Baked { runtime, built: cases.to_vec(), refused: Vec::new() }),
            Err(error) => error,
        };
        let programs: Vec<_> = cases.chunk_by(|a, b| a.program() == b.program()).collect();
        let (mut built, mut refused) = (Vec::new(), Vec::new());
        for cases in &programs {
            let alone = match programs.len() {
                1 => Some(format!("{error:#}")),
                _ => self.build(*cases, out).err().map(|error| format!("{error:#}")),
            };
            match alone {
                None => built.extend_from_slice(cases),
                Some(why) => refused.extend(cases.iter().map(|case| (case.clone(), why.clone()))),
            }
        }
        let runtime = if built.is_empty() { Runtime::default() } else { self.build(&built, out)? };
        Ok(Baked { runtime, built, refused })
    }
}

/// A bundle, and the cases that are in it or not.
pub struct Baked {
    pub runtime: Runtime,
    pub built: Vec<Case>,
    pub refused: Vec<(Case, String)>,
}

impl Baked {
    /// Gives each case a new outcome, which for a refused one is clbake's message.
    pub fn run(&self, repeat: Repeat, outcomes: &Outcomes) -> Result<()> {
        for (case, why) in &self.refused {
            outcomes.put(case, &Err(format!("does not build: {why}")))?;
        }
        self.runtime.run(&self.built, repeat, outcomes)
    }
}
