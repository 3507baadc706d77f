//! Buffers, and what all memory objects share.

use super::device::BASE_ALIGNMENT;
use super::info::Answer;
use super::pointer::{In, Out};
use super::{Status, code, create, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::memory::{Memory, Storage};
use crate::core::object::{Handle, Notify, Ref, UserData};
use crate::core::rect::Rect;
use crate::core::svm;
use crate::error::{Error, Result, require};
use crate::os;

const KERNEL_ACCESS: u64 = cl::MEM_READ_WRITE | cl::MEM_WRITE_ONLY | cl::MEM_READ_ONLY;
const HOST_ACCESS: u64 = cl::MEM_HOST_WRITE_ONLY | cl::MEM_HOST_READ_ONLY | cl::MEM_HOST_NO_ACCESS;
const PLACEMENT: u64 = cl::MEM_USE_HOST_PTR | cl::MEM_ALLOC_HOST_PTR | cl::MEM_COPY_HOST_PTR;

pub fn check_flags(flags: u64) -> Result {
    let at_most_one = |group: u64| (flags & group).count_ones() <= 1;
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT | cl::MEM_KERNEL_READ_AND_WRITE) == 0
        && at_most_one(KERNEL_ACCESS)
        && at_most_one(HOST_ACCESS)
        && (flags & cl::MEM_USE_HOST_PTR == 0 || at_most_one(PLACEMENT));
    require(is_valid, Error::InvalidValue)
}

pub fn check_host_pointer(flags: u64, host: Out<u8>) -> Result {
    require(
        host.is_null() == (flags & (cl::MEM_USE_HOST_PTR | cl::MEM_COPY_HOST_PTR) == 0),
        Error::InvalidHostPtr,
    )
}

/// No property of a memory object is defined, so only an empty list will do. Says if there is one.
pub fn check_properties(properties: In<u64>) -> Result<bool> {
    require(properties.at(0).is_none_or(|name| name == 0), Error::InvalidProperty)
        .and(Ok(!properties.is_null()))
}

/// The flags of an object within a buffer, which may narrow the buffer's access and inherits the rest.
pub fn inherit_flags(flags: u64, parent: u64) -> Result<u64> {
    check_flags(flags)?;
    require(flags & PLACEMENT == 0, Error::InvalidValue)?;
    let inherit = |group: u64, widest: u64, narrowest: u64| match (flags & group, parent & group) {
        (0, inherited) => Ok(inherited),
        (own, allowed) if [0, widest, own].contains(&allowed) || own == narrowest => Ok(own),
        _ => Err(Error::InvalidValue),
    };
    Ok(inherit(KERNEL_ACCESS, cl::MEM_READ_WRITE, 0)?
        | inherit(HOST_ACCESS, 0, cl::MEM_HOST_NO_ACCESS)?
        | parent & PLACEMENT)
}

/// Refuses an image.
pub fn as_buffer(memory: Ref<Memory>) -> Result<Ref<Memory>> {
    require(memory.image.is_none(), Error::InvalidMemObject).and(Ok(memory))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: u64,
    bytes: usize,
    host: Out<u8>,
    error: Out<Status>,
) -> Handle<Memory> {
    clCreateBufferWithProperties(context, In::NULL, flags, bytes, host, error)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    bytes: usize,
    host: Out<u8>,
    error: Out<Status>,
) -> Handle<Memory> {
    create(error, || {
        let context = context.get()?;
        let has_property_list = check_properties(properties)?;
        check_flags(flags)?;
        require((1..=context.max_allocation_bytes).contains(&bytes), Error::InvalidBufferSize)?;
        check_host_pointer(flags, host)?;
        if !os::IS_BARE && flags & cl::MEM_USE_HOST_PTR != 0 {
            require(!svm::overruns(host.raw().addr(), bytes), Error::InvalidBufferSize)?;
        }
        let (storage, _) = Storage::new(&context, flags, host.raw(), Rect::linear(0, bytes)?)?;
        let mut buffer = Memory::new(context, flags, bytes, storage);
        buffer.has_property_list = has_property_list;
        Ref::new(buffer)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubBuffer(
    parent: Handle<Memory>,
    flags: u64,
    kind: u32,
    region: In<[usize; 2]>,
    error: Out<Status>,
) -> Handle<Memory> {
    create(error, || {
        let parent = as_buffer(parent.get()?)?;
        require(parent.parent().is_none(), Error::InvalidMemObject)?;
        let flags = inherit_flags(flags, parent.flags)?;
        require(kind == cl::BUFFER_CREATE_TYPE_REGION, Error::InvalidValue)?;
        let [offset, bytes] = region.get()?;
        require(bytes > 0, Error::InvalidBufferSize)?;
        parent.window(&Rect::linear(offset, bytes)?)?;
        require(offset.is_multiple_of(BASE_ALIGNMENT), Error::MisalignedSubBufferOffset)?;
        Ref::new(Memory::new(parent.context.clone(), flags, bytes, Storage::Part { parent, offset }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainMemObject(memory: Handle<Memory>) -> Status {
    code(memory.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseMemObject(memory: Handle<Memory>) -> Status {
    code(memory.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetMemObjectDestructorCallback(
    memory: Handle<Memory>,
    callback: Option<Notify<Memory>>,
    data: UserData,
) -> Status {
    status(|| memory.get()?.destructors.add(callback.ok_or(Error::InvalidValue)?, data))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetMemObjectInfo(
    memory: Handle<Memory>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (memory, answer) = (memory.get()?, Answer { room, value, size });
        match name {
            cl::MEM_TYPE => answer
                .uint(memory.image.as_ref().map_or(cl::MEM_OBJECT_BUFFER, |image| image.shape.object_type())),
            cl::MEM_FLAGS => answer.ulong(memory.flags),
            cl::MEM_SIZE => answer.size(memory.bytes),
            cl::MEM_HOST_PTR => {
                answer.size(if memory.flags & cl::MEM_USE_HOST_PTR == 0 { 0 } else { memory.data.addr() })
            }
            cl::MEM_MAP_COUNT => answer.uint(memory.mapping_count() as u32),
            cl::MEM_REFERENCE_COUNT => answer.uint(memory.handle_count()),
            cl::MEM_CONTEXT => answer.object(Some(&memory.context)),
            cl::MEM_ASSOCIATED_MEMOBJECT => answer.object(memory.parent().map(|(parent, _)| parent)),
            cl::MEM_OFFSET => answer.size(memory.parent().map_or(0, |(_, offset)| offset)),
            cl::MEM_USES_SVM_POINTER => answer.boolean(
                memory.flags & cl::MEM_USE_HOST_PTR != 0 && svm::owner(memory.data.addr()).is_some(),
            ),
            cl::MEM_PROPERTIES if memory.has_property_list => answer.ulong(0),
            cl::MEM_PROPERTIES => answer.empty(),
            _ => Err(Error::InvalidValue),
        }
    })
}
