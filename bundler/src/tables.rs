//! Lays out a bundle's tables.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use clbake_compiler as compiler;
use clbake_format::Digest;
use clbake_format::bundle::{self, Access, ArgKind, Bundle, Entry, Input, Tool};
use clbake_format::digest::Hasher;
use clbake_format::table::{List, Writer};

use crate::cache::digest_of;
use crate::compile::{Object, Outcome};
use crate::device::{Description, Device};
use crate::driver::Blob;
use crate::driver::fixed::LaidOut;
use crate::includes::Header;
use crate::report;
use crate::translate::Translated;

/// Denormals, infinities and NaNs, all three rounding modes, and an exact `fma`.
const IEEE_FP_CONFIG: u64 = 0x3f;
const DENORMALS: u64 = 0x1;
const CORRECTLY_ROUNDED_DIVIDE_SQRT: u64 = 0x80;

/// What a bundle describes beside its programs.
pub struct Contents<'a> {
    pub name: &'a str,
    pub target: &'a str,
    pub tools: &'a [Tool<'a>],
    pub runtime: Digest,
    pub code_section: Option<&'a str>,
    pub settings: &'a compiler::Settings,
    pub devices: &'a [Device],
    /// The objects of the drivers that device files bring, by name.
    pub drivers: &'a BTreeMap<String, Vec<u8>>,
}

/// A bundle before it is assembled.
pub struct Tables<'a> {
    pub bytes: Vec<u8>,
    pub hash: Digest,
    /// The symbol of each function and driver, by its number.
    pub functions: Vec<Cow<'a, str>>,
    pub has_drivers: bool,
    /// Each different object once.
    pub objects: Vec<&'a Object>,
}

#[derive(Default)]
struct Layout<'a> {
    writer: Writer,
    functions: Vec<Cow<'a, str>>,
    function_numbers: BTreeMap<&'a str, u32>,
    objects: BTreeMap<[u8; 32], &'a Object>,
}

pub fn lay_out<'a>(
    contents: &Contents,
    programs: &'a [Translated],
    outcomes: &'a [Vec<Outcome>],
) -> Result<Tables<'a>> {
    let mut layout = Layout::default();
    let device_digests: Vec<_> = contents.devices.iter().map(digest_of).collect();

    // In an order that does not depend on that of the inputs, and each once.
    let mut sorted: Vec<_> = programs.iter().zip(outcomes).collect();
    let identity =
        |done: &'a Translated| (done.source, done.key, done.id, &done.include_options, done.program.contract);
    sorted.sort_by_key(|&(done, _)| (identity(done), &done.program.name));
    sorted.dedup_by_key(|&mut (done, _)| identity(done));
    let logs: Vec<_> = sorted.iter().map(|(done, outcomes)| report::build_logs(done, outcomes)).collect();
    let entries = sorted.iter().zip(&logs).map(|((done, outcomes), logs)| {
        layout.entry(done, outcomes, logs, contents.devices, &device_digests)
    });
    let entries: Vec<_> = entries.collect();
    let devices: Vec<_> = contents.devices.iter().map(DeviceText::new).collect::<Result<_>>()?;
    let devices: Vec<_> = devices.iter().map(|device| device.record(&mut layout)).collect();

    let Layout { mut writer, functions, objects, .. } = layout;
    let code = objects.keys().fold(&mut Hasher::new("code"), Hasher::field).finish();
    let mut inputs =
        BTreeSet::from([("runtime", "runtime.o".into(), contents.runtime), ("code", "kernels".into(), code)]);
    inputs.extend(
        contents
            .devices
            .iter()
            .zip(device_digests)
            .map(|(device, digest)| ("device", device.name().into(), digest)),
    );
    inputs.extend(contents.drivers.iter().map(|(name, object)| ("driver", name.into(), Digest::of(object))));
    let blobs = contents.devices.iter().flat_map(|device| &device.driver).flat_map(|driver| &driver.blobs);
    inputs.extend(blobs.map(|blob| ("blob", (&blob.name).into(), Digest::of(&blob.bytes))));
    inputs.extend(contents.code_section.map(|name| ("section", name.into(), Digest::of(name.as_bytes()))));
    inputs.extend(
        code_options(contents.settings)
            .map(|text| ("option", text.clone().into(), Digest::of(text.as_bytes()))),
    );
    let sizes = programs.iter().flat_map(|done| done.program.local_sizes.iter().map(|&size| (done.id, size)));
    inputs.extend(local_sizes_digest(sizes).map(|digest| ("sizes", "local-sizes".into(), digest)));
    for done in programs {
        let parts = done.program.source().into_iter().flat_map(|source| &source.parts);
        inputs.extend(parts.map(|part| {
            ("source", part.path.file_name().unwrap_or_default().to_string_lossy(), part.digest)
        }));
        inputs.extend(
            done.headers
                .iter()
                .filter_map(|header| Some(("header", (&header.directive.name).into(), header.digest()?))),
        );
    }
    let inputs: Vec<_> =
        inputs.iter().map(|(kind, name, digest)| Input { kind, name, digest: *digest }).collect();

    let unhashed = Bundle {
        hash: Digest::default(),
        name: contents.name,
        target: contents.target,
        tools: writer.list(contents.tools),
        inputs: writer.list(&inputs),
        devices: writer.list(&devices),
        entries: writer.list(&entries),
    };
    let too_large = "the bundle's tables are over 2 GiB\n  help: split the programs among several bundles";
    let hash = Digest::of(&unhashed.finish(writer.clone()).context(too_large)?);
    let bytes = Bundle { hash, ..unhashed }.finish(writer).context(too_large)?;
    let has_drivers = contents.devices.iter().any(|device| device.driver.is_some());
    Ok(Tables { bytes, hash, functions, has_drivers, objects: objects.into_values().collect() })
}

/// The options of `clbake build` that shaped the code, as they are typed.
pub fn code_options(settings: &compiler::Settings) -> impl Iterator<Item = String> {
    let flags = [("--checked", settings.checked), ("-g", settings.debug_info)];
    let flags = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_owned());
    let width = settings.gang_width.map(|width| format!("--gang-width {width}"));
    flags.chain(width).chain(settings.disabled.iter().map(|name| format!("--disable {name}")))
}

/// What [`bundle::Build::meaning`] holds for a program on a device.
pub fn meaning(id: Digest, device: Digest, contract: bool, is_built: bool) -> Digest {
    Hasher::new("meaning").field(id).field(device).field([u8::from(contract), u8::from(is_built)]).finish()
}

/// Of each program's id with each of its local sizes, if there is any.
pub fn local_sizes_digest(sizes: impl Iterator<Item = (Digest, [u32; 3])>) -> Option<Digest> {
    let sizes: BTreeSet<_> = sizes.map(|(id, size)| (id.0, size)).collect();
    (!sizes.is_empty()).then(|| digest_of(&sizes))
}

impl<'a> Layout<'a> {
    fn entry<'l>(
        &mut self,
        done: &'a Translated,
        outcomes: &'a [Outcome],
        logs: &'l [String],
        devices: &[Device],
        digests: &[Digest],
    ) -> Entry<'l>
    where
        'a: 'l,
    {
        let mut builds = Vec::new();
        for ((outcome, log), (device, digest)) in outcomes.iter().zip(logs).zip(devices.iter().zip(digests)) {
            builds.push(bundle::Build {
                failed: outcome.is_err(),
                log,
                meaning: meaning(done.id, *digest, done.program.contract, outcome.is_ok()),
                kernels: self.kernels(outcome.as_deref().unwrap_or_default(), device.driver.is_some()),
            });
        }
        Entry {
            source: done.source,
            key: done.key,
            id: done.id,
            step: done.step,
            name: &done.program.name,
            options: &done.options,
            include_options: &done.include_options,
            headers: self.writer.list(&done.headers.iter().map(Header::record).collect::<Vec<_>>()),
            builds: self.writer.list(&builds),
        }
    }

    fn kernels(&mut self, variants: &'a [Arc<Object>], has_driver: bool) -> List<'a, bundle::Kernel<'a>> {
        let Some(first) = variants.first() else { return List::default() };
        self.objects.extend(variants.iter().filter(|_| !has_driver).map(|object| (object.digest, &**object)));
        let mut kernels = Vec::new();
        for (index, compiler::Kernel { signature, .. }) in first.kernels.iter().enumerate() {
            let code: Vec<_> = variants.iter().map(|object| self.code(object, index, has_driver)).collect();
            kernels.push(bundle::Kernel {
                name: &signature.name,
                args: self.writer.list(&signature.args.iter().map(arg).collect::<Vec<_>>()),
                arg_block_bytes: signature.arg_block_bytes,
                required_local_size: signature.required_local_size,
                allows_partial_groups: signature.allows_partial_groups,
                attributes: &signature.attributes,
                code: self.writer.list(&code),
            });
        }
        self.writer.list(&kernels)
    }

    fn code(&mut self, object: &'a Object, kernel: usize, has_driver: bool) -> bundle::Code<'a> {
        let (code, footprint) = (&object.kernels[kernel].code, object.footprints[kernel]);
        let (function, image) = match has_driver {
            true => (object.entries.get(kernel).copied().unwrap_or(0), &object.bytes[..]),
            false => (
                *self.function_numbers.entry(&code.symbol).or_insert_with(|| {
                    self.functions.push(code.symbol.as_str().into());
                    self.functions.len() as u32 - 1
                }),
                &[][..],
            ),
        };
        bundle::Code {
            function,
            image,
            symbol: &code.symbol,
            code_bytes: footprint.code_bytes.try_into().unwrap_or(u32::MAX),
            stack_bytes: footprint.stack_bytes.try_into().unwrap_or(u32::MAX),
            scratch_bytes: code.scratch_bytes,
            local_memory_bytes: code.local_memory_bytes,
            private_memory_bytes: code.private_memory_bytes,
            variable_bytes: code.variable_bytes,
            max_work_group_size: code.max_work_group_size,
            gang: code.gang,
            free_tile: code.free_tile,
            launch_flags: code.launch_flags,
            prints: code.prints,
            scalar_reason: code.scalar_reason.as_deref().unwrap_or_default(),
        }
    }
}

fn arg(arg: &compiler::Arg) -> bundle::Arg<'_> {
    let compiler::Arg { is_const, is_restrict, is_volatile, may_write, offset, bytes, .. } = *arg;
    let kind = match arg.kind {
        compiler::ArgKind::Value => ArgKind::Value,
        compiler::ArgKind::Global => ArgKind::Global,
        compiler::ArgKind::Constant => ArgKind::Constant,
        compiler::ArgKind::Local => ArgKind::Local,
        compiler::ArgKind::Image => ArgKind::Image,
        compiler::ArgKind::Sampler => ArgKind::Sampler,
    };
    let access = match arg.access {
        compiler::Access::None => Access::None,
        compiler::Access::ReadOnly => Access::ReadOnly,
        compiler::Access::WriteOnly => Access::WriteOnly,
        compiler::Access::ReadWrite => Access::ReadWrite,
    };
    let (name, type_name) = (&arg.name, &arg.type_name);
    bundle::Arg {
        name,
        type_name,
        kind,
        access,
        is_const,
        is_restrict,
        is_volatile,
        may_write,
        offset,
        bytes,
    }
}

/// A device, with its lists of names joined as OpenCL reports them.
struct DeviceText<'a> {
    device: &'a Device,
    extensions: String,
    c_features: String,
    requires: Vec<String>,
    /// Each value with a final NUL.
    settings: Vec<(&'a str, String)>,
    kernels: Vec<LaidOut<'a>>,
}

impl<'a> DeviceText<'a> {
    fn new(device: &'a Device) -> Result<Self> {
        let requires = device.variants.iter().map(|variant| variant.requires.join(" ")).collect();
        let Description { kernels, limits, .. } = &device.description;
        Ok(Self {
            device,
            extensions: device.extensions().join(" "),
            c_features: device.c_features().join(" "),
            requires,
            settings: (device.driver.iter().flat_map(|driver| &driver.settings))
                .map(|(key, value)| (&key[..], format!("{value}\0")))
                .collect(),
            kernels: kernels
                .iter()
                .map(|kernel| kernel.lay_out(limits.address_bits))
                .collect::<Result<_>>()?,
        })
    }

    fn driver_record(&self, layout: &mut Layout) -> Option<bundle::Driver<'_>> {
        let (driver, limits) = (self.device.driver.as_ref()?, &self.device.description.limits);
        layout.functions.push(driver.symbol().into());
        let settings: Vec<_> =
            self.settings.iter().map(|(key, value)| bundle::Setting { key, value }).collect();
        let blobs = driver.blobs.iter().map(|Blob { name, bytes, embed }| bundle::Blob {
            name,
            digest: Digest::of(bytes),
            bytes: bytes.len() as u64,
            data: if *embed { bytes } else { &[] },
        });
        let kernels: Vec<_> = self
            .kernels
            .iter()
            .map(|kernel| kernel.record(limits.max_work_group_size, &mut layout.writer))
            .collect();
        Some(bundle::Driver {
            name: &driver.name,
            table: layout.functions.len() as u32 - 1,
            settings: layout.writer.list(&settings),
            blobs: layout.writer.list(&blobs.collect::<Vec<_>>()),
            lockstep: if self.device.variants[0].target.has_threads() { limits.lockstep } else { 0 },
            time_limit_ms: limits.time_limit_ms,
            built_in_kernels: layout.writer.list(&kernels),
        })
    }

    fn record(&self, layout: &mut Layout) -> bundle::Device<'_> {
        let (driver, writer) = (self.driver_record(layout), &mut layout.writer);
        let description @ Description { limits, .. } = &self.device.description;
        let variants = self.device.variants.iter().zip(&self.requires);
        let variants: Vec<_> =
            variants.map(|(variant, requires)| bundle::Variant { name: &variant.name, requires }).collect();
        let flushes = self.device.description.isa.flushes_denormals;
        let lacking = if flushes { DENORMALS } else { 0 };
        let with_images = |limit| if limits.images { limit } else { 0 };
        bundle::Device {
            name: &description.name,
            vendor: description.vendor.as_deref().unwrap_or("clbake"),
            vendor_id: description.vendor_id,
            device_type: description.device_type.bit(),
            triple: &description.triple,
            embedded_profile: description.embedded_profile,
            address_bits: limits.address_bits,
            extensions: &self.extensions,
            c_features: &self.c_features,
            optional: self.device.optional_bits(),
            images: limits.images,
            single_fp_config: (IEEE_FP_CONFIG | CORRECTLY_ROUNDED_DIVIDE_SQRT) & !lacking,
            double_fp_config: if self.device.has_extension("cl_khr_fp64") { IEEE_FP_CONFIG } else { 0 },
            vector_bits: description.isa.vector_bits,
            compute_units: limits.compute_units,
            global_memory_bytes: limits.global_memory_bytes,
            clock_mhz: limits.clock_mhz,
            cache_bytes: limits.cache_bytes,
            cache_line_bytes: limits.cache_line_bytes,
            max_work_group_size: limits.max_work_group_size,
            local_memory_bytes: limits.local_memory_bytes,
            constant_buffer_bytes: limits.constant_buffer_bytes,
            max_constant_args: limits.max_constant_args,
            max_parameter_bytes: limits.max_parameter_bytes,
            printf_buffer_bytes: limits.printf_buffer_bytes,
            max_image_2d: with_images(limits.max_image_2d),
            max_image_3d: with_images(limits.max_image_3d),
            max_image_array: with_images(limits.max_image_array),
            max_image_buffer: with_images(limits.max_image_buffer),
            max_read_images: with_images(limits.max_read_images),
            max_write_images: with_images(limits.max_write_images),
            max_samplers: with_images(limits.max_samplers),
            variants: writer.list(&variants),
            driver: writer.list(driver.as_slice()),
        }
    }
}
