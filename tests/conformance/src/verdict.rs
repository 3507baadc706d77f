//! What a test's output says of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Skip,
    Fail,
    /// It asked for a program that the bundle lacks, even if it went on to pass.
    Miss,
    Crash,
    Timeout,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        self > Self::Skip
    }
}

/// The verdicts from one process, by case. A test of one case has the empty name for it.
pub type Cases = BTreeMap<String, Verdict>;

pub fn single(verdict: Verdict) -> Cases {
    Cases::from([(String::new(), verdict)])
}

/// The ways in which suites report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Judge {
    Piglit,
    Pytest,
    Clblast,
    Cts,
    /// The output must hold all of `wanted` and none of `unwanted`.
    Words {
        wanted: Vec<String>,
        unwanted: Vec<String>,
    },
}

impl Judge {
    pub fn read(&self, output: &str, succeeded: bool) -> Cases {
        let verdict = match self {
            Self::Pytest => return pytest(output, succeeded),
            _ if !succeeded => Verdict::Fail,
            Self::Piglit => piglit(output),
            Self::Clblast => clblast(output),
            Self::Cts => cts(output),
            Self::Words { wanted, unwanted } => {
                let holds = |word: &String| output.contains(word);
                if wanted.iter().all(holds) && !unwanted.iter().any(holds) {
                    Verdict::Pass
                } else {
                    Verdict::Fail
                }
            }
        };
        single(verdict)
    }
}

fn piglit(output: &str) -> Verdict {
    match output.lines().rev().find_map(|line| line.strip_prefix("PIGLIT: {\"result\": \"")) {
        Some(result) if result.starts_with("pass") => Verdict::Pass,
        Some(result) if result.starts_with("skip") => Verdict::Skip,
        _ => Verdict::Fail,
    }
}

/// Reads the lines of `pytest -v`, such as `test_a.py::test_b[<device>-4] PASSED`.
fn pytest(output: &str, succeeded: bool) -> Cases {
    const OUTCOMES: [(&str, Verdict); 6] = [
        (" PASSED", Verdict::Pass),
        (" XPASS", Verdict::Pass),
        (" SKIPPED", Verdict::Skip),
        (" XFAIL", Verdict::Skip),
        (" FAILED", Verdict::Fail),
        (" ERROR", Verdict::Fail),
    ];
    let mut cases = Cases::new();
    for (_, line) in output.lines().filter_map(|line| line.split_once(".py::")) {
        let outcome = OUTCOMES.iter().find_map(|&(word, verdict)| Some((line.split_once(word)?.0, verdict)));
        let Some((name, verdict)) = outcome else { continue };
        // The device's name is a parameter, and differs between runtimes.
        let name = match name.split_once("<context factory").zip(name.rsplit_once(">>")) {
            Some(((before, _), (_, after))) => format!("{before}device{after}"),
            None => name.to_owned(),
        };
        cases.entry(name).and_modify(|earlier| *earlier = verdict.max(*earlier)).or_insert(verdict);
    }
    if cases.is_empty() || !succeeded && !cases.values().any(|verdict| verdict.is_failure()) {
        cases.insert(String::new(), Verdict::Fail);
    }
    cases
}

fn clblast(output: &str) -> Verdict {
    let total = |what: &str| -> u64 {
        output.lines().filter_map(|line| line.split_once(what)?.0.trim().parse::<u64>().ok()).sum()
    };
    // CLBlast counts a kernel that does not compile as a skip, and marks it with a backslash.
    let did_not_compile = output.lines().any(|line| line.contains("\x1b[35m\\") && !line.contains(" -> "));
    match total(" test(s) passed") {
        _ if did_not_compile || total(" test(s) failed") > 0 => Verdict::Fail,
        0 if output.contains("All tests skipped") => Verdict::Skip,
        0 => Verdict::Fail,
        _ => Verdict::Pass,
    }
}

/// Many CTS tests say that they have nothing to do and then report a pass. Those count as skips.
fn cts(output: &str) -> Verdict {
    const EXCUSES: [&str; 6] =
        ["skip", "not support", "unsupported", "doesn't support", "not present", "no support"];
    const LINES_OF_AN_EXCUSE: usize = 3;
    let lines: Vec<_> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if lines.iter().any(|line| line.starts_with("SKIPPED ")) {
        return Verdict::Skip;
    }
    let Some(summary) = lines.iter().position(|line| line.starts_with("PASSED ")) else {
        return Verdict::Fail;
    };
    let Some((name, body)) = lines[..summary].split_last().and_then(|(last, earlier)| {
        let name = last.rsplit(['\t', ' ']).nth(1).filter(|_| last.ends_with(" passed"))?;
        Some((name, earlier))
    }) else {
        return Verdict::Skip;
    };
    let said = body.rsplit(|line| line.strip_suffix("...") == Some(name)).next().unwrap_or_default();
    let is_excuse = |line: &&str| EXCUSES.iter().any(|excuse| line.to_lowercase().contains(excuse));
    if said.len() <= LINES_OF_AN_EXCUSE && said.iter().any(is_excuse) { Verdict::Skip } else { Verdict::Pass }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Fail, Pass, Skip};
    use super::*;

    #[test]
    fn silence_is_a_failure() {
        for judge in [Judge::Piglit, Judge::Pytest, Judge::Clblast, Judge::Cts] {
            assert_eq!(judge.read("", true), single(Fail), "{judge:?}");
        }
    }

    #[test]
    fn a_pass_needs_a_clean_exit() {
        let output = "PIGLIT: {\"subtest\": {\"a\" : \"skip\"}}\nPIGLIT: {\"result\": \"pass\" }\n";
        assert_eq!(Judge::Piglit.read(output, true), single(Pass));
        assert_eq!(Judge::Piglit.read(output, false), single(Fail));
    }

    #[test]
    fn a_cts_skip_that_reports_a_pass_is_a_skip() {
        let verdict =
            |said: &str| cts(&format!("Device: x\nmad...\n{said}\nPASSED sub-test.\nPASSED test.\n"));
        assert_eq!(verdict("float ok\nmad passed"), Pass);
        assert_eq!(verdict("mad test not supported"), Skip);
        assert_eq!(verdict("Extension cl_khr_fp16 not supported; skipping.\nmad passed"), Skip);
        assert_eq!(verdict("half: skipping\nfloat ok\ndouble ok\nint ok\nmad passed"), Pass);
    }

    #[test]
    fn a_clblast_kernel_that_does_not_compile_is_a_failure() {
        let legend = "   \x1b[35m\\\x1b[0m -> Test not executed\n";
        let counts = "   3 test(s) passed\n   1 test(s) skipped\n   0 test(s) failed\n";
        assert_eq!(clblast(&format!("{legend}{counts}")), Pass);
        assert_eq!(clblast(&format!("{legend}   \x1b[35m\\\x1b[0m\n{counts}")), Fail);
    }

    #[test]
    fn pytest_cases_are_named_without_the_device() {
        let output = "t.py::test_a[<context factory for <pyopencl.Device 'x' on 'y'>>-4] PASSED [ 50%]\n\
                      t.py::test_b FAILED [100%]\n";
        let expected = [("test_a[device-4]".to_owned(), Pass), ("test_b".to_owned(), Fail)];
        assert_eq!(pytest(output, false), Cases::from(expected));
    }
}
