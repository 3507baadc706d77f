//! Events.

use core::slice;

use super::info::Answer;
use super::order::WaitList;
use super::pointer::Out;
use super::{Status, code, create, status};
use crate::cl;
use crate::core::command::Command;
use crate::core::context::Context;
use crate::core::event::{Callback, Event};
use crate::core::object::{Handle, Ref, UserData};
use crate::core::schedule;
use crate::error::{Error, Result, require};
use crate::fallible::TryGrow;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateUserEvent(context: Handle<Context>, error: Out<Status>) -> Handle<Event> {
    create(error, || Event::for_user(context.get()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, new_status: i32) -> Status {
    status(|| {
        let event = event.get()?;
        require(event.queue().is_none(), Error::InvalidEvent)?;
        require(new_status <= cl::COMPLETE, Error::InvalidValue)?;
        schedule::conclude(&event, new_status)
    })
}

fn wait(events: &[Ref<Event>]) -> Result {
    require(events.iter().all(|event| event.context() == events[0].context()), Error::InvalidContext)?;
    schedule::wait(events);
    require(
        events.iter().filter(|event| event.tell_failure()).count() == 0,
        Error::ExecStatusErrorForEventsInWaitList,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clWaitForEvents(count: u32, list: WaitList) -> Status {
    status(|| match list.items(count as usize)? {
        [only] => wait(slice::from_ref(&only.get()?)),
        handles => {
            // A spare command lends its wait list, so that a warm call allocates nothing.
            let mut lender = Command::new()?;
            handles.iter().try_for_each(|handle| lender.wait_list.try_push(handle.get()?))?;
            let result = wait(&lender.wait_list);
            lender.recycle();
            result
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainEvent(event: Handle<Event>) -> Status {
    code(event.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseEvent(event: Handle<Event>) -> Status {
    code(event.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetEventCallback(
    event: Handle<Event>,
    trigger: i32,
    function: Option<extern "C" fn(Handle<Event>, i32, UserData)>,
    data: UserData,
) -> Status {
    status(|| {
        let (event, function) = (event.get()?, function.ok_or(Error::InvalidValue)?);
        require((cl::COMPLETE..=cl::SUBMITTED).contains(&trigger), Error::InvalidValue)?;
        schedule::add_callback(&event, Callback { trigger, function, data })
    })
}

/// Programs poll an event without flushing its queue, and other implementations let them.
fn polled_status(event: &Event) -> i32 {
    if event.status() > cl::RUNNING {
        schedule::flush();
    }
    event.status()
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventInfo(
    event: Handle<Event>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (event, answer) = (event.get()?, Answer { room, value, size });
        match name {
            cl::EVENT_COMMAND_QUEUE => answer.object(event.queue()),
            cl::EVENT_CONTEXT => answer.object(Some(event.context())),
            cl::EVENT_COMMAND_TYPE => answer.uint(event.command_type),
            cl::EVENT_COMMAND_EXECUTION_STATUS => {
                let status = polled_status(&event);
                _ = status < 0 && event.tell_failure();
                answer.uint(status as u32)
            }
            cl::EVENT_REFERENCE_COUNT => answer.uint(event.handle_count()),
            _ => Err(Error::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let event = event.get()?;
        let stage = match name {
            cl::PROFILING_COMMAND_QUEUED..=cl::PROFILING_COMMAND_COMPLETE => {
                name.min(cl::PROFILING_COMMAND_END) - cl::PROFILING_COMMAND_QUEUED
            }
            _ => return Err(Error::InvalidValue),
        };
        require(
            event.is_profiled && polled_status(&event) == cl::COMPLETE,
            Error::ProfilingInfoNotAvailable,
        )?;
        Answer { room, value, size }.ulong(schedule::times_ns(&event)[stage as usize])
    })
}
