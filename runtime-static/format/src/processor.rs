//! The names that a device's `requires` may hold, and where the runtime finds each.

/// Where `cpuid` reports a feature.
#[derive(Clone, Copy)]
pub enum Word {
    Basic,
    Structured,
    Extended,
}

/// The registers that the operating system must save, as bits of XCR0.
const XMM: u8 = 0;
const YMM: u8 = 0b110;
const ZMM: u8 = 0b1110_0110;

/// Each with its word and bit, and the registers that it needs.
pub const X86_64: &[(&str, Word, u8, u8)] = &[
    ("sse3", Word::Basic, 0, XMM),
    ("ssse3", Word::Basic, 9, XMM),
    ("fma", Word::Basic, 12, YMM),
    ("cmpxchg16b", Word::Basic, 13, XMM),
    ("sse4.1", Word::Basic, 19, XMM),
    ("sse4.2", Word::Basic, 20, XMM),
    ("movbe", Word::Basic, 22, XMM),
    ("popcnt", Word::Basic, 23, XMM),
    ("xsave", Word::Basic, 26, XMM),
    ("avx", Word::Basic, 28, YMM),
    ("f16c", Word::Basic, 29, YMM),
    ("bmi1", Word::Structured, 3, XMM),
    ("avx2", Word::Structured, 5, YMM),
    ("bmi2", Word::Structured, 8, XMM),
    ("avx512f", Word::Structured, 16, ZMM),
    ("avx512dq", Word::Structured, 17, ZMM),
    ("avx512cd", Word::Structured, 28, ZMM),
    ("avx512bw", Word::Structured, 30, ZMM),
    ("avx512vl", Word::Structured, 31, ZMM),
    ("lzcnt", Word::Extended, 5, XMM),
];

/// Linux's names for the bits of `AT_HWCAP`.
pub const AARCH64: &[(&str, u8)] = &[
    ("fp", 0),
    ("asimd", 1),
    ("crc32", 7),
    ("atomics", 8),
    ("fphp", 9),
    ("asimdhp", 10),
    ("asimdrdm", 12),
    ("lrcpc", 15),
    ("asimddp", 20),
    ("sve", 22),
    ("ilrcpc", 26),
];

/// Linux's names for the bits of `AT_HWCAP`.
pub const ARMV7: &[(&str, u8)] = &[("neon", 12), ("vfpv3", 13), ("vfpv4", 16), ("idiva", 17), ("vfpd32", 19)];

/// `AT_HWCAP` has a bit for each one-letter extension, in the order of the alphabet.
pub const RISCV64: &[(&str, u8)] = &[("a", 0), ("c", 2), ("d", 3), ("f", 5), ("m", 12), ("v", 21)];
