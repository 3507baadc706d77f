//! The contract between compiled kernels and whatever launches them.
//!
//! Every kernel has the signature [`KernelFn`]. Its argument block holds each argument at the
//! offset that the bundle states, and needs no alignment:
//!
//! | Argument | Bytes in the block |
//! |---|---|
//! | scalar, vector, struct | the value |
//! | `global`, `constant` pointer | the address of the buffer's first byte, or null |
//! | `local` pointer | a `usize` offset into scratch, past the kernel's own part, a multiple of [`SCRATCH_ALIGN`] |
//! | image | the address of an [`Image`] |
//! | sampler | a `usize` of [`sampler`] bits |

/// Runs the work-groups `first_group..end_group`, numbered with dimension 0 fastest.
///
/// `scratch` belongs to the calling thread, is aligned to [`SCRATCH_ALIGN`] and need not be
/// initialised. The result is [`STATUS_OK`] or a fault.
pub type KernelFn = unsafe extern "C" fn(
    args: *const u8,
    geometry: *const Geometry,
    first_group: usize,
    end_group: usize,
    scratch: *mut u8,
    context: *const Context,
) -> u32;

/// The kernel ran to its end.
pub const STATUS_OK: u32 = 0;

/// The alignment of `long16`, OpenCL's widest type.
pub const SCRATCH_ALIGN: usize = 128;

/// Scratch goes on for this many bytes past the kernel's own part and its `local` arguments, so that
/// the idle lanes of a vector access stay in memory that the thread owns.
pub const SCRATCH_SLACK: usize = 512;

/// No buffer or image may be larger. Two 32-bit indices that wrap between neighbouring work-items
/// then cannot both be in bounds, so the vectoriser needs no test for it.
pub const MAX_BUFFER_BYTES: u64 = (1 << 32) - (1 << 20);

/// See [`launch::INTERIOR_POINTERS`].
pub const INTERIOR_REACH: u64 = MAX_BUFFER_BYTES / 2;

/// A program's `global` variables take no more than this together.
pub const MAX_VARIABLE_BYTES: u32 = 256 << 20;

/// The work-items of every sub-group but a work-group's last.
pub const SUB_GROUP_SIZE: u32 = 16;

/// The shape of one launch. Dimensions past `work_dim` have size 1 and offset 0.
///
/// The last group of a dimension is cut off at `global_size`, so `num_groups` rounds up.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub global_offset: [usize; 3],
    pub global_size: [usize; 3],
    pub local_size: [usize; 3],
    pub num_groups: [usize; 3],
    pub work_dim: usize,
    /// [`launch`] bits.
    pub flags: usize,
}

/// What the launcher knows of a launch. With plain buffers, leaving a bit clear is always correct.
pub mod launch {
    /// No argument that the kernel may write overlaps another argument.
    pub const DISJOINT_BUFFERS: usize = 1;
    /// The buffers are far larger than the caches, so outputs should bypass them. The launcher must
    /// then fence such stores after each call.
    pub const STREAMING: usize = 2;
    /// Must be set if a pointer argument may lie inside its object, and not at the start. That object
    /// then ends within [`super::INTERIOR_REACH`] bytes on either side.
    pub const INTERIOR_POINTERS: usize = 4;
    /// Must be set if an argument's object may be larger than the other rules allow.
    pub const UNBOUNDED: usize = 8;
    /// In place of running, give the program's variables their first values.
    pub const INITIALISE: usize = 16;
    /// Code that lists this needs a `usize` for each argument after the argument block: the bytes that
    /// it points to, or [`super::UNKNOWN_SIZE`].
    pub const SIZES: usize = 32;
}

/// See [`launch::SIZES`].
pub const UNKNOWN_SIZE: usize = usize::MAX;

/// The [`Context::version`] that this file describes. Later versions only add fields.
pub const CONTEXT_VERSION: usize = 1;

/// Services for a running kernel. The launcher may place its own data after it.
#[repr(C)]
pub struct Context {
    pub version: usize,
    /// Formats one `printf` call and returns 0, or -1 if it could not. Needed only by kernels that print.
    pub printf: Option<PrintfFn>,
    /// The program's own `global` variables, aligned to [`SCRATCH_ALIGN`]. Needed only where it has any.
    pub variables: *mut u8,
    /// The kernel's own part of scratch with its `local` arguments. Needed only for generic pointers.
    pub scratch_bytes: usize,
    /// The argument block again. This and `fail` are needed only with [`launch::SIZES`].
    pub args: *const u8,
    /// Fails the launch, and formats the reason as `printf` would.
    pub fail: Option<PrintfFn>,
}

/// `format` ends in a NUL, and `args` has `count` elements.
pub type PrintfFn = unsafe extern "C" fn(
    context: *const Context,
    format: *const u8,
    args: *const PrintfArg,
    count: usize,
) -> i32;

/// One `printf` argument, after C's promotions, which leave vectors alone.
#[repr(C)]
pub struct PrintfArg {
    /// `lanes` elements of `element_bytes` each, maybe unaligned.
    pub value: *const u8,
    /// One of [`printf_kind`].
    pub kind: u8,
    pub element_bytes: u8,
    pub lanes: u8,
}

/// Values of [`PrintfArg::kind`].
pub mod printf_kind {
    pub const INTEGER: u8 = 0;
    pub const FLOAT: u8 = 1;
    pub const POINTER: u8 = 2;
}

/// On a device with a driver, kernels print into a buffer whose address is their last argument.
///
/// It is 32-bit words: a header, then records. A record is its length in bytes, then the format and
/// each argument as a field. A field is a word, and then its value padded to whole words. The word's
/// bytes are those of a [`PrintfArg`]; or else [`print_buffer::STRING`] and a length that counts the NUL.
pub mod print_buffer {
    /// The offset of the word that says where the next record goes.
    pub const END: usize = 0;
    /// The offset of the word that holds the buffer's size. A record that would not fit has length 0.
    pub const CAPACITY: usize = 4;
    pub const HEADER_BYTES: usize = 8;
    pub const STRING: u8 = 3;
}

/// An image as kernel-lib reads it. Sizes that the image's type lacks are 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub data: *mut u8,
    pub row_pitch: usize,
    /// Bytes between the slices of a 3-D image, or the layers of a 1-D or 2-D array.
    pub slice_pitch: usize,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
    pub pixel_bytes: u32,
}

/// A sampler's bits, equal to clang's `CLK_` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: usize = 1;
    pub const ADDRESS_NONE: usize = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: usize = 2;
    pub const ADDRESS_CLAMP: usize = 4;
    pub const ADDRESS_REPEAT: usize = 6;
    pub const ADDRESS_MIRRORED_REPEAT: usize = 8;
    pub const FILTER_NEAREST: usize = 0x10;
    pub const FILTER_LINEAR: usize = 0x20;
}
