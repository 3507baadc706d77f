//! Compares sources with what a bundle says of its inputs. No kernel is compiled.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clbake_format::Digest;
use clbake_format::bundle::{Bundle, Entry};
use clbake_format::lookup::Request;

use crate::builder::Build;
use crate::cache::{Cache, digest_of};
use crate::device::Device;
use crate::driver::object::Drivers;
use crate::includes::{self, Directive};
use crate::manifest::Manifest;
use crate::program::{Action, Origin, Program, Source};
use crate::tables::{code_options, local_sizes_digest, meaning};
use crate::target::Triple;
use crate::translate::with_request;

pub struct Sources<'a> {
    build: &'a Build,
    manifest: Manifest,
    programs: Vec<Program>,
}

/// One bundle's comparison so far.
struct Comparison<'a> {
    bundle: &'a Bundle<'a>,
    inputs: BTreeSet<(&'a str, Digest)>,
    /// By key. One source may have thousands of entries.
    entries: BTreeMap<Digest, Vec<Entry<'a>>>,
    differences: Vec<String>,
    /// The entries that some program stands for, or would but for a difference that is told.
    explained: BTreeSet<Digest>,
    changed_names: BTreeSet<String>,
    /// A recording's name for each program, and the bundle's.
    ids: BTreeMap<Digest, Digest>,
    local_sizes: Vec<(Digest, [u32; 3])>,
}

impl<'a> Sources<'a> {
    /// Gives none if there is nothing to compare with.
    pub fn load(build: &'a Build) -> Result<Option<Self>> {
        if !build.names_inputs() {
            let Build { target, platform, code_section, .. } = build;
            let has_options = target.is_some()
                || code_section.is_some()
                || platform.report_as.is_some()
                || !platform.devices.is_empty()
                || code_options(&build.settings()?).next().is_some();
            return Ok(has_options.then(|| Self {
                build,
                manifest: Manifest::default(),
                programs: Vec::new(),
            }));
        }
        let manifest = build.load_manifest(&mut Vec::new())?;
        let programs = build.load_programs(&manifest, &mut Vec::new())?;
        Ok(Some(Self { build, manifest, programs }))
    }

    /// A line for each difference.
    pub fn compare(&self, bundle: &Bundle) -> Result<Vec<String>> {
        let inputs = bundle.inputs.iter().map(|input| (input.kind, input.digest)).collect();
        let mut entries: BTreeMap<_, Vec<_>> = BTreeMap::new();
        bundle.entries.iter().for_each(|entry| entries.entry(entry.key).or_default().push(entry));
        let (differences, explained, changed_names, ids, local_sizes) = Default::default();
        let mut comparison =
            Comparison { bundle, inputs, entries, differences, explained, changed_names, ids, local_sizes };
        self.compare_platform(&mut comparison)?;
        if self.build.names_inputs() {
            comparison.programs(&self.programs)?;
        }
        let mut seen = BTreeSet::new();
        comparison.differences.retain(|line| seen.insert(line.clone()));
        Ok(comparison.differences)
    }

    /// What the command line of the bake may have chosen.
    pub fn unstated(&self, bundle: &Bundle) -> impl Iterator<Item = String> {
        let has_target = self.build.target.is_some() || self.manifest.target.is_some();
        let target = (!has_target).then(|| format!("its target is {}", bundle.target));
        let devices = (!self.has_devices()).then(|| format!("its devices are `{}`", device_names(bundle)));
        target.into_iter().chain(devices)
    }

    fn has_devices(&self) -> bool {
        !self.build.platform.devices.is_empty() || !self.manifest.devices.is_empty()
    }

    fn compare_platform(&self, comparison: &mut Comparison) -> Result<()> {
        let (Self { build, manifest, .. }, bundle) = (self, comparison.bundle);
        let target = Triple::parse(bundle.target)?;
        let stated = build.target.as_deref().map(Triple::parse).transpose()?.or(manifest.target.clone());
        if let Some(stated) = stated.filter(|stated| *stated != target) {
            comparison.differ(format!("its target is {}, not {}", bundle.target, stated.as_str()));
        }
        let options: BTreeSet<_> = code_options(&build.settings()?).collect();
        let baked =
            bundle.inputs.iter().filter(|input| input.kind == "option").map(|input| input.name.to_owned());
        for option in options.symmetric_difference(&baked.collect()) {
            let with = if options.contains(option) { "without" } else { "with" };
            comparison.differ(format!("it was baked {with} `{option}`"));
        }
        if let Some(section) = build.code_section.as_ref().or(manifest.code_section.as_ref())
            && !comparison.has("section", Digest::of(section.as_bytes()))
        {
            comparison.differ(format!("its code is not in the section `{section}`"));
        }
        if let Some(kind) = build.platform.report_as.or(manifest.report_as)
            && bundle.devices.get(0).is_none_or(|first| first.device_type != kind.bit())
        {
            comparison.differ(format!("its first device does not report as `{}`", kind.name()));
        } else if self.has_devices() {
            let mut devices = build.platform.load(manifest, &target, &mut Vec::new())?;
            let cache = Cache::open(build.platform.cache_dir.as_deref())?;
            devices.iter_mut().try_for_each(|device| device.equip(&cache))?;
            comparison.devices(&devices, &target)?;
        }
        Ok(())
    }
}

impl Comparison<'_> {
    fn has(&self, kind: &str, digest: Digest) -> bool {
        self.inputs.contains(&(kind, digest))
    }

    fn differ(&mut self, line: String) {
        self.differences.push(line);
    }

    fn devices(&mut self, devices: &[Device], target: &Triple) -> Result<()> {
        let (baked, names) =
            (device_names(self.bundle), devices.iter().map(Device::name).collect::<Vec<_>>());
        if baked != names.join(", ") {
            self.differ(format!("its devices are `{baked}`, not `{}`", names.join(", ")));
            return Ok(());
        }
        let baker =
            self.bundle.tools.iter().find(|tool| tool.name == "clbake").map_or("", |tool| tool.version);
        let is_own = baker == env!("CARGO_PKG_VERSION");
        // A device's digest is over what it inherits too, which changes with clbake.
        let caveat = if is_own { String::new() } else { format!("; ask clbake {baker}, which baked it") };
        for device in devices {
            match &device.file {
                _ if self.has("device", digest_of(device)) => {}
                Some(file) => {
                    self.differ(format!("{}, or a file that it names, differs{caveat}", file.display()))
                }
                None if is_own => self.differ(format!("the built-in device `{}` differs", device.name())),
                None => {}
            }
        }
        for (name, object) in Drivers::build(devices, target)?.objects {
            if !self.has("driver", Digest::of(&object)) {
                self.differ(format!("the driver `{name}` differs, by its sources or its C compiler"));
            }
        }
        Ok(())
    }

    fn programs(&mut self, programs: &[Program]) -> Result<()> {
        let (mut links, sources): (Vec<_>, Vec<_>) =
            programs.iter().partition(|program| program.source().is_none());
        sources.into_iter().try_for_each(|program| self.program(program))?;
        // A library may be the input of a further link.
        while let Some(ready) = Some(self.take_ready(&mut links)).filter(|ready| !ready.is_empty()) {
            ready.iter().try_for_each(|link| self.program(link))?;
        }
        links.iter().for_each(|link| self.differ(format!("{} is not in it", link.describe())));

        for entry in self.bundle.entries.iter() {
            if !self.explained.contains(&entry.id) && !self.changed_names.contains(entry.name) {
                let options = if entry.options.is_empty() {
                    String::new()
                } else {
                    format!(" with `{}`", entry.options)
                };
                self.differ(format!("it also holds {}{options}", entry.name));
            }
        }
        let baked = self.bundle.inputs.iter().find(|input| input.kind == "sizes").map(|input| input.digest);
        if self.differences.is_empty() && local_sizes_digest(self.local_sizes.iter().copied()) != baked {
            self.differ("the `local-sizes` differ".to_owned());
        }
        Ok(())
    }

    /// The links whose inputs have been found, with those under the bundle's names.
    fn take_ready(&self, links: &mut Vec<&Program>) -> Vec<Program> {
        let mut ready = Vec::new();
        links.retain(|&link| {
            let Action::Link(inputs) = &link.action else { return true };
            let Some(ids) = inputs.iter().map(|id| self.ids.get(id).copied()).collect() else { return true };
            ready.push(Program { action: Action::Link(ids), ..link.clone() });
            false
        });
        ready
    }

    fn program(&mut self, program: &Program) -> Result<()> {
        for part in program.source().iter().flat_map(|source| &source.parts) {
            if !self.has("source", part.digest) {
                let name = part.path.file_name().unwrap_or_default().to_string_lossy();
                let is_known =
                    self.bundle.inputs.iter().any(|input| input.kind == "source" && input.name == name);
                self.differ(format!(
                    "{} {}",
                    part.path.display(),
                    if is_known { "differs" } else { "is not in it" }
                ));
                self.changed_names.insert(program.name.clone());
            }
        }
        with_request(program, |request| {
            let mut closest: Option<(Entry, Vec<String>)> = None;
            for &entry in self.entries.get(&request.key).into_iter().flatten() {
                let differences = self.entry_differences(program, request, &entry)?;
                closest = closest
                    .filter(|(_, fewest)| fewest.len() <= differences.len())
                    .or(Some((entry, differences)));
            }
            match closest {
                Some((entry, differences)) => {
                    self.differences.extend(differences);
                    self.explained.insert(entry.id);
                    self.ids
                        .extend(program.recorded_id.into_iter().chain([entry.id]).map(|id| (id, entry.id)));
                    self.local_sizes.extend(program.local_sizes.iter().map(|&size| (entry.id, size)));
                }
                None if self.changed_names.contains(&program.name) => {}
                None => self.differ(format!("{} is not in it", program.describe())),
            }
            Ok(())
        })
    }

    fn entry_differences(&self, program: &Program, request: &Request, entry: &Entry) -> Result<Vec<String>> {
        let mut differences = match program.source() {
            Some(source) if !entry.headers.is_empty() => header_differences(source, request, entry)?,
            _ => Vec::new(),
        };
        if !entry.headers.is_empty() && !request.options.includes().is(entry.include_options) {
            differences.push(format!("{} was baked with `{}`", program.describe(), entry.include_options));
        }
        for (device, build) in self.bundle.devices.iter().zip(entry.builds.iter()) {
            let may_fail = program.origin != Origin::Listed
                || program.may_fail_on.iter().any(|name| name == device.name);
            if build.failed && !may_fail {
                differences.push(format!(
                    "{} was baked with `may-fail-on` for {}",
                    program.describe(),
                    device.name
                ));
            }
        }
        let first = self.bundle.devices.get(0).zip(entry.builds.get(0));
        if let Some((device, build)) = first
            && let Some(input) =
                self.bundle.inputs.iter().find(|input| (input.kind, input.name) == ("device", device.name))
            && meaning(entry.id, input.digest, program.contract, !build.failed) != build.meaning
        {
            differences.push(format!(
                "{} was baked with `contract = {}`",
                program.describe(),
                !program.contract
            ));
        }
        Ok(differences)
    }
}

/// If the same directives find the same text, the preprocessor would ask for nothing else.
fn header_differences(source: &Source, request: &Request, entry: &Entry) -> Result<Vec<String>> {
    let directives = entry.headers.iter().zip(0..).map(|(header, index)| Directive {
        name: header.name.to_owned(),
        angled: header.angled,
        includer: header.includer.filter(|&includer| includer < index),
    });
    let (files, folders) = source.header_places(&request.options);
    let found = includes::resolve(&directives.collect::<Vec<_>>(), &source.text, &files, &folders)?;
    let differing = found.iter().zip(entry.headers.iter()).filter(|(now, then)| now.digest() != then.digest);
    let line = |(now, _): (&includes::Header, _)| match &now.file {
        Some(file) => format!("{} differs", file.on_disk.as_deref().unwrap_or(file.path.as_ref()).display()),
        None => format!("the header {} is missing", now.directive.name),
    };
    Ok(differing.map(line).collect())
}

fn device_names(bundle: &Bundle) -> String {
    bundle.devices.iter().map(|device| device.name).collect::<Vec<_>>().join(", ")
}
