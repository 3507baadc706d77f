//! Commands that run kernels.

use super::order::{Order, WaitList};
use super::pointer::{In, Out};
use super::{Status, status};
use crate::cl;
use crate::core::event::Event;
use crate::core::kernel::{Kernel, NdRange};
use crate::core::object::Handle;
use crate::core::queue::Queue;
use crate::error::{Error, Result, require};

fn launch(order: Result<Order>, kernel: Handle<Kernel>, range: Result<NdRange>, command_type: u32) -> Status {
    status(|| {
        let (mut order, kernel) = (order?, kernel.get()?);
        require(kernel.program().context == order.queue.context, Error::InvalidContext)?;
        Kernel::prepare(kernel, &order.queue.device, &range?, &mut order.command)?;
        order.submit(command_type)
    })
}

/// A null global size is an empty range.
fn read_range(dimensions: usize, offset: In<usize>, global: In<usize>, local: In<usize>) -> Result<NdRange> {
    require((1..=3).contains(&dimensions), Error::InvalidWorkDimension)?;
    let mut range =
        NdRange { dimensions, offset: [0; 3], global: [1; 3], local: (!local.is_null()).then_some([1; 3]) };
    let mut items = 1_usize;
    for dim in 0..dimensions {
        (range.offset[dim], range.global[dim]) = (offset.at(dim).unwrap_or(0), global.at(dim).unwrap_or(0));
        items = items.checked_mul(range.global[dim]).ok_or(Error::InvalidGlobalWorkSize)?;
        range.offset[dim].checked_add(range.global[dim]).ok_or(Error::InvalidGlobalOffset)?;
        if let (Some(sizes), Some(size)) = (&mut range.local, local.at(dim)) {
            sizes[dim] = size;
        }
    }
    Ok(range)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    let range = read_range(dimensions as usize, offset, global, local);
    launch(Order::new(queue, waits, list, event), kernel, range, cl::COMMAND_NDRANGE_KERNEL)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    launch(Order::new(queue, waits, list, event), kernel, Ok(range), cl::COMMAND_TASK)
}
