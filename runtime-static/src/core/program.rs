//! Programs. Building one looks it up.

use alloc::vec::Vec;
use core::slice;

use clbake_format::headers::HeaderProgram;
use clbake_format::lookup::Request;
use clbake_format::options::{OptionError, Options};
use clbake_format::{bundle, spirv};

use super::built_in;
use super::context::Context;
use super::lookup::{self, Found, Outcome};
use super::object::{Ref, object};
use super::platform::Device;
use super::variables::Variables;
use crate::cl;
use crate::error::{Error, Result, require};
use crate::fallible::{collect, copy_of, text_of};
use crate::os;
use crate::sync::{Domain, Locked};

pub struct Program {
    pub context: Ref<Context>,
    pub devices: Vec<Ref<Device>>,
    pub origin: Origin,
    state: Locked<State>,
}
object!(Program, InvalidProgram);

pub enum Origin {
    Source(Source),
    /// One for each device.
    Binaries(Vec<Found>),
    Link,
    /// The names of its kernels, as the application listed them.
    #[cfg(feature = "drivers")]
    BuiltIn(Vec<u8>),
}

pub struct Source {
    /// OpenCL C, or a SPIR-V module.
    text: Vec<u8>,
    /// The module, with the specialisation constants that are set.
    specialised: Option<Locked<spirv::Module>>,
    /// A pointer, so that a program that has only binaries is linked without the lookup of source.
    build: fn(&Program, &[usize], Option<&[u8]>) -> Result,
}

impl Source {
    pub fn new(text: Vec<u8>) -> Self {
        Self {
            text,
            specialised: None,
            build: |program, devices, options| {
                program.build_text(program.source().unwrap_or_default(), devices, options)
            },
        }
    }

    pub fn from_spirv(bytes: &[u8]) -> Result<Self> {
        let module = spirv::Module::read(bytes)?.ok_or(Error::InvalidValue)?;
        let build = |program: &Program, devices: &[usize], options: Option<&[u8]>| {
            program.build_text(&program.with_module(|module| Ok(module.text()?))?, devices, options)
        };
        Ok(Self { text: copy_of(bytes)?, specialised: Some(Locked::new(Domain::Objects, module)), build })
    }
}

struct State {
    /// One for each device.
    builds: Vec<Build>,
    kernels: usize,
    is_building: bool,
    hides_argument_info: bool,
}

/// The last build for one device.
pub struct Build {
    pub status: i32,
    pub options: Vec<u8>,
    pub log: Vec<u8>,
    pub found: Option<Found>,
    pub variables: Option<Variables>,
}

impl Build {
    pub fn executable(&self) -> Option<Found> {
        self.found.filter(|found| self.status == cl::BUILD_SUCCESS && found.step.is_executable())
    }
}

/// The errors by which one kind of call fails.
struct Failures {
    options: Error,
    program: Error,
}

const BUILD: Failures = Failures { options: Error::InvalidBuildOptions, program: Error::BuildProgramFailure };
const COMPILE: Failures =
    Failures { options: Error::InvalidCompilerOptions, program: Error::CompileProgramFailure };
const LINK: Failures = Failures { options: Error::InvalidLinkerOptions, program: Error::LinkProgramFailure };

/// Looks the program up for the device at an index, or says what is wrong with the options.
type Attempt<'a> = dyn Fn(usize, &'a str) -> core::result::Result<Result<Outcome>, OptionError<'a>> + 'a;

impl Program {
    pub fn new(context: Ref<Context>, devices: Vec<Ref<Device>>, origin: Origin) -> Result<Ref<Self>> {
        let builds = collect((0..devices.len()).map(|index| {
            let found = if let Origin::Binaries(binaries) = &origin { Some(binaries[index]) } else { None };
            Ok(Build { status: cl::BUILD_NONE, options: Vec::new(), log: Vec::new(), found, variables: None })
        }))?;
        let state = Locked::new(
            Domain::Objects,
            State { builds, kernels: 0, is_building: false, hides_argument_info: false },
        );
        Ref::new(Self { context, devices, origin, state })
    }

    /// A program of kernels that are part of its devices, which needs no build.
    #[cfg(feature = "drivers")]
    pub fn built_in(context: Ref<Context>, devices: Vec<Ref<Device>>, names: &[u8]) -> Result<Ref<Self>> {
        let program = Self::new(context, devices, Origin::BuiltIn(copy_of(names)?))?;
        for (index, device) in program.devices.iter().enumerate() {
            if let found @ Some(_) = built_in::find(device, names)? {
                program.state.with(|state| {
                    (state.builds[index].status, state.builds[index].found) = (cl::BUILD_SUCCESS, found)
                });
            }
        }
        require(program.kernels().is_ok(), Error::InvalidValue)?;
        Ok(program)
    }

    /// None unless it is made of built-in kernels.
    pub fn built_in_names(&self) -> Option<&[u8]> {
        #[cfg(feature = "drivers")]
        if let Origin::BuiltIn(names) = &self.origin {
            return Some(names);
        }
        None
    }

    /// Whether a kernel of its executable is part of the program.
    pub fn offers(&self, name: &str) -> bool {
        self.built_in_names().is_none_or(|list| built_in::names(list).any(|listed| listed == name.as_bytes()))
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(Source { text, specialised: None, .. }) = &self.origin {
            Some(text)
        } else {
            None
        }
    }

    /// As it was given.
    pub fn spirv(&self) -> Option<&[u8]> {
        if let Origin::Source(Source { text, specialised: Some(_), .. }) = &self.origin {
            Some(text)
        } else {
            None
        }
    }

    /// `using` runs under a lock.
    pub fn with_module<R>(&self, using: impl FnOnce(&mut spirv::Module) -> Result<R>) -> Result<R> {
        match &self.origin {
            Origin::Source(Source { specialised: Some(module), .. }) => module.with(using),
            _ => Err(Error::InvalidProgram),
        }
    }

    pub fn device_index(&self, device: &Ref<Device>) -> Result<usize> {
        self.devices.iter().position(|own| own == device).ok_or(Error::InvalidDevice)
    }

    /// `read` runs under a lock.
    pub fn read_builds<R>(&self, read: impl FnOnce(&[Build]) -> R) -> R {
        self.state.with(|state| read(&state.builds))
    }

    /// What a link on `device` takes from this program.
    pub fn link_input(&self, device: &Ref<Device>) -> Option<Found> {
        let index = self.device_index(device).ok()?;
        self.read_builds(|builds| builds[index].found).filter(|found| !found.step.is_executable())
    }

    /// The kernels of the first executable.
    pub fn kernels(&self) -> Result<impl Iterator<Item = bundle::Kernel<'static>> + Clone> {
        let first = self.read_builds(|builds| builds.iter().find_map(Build::executable));
        Ok(first
            .ok_or(Error::InvalidProgramExecutable)?
            .kernels
            .iter()
            .filter(|kernel| self.offers(kernel.name)))
    }

    /// Counts a new kernel, and returns the executable for each device, if any has one.
    pub fn attach_kernel(&self) -> Result<Vec<Option<Found>>> {
        self.state.with(|state| {
            let executables = collect(state.builds.iter().map(|build| Ok(build.executable())))?;
            require(
                !state.is_building && executables.iter().any(Option::is_some),
                Error::InvalidProgramExecutable,
            )?;
            state.kernels += 1;
            Ok(executables)
        })
    }

    pub fn detach_kernel(&self) {
        self.state.with(|state| state.kernels -= 1);
    }

    /// Whether the last build left out `-cl-kernel-arg-info`. As in PoCL, null options imply it.
    pub fn hides_argument_info(&self) -> bool {
        self.state.with(|state| state.hides_argument_info)
    }

    pub fn build(&self, devices: &[usize], options: Option<&[u8]>) -> Result {
        match &self.origin {
            Origin::Source(source) => (source.build)(self, devices, options),
            Origin::Binaries(binaries) if os::IS_BARE => self.adopt_binaries(binaries, devices),
            Origin::Binaries(binaries) => self.build_binaries(binaries, devices, options.unwrap_or_default()),
            Origin::Link => Err(Error::InvalidOperation),
            // Programs that were written for PoCL build these too.
            #[cfg(feature = "drivers")]
            Origin::BuiltIn(_) => Ok(()),
        }
    }

    fn build_text(&self, source: &[u8], devices: &[usize], options: Option<&[u8]>) -> Result {
        self.make(devices, options.unwrap_or_default(), &BUILD, &|index, text| {
            let request = Request::build(source, text)?;
            let hides = options.is_some() && !request.options.has("-cl-kernel-arg-info");
            self.state.with(|state| state.hides_argument_info = hides);
            Ok(lookup::find(&self.devices[index], &request))
        })
    }

    fn build_binaries(&self, binaries: &[Found], devices: &[usize], options: &[u8]) -> Result {
        self.make(devices, options, &BUILD, &|index, text| {
            Options::parse(text)?;
            let found = &binaries[index];
            if found.step.is_executable() {
                return Ok(Ok(Outcome { found: Some(*found), log: Vec::new() }));
            }
            // Building a compiled object or a library links it alone.
            Ok(lookup::find(&self.devices[index], &Request::link(slice::from_ref(&found.token.id), "")?))
        })
    }

    /// Takes only executables, and reads no options, which cannot change them.
    fn adopt_binaries(&self, binaries: &[Found], devices: &[usize]) -> Result {
        self.state.with(|state| {
            require(state.kernels == 0, Error::InvalidOperation)?;
            for &index in devices {
                require(binaries[index].step.is_executable(), Error::InvalidBinary)?;
                state.builds[index].status = cl::BUILD_SUCCESS;
            }
            Ok(())
        })
    }

    pub fn compile(&self, devices: &[usize], options: &[u8], headers: &[HeaderProgram]) -> Result {
        let module = self.spirv().map(|_| self.with_module(|module| Ok(module.text()?))).transpose()?;
        let source = module.as_deref().or(self.source()).ok_or(Error::InvalidOperation)?;
        let headers = if module.is_some() { &[] } else { headers };
        self.make(devices, options, &COMPILE, &|index, options| {
            Ok(lookup::find(&self.devices[index], &Request::compile(source, options, headers)?))
        })
    }

    /// Links `inputs` into this new program, for each device that they are compiled for.
    pub fn link(&self, options: &[u8], inputs: &[Ref<Self>]) -> Result {
        let ids = collect(self.devices.iter().map(|device| {
            let ids =
                collect(inputs.iter().filter_map(|input| Some(Ok(input.link_input(device)?.token.id))))?;
            require(ids.is_empty() || ids.len() == inputs.len(), Error::InvalidOperation).and(Ok(ids))
        }))?;
        let devices = collect((0..ids.len()).filter(|&index| !ids[index].is_empty()).map(Ok))?;
        require(!devices.is_empty(), Error::InvalidOperation)?;
        self.make(&devices, options, &LINK, &|index, options| {
            Ok(lookup::find(&self.devices[index], &Request::link(&ids[index], options)?))
        })
    }

    fn make<'a>(
        &self,
        devices: &[usize],
        options: &'a [u8],
        failures: &Failures,
        attempt: &Attempt<'a>,
    ) -> Result {
        self.state.with(|state| {
            require(state.kernels == 0 && !state.is_building, Error::InvalidOperation)?;
            state.is_building = true;
            Ok::<_, Error>(())
        })?;
        let mut result = Ok(());
        for &index in devices {
            result = result.and(self.make_for(index, options, failures, attempt));
        }
        self.state.with(|state| state.is_building = false);
        result
    }

    fn make_for<'a>(
        &self,
        index: usize,
        options: &'a [u8],
        failures: &Failures,
        attempt: &Attempt<'a>,
    ) -> Result {
        require(self.devices[index].has_compiler(), Error::CompilerNotAvailable)?;
        let refusal = |log| (Outcome { found: None, log }, failures.options);
        let (Outcome { mut found, log }, failure) =
            match str::from_utf8(options).map(|text| attempt(index, text)) {
                Ok(Ok(outcome)) => (outcome?, failures.program),
                Ok(Err(OptionError::OutOfMemory)) => return Err(Error::OutOfHostMemory),
                Ok(Err(_)) if os::IS_BARE => refusal(copy_of(b"clbake: the build options are invalid\n")?),
                Ok(Err(error)) => refusal(text_of(&format_args!("clbake: {error}\n"))?),
                Err(_) => refusal(copy_of(b"clbake: the options are not UTF-8\n")?),
            };
        let status = if found.is_some() { cl::BUILD_SUCCESS } else { cl::BUILD_ERROR };
        let (device, mut variables) = (&self.devices[index], None);
        if let Some(found) = found.as_mut().filter(|_| device.has(bundle::optional::PROGRAM_VARIABLES)) {
            variables = Variables::new(device, found)?;
            found.variables = variables.as_ref().map_or(0, Variables::address);
        }
        let build = Build { status, options: copy_of(options)?, log, found, variables };
        self.state.with(|state| state.builds[index] = build);
        require(status == cl::BUILD_SUCCESS, failure)
    }
}
