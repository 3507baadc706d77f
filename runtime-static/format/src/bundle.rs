//! The tables that describe a bundle's devices, programs and kernels.
//!
//! | Offset | Bytes | Holds |
//! |---|---|---|
//! | 0 | 16 | [`MAGIC`] |
//! | 16 | 4 | [`FORMAT_VERSION`] |
//! | 20 | 4 | the length of the whole |
//! | 24 | 32 | SHA-256 of the rest |
//! | 56 | | the [`Bundle`] record, then all that it points at, encoded as [`crate::table`] says |
//!
//! The first 56 bytes mean the same in every version.

use alloc::vec::Vec;

use crate::Digest;
use crate::digest::Hasher;
use crate::table::{Field, List, Writer, choice, record};

pub const MAGIC: [u8; 16] = *b"\x89clbake bundle\r\n";
pub const FORMAT_VERSION: u32 = 1;

const PREAMBLE_BYTES: usize = 56;
pub(crate) const FIXED_BYTES: usize = PREAMBLE_BYTES + Bundle::BYTES;

record! {
    pub struct Bundle<'a> {
        /// Over everything that decides behaviour.
        pub hash: Digest,
        pub name: &'a str,
        /// The triple that the application runs on.
        pub target: &'a str,
        pub tools: List<'a, Tool<'a>>,
        pub inputs: List<'a, Input<'a>>,
        pub devices: List<'a, Device<'a>>,
        /// Sorted by [`Entry::source`].
        pub entries: List<'a, Entry<'a>>,
    }
}

record! {
    /// A program that made the bundle.
    pub struct Tool<'a> {
        pub name: &'a str,
        pub version: &'a str,
    }
}

record! {
    /// Something that the bundle was made from.
    pub struct Input<'a> {
        /// `source`, `header`, `device`, `runtime`, `code`, `driver`, `blob`, `sizes` or `section`.
        pub kind: &'a str,
        pub name: &'a str,
        pub digest: Digest,
    }
}

record! {
    /// The answers to `clGetDeviceInfo` that are not the same for every device.
    pub struct Device<'a> {
        pub name: &'a str,
        pub vendor: &'a str,
        pub vendor_id: u32,
        /// A `cl_device_type`.
        pub device_type: u64,
        pub triple: &'a str,
        pub embedded_profile: bool,
        pub address_bits: u32,
        /// Separated by spaces.
        pub extensions: &'a str,
        /// OpenCL C 3.0's optional features, such as `__opencl_c_fp64`, separated by spaces.
        pub c_features: &'a str,
        /// [`optional`] bits.
        pub optional: u32,
        pub images: bool,
        /// A `cl_device_fp_config`.
        pub single_fp_config: u64,
        /// 0 where there is no `double`.
        pub double_fp_config: u64,
        /// Native and preferred vector widths are this over the type's bits, and at least 1.
        pub vector_bits: u32,
        /// 0 for the machine's core count.
        pub compute_units: u32,
        /// 0 for the machine's memory.
        pub global_memory_bytes: u64,
        pub clock_mhz: u32,
        pub cache_bytes: u64,
        pub cache_line_bytes: u32,
        /// Also the limit of each dimension.
        pub max_work_group_size: u32,
        pub local_memory_bytes: u64,
        pub constant_buffer_bytes: u64,
        pub max_constant_args: u32,
        pub max_parameter_bytes: u32,
        pub printf_buffer_bytes: u32,
        pub max_image_2d: u32,
        pub max_image_3d: u32,
        pub max_image_array: u32,
        pub max_image_buffer: u32,
        pub max_read_images: u32,
        pub max_write_images: u32,
        pub max_samplers: u32,
        /// Best first. The runtime takes the first that the processor can run.
        pub variants: List<'a, Variant<'a>>,
        /// One, or none for a device that is the application's own processor.
        pub driver: List<'a, Driver<'a>>,
    }
}

record! {
    /// What the runtime and a driver must know of a device with memory of its own.
    pub struct Driver<'a> {
        pub name: &'a str,
        /// For [`crate::linked::Linked::address`].
        pub table: u32,
        pub settings: List<'a, Setting<'a>>,
        pub blobs: List<'a, Blob<'a>>,
        /// Where each work-item is a hardware thread, how many run in step; or else 0.
        pub lockstep: u32,
        /// 0 for none.
        pub time_limit_ms: u32,
        pub built_in_kernels: List<'a, Kernel<'a>>,
    }
}

record! {
    pub struct Setting<'a> {
        pub key: &'a str,
        /// With a final NUL.
        pub value: &'a str,
    }
}

record! {
    /// Firmware, a bitstream or the like.
    pub struct Blob<'a> {
        pub name: &'a str,
        pub digest: Digest,
        pub bytes: u64,
        /// Empty for one that stays outside the bundle.
        pub data: &'a [u8],
    }
}

/// What a device may have beyond OpenCL 1.2.
pub mod optional {
    pub const GENERIC_ADDRESS_SPACE: u32 = 1 << 0;
    pub const HALF: u32 = 1 << 1;
    pub const INTEGER_DOT_PRODUCT: u32 = 1 << 2;
    pub const NON_UNIFORM_WORK_GROUPS: u32 = 1 << 3;
    pub const PROGRAM_VARIABLES: u32 = 1 << 4;
    pub const SHARED_VIRTUAL_MEMORY: u32 = 1 << 5;
    pub const SPIRV: u32 = 1 << 6;
    pub const SUB_GROUPS: u32 = 1 << 7;
    pub const WORK_GROUP_COLLECTIVES: u32 = 1 << 8;
}

record! {
    /// One instruction set of a device.
    pub struct Variant<'a> {
        pub name: &'a str,
        /// The CPU features that its code needs, by Rust's names, separated by spaces.
        /// A name that the runtime does not know counts as absent.
        pub requires: &'a str,
    }
}

choice! {
    /// The call that makes a program.
    pub enum Step {
        /// `clBuildProgram`, which gives an executable.
        #[default]
        Build = 0,
        /// `clCompileProgram`, which gives a compiled object.
        Compile = 1,
        /// `clLinkProgram`, which gives an executable.
        Link = 2,
        /// `clLinkProgram` with `-create-library`.
        Library = 3,
    }
}

impl Step {
    /// Whether the result has kernels that can run.
    pub fn is_executable(self) -> bool {
        matches!(self, Self::Build | Self::Link)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Compile => "compile",
            Self::Link => "link",
            Self::Library => "library",
        }
    }
}

record! {
    /// One source with one set of options and headers.
    pub struct Entry<'a> {
        /// [`crate::lookup::Request::source`].
        pub source: Digest,
        /// [`crate::lookup::Request::key`].
        pub key: Digest,
        /// [`entry_id`]: the program's name in binaries and among a link's inputs.
        pub id: Digest,
        pub step: Step,
        /// For people: the source file's name, or a description in angle brackets.
        pub name: &'a str,
        /// In canonical form, without `-I`.
        pub options: &'a str,
        /// The `-I` options in canonical form; empty where there are no headers.
        pub include_options: &'a str,
        pub headers: List<'a, Header<'a>>,
        /// One for each of [`Bundle::devices`].
        pub builds: List<'a, Build<'a>>,
    }
}

/// Names a program by its key and the headers that it read.
pub fn entry_id<'a>(key: &Digest, headers: impl Iterator<Item = Header<'a>>) -> Digest {
    // Sorted, since the order in which devices come upon headers is no part of a program.
    let mut headers: Vec<_> = headers.map(|header| (header.name, header.digest)).collect();
    headers.sort_unstable();
    headers.dedup();
    let mut hasher = Hasher::new("entry");
    hasher.field(key);
    for (name, digest) in headers {
        hasher.field(name).field(digest.unwrap_or_default());
    }
    hasher.finish()
}

record! {
    /// A file that a program asked for.
    pub struct Header<'a> {
        /// As the directive spells it.
        pub name: &'a str,
        /// `<name>` rather than `"name"`.
        pub angled: bool,
        /// The earlier header that holds the directive; none for the source itself.
        pub includer: Option<u32>,
        /// [`crate::source::digest`] of the file; none where there was no such file.
        pub digest: Option<Digest>,
    }
}

record! {
    /// What came of an entry on one device.
    pub struct Build<'a> {
        /// The program did not build when it was recorded, and fails again with the same log.
        pub failed: bool,
        pub log: &'a str,
        /// Over all that decides the results, but not the code. Two bundles agree if this does.
        pub meaning: Digest,
        /// In source order.
        pub kernels: List<'a, Kernel<'a>>,
    }
}

record! {
    pub struct Kernel<'a> {
        pub name: &'a str,
        pub args: List<'a, Arg<'a>>,
        pub arg_block_bytes: u32,
        pub required_local_size: Option<[u32; 3]>,
        /// The local size need not divide the global size.
        pub allows_partial_groups: bool,
        /// The answer to `CL_KERNEL_ATTRIBUTES`.
        pub attributes: &'a str,
        /// One for each of [`Device::variants`].
        pub code: List<'a, Code<'a>>,
    }
}

record! {
    pub struct Arg<'a> {
        pub name: &'a str,
        pub type_name: &'a str,
        pub kind: ArgKind,
        pub access: Access,
        pub is_const: bool,
        pub is_restrict: bool,
        pub is_volatile: bool,
        /// False only where the kernel cannot write through the argument.
        pub may_write: bool,
        /// Its place in the argument block.
        pub offset: u32,
        pub bytes: u32,
    }
}

choice! {
    pub enum ArgKind {
        #[default]
        Value = 0,
        Global = 1,
        Constant = 2,
        Local = 3,
        /// [`Arg::type_name`] says which type of image.
        Image = 4,
        Sampler = 5,
    }
}

choice! {
    pub enum Access {
        #[default]
        None = 0,
        ReadOnly = 1,
        WriteOnly = 2,
        ReadWrite = 3,
    }
}

record! {
    /// What a launcher must know of one variant's code for a kernel.
    pub struct Code<'a> {
        /// For [`crate::linked::Linked::function`]; or with a driver, [`crate::driver::Launch::entry`].
        pub function: u32,
        /// What a driver loads.
        pub image: &'a [u8],
        pub symbol: &'a str,
        /// Of the kernel's own functions, as is `stack_bytes`.
        pub code_bytes: u32,
        pub stack_bytes: u32,
        /// The kernel's own part of scratch, a multiple of its alignment. `local` arguments go after it.
        pub scratch_bytes: u64,
        /// `local` variables declared in the kernel; part of `scratch_bytes`.
        pub local_memory_bytes: u64,
        /// For one work-item.
        pub private_memory_bytes: u64,
        /// The whole program's `global` variables.
        pub variable_bytes: u32,
        pub max_work_group_size: u32,
        /// The work-items that run at once, by dimension.
        pub gang: [u32; 3],
        /// Set where the launcher may replace the local size by any other. This one suits the caches.
        pub free_tile: Option<[u32; 3]>,
        /// The [`crate::abi::launch`] flags that the code looks at.
        pub launch_flags: u32,
        pub prints: bool,
        /// Why the kernel runs one work-item at a time on a target that has vectors, or empty.
        pub scalar_reason: &'a str,
    }
}

/// Why some bytes are not a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenError {
    NoMagic,
    /// Cut short or altered.
    Damaged,
    /// Intact, but of this format version.
    OtherVersion(u32),
}

impl<'a> Bundle<'a> {
    /// Checks and opens the bundle that `bytes` start with.
    pub fn open(bytes: &'a [u8]) -> Result<Self, OpenError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(OpenError::NoMagic);
        }
        let at = &mut MAGIC.len();
        let (version, length) = (u32::read(bytes, at), u32::read(bytes, at) as usize);
        let checksum = Digest::read(bytes, at);
        if bytes.get(PREAMBLE_BYTES..length).map(Digest::of) != Some(checksum) {
            return Err(OpenError::Damaged);
        }
        if version != FORMAT_VERSION {
            return Err(OpenError::OtherVersion(version));
        }
        Ok(Self::open_unchecked(&bytes[..length]))
    }

    /// Opens a bundle without reading it through, for one whose version the linker has vouched for.
    pub fn open_unchecked(bytes: &'a [u8]) -> Self {
        Self::read(bytes, &mut { PREAMBLE_BYTES })
    }

    /// Encodes the bundle, whose lists `writer` holds. Gives none past the format's limit of 2 GiB.
    pub fn finish(&self, mut writer: Writer) -> Option<Vec<u8>> {
        let mut root = Vec::new();
        self.write(&mut root, &mut writer);
        let mut bytes = writer.bytes;
        bytes[PREAMBLE_BYTES..FIXED_BYTES].copy_from_slice(&root);
        let length = i32::try_from(bytes.len()).ok()?.to_le_bytes();
        let checksum = Digest::of(&bytes[PREAMBLE_BYTES..]);
        let preamble = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &length, &checksum.0].concat();
        bytes[..PREAMBLE_BYTES].copy_from_slice(&preamble);
        Some(bytes)
    }

    /// The place of a device in [`Self::devices`] and [`Entry::builds`].
    pub fn device_index(&self, name: &str) -> Option<usize> {
        self.devices.iter().position(|device| device.name == name)
    }
}
