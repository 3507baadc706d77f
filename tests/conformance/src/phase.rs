//! One run of a suite's tests, each in a process of its own.
//!
//! A phase is carried out by a second copy of this program, so that `clbake record` or a runtime's
//! environment can wrap all of it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use crate::suites::{Suite, Test};
use crate::verdict::{Cases, Verdict, single};

const JOB_VARIABLE: &str = "CLBAKE_CONFORMANCE_PHASE";

/// By test.
pub type Verdicts = BTreeMap<String, Cases>;

#[derive(Serialize, Deserialize)]
pub struct Phase {
    pub suite: Suite,
    /// The tests run in it and log to it.
    pub folder: PathBuf,
    /// Where clients keep their own caches.
    pub client_cache: PathBuf,
    pub seconds_for_a_test: u64,
    /// No test starts after this long.
    pub seconds_in_all: Option<u64>,
}

/// In a process that [`Phase::run`] started, carries out the phase.
pub fn serve_if_asked() -> Option<Result<()>> {
    let job = env::var_os(JOB_VARIABLE)?;
    let serve = || toml::from_str::<Phase>(&fs::read_to_string(job)?)?.serve();
    Some(serve())
}

pub fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", folder.display()))
        }
        _ => Ok(()),
    }
}

impl Phase {
    /// `wrap` makes the command that runs the program at a path.
    pub fn run(&self, wrap: impl FnOnce(&Path) -> Command) -> Result<Verdicts> {
        fs::create_dir_all(&self.folder)?;
        let job = self.folder.join("phase.toml");
        fs::write(&job, toml::to_string(self)?)?;
        let mut command = wrap(&env::current_exe()?);
        let status = command.env(JOB_VARIABLE, &job).status().with_context(|| format!("{command:?}"))?;
        ensure!(status.success(), "{command:?} ended with {status}");
        Ok(toml::from_str(&fs::read_to_string(self.verdicts_file())?)?)
    }

    fn verdicts_file(&self) -> PathBuf {
        self.folder.join("verdicts.toml")
    }

    fn serve(&self) -> Result<()> {
        for (path, text) in &self.suite.files {
            let path = self.folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            fs::write(path, text)?;
        }
        let label = self.folder.file_name().unwrap_or_default().display();
        let (start, mut verdicts) = (Instant::now(), Verdicts::new());
        for test in &self.suite.tests {
            if self.seconds_in_all.is_some_and(|seconds| start.elapsed().as_secs() >= seconds) {
                break;
            }
            let started = Instant::now();
            let cases = self.run_test(test).with_context(|| format!("cannot run {}", test.name))?;
            let worst = cases.values().min_by_key(|verdict| (!verdict.is_failure(), **verdict));
            let (name, seconds) = (&test.name, started.elapsed().as_secs_f32());
            eprintln!(
                "{} {label}: {name}: {:?} in {seconds:.1} s",
                self.suite.name,
                worst.context("no case")?
            );
            verdicts.insert(test.name.clone(), cases);
        }
        Ok(fs::write(self.verdicts_file(), toml::to_string(&verdicts)?)?)
    }

    fn run_test(&self, test: &Test) -> Result<Cases> {
        let stem = test.name.replace(['/', ' '], "_");
        let log_path = self.folder.join(format!("{stem}.log"));
        let misses = self.folder.join(format!("{stem}.misses"));
        remove_folder(&misses)?;
        let log = File::create(&log_path)?;
        let mut command = Command::new(&test.program);
        command.args(&test.arguments).current_dir(test.folder.as_ref().unwrap_or(&self.folder));
        command.envs(&self.suite.variables).env("XDG_CACHE_HOME", &self.client_cache);
        command.env("CLBAKE_MISSES", &misses).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", test.program.display()))?;
        let Some(status) = wait(&mut child, self.seconds_for_a_test)? else {
            return Ok(single(Verdict::Timeout));
        };
        if status.code().is_none() {
            return Ok(single(Verdict::Crash));
        }
        let mut cases = test.judge.read(&String::from_utf8_lossy(&fs::read(log_path)?), status.success());
        if misses.exists() {
            cases.insert(String::new(), Verdict::Miss);
        }
        Ok(cases)
    }
}

/// Waits a second at a time, so that a run which is suspended and resumed loses no test.
fn wait(child: &mut Child, seconds: u64) -> Result<Option<ExitStatus>> {
    for _ in 0..seconds {
        if let Some(status) = child.wait_timeout(Duration::from_secs(1))? {
            return Ok(Some(status));
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Judge;

    #[test]
    fn crashes_hangs_and_misses_are_told_apart() {
        let folder = env::temp_dir().join(format!("clbake-phase-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        let phase = Phase {
            suite: Suite::new("shell", Vec::new()),
            client_cache: folder.join("cache"),
            folder,
            seconds_for_a_test: 2,
            seconds_in_all: None,
        };
        for (script, expected) in [
            ("echo done", Verdict::Pass),
            ("echo other", Verdict::Fail),
            ("echo done; kill -KILL $$", Verdict::Crash),
            ("echo done; exec sleep 600", Verdict::Timeout),
            ("echo done; mkdir \"$CLBAKE_MISSES\"", Verdict::Miss),
        ] {
            let judge = Judge::Words { wanted: vec!["done".into()], unwanted: Vec::new() };
            let test = Test::new("script", "sh", ["-c", script], judge);
            assert_eq!(phase.run_test(&test).unwrap(), single(expected), "{script}");
        }
        remove_folder(&phase.folder).unwrap();
    }
}
