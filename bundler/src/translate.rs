//! The first stage of a bake: each program's identity, and its bitcode for each device.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use clbake_compiler::SourceFiles;
use clbake_format::Digest;
use clbake_format::bundle::{Step, entry_id};
use clbake_format::lookup::Request;

use crate::device::Device;
use crate::frontend::Clang;
use crate::includes::{self, Header, without_dots};
use crate::input::with_place;
use crate::jobs::Jobs;
use crate::program::{Action, Program, Source, explain_options};

pub struct Translated<'p> {
    pub program: &'p Program,
    pub step: Step,
    pub source: Digest,
    pub key: Digest,
    pub id: Digest,
    pub options: String,
    pub include_options: String,
    pub denormals_are_zero: bool,
    pub debug_info: bool,
    /// SPIR-V has no trace of the option that asks for this.
    pub uniform_groups: bool,
    /// What any device read, other than header programs.
    pub headers: Vec<Header>,
    /// One for each device.
    pub units: Vec<Unit>,
}

/// A program on one device, before the kernel compiler.
pub struct Unit {
    /// None where clang found an error.
    pub modules: Option<Vec<Arc<Bitcode>>>,
    pub diagnostics: String,
}

pub struct Bitcode {
    pub bytes: Vec<u8>,
    pub digest: Digest,
    pub files: SourceFiles,
}

impl<'p> Translated<'p> {
    fn new(program: &'p Program, request: &Request, headers: Vec<Header>, units: Vec<Unit>) -> Self {
        let Request { step, source, key, .. } = *request;
        let id = entry_id(&key, headers.iter().map(Header::record));
        let include_options =
            if headers.is_empty() { String::new() } else { request.options.includes().to_string() };
        Self {
            program,
            step,
            source,
            key,
            id,
            options: request.options.keyed().to_string(),
            include_options,
            denormals_are_zero: request.options.has("-cl-denorms-are-zero"),
            debug_info: request.options.has("-g"),
            uniform_groups: request.options.has("-cl-uniform-work-group-size"),
            headers,
            units,
        }
    }
}

/// Programs with sources come first, in order, and each link after its inputs.
pub fn translate_all<'p>(
    programs: &'p [Program],
    devices: &[Device],
    clang: &Clang,
    jobs: &Jobs,
) -> Result<Vec<Translated<'p>>> {
    let sources: Vec<_> = programs.iter().filter_map(|program| Some((program, program.source()?))).collect();
    let mut translated = jobs.map("parsing", &sources, |&(program, source)| {
        translate(program, source, devices, clang).map_err(|error| with_place(&program.describe(), error))
    })?;
    add_links(programs, devices.len(), &mut translated)?;
    Ok(translated)
}

/// Calls `using` with the request that an application would make for a program.
pub fn with_request<R>(program: &Program, using: impl FnOnce(&Request) -> Result<R>) -> Result<R> {
    let header_programs =
        program.source().iter().flat_map(|source| &source.header_programs).collect::<Vec<_>>();
    let header_programs: Vec<_> =
        header_programs.iter().map(|(name, text)| (name.as_str(), &text[..])).collect();
    let request = match &program.action {
        Action::Build(source) => Request::build(&source.text, &program.options),
        Action::Compile(source) => Request::compile(&source.text, &program.options, &header_programs),
        Action::Link(inputs) => Request::link(inputs, &program.options),
    };
    using(&request.map_err(explain_options)?)
}

fn translate<'p>(
    program: &'p Program,
    source: &Source,
    devices: &[Device],
    clang: &Clang,
) -> Result<Translated<'p>> {
    let plain = |path: &str| without_dots(Path::new(path));
    let header_programs: Vec<_> = source.header_programs.iter().map(|(name, _)| plain(name)).collect();
    let is_file = |header: &Header| {
        !header.file.as_ref().is_some_and(|file| header_programs.contains(&plain(&file.path)))
    };
    with_request(program, |request| {
        let (mut headers, mut units) = (Vec::new(), Vec::new());
        for device in devices {
            if !device.description.has_compiler() {
                units.push(Unit { modules: Some(Vec::new()), diagnostics: String::new() });
                continue;
            }
            let (module, read) = clang.translate(source, &request.options, device)?;
            includes::merge(&mut headers, read, is_file);
            let bitcode =
                |bytes: Vec<u8>| Bitcode { digest: Digest::of(&bytes), bytes, files: source.file_names() };
            let modules = module.bitcode.map(|bytes| vec![Arc::new(bitcode(bytes))]);
            units.push(Unit { modules, diagnostics: module.diagnostics });
        }
        Ok(Translated::new(program, request, headers, units))
    })
}

fn add_links<'p>(
    programs: &'p [Program],
    devices: usize,
    translated: &mut Vec<Translated<'p>>,
) -> Result<()> {
    let names = |done: &Translated, index| {
        [Some(done.id), done.program.recorded_id].into_iter().flatten().map(move |id| (id, index))
    };
    let mut by_id: BTreeMap<_, _> =
        translated.iter().zip(0..).flat_map(|(done, index)| names(done, index)).collect();
    let mut waiting: Vec<_> = programs
        .iter()
        .filter_map(|program| match &program.action {
            Action::Link(inputs) => Some((program, inputs)),
            _ => None,
        })
        .collect();
    // A library may be the input of a further link.
    while !waiting.is_empty() {
        let ready: Vec<_> =
            waiting.extract_if(.., |(_, ids)| ids.iter().all(|id| by_id.contains_key(id))).collect();
        if ready.is_empty() {
            bail!(
                "{} links a program that is in no recording\n  \
                 help: give every recording that the application's bundle was baked from, or record it again",
                waiting[0].0.describe()
            );
        }
        for (program, ids) in ready {
            let inputs: Vec<&Translated> = ids.iter().map(|id| &translated[by_id[id]]).collect();
            let linked = link(program, &inputs, devices)?;
            by_id.extend(names(&linked, translated.len()));
            translated.push(linked);
        }
    }
    Ok(())
}

fn link<'p>(program: &'p Program, inputs: &[&Translated], devices: usize) -> Result<Translated<'p>> {
    const MOST_MODULES: usize = 1 << 16;
    let unit = |device: usize| {
        let modules: Option<Vec<_>> =
            inputs.iter().map(|input| input.units[device].modules.as_deref()).collect();
        let (modules, problem) = match modules {
            Some(lists) if lists.iter().map(|list| list.len()).sum::<usize>() <= MOST_MODULES => {
                (Some(lists.concat()), String::new())
            }
            Some(_) => (None, format!("error: a link takes at most {MOST_MODULES} compiled objects\n")),
            None => (None, "error: an input of this link did not compile\n".to_owned()),
        };
        Unit { modules, diagnostics: problem }
    };
    // An input's id here differs from the recorded one where this device reads other headers.
    let ids: Vec<_> = inputs.iter().map(|input| input.id).collect();
    let request = Request::link(&ids, &program.options)
        .map_err(|error| with_place(&program.describe(), explain_options(error)))?;
    let linked = Translated::new(program, &request, Vec::new(), (0..devices).map(unit).collect());
    Ok(Translated { uniform_groups: inputs.iter().all(|input| input.uniform_groups), ..linked })
}
