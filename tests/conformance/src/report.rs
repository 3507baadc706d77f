//! The table of counts, in Markdown.

use crate::phase::Verdicts;
use crate::results::Results;
use crate::suites::Suite;
use crate::verdict::Verdict;

pub const HEADING: &str = "| Suite | Run | Pass | Skip | Fail | Timeout | PoCL: run | Pass | Skip | Fail | Timeout |\n\
                           |---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|";

/// The row for the selected tests out of `total`, if any has a result.
pub fn row(suite: &Suite, total: usize, results: &Results) -> Option<String> {
    let columns = |verdicts: &Verdicts| {
        let run: Vec<_> = suite.tests.iter().filter_map(|test| verdicts.get(&test.name)).collect();
        let all = || run.iter().flat_map(|cases| cases.values());
        let count = |wanted| all().filter(|verdict| **verdict == wanted).count();
        let [passes, skips, timeouts] = [Verdict::Pass, Verdict::Skip, Verdict::Timeout].map(count);
        let failures = all().count() - passes - skips - timeouts;
        (!run.is_empty())
            .then(|| format!("{} of {total} | {passes} | {skips} | {failures} | {timeouts}", run.len()))
    };
    match [&results.clbake, &results.peer].map(columns) {
        [None, None] => None,
        both => {
            let [own, peer] = both.map(|columns| columns.unwrap_or_else(|| "none | | | |".to_owned()));
            Some(format!("| {} | {own} | {peer} |", suite.name))
        }
    }
}
