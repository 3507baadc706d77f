//! An ordinary `opencl3` program. `rust-static` and `rust-dlopen` each build it in their own way.

use std::error::Error;
use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_DEFAULT, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = include_str!("saxpy.cl");
const COUNT: usize = 1 << 20;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_DEFAULT)?.first().ok_or("no device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "saxpy")?;

    let x: Vec<f32> = (0..COUNT).map(|index| index as f32).collect();
    let mut y = vec![1.0f32; COUNT];
    // SAFETY: the buffers have the kernel's element type and the launch's size, and every transfer blocks.
    unsafe {
        let mut x_buffer = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, COUNT, ptr::null_mut())?;
        let mut y_buffer = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, COUNT, ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut x_buffer, CL_BLOCKING, 0, &x, &[])?;
        queue.enqueue_write_buffer(&mut y_buffer, CL_BLOCKING, 0, &y, &[])?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&2.0f32).set_arg(&x_buffer).set_arg(&y_buffer);
        launch.set_global_work_size(COUNT).enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&y_buffer, CL_BLOCKING, 0, &mut y, &[])?;
    }

    let right = x.iter().zip(&y).filter(|&(x, y)| *y == 2.0 * x + 1.0).count();
    println!("saxpy on {}: {right} of {COUNT} right", device.name()?);
    if right == COUNT { Ok(()) } else { Err("wrong results".into()) }
}
