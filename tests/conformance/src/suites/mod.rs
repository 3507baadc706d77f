//! The suites, as lists of commands.

mod clients;
mod cts;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::verdict::Judge;

const CLIENTS: [&str; 4] = ["tools", "piglit", "pyopencl", "clblast"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// Where it must run, if that matters.
    pub folder: Option<PathBuf>,
    pub judge: Judge,
}

impl Test {
    pub fn new<A: ToString>(
        name: &str,
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = A>,
        judge: Judge,
    ) -> Self {
        let arguments = arguments.into_iter().map(|argument| argument.to_string()).collect();
        Self { name: name.to_owned(), program: program.into(), arguments, folder: None, judge }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Suite {
    pub name: String,
    pub tests: Vec<Test>,
    pub variables: BTreeMap<String, String>,
    /// Text by path, to put in the folder in which the tests run.
    pub files: BTreeMap<String, String>,
    /// Whether to replay a second time, with the client's cache warm.
    pub replays_warm: bool,
    /// Whether a test that skips where PoCL passes must be listed.
    pub explains_skips: bool,
}

impl Suite {
    pub fn new(name: &str, tests: Vec<Test>) -> Self {
        let (variables, files) = Default::default();
        Self { name: name.to_owned(), tests, variables, files, replays_warm: false, explains_skips: true }
    }

    pub fn filtered(&self, keeps: impl Fn(&str) -> bool) -> Self {
        let mut suite = self.clone();
        suite.tests.retain(|test| keeps(&test.name));
        suite
    }
}

#[derive(clap::Args)]
pub struct Sources {
    /// Run the Khronos CTS that is built in this folder, instead of the other suites
    #[arg(long, value_name = "DIR")]
    cts: Option<PathBuf>,
    /// A virtual environment with PyOpenCL and pytest, and with PyOpenCL's tests in `test`
    #[arg(long, value_name = "DIR", default_value = "build/pyopencl")]
    pyopencl: PathBuf,
}

impl Sources {
    /// The suites with these names, or all of them.
    pub fn suites(&self, names: &[String]) -> Result<Vec<Suite>> {
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        if let Some(folder) = &self.cts {
            return cts::suites(&std::path::absolute(folder)?, &names);
        }
        let suite = |name: &&str| match *name {
            "tools" => Ok(clients::tools()),
            "piglit" => clients::piglit(),
            "pyopencl" => clients::pyopencl(&std::path::absolute(&self.pyopencl)?),
            "clblast" => clients::clblast(),
            _ => bail!("unknown suite `{name}`: name one of {}, or give --cts", CLIENTS.join(", ")),
        };
        if names.is_empty() { &CLIENTS[..] } else { &names }.iter().map(suite).collect()
    }
}
