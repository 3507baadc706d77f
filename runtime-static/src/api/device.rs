//! What a device says of itself.

use clbake_format::abi;
use clbake_format::bundle::optional;

use super::info::{Answer, version};
use super::platform::{VERSION, profile};
use super::pointer::Out;
use super::program::kernel_names;
use super::{Status, code, status};
use crate::core::object::Handle;
use crate::core::platform::{Device, Platform};
use crate::core::{built_in, queue};
use crate::error::{Error, Result, require};
use crate::{cl, os};

/// In bytes: that of `long16`.
pub const BASE_ALIGNMENT: usize = 128;

/// Denormals, infinities and NaNs, rounding to nearest, and an exact `fma`.
const HALF_FP_CONFIG: u64 = 0x27;
const EVERY_KIND_OF_SVM: u64 = 0xf;
const PACKED_AND_VECTOR_INPUTS: u64 = 0x3;

/// Each optional feature of OpenCL C's atomics, and the capability that it brings.
const ATOMIC_FEATURES: [(&str, u64); 4] = [
    ("__opencl_c_atomic_order_acq_rel", cl::DEVICE_ATOMIC_ORDER_ACQ_REL),
    ("__opencl_c_atomic_order_seq_cst", cl::DEVICE_ATOMIC_ORDER_SEQ_CST),
    ("__opencl_c_atomic_scope_device", cl::DEVICE_ATOMIC_SCOPE_DEVICE),
    ("__opencl_c_atomic_scope_all_devices", cl::DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
];

fn atomic_capabilities(device: &Device) -> u64 {
    let required = cl::DEVICE_ATOMIC_ORDER_RELAXED | cl::DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    ATOMIC_FEATURES
        .iter()
        .filter(|(name, _)| device.has_feature(name))
        .fold(required, |all, (_, bit)| all | bit)
}

/// The answers that are a `cl_uint` or a `cl_bool`.
fn uint_answer(device: &Device, name: u32) -> Option<u32> {
    let info = &device.info;
    let has = |feature| u32::from(device.has(feature));
    let lanes = |bits: u32| (info.vector_bits / bits).clamp(1, 16);
    Some(match name {
        cl::DEVICE_VENDOR_ID => info.vendor_id,
        cl::DEVICE_MAX_COMPUTE_UNITS => device.compute_units() as u32,
        cl::DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3,
        cl::DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | cl::DEVICE_NATIVE_VECTOR_WIDTH_CHAR => lanes(8),
        cl::DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | cl::DEVICE_NATIVE_VECTOR_WIDTH_SHORT => lanes(16),
        cl::DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | cl::DEVICE_NATIVE_VECTOR_WIDTH_INT
        | cl::DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | cl::DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => lanes(32),
        cl::DEVICE_PREFERRED_VECTOR_WIDTH_LONG | cl::DEVICE_NATIVE_VECTOR_WIDTH_LONG => lanes(64),
        cl::DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | cl::DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            lanes(64) * u32::from(info.double_fp_config != 0)
        }
        cl::DEVICE_MAX_CLOCK_FREQUENCY => info.clock_mhz,
        cl::DEVICE_ADDRESS_BITS => info.address_bits,
        cl::DEVICE_IMAGE_SUPPORT => info.images.into(),
        cl::DEVICE_MAX_READ_IMAGE_ARGS => info.max_read_images,
        cl::DEVICE_MAX_WRITE_IMAGE_ARGS => info.max_write_images,
        cl::DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            info.max_write_images * u32::from(device.has_read_write_images())
        }
        cl::DEVICE_MAX_SAMPLERS => info.max_samplers,
        cl::DEVICE_MEM_BASE_ADDR_ALIGN => BASE_ALIGNMENT as u32 * 8,
        cl::DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => BASE_ALIGNMENT as u32,
        cl::DEVICE_GLOBAL_MEM_CACHE_TYPE => cl::READ_WRITE_CACHE * u32::from(info.cache_bytes != 0),
        cl::DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.cache_line_bytes,
        cl::DEVICE_MAX_CONSTANT_ARGS => info.max_constant_args,
        cl::DEVICE_LOCAL_MEM_TYPE => {
            if device.lockstep() == 0 {
                cl::GLOBAL
            } else {
                cl::LOCAL
            }
        }
        cl::DEVICE_HOST_UNIFIED_MEMORY => device.driver_record().is_none().into(),
        cl::DEVICE_AVAILABLE => device.is_available().into(),
        cl::DEVICE_NUMERIC_VERSION => version(3, 0),
        cl::DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => has(optional::GENERIC_ADDRESS_SPACE),
        cl::DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => has(optional::NON_UNIFORM_WORK_GROUPS),
        cl::DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => has(optional::WORK_GROUP_COLLECTIVES),
        cl::DEVICE_MAX_NUM_SUB_GROUPS => {
            has(optional::SUB_GROUPS) * info.max_work_group_size.div_ceil(abi::SUB_GROUP_SIZE)
        }
        cl::DEVICE_PREFERRED_VECTOR_WIDTH_HALF | cl::DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            has(optional::HALF) * lanes(16)
        }
        cl::DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT if device.has(optional::GENERIC_ADDRESS_SPACE) => {
            version(1, 0)
        }
        cl::DEVICE_COMPILER_AVAILABLE | cl::DEVICE_LINKER_AVAILABLE => device.has_compiler().into(),
        cl::DEVICE_ENDIAN_LITTLE | cl::DEVICE_PREFERRED_INTEROP_USER_SYNC | cl::DEVICE_REFERENCE_COUNT => 1,
        cl::DEVICE_ERROR_CORRECTION_SUPPORT
        | cl::DEVICE_PARTITION_MAX_SUB_DEVICES
        | cl::DEVICE_IMAGE_PITCH_ALIGNMENT
        | cl::DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | cl::DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | cl::DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | cl::DEVICE_MAX_ON_DEVICE_QUEUES
        | cl::DEVICE_MAX_ON_DEVICE_EVENTS
        | cl::DEVICE_PIPE_SUPPORT
        | cl::DEVICE_MAX_PIPE_ARGS
        | cl::DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | cl::DEVICE_PIPE_MAX_PACKET_SIZE
        | cl::DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | cl::DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | cl::DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | cl::DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => 0,
        _ => return None,
    })
}

/// The answers that are a `cl_ulong` or a bit field.
fn ulong_answer(device: &Device, name: u32) -> Option<u64> {
    let info = &device.info;
    Some(match name {
        cl::DEVICE_TYPE => info.device_type,
        cl::DEVICE_MAX_MEM_ALLOC_SIZE => device.max_allocation_bytes(),
        cl::DEVICE_GLOBAL_MEM_SIZE => device.memory_bytes(),
        cl::DEVICE_GLOBAL_MEM_CACHE_SIZE => info.cache_bytes,
        cl::DEVICE_MAX_CONSTANT_BUFFER_SIZE => info.constant_buffer_bytes,
        cl::DEVICE_LOCAL_MEM_SIZE => info.local_memory_bytes,
        cl::DEVICE_SINGLE_FP_CONFIG => info.single_fp_config,
        cl::DEVICE_DOUBLE_FP_CONFIG => info.double_fp_config,
        cl::DEVICE_EXECUTION_CAPABILITIES => cl::EXEC_KERNEL,
        cl::DEVICE_QUEUE_ON_HOST_PROPERTIES => queue::SUPPORTED_PROPERTIES,
        cl::DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomic_capabilities(device),
        cl::DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            atomic_capabilities(device) | cl::DEVICE_ATOMIC_ORDER_ACQ_REL | cl::DEVICE_ATOMIC_SCOPE_WORK_ITEM
        }
        cl::DEVICE_HALF_FP_CONFIG if device.has(optional::HALF) => HALF_FP_CONFIG,
        cl::DEVICE_SVM_CAPABILITIES if device.has(optional::SHARED_VIRTUAL_MEMORY) => EVERY_KIND_OF_SVM,
        cl::DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR if device.has(optional::INTEGER_DOT_PRODUCT) => {
            PACKED_AND_VECTOR_INPUTS
        }
        cl::DEVICE_HALF_FP_CONFIG
        | cl::DEVICE_PARTITION_AFFINITY_DOMAIN
        | cl::DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | cl::DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | cl::DEVICE_SVM_CAPABILITIES => 0,
        _ => return None,
    })
}

/// The answers that are a `size_t` or as large.
fn size_answer(device: &Device, name: u32) -> Option<u32> {
    let info = &device.info;
    Some(match name {
        cl::DEVICE_MAX_WORK_GROUP_SIZE => info.max_work_group_size,
        cl::DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => device.preferred_group_multiple(),
        cl::DEVICE_IMAGE2D_MAX_WIDTH | cl::DEVICE_IMAGE2D_MAX_HEIGHT => info.max_image_2d,
        cl::DEVICE_IMAGE3D_MAX_WIDTH..=cl::DEVICE_IMAGE3D_MAX_DEPTH => info.max_image_3d,
        cl::DEVICE_IMAGE_MAX_BUFFER_SIZE => info.max_image_buffer,
        cl::DEVICE_IMAGE_MAX_ARRAY_SIZE => info.max_image_array,
        cl::DEVICE_MAX_PARAMETER_SIZE => info.max_parameter_bytes,
        cl::DEVICE_PRINTF_BUFFER_SIZE => info.printf_buffer_bytes,
        cl::DEVICE_PROFILING_TIMER_RESOLUTION => 1,
        cl::DEVICE_MAX_GLOBAL_VARIABLE_SIZE | cl::DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            abi::MAX_VARIABLE_BYTES / 4 * u32::from(device.has(optional::PROGRAM_VARIABLES))
        }
        cl::DEVICE_PARENT_DEVICE | cl::DEVICE_PARTITION_PROPERTIES => 0,
        _ => return None,
    })
}

fn other_answer(device: &Device, name: u32, answer: &Answer) -> Result {
    let info = &device.info;
    match name {
        cl::DEVICE_NAME => answer.text(info.name),
        cl::DEVICE_VENDOR => answer.text(info.vendor),
        cl::DRIVER_VERSION => answer.text(env!("CARGO_PKG_VERSION")),
        cl::DEVICE_PROFILE => answer.text(profile(info.embedded_profile)),
        cl::DEVICE_VERSION => answer.text(VERSION),
        cl::DEVICE_OPENCL_C_VERSION => answer.text("OpenCL C 1.2 clbake"),
        // The form that says that no version has passed.
        cl::DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => answer.text("v0000-01-01-00"),
        cl::DEVICE_EXTENSIONS => answer.text(info.extensions),
        cl::DEVICE_EXTENSIONS_WITH_VERSION => answer.versioned(info.extensions, |name| {
            version(if name == "cl_khr_integer_dot_product" { 2 } else { 1 }, 0)
        }),
        // Many later modules work too, but the translator lacks some of the instructions of 1.4.
        cl::DEVICE_IL_VERSION if device.has(optional::SPIRV) => {
            answer.text("SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3")
        }
        cl::DEVICE_ILS_WITH_VERSION if device.has(optional::SPIRV) => {
            answer.versions_of("SPIR-V", [0, 1, 2, 3].map(|minor| version(1, minor)))
        }
        // Whether a dot product is quicker than the same sum written out depends on the instruction set.
        cl::DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | cl::DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR
            if device.has(optional::INTEGER_DOT_PRODUCT) =>
        {
            answer.list(&[0_u32; 6])
        }
        cl::DEVICE_OPENCL_C_FEATURES => answer.versioned(info.c_features, |_| version(3, 0)),
        cl::DEVICE_OPENCL_C_ALL_VERSIONS => {
            answer.versions_of("OpenCL C", [version(1, 0), version(1, 1), version(1, 2), version(3, 0)])
        }
        cl::DEVICE_BUILT_IN_KERNELS if cfg!(feature = "drivers") => {
            answer.text_bytes(&kernel_names(built_in::kernels_of(device), b';')?)
        }
        cl::DEVICE_BUILT_IN_KERNELS_WITH_VERSION if cfg!(feature = "drivers") => {
            let names = kernel_names(built_in::kernels_of(device), b' ')?;
            answer.versioned(str::from_utf8(&names).unwrap_or_default(), |_| version(1, 0))
        }
        cl::DEVICE_BUILT_IN_KERNELS | cl::DEVICE_IL_VERSION => answer.text(""),
        cl::DEVICE_BUILT_IN_KERNELS_WITH_VERSION
        | cl::DEVICE_ILS_WITH_VERSION
        | cl::DEVICE_PARTITION_TYPE => answer.empty(),
        cl::DEVICE_MAX_WORK_ITEM_SIZES => answer.list(&[info.max_work_group_size as usize; 3]),
        cl::DEVICE_PLATFORM => answer.object(Some(Platform::get()?)),
        _ => Err(Error::InvalidValue),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceInfo(
    device: Handle<Device>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (device, answer) = (device.get()?, Answer { room, value, size });
        if let Some(value) = uint_answer(&device, name) {
            answer.uint(value)
        } else if let Some(value) = ulong_answer(&device, name) {
            answer.ulong(value)
        } else if let Some(value) = size_answer(&device, name) {
            answer.size(value as usize)
        } else {
            other_answer(&device, name, &answer)
        }
    })
}

/// Root devices are not counted.
#[unsafe(no_mangle)]
pub extern "C" fn clRetainDevice(device: Handle<Device>) -> Status {
    code(device.get().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseDevice(device: Handle<Device>) -> Status {
    clRetainDevice(device)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceAndHostTimer(
    device: Handle<Device>,
    device_time: Out<u64>,
    host_time: Out<u64>,
) -> Status {
    status(|| {
        device.get()?;
        require(!device_time.is_null() && !host_time.is_null(), Error::InvalidValue)?;
        let now = os::now_ns();
        device_time.set(now);
        host_time.set(now);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetHostTimer(device: Handle<Device>, time: Out<u64>) -> Status {
    clGetDeviceAndHostTimer(device, time, time)
}
