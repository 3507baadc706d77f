//! Command queues, and the commands that only order others.

use super::info::Answer;
use super::order::{Order, WaitList};
use super::pointer::{In, Out, repeats_name};
use super::{Status, code, create, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::object::{Handle, Ref};
use crate::core::platform::Device;
use crate::core::queue::{Queue, SUPPORTED_PROPERTIES};
use crate::core::schedule;
use crate::error::{Error, Result, require};
use crate::fallible::copy_of;

const ON_DEVICE: u64 = cl::QUEUE_ON_DEVICE | cl::QUEUE_ON_DEVICE_DEFAULT;

fn new_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    bits: Result<u64>,
    list: &[u64],
) -> Result<Ref<Queue>> {
    let context = context.get()?;
    let device = context.device(device)?;
    Queue::new(context, device, bits?, copy_of(list)?)
}

fn check_host_bits(bits: u64) -> Result<u64> {
    require(bits & !SUPPORTED_PROPERTIES == 0, Error::InvalidValue).and(Ok(bits))
}

fn bits_of(list: &[u64]) -> Result<u64> {
    let (mut bits, mut has_size) = (0, false);
    for &[name, value] in list.as_chunks().0 {
        match u32::try_from(name) {
            Ok(cl::QUEUE_PROPERTIES) => bits = value,
            Ok(cl::QUEUE_SIZE) => has_size = true,
            _ => return Err(Error::InvalidValue),
        }
    }
    let device_queue = cl::QUEUE_ON_DEVICE | cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    check_host_bits(bits & !ON_DEVICE)?;
    require(bits & device_queue != device_queue, Error::InvalidQueueProperties)?;
    require(!has_size && !repeats_name(list), Error::InvalidValue)?;
    check_host_bits(bits)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    bits: u64,
    error: Out<Status>,
) -> Handle<Queue> {
    create(error, || new_queue(context, device, check_host_bits(bits), &[]))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    error: Out<Status>,
) -> Handle<Queue> {
    create(error, || {
        let list = properties.properties()?;
        new_queue(context, device, bits_of(list), list)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    bits: u64,
    enable: u32,
    old: Out<u64>,
) -> Status {
    status(|| {
        let (queue, bits) = (queue.get()?, check_host_bits(bits)?);
        if bits & cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            schedule::finish(&queue)?;
        }
        old.set(queue.properties());
        queue.set_properties(if enable == 0 {
            queue.properties() & !bits
        } else {
            queue.properties() | bits
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainCommandQueue(queue: Handle<Queue>) -> Status {
    code(queue.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseCommandQueue(queue: Handle<Queue>) -> Status {
    code(queue.release().map(|_| schedule::flush()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetCommandQueueInfo(
    queue: Handle<Queue>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (queue, answer) = (queue.get()?, Answer { room, value, size });
        match name {
            cl::QUEUE_CONTEXT => answer.object(Some(&queue.context)),
            cl::QUEUE_DEVICE => answer.object(Some(&queue.device)),
            cl::QUEUE_REFERENCE_COUNT => answer.uint(queue.handle_count()),
            cl::QUEUE_PROPERTIES => answer.ulong(queue.properties()),
            cl::QUEUE_PROPERTIES_ARRAY => answer.list(&queue.property_list),
            cl::QUEUE_DEVICE_DEFAULT => answer.object::<Queue>(None),
            cl::QUEUE_SIZE => Err(Error::InvalidCommandQueue),
            _ => Err(Error::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clFlush(queue: Handle<Queue>) -> Status {
    code(queue.get().map(|_| schedule::flush()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clFinish(queue: Handle<Queue>) -> Status {
    status(|| {
        let queue = queue.get()?;
        schedule::finish(&queue)?;
        queue.take_untold_failure(false)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| Order::new(queue, waits, list, event)?.submit(cl::COMMAND_MARKER))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| Order::new(queue, waits, list, event)?.submit(cl::COMMAND_BARRIER))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> Status {
    status(|| {
        let order = Order::new(queue, 0, In::NULL, event)?;
        require(!event.is_null(), Error::InvalidValue)?;
        order.submit(cl::COMMAND_MARKER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> Status {
    clEnqueueBarrierWithWaitList(queue, 0, In::NULL, Out::NULL)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWaitForEvents(queue: Handle<Queue>, waits: u32, list: WaitList) -> Status {
    status(|| {
        queue.get()?;
        list.items(waits as usize)?.iter().try_for_each(|event| event.get().map(drop))?;
        Order::new(queue, waits, list, Out::NULL)?.submit(cl::COMMAND_BARRIER)
    })
}
