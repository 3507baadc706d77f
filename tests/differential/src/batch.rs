//! Running many kernels as one program, comparing them, and saving those that fail.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clbake_harness::{Baker, Case, Outcome, Outcomes, Repeat, Runtime, Tolerance, save_suite};

use crate::{Device, Kernel, Variant};

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub subject: Variant,
    pub reference: Variant,
}

pub struct Failure {
    /// Among the kernels or cases that were compared.
    pub index: usize,
    pub comparison: Comparison,
    pub why: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Differs,
    SubjectFailed,
    ReferenceFailed,
}

/// Runs variants, one at a time, in a folder of its own.
pub struct Tester {
    pub baker: Baker,
    pub pocl: Option<Runtime>,
    pub folder: PathBuf,
}

impl Tester {
    /// An outcome for each case, or the reason why their programs do not build.
    fn run(&self, variant: Variant, cases: &[Case]) -> Result<Result<Vec<Outcome>, String>> {
        let (baker, out) = (self.baker.with(variant.arguments()), self.folder.join("out"));
        let outcomes = Outcomes::in_folder(&self.folder.join("outcomes"))?;
        let natively = |runtime: &Runtime| runtime.run(cases, Repeat::default(), &outcomes);
        let built = match (variant, variant.board()) {
            (Variant::Pocl, _) => Ok(natively(self.pocl.as_ref().context("PoCL was not asked for")?)),
            (Variant::Clbake { device: Device::OVERLAY, .. }, _) => {
                baker.build_for_overlay("uio", cases, &out).map(|player| player.run(cases, &outcomes))
            }
            (_, Some(board)) => {
                baker.build_for(board, cases, &out).map(|player| player.run(cases, &outcomes))
            }
            (_, None) => baker.build(cases, &out).map(|runtime| natively(&runtime)),
        };
        match built {
            Ok(ran) => ran?,
            Err(error) => return Ok(Err(format!("does not build: {error:#}"))),
        }
        let results = cases.iter().map(|case| outcomes.get(case)).collect();
        cases.iter().try_for_each(|case| outcomes.remove(case))?;
        Ok(Ok(results))
    }

    /// Halves a program that does not build, until the kernels to blame stand alone.
    fn run_kernels(&self, variant: Variant, kernels: &[Kernel]) -> Result<Vec<Outcome>> {
        let source = self.folder.join("kernels.cl");
        fs::create_dir_all(&self.folder)?;
        fs::write(&source, Kernel::program(kernels))?;
        let cases: Vec<_> = kernels.iter().map(|kernel| kernel.case_in(&source)).collect();
        match self.run(variant, &cases)? {
            Ok(outcomes) => Ok(outcomes),
            Err(why) if kernels.len() == 1 => Ok(vec![Err(why)]),
            Err(_) => {
                let (left, right) = kernels.split_at(kernels.len() / 2);
                let mut outcomes = self.run_kernels(variant, left)?;
                outcomes.extend(self.run_kernels(variant, right)?);
                Ok(outcomes)
            }
        }
    }

    /// The first failure of each kernel that has one.
    pub fn compare_kernels(&self, kernels: &[Kernel], comparisons: &[Comparison]) -> Result<Vec<Failure>> {
        compare(comparisons, |variant| self.run_kernels(variant, kernels))
    }

    /// The first failure of each case that has one.
    pub fn compare_cases(&self, cases: &[Case], comparisons: &[Comparison]) -> Result<Vec<Failure>> {
        let refused = |why: String| cases.iter().map(|_| Err(why.clone())).collect();
        compare(comparisons, |variant| Ok(self.run(variant, cases)?.unwrap_or_else(refused)))
    }

    /// The kernel without the statements that its failure does not need.
    pub fn shrink(&self, kernel: &Kernel, failure: &Failure) -> Result<Kernel> {
        kernel.shrunk(|candidate| {
            let found = self.compare_kernels(std::slice::from_ref(candidate), &[failure.comparison])?;
            // A statement that others need leaves a kernel that the front end refuses.
            let same = |new: &Failure| new.kind == failure.kind && !new.why.contains("undeclared");
            Ok(found.iter().any(same))
        })
    }
}

fn compare(
    comparisons: &[Comparison],
    mut run: impl FnMut(Variant) -> Result<Vec<Outcome>>,
) -> Result<Vec<Failure>> {
    let mut failures: Vec<Failure> = Vec::new();
    for sharing in comparisons.chunk_by(|a, b| a.reference == b.reference) {
        let expected = run(sharing[0].reference)?;
        for &comparison in sharing {
            for (index, (found, expected)) in run(comparison.subject)?.iter().zip(&expected).enumerate() {
                let is_first = failures.iter().all(|failure| failure.index != index);
                if let Some((kind, why)) = judge(comparison, found, expected).filter(|_| is_first) {
                    failures.push(Failure { index, comparison, why, kind });
                }
            }
        }
    }
    Ok(failures)
}

fn judge(comparison: Comparison, found: &Outcome, expected: &Outcome) -> Option<(Kind, String)> {
    let Comparison { subject, reference } = comparison;
    match (found, expected) {
        (_, Err(why)) => Some((Kind::ReferenceFailed, format!("{reference}: {why}"))),
        (Err(why), _) => Some((Kind::SubjectFailed, format!("{subject}: {why}"))),
        (Ok(found), Ok(expected)) => Tolerance::default()
            .difference(&found.outputs, &expected.outputs)
            .map(|difference| (Kind::Differs, format!("{subject} against {reference}: {difference}"))),
    }
}

impl Kernel {
    pub fn has_32_bit_ids(&self) -> bool {
        self.case.range().is_ok_and(|[offset, global, _]| {
            offset.iter().zip(global).all(|(offset, size)| u32::try_from(offset + size).is_ok())
        })
    }

    /// Whether it needs neither 64-bit atomics nor ids past 32 bits.
    pub fn suits_32_bits(&self) -> bool {
        self.has_32_bit_ids() && !Self::program([self]).contains("atom_add(")
    }

    /// The kernel as the FPGA overlay can run it, if it can.
    pub fn for_overlay(mut self) -> Option<Self> {
        for argument in self.case.args.iter_mut().filter(|argument| argument.starts_with("unused ")) {
            *argument = "unused uchar[1]".to_owned();
        }
        self.suits_32_bits().then_some(self)
    }

    /// The kernel as ARMv7 can run it, unless its ids need more than 32 bits.
    pub fn for_armv7(mut self) -> Option<Self> {
        // Scalar code then flushes denormals, as NEON always does.
        self.case.options += " -cl-denorms-are-zero";
        self.has_32_bit_ids().then_some(self)
    }

    fn case_in(&self, source: &Path) -> Case {
        Case { source: source.to_owned(), ..self.case.clone() }
    }

    /// Writes the kernel and its launch into a folder, which is then a suite of cases.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let source = PathBuf::from(format!("{}.cl", self.case.name));
        fs::create_dir_all(folder)?;
        fs::write(folder.join(&source), Self::program([self]))?;
        save_suite(&folder.join(source.with_extension("toml")), &[self.case_in(&source)])
    }
}

#[cfg(test)]
mod tests {
    use clbake_harness::{Measurement, Output, Scalar};

    use super::*;

    #[test]
    fn each_kernel_reports_its_first_failure() {
        let at = |width| Variant::Clbake { device: Device::all()[0], width: Some(width) };
        let wrote = |value| {
            Ok(Measurement { outputs: vec![Output::new(0, Scalar::Int, &[value])], ..Measurement::default() })
        };
        let run = |variant| {
            Ok(match variant {
                _ if variant == at(1) => vec![wrote(1.0), wrote(2.0), wrote(3.0)],
                _ if variant == at(4) => vec![wrote(1.0), wrote(9.0), wrote(3.0)],
                _ => vec![wrote(1.0), wrote(8.0), Err("crashed".to_owned())],
            })
        };
        let comparisons = [4, 8].map(|width| Comparison { subject: at(width), reference: at(1) });
        let failures = compare(&comparisons, run).unwrap();
        let blamed: Vec<_> =
            failures.iter().map(|failure| (failure.index, failure.comparison.subject)).collect();
        assert_eq!(blamed, [(1, at(4)), (2, at(8))]);
    }
}
