//! The numbers on which the FPGA overlay's RTL, firmware, compiler passes and driver agree.
//!
//! Registers, the queue and packets are AlmaIF version 3's. What clbake adds is in registers from
//! [`REGISTER_EXTENSION`] on, and in fields that AlmaIF reserves.

macro_rules! shared_with_rtl {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        /// The constants that are also macros in the RTL.
        pub const RTL_MACROS: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

shared_with_rtl! {
    ALMAIF_VERSION = 3;
    EXTENSION_VERSION = 0x636c_0001;

    REGISTER_STATUS = 0x000;
    REGISTER_CYCLES = 0x008;
    REGISTER_COMMAND = 0x200;
    REGISTER_VERSION = 0x308;
    REGISTER_QUEUES = 0x30c;
    REGISTER_CONTROL_BYTES = 0x310;
    REGISTER_CODE_BYTES = 0x314;
    REGISTER_CODE_START = 0x318;
    REGISTER_QUEUE_BYTES = 0x320;
    REGISTER_QUEUE_START = 0x328;
    REGISTER_BUFFER_BYTES = 0x330;
    REGISTER_BUFFER_START = 0x338;
    REGISTER_POINTER_BYTES = 0x348;
    REGISTER_EXTENSION = 0x34c;
    REGISTER_DESIGN_ID = 0x350;
    REGISTER_CORES = 0x358;
    REGISTER_CORE_MEMORY_BYTES = 0x35c;
    REGISTER_INTERRUPTS_ON = 0x360;
    /// Keeps what the host writes, until the fabric is reset or loaded again.
    REGISTER_SESSION = 0x364;
    /// Set when a packet is finished. Writing 1 clears it.
    REGISTER_INTERRUPT_PENDING = 0x368;
    /// RISC-V's `mcause`.
    REGISTER_FAULT_CAUSE = 0x36c;
    REGISTER_FAULT_PC = 0x370;
    REGISTER_FAULT_ADDRESS = 0x374;

    COMMAND_RESET = 1;
    COMMAND_RUN = 2;
    COMMAND_PAUSE = 4;

    /// Where the host finds what the cores have at address 0: buffers, then code, then the queue.
    MEMORY_START = 0x1000;
    /// Kernels cannot touch addresses below this one, so a null pointer traps.
    GUARD_BYTES = 0x800;
    QUEUE_BYTES = (1 + QUEUE_PACKETS) * PACKET_BYTES;

    CORE_NUMBER = 0;
    /// A load waits until every core is at one.
    CORE_BARRIER = 4;
    CORE_CYCLES = 8;
    /// A load waits until the host has written to the queue's header.
    CORE_DOORBELL = 16;
    /// The first address that the core should not have used, with bit 0 set; or 0.
    CORE_STRAY_ADDRESS = 20;
    CORE_OPERAND = 24;
    CORE_EXPECTED = 28;
    /// A word for each `REPORT_`, which passes what is stored on to the host's registers.
    CORE_REPORTS = 32;

    REPORT_FINISHED = 1;
    REPORT_FAULT_CAUSE = 2;
    REPORT_FAULT_PC = 3;
    REPORT_FAULT_ADDRESS = 4;

    ATOMIC_SWAP = 1;
    ATOMIC_ADD = 2;
    ATOMIC_AND = 3;
    ATOMIC_OR = 4;
    ATOMIC_XOR = 5;
    ATOMIC_COMPARE_SWAP = 6;

    /// `funct3` of a custom-0 instruction.
    PORT_FLOAT = 0;
    PORT_USER = 1;

    FLOAT_ADD = 0;
    FLOAT_SUBTRACT = 1;
    FLOAT_MULTIPLY = 2;
    /// Keeps the addend for the next [`FLOAT_FUSED`].
    FLOAT_HOLD = 3;
    FLOAT_FUSED = 4;
    FLOAT_FROM_SIGNED = 5;
    FLOAT_FROM_UNSIGNED = 6;
    FLOAT_TO_INTEGER = 7;
    /// Plus the relations for which it gives 1: 1 equal, 2 greater, 4 less, 8 unordered.
    FLOAT_COMPARE = 16;
}

/// Where a core has its own memory: its stack, then scratch.
pub const CORE_MEMORY: u32 = 0x1000_0000;
/// Where a core has the shared memory again, uncached.
pub const UNCACHED: u32 = 0x8000_0000;
pub const CORE_REGISTERS: u32 = 0xf000_0000;
/// Of each core's direct-mapped data cache.
pub const CACHE_BYTES: u32 = 4096;
pub const CACHE_LINE_BYTES: u32 = 32;
/// The cause of a fault for a stray access.
pub const CAUSE_STRAY: u32 = 0x8000_0007;

/// Code moves by multiples of this, so that an address in it changes only in its upper 20 bits.
pub const PAGE_BYTES: u32 = 4096;
/// A launch's arguments are between the guard and this address, and buffers after it.
pub const HEAP_START: u32 = 0x1000;

pub const QUEUE_PACKETS: u32 = 8;
pub const PACKET_BYTES: u32 = 64;

/// Words of the queue's header.
pub mod queue {
    pub const LENGTH: usize = 6;
    pub const WRITE_INDEX: usize = 10;
    pub const READ_INDEX: usize = 12;
}

/// Words of a packet, and the values of its header.
pub mod packet {
    /// The header is its lower half, and the number of dimensions the upper.
    pub const HEADER: usize = 0;
    /// Three half-words.
    pub const LOCAL_SIZE: usize = 1;
    pub const GLOBAL_SIZE: usize = 3;
    pub const SCRATCH_BYTES: usize = 7;
    pub const FUNCTION: usize = 8;
    pub const ARGUMENTS: usize = 10;
    pub const GEOMETRY: usize = 12;
    /// 0 for each core's own memory; or else an address with `SCRATCH_BYTES` for each core.
    pub const SCRATCH: usize = 13;
    /// The address of a [`super::progress`] block.
    pub const PROGRESS: usize = 14;

    /// Of a barrier: five addresses of signals, two words each, and how many of them count.
    pub const DEPENDENCIES: usize = 2;
    pub const DEPENDENCY_COUNT: usize = 12;

    pub const EMPTY: u32 = 0x0001;
    pub const DISPATCH: u32 = 0x0104;
    pub const BARRIER: u32 = 0x0108;
}

/// Words of the block in which a packet's end is told, and the values of its signal. It starts as zeros.
pub mod progress {
    pub const SIGNAL: usize = 0;
    pub const NEXT_GROUP: usize = 1;
    /// In cycles, and two words, as is `FINISH`.
    pub const START: usize = 2;
    pub const FINISH: usize = 4;
    pub const HAS_TRAPPED: usize = 6;
    pub const WORDS: usize = 8;

    pub const PENDING: u32 = 0;
    pub const DONE: u32 = 1;
    pub const FAILED: u32 = 2;
}

/// Words at the start of a kernel's image. Its code follows, linked at address 0, and then the
/// offset of each word to which the code's real address must be added.
pub mod image {
    pub const CODE_BYTES: usize = 0;
    pub const RELOCATIONS: usize = 1;
    pub const ENTRY: usize = 2;
    pub const WORDS: usize = 3;
}
