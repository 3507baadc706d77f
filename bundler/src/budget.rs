//! A manifest's limits on what each kernel may take.

use anyhow::{Result, ensure};
use clbake_compiler::{Footprint, Kernel};
use serde::Deserialize;

use crate::compile::Outcome;
use crate::device::Device;
use crate::report::first_few;
use crate::translate::Translated;

const MOST_LISTED: usize = 20;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Budget {
    code_bytes: Option<u64>,
    stack_bytes: Option<u64>,
    scratch_bytes: Option<u64>,
}

impl Budget {
    /// These limits, and those of `outer` where there is none.
    pub fn or(self, outer: Self) -> Self {
        Self {
            code_bytes: self.code_bytes.or(outer.code_bytes),
            stack_bytes: self.stack_bytes.or(outer.stack_bytes),
            scratch_bytes: self.scratch_bytes.or(outer.scratch_bytes),
        }
    }

    fn excesses(self, kernel: &Kernel, footprint: &Footprint) -> impl Iterator<Item = String> {
        let needs = [
            ("code", footprint.code_bytes, self.code_bytes),
            ("stack", footprint.stack_bytes, self.stack_bytes),
            ("scratch", kernel.code.scratch_bytes, self.scratch_bytes),
        ];
        needs.into_iter().filter_map(|(what, needed, limit)| {
            let (name, limit) = (&kernel.signature.name, limit.filter(|&limit| needed > limit)?);
            Some(format!("kernel `{name}` needs {needed} bytes of {what}, and `{what}-bytes` allows {limit}"))
        })
    }
}

/// Fails if any kernel is over its program's budget on any instruction set.
pub fn check(programs: &[Translated], outcomes: &[Vec<Outcome>], devices: &[Device]) -> Result<()> {
    let mut lines = Vec::new();
    for (Translated { program, .. }, outcomes) in programs.iter().zip(outcomes) {
        for (outcome, device) in outcomes.iter().zip(devices) {
            for (object, variant) in outcome.iter().flatten().zip(&device.variants) {
                let kernels = object.kernels.iter().zip(&object.footprints);
                let excesses =
                    kernels.flat_map(|(kernel, footprint)| program.budget.excesses(kernel, footprint));
                lines.extend(excesses.map(|excess| {
                    format!("{excess} ({}, for {} {})", program.describe(), device.name(), variant.name)
                }));
            }
        }
    }
    ensure!(
        lines.is_empty(),
        "{}\n  help: raise the manifest's `budget`, or make the kernel smaller; a lower --gang-width \
         takes less code and stack, and a `reqd_work_group_size` less scratch",
        first_few(lines, MOST_LISTED).join("\nerror: ")
    );
    Ok(())
}
