//! Programs.

use alloc::vec::Vec;

use clbake_format::bundle::{Kernel, Step};
use clbake_format::source;
use clbake_format::token::Token;

use super::info::Answer;
use super::pointer::{In, Out};
use super::{Status, code, create, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::lookup;
use crate::core::object::{Handle, Notify, Ref, UserData};
use crate::core::platform::Device;
use crate::core::program::{Build, Origin, Program, Source};
use crate::error::{Error, Result, require};
use crate::fallible::{TryGrow, collect};

type DeviceList = In<Handle<Device>>;

/// The listed devices, which are `among` those given, or all of those for an empty list.
pub fn chosen_devices(among: &[Ref<Device>], handles: &[Handle<Device>]) -> Result<Vec<Ref<Device>>> {
    if handles.is_empty() {
        return collect(among.iter().cloned().map(Ok));
    }
    let known = |handle: &Handle<Device>| handle.get().ok().filter(|device| among.contains(device));
    collect(handles.iter().map(|handle| known(handle).ok_or(Error::InvalidDevice)))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: u32,
    strings: In<In<u8>>,
    lengths: In<usize>,
    error: Out<Status>,
) -> Handle<Program> {
    create(error, || {
        let context = context.get()?;
        let mut text = Vec::new();
        for (index, string) in strings.items(count as usize)?.iter().enumerate() {
            let string = match lengths.at(index) {
                None | Some(0) => string.text().ok_or(Error::InvalidValue)?,
                Some(length) => string.items(length)?,
            };
            text.try_extend(source::next_string(&text, string))?;
        }
        let devices = chosen_devices(&context.devices, &[])?;
        Program::new(context, devices, Origin::Source(Source::new(text)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: u32,
    devices: DeviceList,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<Status>,
    error: Out<Status>,
) -> Handle<Program> {
    create(error, || {
        let (context, count) = (context.get()?, count as usize);
        let devices = chosen_devices(&context.devices, devices.items(count)?)?;
        let (lengths, binaries) = (lengths.items(count)?, binaries.items(count)?);
        let (mut loaded, mut result) = (Vec::new(), Ok(()));
        for (index, device) in devices.iter().enumerate() {
            let binary = binaries[index].items(lengths[index]);
            let found =
                binary.and_then(|binary| lookup::find_binary(device, binary).ok_or(Error::InvalidBinary));
            let outcome = found.and_then(|found| loaded.try_push(found));
            statuses.set_at(index, code(outcome));
            result = result.and(outcome);
        }
        result.and_then(|()| Program::new(context, devices, Origin::Binaries(loaded)))
    })
}

#[unsafe(no_mangle)]
#[cfg_attr(not(feature = "drivers"), expect(unused_variables))]
pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: u32,
    devices: DeviceList,
    names: In<u8>,
    error: Out<Status>,
) -> Handle<Program> {
    create(error, || {
        let context = context.get()?;
        let devices = chosen_devices(&context.devices, devices.items(count as usize)?)?;
        #[cfg(feature = "drivers")]
        if let Some(names) = names.text() {
            return Program::built_in(context, devices, names);
        }
        Err(Error::InvalidValue)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainProgram(program: Handle<Program>) -> Status {
    code(program.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseProgram(program: Handle<Program>) -> Status {
    code(program.release().map(drop))
}

/// The callback of a build, which is over by the time that the call returns.
struct Completion(Option<Notify<Program>>, UserData);

impl Completion {
    fn new(callback: Option<Notify<Program>>, data: UserData) -> Result<Self> {
        require(callback.is_some() || data.is_null(), Error::InvalidValue).and(Ok(Self(callback, data)))
    }

    /// Calls back unless the build could not begin.
    fn report(self, program: Handle<Program>, result: Result) -> Result {
        if let Some(callback) = self.0.filter(|_| has_begun(result)) {
            callback(program, self.1);
        }
        result
    }
}

fn has_begun(result: Result) -> bool {
    matches!(
        result,
        Ok(()) | Err(Error::BuildProgramFailure | Error::CompileProgramFailure | Error::LinkProgramFailure)
    )
}

fn device_indices(program: &Program, count: u32, devices: DeviceList) -> Result<Vec<usize>> {
    collect(
        chosen_devices(&program.devices, devices.list(count)?)?
            .iter()
            .map(|device| program.device_index(device)),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clBuildProgram(
    program: Handle<Program>,
    count: u32,
    devices: DeviceList,
    options: In<u8>,
    callback: Option<Notify<Program>>,
    data: UserData,
) -> Status {
    status(|| {
        let (program, completion) = (program.get()?, Completion::new(callback, data)?);
        let devices = device_indices(&program, count, devices)?;
        completion.report(program.handle(), program.build(&devices, options.text()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCompileProgram(
    program: Handle<Program>,
    count: u32,
    devices: DeviceList,
    options: In<u8>,
    header_count: u32,
    headers: In<Handle<Program>>,
    header_names: In<In<u8>>,
    callback: Option<Notify<Program>>,
    data: UserData,
) -> Status {
    status(|| {
        let (program, completion) = (program.get()?, Completion::new(callback, data)?);
        let devices = device_indices(&program, count, devices)?;
        let names = header_names.list(header_count)?;
        let headers = collect(headers.list(header_count)?.iter().map(|header| header.get()))?;
        let named = collect(names.iter().zip(&headers).map(|(name, header)| {
            let name = name.text().and_then(|name| str::from_utf8(name).ok()).ok_or(Error::InvalidValue)?;
            Ok((name, header.source().ok_or(Error::InvalidOperation)?))
        }))?;
        completion
            .report(program.handle(), program.compile(&devices, options.text().unwrap_or_default(), &named))
    })
}

/// A link that fails still returns its program, which holds the log.
#[unsafe(no_mangle)]
pub extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: u32,
    devices: DeviceList,
    options: In<u8>,
    input_count: u32,
    inputs: In<Handle<Program>>,
    callback: Option<Notify<Program>>,
    data: UserData,
    error: Out<Status>,
) -> Handle<Program> {
    let mut linked = Handle::NULL;
    error.set(status(|| {
        let (context, completion) = (context.get()?, Completion::new(callback, data)?);
        let devices = chosen_devices(&context.devices, devices.list(count)?)?;
        let inputs = collect(inputs.items(input_count as usize)?.iter().map(|input| input.get()))?;
        let program = Program::new(context, devices, Origin::Link)?;
        let result = program.link(options.text().unwrap_or_default(), &inputs);
        if has_begun(result) {
            linked = program.into_handle();
        }
        completion.report(linked, result)
    }));
    linked
}

/// The binary for each device, where there is one.
fn tokens(program: &Program) -> Result<Vec<Option<Token>>> {
    let token =
        |build: &Build| build.found.filter(|_| program.built_in_names().is_none()).map(|found| found.token);
    program.read_builds(|builds| collect(builds.iter().map(|build| Ok(token(build)))))
}

fn write_binaries(program: &Program, answer: &Answer) -> Result {
    answer.reserve(program.devices.len() * size_of::<Out<u8>>())?;
    for (index, token) in tokens(program)?.iter().enumerate() {
        if let Some((token, place)) = token.zip(answer.value.as_input::<Out<u8>>().at(index)) {
            place.set_bytes(0, &token.encode());
        }
    }
    Ok(())
}

/// With `separator` between them.
pub fn kernel_names(kernels: impl Iterator<Item = Kernel<'static>>, separator: u8) -> Result<Vec<u8>> {
    let mut names = Vec::new();
    for kernel in kernels {
        names.try_extend(kernel.name.as_bytes())?;
        names.try_push(separator)?;
    }
    names.pop();
    Ok(names)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramInfo(
    program: Handle<Program>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (program, answer) = (program.get()?, Answer { room, value, size });
        match name {
            cl::PROGRAM_REFERENCE_COUNT => answer.uint(program.handle_count()),
            cl::PROGRAM_CONTEXT => answer.object(Some(&program.context)),
            cl::PROGRAM_NUM_DEVICES => answer.uint(program.devices.len() as u32),
            cl::PROGRAM_DEVICES => answer.objects(&program.devices),
            cl::PROGRAM_SOURCE => answer.text_bytes(program.source().unwrap_or_default()),
            cl::PROGRAM_IL => answer.list(program.spirv().unwrap_or_default()),
            cl::PROGRAM_BINARY_SIZES => answer
                .list(&collect(tokens(&program)?.iter().map(|token| Ok(token.map_or(0, |_| Token::BYTES))))?),
            cl::PROGRAM_BINARIES => write_binaries(&program, &answer),
            cl::PROGRAM_NUM_KERNELS => answer.size(program.kernels()?.count()),
            cl::PROGRAM_KERNEL_NAMES => answer.text_bytes(&kernel_names(program.kernels()?, b';')?),
            cl::PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | cl::PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                answer.boolean(false)
            }
            _ => Err(Error::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (program, answer) = (program.get()?, Answer { room, value, size });
        let index = program.device_index(&device.get()?)?;
        program.read_builds(|builds| {
            let build = &builds[index];
            match name {
                cl::PROGRAM_BUILD_STATUS => answer.uint(build.status as u32),
                cl::PROGRAM_BUILD_OPTIONS => answer.text_bytes(&build.options),
                cl::PROGRAM_BUILD_LOG => answer.text_bytes(&build.log),
                cl::PROGRAM_BINARY_TYPE => answer.uint(match build.found.map(|found| found.step) {
                    None => cl::PROGRAM_BINARY_TYPE_NONE,
                    Some(Step::Compile) => cl::PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                    Some(Step::Library) => cl::PROGRAM_BINARY_TYPE_LIBRARY,
                    Some(Step::Build | Step::Link) => cl::PROGRAM_BINARY_TYPE_EXECUTABLE,
                }),
                cl::PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                    answer.size(build.variables.as_ref().map_or(0, |variables| variables.bytes))
                }
                _ => Err(Error::InvalidValue),
            }
        })
    })
}
