//! What goes into the compiler and what comes out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// One instruction set of one device, as its device file describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// In LLVM's spelling.
    pub triple: String,
    pub cpu: String,
    /// LLVM features beyond the CPU's, such as `+fast-gather`.
    pub features: Vec<String>,
    pub isa: Isa,
    pub max_work_group_size: u32,
    pub local_memory_bytes: u64,
    /// For one work-item.
    pub private_memory_bytes: u64,
    /// None for the application's own processor.
    pub remote: Option<Remote>,
}

impl Target {
    /// Whether each work-item has a hardware thread.
    pub fn has_threads(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.lockstep.is_some())
    }

    pub fn has_external_back_end(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.wants_bitcode)
    }
}

/// What sets apart a device behind a driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remote {
    pub address_bits: u32,
    pub address_spaces: AddressSpaces,
    /// Set where LLVM is not to be asked about the triple.
    pub data_layout: Option<String>,
    /// Set where each work-item has a hardware thread: how many run in step.
    pub lockstep: Option<u32>,
    /// LLVM's name for the calling convention of kernels, where it is not C's.
    pub kernel_convention: Option<String>,
    /// [`Compiled::object`] is to be bitcode, for an external back end.
    pub wants_bitcode: bool,
}

/// A device's own number for each address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AddressSpaces {
    pub private: u32,
    pub global: u32,
    pub constant: u32,
    pub local: u32,
    pub generic: u32,
}

impl AddressSpaces {
    pub fn by_logical_number(self) -> [u32; 5] {
        [self.private, self.global, self.constant, self.local, self.generic]
    }
}

/// The facts of an instruction set that the passes and kernel-lib go by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Isa {
    /// 0 where there is no vector unit, and work-items run one at a time.
    pub vector_bits: u32,
    pub vector_registers: u32,
    /// Vectors of `double`.
    pub double_vectors: bool,
    /// Vectors of 64-bit integers multiply, and convert to and from `double`.
    pub long_vectors: bool,
    /// Vector arithmetic takes `float` denormals for zero.
    pub flushes_denormals: bool,
    /// Fused multiply-add.
    pub fma: bool,
    /// `floor`, `ceil`, `trunc` and `rint`.
    pub rounding: bool,
    /// Conversion between `half` and `float`.
    pub half_conversion: bool,
    /// Arithmetic on `half`.
    pub half_arithmetic: bool,
    /// Blends go by every bit of a mask, and not by each lane's sign.
    pub bit_select: bool,
    /// AArch64's `sdot` and `udot`.
    pub arm_dot_product: bool,
    /// The smallest element, in bits, that masked loads and stores take; 0 where there are none.
    pub masked_access_bits: u32,
    pub mask_registers: bool,
    pub gather: bool,
    /// Whether the gather instruction beats a load for each lane on most processors.
    pub prefer_gather: bool,
    pub scatter: bool,
    /// The aligned block around any valid address that may be read too, as idle lanes do; 0 if none.
    pub readable_page_bytes: u32,
    /// Stores that bypass the caches.
    pub streaming_stores: bool,
    /// `float` arithmetic is on RISC-V's custom-0 opcode, as the FPGA overlay has it.
    pub custom_port: bool,
    /// A core's cache keeps data that other cores have since written.
    pub incoherent_caches: bool,
}

/// Choices that hold for one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// A kernel's symbol is its name followed by this.
    pub symbol_suffix: String,
    /// Let the kernels whose options allow it have a last work-group that is smaller than the others.
    pub partial_groups: bool,
    /// The launcher gives a program's `global` variables their memory.
    pub has_variables: bool,
    /// Never fuse a multiplication with an addition, so that every ISA gives the same bits.
    pub no_contract: bool,
    /// The code will run in a mode that takes denormals for zero, where the processor has one.
    pub denormals_are_zero: bool,
    /// Overrides the cost model. Width 1 does not vectorise at all.
    pub gang_width: Option<u32>,
    /// Names from [`crate::OPTIMISATIONS`] to switch off.
    pub disabled: BTreeSet<String>,
    /// Local sizes that the program is known to use.
    pub local_sizes: Vec<[u32; 3]>,
    /// Give the object a line table. Without this, the front end's only gives remarks their lines.
    pub debug_info: bool,
    /// Test each access and barrier. The launcher must be the CPU's.
    pub checked: bool,
    /// For each module, or for none.
    pub source_files: Vec<SourceFiles>,
    /// LLVM's name for the application's ABI, such as `lp64d`, or empty where the triple settles it.
    pub abi_name: String,
    /// Functions that will be linked with the code, for what the processor has no instruction for.
    pub support_routines: BTreeSet<String>,
    /// The device's own definitions, each file as LLVM's bitcode or assembly.
    pub builtins: Vec<Vec<u8>>,
}

/// What a line table and a failed check call the files of one module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFiles {
    /// The front end's name for the source.
    pub joined: String,
    /// The files that were joined into it, each with the number of lines before it.
    pub parts: Vec<(String, u32)>,
    /// What the paths of headers are relative to.
    pub folder: std::path::PathBuf,
}

impl SourceFiles {
    pub(crate) fn rename(&self, (file, line): (String, u32)) -> (String, u32) {
        if file != self.joined {
            return (self.folder.join(file.trim_start_matches("./")).to_string_lossy().into_owned(), line);
        }
        self.place(line).map_or((file, line), |(path, line)| (path.to_owned(), line))
    }

    /// The file that a line of the joined text came from, and its line there.
    pub fn place(&self, line: u32) -> Option<(&str, u32)> {
        let (path, lines_before) = self.parts.iter().rfind(|(_, lines_before)| *lines_before < line)?;
        Some((path, line - lines_before))
    }
}

/// A program compiled for one [`Target`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// A section a function, only the kernels global, and nothing undefined but support routines.
    pub object: Vec<u8>,
    /// In source order.
    pub kernels: Vec<Kernel>,
    /// One for each kernel.
    pub footprints: Vec<Footprint>,
}

/// What a kernel's own functions take, without `printf` and the support routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    pub code_bytes: u64,
    /// The frames of its deepest chain of calls.
    pub stack_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub signature: Signature,
    pub code: Code,
    pub remarks: Vec<Remark>,
}

/// What a kernel's source says, and so the same for every ISA of a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub args: Vec<Arg>,
    pub arg_block_bytes: u32,
    pub required_local_size: Option<[u32; 3]>,
    /// The local size need not divide the global size.
    pub allows_partial_groups: bool,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arg {
    pub name: String,
    pub type_name: String,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    Value,
    Global,
    Constant,
    Local,
    /// [`Arg::type_name`] says which type of image.
    Image,
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    None,
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// What a launcher must know of one ISA's code for a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// A function of type [`clbake_format::abi::KernelFn`].
    pub symbol: String,
    /// The kernel's own part of scratch, a multiple of its alignment. `local` arguments go after it.
    pub scratch_bytes: u64,
    /// `local` variables declared in the kernel; part of `scratch_bytes`.
    pub local_memory_bytes: u64,
    /// For one work-item.
    pub private_memory_bytes: u64,
    /// The whole program's `global` variables.
    pub variable_bytes: u32,
    pub max_work_group_size: u32,
    /// The work-items that run at once, by dimension. Multiples of it run fastest.
    pub gang: [u32; 3],
    /// Set where the kernel cannot tell its work-groups apart. The launcher may then replace the
    /// local size by any other, dividing the global size or not, and this one suits the caches.
    pub free_tile: Option<[u32; 3]>,
    /// The launch flags that the code looks at; the others are not worth working out.
    pub launch_flags: u32,
    pub prints: bool,
    /// Why the kernel runs one work-item at a time on a target that has vectors.
    pub scalar_reason: Option<String>,
}

/// Something slow that is left in a kernel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    /// File and line, where the front end gave line tables.
    pub place: Option<(String, u32)>,
    pub text: String,
}

/// Why a program cannot be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's to mend: recursion, an undefined function, too much memory.
    #[error("{message}\n  help: {help}")]
    Program { message: String, help: String },
    /// LLVM refused the target or the bitcode.
    #[error("LLVM: {0}")]
    Llvm(String),
}

impl Error {
    pub(crate) fn program(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Program { message: message.into(), help: help.into() }
    }
}
