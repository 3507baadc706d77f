//! What a bake tells its user: errors, warnings, and what is slow.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail, ensure};
use clbake_compiler::{Kernel, Remark};

use crate::compile::{Failure, Object, Outcome};
use crate::device::Device;
use crate::frontend::SOURCE_NAME;
use crate::input::with_place;
use crate::program::{Origin, Program};
use crate::translate::{Translated, Unit};

/// A mistake in a source with many sets of options would otherwise fill the screen.
const MOST_ERRORS: usize = 5;

/// Fails if a program that must build did not. Otherwise gives the warnings, each once.
pub fn check(programs: &[Translated], outcomes: &[Vec<Outcome>], devices: &[Device]) -> Result<Vec<String>> {
    check_one_meaning(programs)?;
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    if programs.is_empty() && devices.iter().all(|device| device.description.kernels.is_empty()) {
        warnings.push("warning: no program is listed, so every build will miss".to_owned());
    }
    for (translated, outcomes) in programs.iter().zip(outcomes) {
        let program = translated.program;
        for ((unit, outcome), device) in translated.units.iter().zip(outcomes).zip(devices) {
            match (outcome, &program.origin) {
                _ if !device.description.has_compiler() => {}
                (Ok(objects), origin) => {
                    if *origin == Origin::Listed && !unit.diagnostics.is_empty() {
                        warnings.push(with_file_names(program, &unit.diagnostics));
                    }
                    if *origin == Origin::Listed && kernels(objects, device).next().is_none() {
                        warnings.push(format!("warning: {} has no kernel", program.describe()));
                    }
                    warnings.extend(fallbacks(program, objects, device));
                }
                (Err(_), Origin::Recorded { built: Some(false), .. }) => {}
                (Err(_), _) if program.may_fail_on.iter().any(|name| name == device.name()) => {}
                (Err(failure), Origin::Listed) if outcomes.iter().any(Result::is_ok) => errors.push(format!(
                    "{}\n  help: if it is for the other devices alone, give it `may-fail-on = [{:?}]` in a manifest",
                    explain(program, unit, failure, device),
                    device.name()
                )),
                (Err(failure), Origin::Recorded { built: None, .. }) => warnings.push(format!(
                    "warning: {}\n  note: it will fail in the same way at run time",
                    explain(program, unit, failure, device)
                )),
                (Err(failure), _) => errors.push(explain(program, unit, failure, device)),
            }
        }
    }
    if errors.is_empty() {
        let mut seen = BTreeSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        return Ok(warnings);
    }
    bail!("{}", first_few(errors, MOST_ERRORS).join("\nerror: "))
}

/// The runtime could not tell which of two such programs an application means.
fn check_one_meaning(programs: &[Translated]) -> Result<()> {
    let mut by_id = BTreeMap::new();
    for Translated { id, program, .. } in programs {
        let first: &Program = by_id.entry(id).or_insert(*program);
        ensure!(
            first.contract == program.contract,
            "{} and {} are one program, but only one has `contract = false`\n  \
             help: set `contract` at the top of the manifest, or give each options of its own",
            first.describe(),
            program.describe()
        );
    }
    Ok(())
}

/// At most `most` of the lines, and then a count of the rest.
pub fn first_few(mut lines: Vec<String>, most: usize) -> Vec<String> {
    let more = lines.len().saturating_sub(most);
    lines.truncate(most);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    lines
}

/// What `CL_PROGRAM_BUILD_LOG` gives on each device.
pub fn build_logs(done: &Translated, outcomes: &[Outcome]) -> Vec<String> {
    done.units.iter().zip(outcomes).map(|(unit, outcome)| build_log(done.program, unit, outcome)).collect()
}

fn build_log(program: &Program, unit: &Unit, outcome: &Outcome) -> String {
    // A listed program's warnings could name this machine's folders.
    if program.origin == Origin::Listed {
        let failure =
            "error: this program does not compile for this device; see `may-fail-on` in the manifest\n";
        return if outcome.is_ok() { "" } else { failure }.to_owned();
    }
    let diagnostics = unit.diagnostics.replace(SOURCE_NAME, "<source>");
    match outcome {
        Err(Failure::Compiler(message)) => {
            format!("{diagnostics}error: {}\n", message.replace(SOURCE_NAME, "<source>"))
        }
        _ => diagnostics,
    }
}

fn explain(program: &Program, unit: &Unit, failure: &Failure, device: &Device) -> String {
    let what = format!("{}, for {}", program.describe(), device.name());
    match failure {
        Failure::FrontEnd => {
            let (diagnostics, cure) = (&unit.diagnostics, likely_cure(program, &unit.diagnostics));
            format!("cannot compile {what}:\n{}{cure}", with_file_names(program, diagnostics))
        }
        Failure::Compiler(message) => {
            with_place(&what, anyhow!(with_file_names(program, message))).to_string()
        }
    }
}

/// For errors that lie in the command rather than in the source.
fn likely_cure(program: &Program, diagnostics: &str) -> &'static str {
    const AFTER_1_2: [&str; 6] =
        ["'work_group_", "sub_group_", "'atomic_", "memory_order", "generic", "program scope variable must"];
    let is_1_2 = !program.options.contains("-cl-std=");
    match () {
        () if diagnostics.contains("' file not found") && program.origin != Origin::Listed => {
            "\n  help: the recording lacks that header; `clbake record` finds those that a macro names"
        }
        () if diagnostics.contains("' file not found") => {
            "\n  help: name the header's folder with --include-dir, or in a manifest's `include-dirs`"
        }
        () if is_1_2 && program.name.ends_with(".clcpp") => {
            "\n  help: C++ needs -cl-std=CLC++ in the build options, here and in the application"
        }
        () if is_1_2 && AFTER_1_2.iter().any(|sign| diagnostics.contains(sign)) => {
            "\n  help: the language is OpenCL C 1.2, unless the build options hold -cl-std=CL3.0"
        }
        () => "",
    }
}

/// Replaces each `<stdin>:LINE` by the file and line that it came from.
fn with_file_names(program: &Program, text: &str) -> String {
    let marker = format!("{SOURCE_NAME}:");
    let files = program.source().map(|source| source.file_names()).unwrap_or_default();
    let mut pieces = text.trim_end().split(&marker);
    let mut named = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (line, rest) =
            piece.split_at(piece.find(|next: char| !next.is_ascii_digit()).unwrap_or(piece.len()));
        named += &match line.parse().ok().and_then(|line| files.place(line)) {
            Some((path, line)) => format!("{path}:{line}{rest}"),
            None => format!("{marker}{piece}"),
        };
    }
    named
}

/// Each kernel of each variant, with the variant's name.
fn kernels<'a>(
    objects: &'a [impl AsRef<Object>],
    device: &'a Device,
) -> impl Iterator<Item = (&'a Kernel, &'a str)> {
    let variants = objects.iter().zip(&device.variants);
    variants.flat_map(|(object, variant)| {
        object.as_ref().kernels.iter().map(|kernel| (kernel, &variant.name[..]))
    })
}

fn fallbacks(program: &Program, objects: &[impl AsRef<Object>], device: &Device) -> Vec<String> {
    let mut variants: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (kernel, variant) in kernels(objects, device) {
        if let Some(reason) = &kernel.code.scalar_reason {
            variants.entry((&kernel.signature.name, reason)).or_default().push(variant);
        }
    }
    let warning = |((kernel, reason), variants): ((&String, &String), Vec<&str>)| {
        let (what, variants, reason) =
            (program.describe(), variants.join(", "), with_file_names(program, reason));
        format!(
            "warning: kernel `{kernel}` falls back to width 1: {reason} ({what}, for {} {variants})",
            device.name()
        )
    };
    variants.into_iter().map(warning).collect()
}

/// Each kernel's width, and the lines on which something slow remains.
pub fn remarks(programs: &[Translated], outcomes: &[Vec<Outcome>], devices: &[Device]) -> Vec<String> {
    let mut lines = Vec::new();
    for (Translated { program, .. }, outcomes) in programs.iter().zip(outcomes) {
        for (objects, device) in outcomes
            .iter()
            .zip(devices)
            .filter_map(|(outcome, device)| Some((outcome.as_ref().ok()?, device)))
        {
            for (kernel, variant) in kernels(objects, device) {
                let (name, width) = (&kernel.signature.name, gang_text(kernel.code.gang));
                lines.push(format!(
                    "{}: kernel `{name}`, {} {variant}: width {width}",
                    program.describe(),
                    device.name()
                ));
                lines.extend(kernel.remarks.iter().map(|Remark { place, text }| match place {
                    Some((file, line)) => with_file_names(program, &format!("  {file}:{line}: {text}")),
                    None => format!("  {text}"),
                }));
            }
        }
    }
    lines
}

/// `16`, or `16x4` for a gang that spans rows.
pub fn gang_text(gang: [u32; 3]) -> String {
    let dimensions = gang.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
    gang[..dimensions].iter().map(u32::to_string).collect::<Vec<_>>().join("x")
}
