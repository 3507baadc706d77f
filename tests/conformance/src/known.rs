//! The known failures, and the results that differ from them.

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::results::Results;
use crate::suites::Suite;
use crate::verdict::Verdict;

pub const FILE: &str = "tests/conformance/known-failures.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Known {
    fails: Vec<Entry>,
    skips: Vec<Entry>,
    varies: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    suite: String,
    /// With none, the entry holds everywhere.
    board: Option<String>,
    tests: Vec<String>,
    reason: String,
}

fn reason<'k>(entries: &'k [Entry], suite: &Suite, name: &str) -> Option<&'k str> {
    let lists = |entry: &&Entry| entry.suite == suite.name && entry.tests.iter().any(|test| test == name);
    Some(&entries.iter().find(lists)?.reason)
}

impl Known {
    pub fn load(board: Option<&str>) -> Result<Self> {
        let mut known: Self = toml::from_str(include_str!("../known-failures.toml")).context(FILE)?;
        for entries in [&mut known.fails, &mut known.skips, &mut known.varies] {
            entries.retain(|entry| entry.board.is_none() || entry.board.as_deref() == board);
        }
        Ok(known)
    }

    pub fn varies(&self, suite: &Suite, test: &str) -> bool {
        reason(&self.varies, suite, test).is_some()
    }

    /// A line for each case of `test` whose verdict is not the expected one.
    pub fn surprises(&self, suite: &Suite, test: &str, results: &Results) -> Vec<String> {
        let mut found = Vec::new();
        for (case, &verdict) in results.clbake.get(test).into_iter().flatten() {
            let name = if case.is_empty() { test.to_owned() } else { format!("{test}::{case}") };
            let peer = results.peer.get(test).and_then(|cases| cases.get(case)).copied();
            let (fails, skips) = (reason(&self.fails, suite, &name), reason(&self.skips, suite, &name));
            let is_expected = match verdict {
                Verdict::Pass => fails.is_none() && skips.is_none(),
                Verdict::Skip => {
                    fails.is_none()
                        && (skips.is_some() || !suite.explains_skips || peer != Some(Verdict::Pass))
                }
                Verdict::Fail => fails.is_some(),
                Verdict::Miss | Verdict::Crash | Verdict::Timeout => false,
            };
            if !is_expected {
                let peer = peer.map(|peer| format!("; PoCL: {peer:?}")).unwrap_or_default();
                let listed = fails.or(skips).map(|reason| format!("; listed because: {reason}"));
                found.push(format!("{name}: {verdict:?}{peer}{}", listed.unwrap_or_default()));
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Verdict::{Crash, Fail, Miss, Pass, Skip};
    use crate::verdict::single;

    #[test]
    fn new_failures_and_new_passes_both_show() {
        let known: Known = toml::from_str(
            "fails = [{ suite = 's', tests = ['bad'], reason = 'r' }]\n\
             skips = [{ suite = 's', tests = ['absent'], reason = 'r' }]",
        )
        .unwrap();
        let suite = Suite::new("s", Vec::new());
        let surprises = |test: &str, own, peer| {
            let verdicts = |verdict| [(test.to_owned(), single(verdict))].into();
            !known
                .surprises(&suite, test, &Results { clbake: verdicts(own), peer: verdicts(peer) })
                .is_empty()
        };
        for (test, own, peer) in
            [("good", Pass, Fail), ("good", Skip, Skip), ("bad", Fail, Pass), ("absent", Skip, Pass)]
        {
            assert!(!surprises(test, own, peer), "{test} {own:?}");
        }
        for (test, own) in
            [("good", Fail), ("good", Miss), ("good", Skip), ("bad", Pass), ("bad", Crash), ("absent", Pass)]
        {
            assert!(surprises(test, own, Pass), "{test} {own:?}");
        }
    }

    #[test]
    fn every_entry_has_a_reason() {
        let Known { fails, skips, varies } = Known::load(None).unwrap();
        for entry in fails.iter().chain(&skips).chain(&varies) {
            assert!(!entry.reason.is_empty() && !entry.tests.is_empty(), "{}", entry.suite);
        }
    }
}
