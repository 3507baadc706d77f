//! What a kernel's sub-groups are like.

use clbake_format::abi;
use clbake_format::bundle::optional;

use super::info::Answer;
use super::kernel::chosen_code;
use super::pointer::{In, Out};
use super::{Status, status};
use crate::cl;
use crate::core::kernel::Kernel;
use crate::core::object::Handle;
use crate::core::platform::Device;
use crate::error::{Error, Result, require};

const SIZE: usize = abi::SUB_GROUP_SIZE as usize;

fn dimensions_in(bytes: usize) -> Result<usize> {
    (1..=3).find(|count| count * size_of::<usize>() == bytes).ok_or(Error::InvalidValue)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    input_bytes: usize,
    input: In<usize>,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (kernel, answer) = (kernel.get()?, Answer { room, value, size });
        let (device, code) = chosen_code(&kernel, device)?;
        let most = code.max_work_group_size as usize;
        require(device.has(optional::SUB_GROUPS), Error::InvalidOperation)?;
        let given = || input.items(dimensions_in(input_bytes)?);
        let work_items = || Ok::<_, Error>(given()?.iter().copied().fold(1, usize::saturating_mul));
        match name {
            cl::KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => given().and_then(|_| answer.size(SIZE)),
            cl::KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => answer.size(work_items()?.div_ceil(SIZE)),
            cl::KERNEL_MAX_NUM_SUB_GROUPS => answer.size(most.div_ceil(SIZE)),
            cl::KERNEL_COMPILE_NUM_SUB_GROUPS => answer.size(0),
            cl::KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let &[count] = given()? else { return Err(Error::InvalidValue) };
                let local = match kernel.info.required_local_size {
                    Some(size) if count == most.div_ceil(SIZE) => size.map(|items| items as usize),
                    None if (1..=most / SIZE).contains(&count) => [count * SIZE, 1, 1],
                    _ => [0; 3],
                };
                let dimensions = if value.is_null() { 3 } else { dimensions_in(room)? };
                let fits = local[dimensions..].iter().all(|&items| items == 1);
                answer.list(&if fits { local } else { [0; 3] }[..dimensions])
            }
            _ => Err(Error::InvalidValue),
        }
    })
}
