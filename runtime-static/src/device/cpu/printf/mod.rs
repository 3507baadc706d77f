//! Kernels' `printf`, formatted from typed arguments with no help from the C library, so that every
//! target and locale gives the same text.

mod float;
#[cfg(feature = "drivers")]
pub mod records;

use alloc::vec::Vec;
use core::ffi::CStr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{ptr, slice};

use clbake_format::abi::{self, PrintfArg, PrintfFn, printf_kind};
use clbake_format::linked;

use crate::fallible::TryGrow;
use crate::os;

/// No width or precision may be larger.
const MAX_FIELD: usize = 1 << 20;

/// What kernels call. With no operating system, only a bundle that prints names the formatter, so
/// that the linker drops it from other images.
pub const ENTRY: PrintfFn = if os::IS_BARE { print_through_bundle } else { print };

/// What a launch's kernels are given.
#[repr(C)]
pub struct Context {
    pub services: abi::Context,
    pub has_failed: AtomicBool,
}

/// Only a launch's first failure is told.
pub unsafe extern "C" fn fail(
    context: *const abi::Context,
    format: *const u8,
    args: *const PrintfArg,
    count: usize,
) -> i32 {
    // SAFETY: a kernel passes on the context that it was given, and the rest is as for `printf`.
    unsafe {
        match (*context.cast::<Context>()).has_failed.swap(true, Relaxed) {
            true => 0,
            false if os::IS_BARE => ENTRY(context, format, args, count),
            false => formatted(format, args, count).map(|text| os::warn(&text)).map_or(-1, |()| 0),
        }
    }
}

unsafe extern "C" fn print_through_bundle(
    context: *const abi::Context,
    format: *const u8,
    args: *const PrintfArg,
    count: usize,
) -> i32 {
    let print = linked::printf();
    // SAFETY: the arguments are the kernel's own.
    print.map_or(-1, |print| unsafe { print(context, format, args, count) })
}

/// A call's text is written whole, or not at all.
#[cfg_attr(target_os = "none", unsafe(export_name = "clbake_printf"))]
unsafe extern "C" fn print(
    _: *const abi::Context,
    format: *const u8,
    args: *const PrintfArg,
    count: usize,
) -> i32 {
    // SAFETY: the arguments are the kernel's own.
    if unsafe { formatted(format, args, count) }.is_some_and(|text| os::print(&text)) { 0 } else { -1 }
}

unsafe fn formatted(format: *const u8, args: *const PrintfArg, count: usize) -> Option<Vec<u8>> {
    // SAFETY: the kernel passes a C string and `count` arguments, each of which points at its lanes.
    let (format, mut args) = unsafe {
        let args = if count == 0 { &[] } else { slice::from_raw_parts(args, count) };
        let read = |arg: &PrintfArg| Argument {
            kind: arg.kind,
            element_bytes: arg.element_bytes.into(),
            lanes: slice::from_raw_parts(arg.value, usize::from(arg.element_bytes) * usize::from(arg.lanes)),
        };
        (CStr::from_ptr(format.cast()).to_bytes(), args.iter().map(read))
    };
    let mut text = Text(Vec::new());
    text.format(format, &mut args).map(|()| text.0)
}

struct Argument<'a> {
    kind: u8,
    element_bytes: usize,
    lanes: &'a [u8],
}

impl Argument<'_> {
    fn elements(&self) -> impl Iterator<Item = u64> {
        let to_word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.lanes.chunks_exact(self.element_bytes.max(1)).map(to_word)
    }
}

/// One conversion specification.
#[derive(Clone, Copy, Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// The size that a length modifier names.
    bytes: Option<usize>,
    conversion: u8,
}

type Arguments<'a, 'b> = &'a mut dyn Iterator<Item = Argument<'b>>;

fn skip(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// Digits, or `*` for the next argument.
fn parse_number(rest: &mut &[u8], args: Arguments) -> Option<isize> {
    let mut number = if skip(rest, b"*") { args.next()?.elements().next()? as i32 as isize } else { 0 };
    while let Some(digit) = rest.first().filter(|digit| digit.is_ascii_digit()) {
        number = number.saturating_mul(10).saturating_add((digit - b'0').into());
        *rest = &rest[1..];
    }
    (number.unsigned_abs() <= MAX_FIELD).then_some(number)
}

impl Spec {
    /// Reads what follows a `%`.
    fn parse(rest: &mut &[u8], args: Arguments) -> Option<Self> {
        let mut spec = Self::default();
        loop {
            match rest.first()? {
                b'-' => spec.left = true,
                b'+' => spec.plus = true,
                b' ' => spec.space = true,
                b'#' => spec.alternate = true,
                b'0' => spec.zeros = true,
                _ => break,
            }
            *rest = &rest[1..];
        }
        let width = parse_number(rest, args)?;
        (spec.left, spec.width) = (spec.left || width < 0, width.unsigned_abs());
        if skip(rest, b".") {
            spec.precision = usize::try_from(parse_number(rest, args)?).ok();
        }
        // The argument itself says how many lanes it has.
        if skip(rest, b"v") {
            parse_number(rest, args)?;
        }
        let lengths: [(&[u8], usize); 6] =
            [(b"hh", 1), (b"hl", 4), (b"h", 2), (b"ll", 8), (b"l", 8), (b"z", 8)];
        spec.bytes = lengths.iter().find(|(name, _)| skip(rest, name)).map(|length| length.1);
        spec.conversion = *rest.split_off_first()?;
        Some(spec)
    }

    fn sign(&self, is_negative: bool) -> &'static [u8] {
        match (is_negative, self.plus, self.space) {
            (true, ..) => b"-",
            (false, true, _) => b"+",
            (false, false, true) => b" ",
            _ => b"",
        }
    }
}

/// Each method gives nothing if the format is wrong or memory runs out.
struct Text(Vec<u8>);

impl Text {
    #[inline(never)]
    fn push(&mut self, bytes: &[u8]) -> Option<()> {
        self.0.try_extend(bytes).ok()
    }

    #[inline(never)]
    fn insert(&mut self, at: usize, byte: u8, count: usize) -> Option<()> {
        let end = self.0.len();
        self.0.try_reserve(count).ok()?;
        self.0.resize(end + count, byte);
        self.0.copy_within(at..end, at + count);
        self.0[at..at + count].fill(byte);
        Some(())
    }

    #[inline(never)]
    fn push_number(&mut self, mut number: u64, base: u64, min_digits: usize) -> Option<()> {
        let start = self.0.len();
        while number > 0 {
            self.insert(start, b"0123456789abcdef"[(number % base) as usize], 1)?;
            number /= base;
        }
        self.insert(start, b'0', min_digits.saturating_sub(self.0.len() - start))
    }

    fn format(&mut self, mut rest: &[u8], args: Arguments) -> Option<()> {
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            self.push(&rest[..percent])?;
            rest = &rest[percent + 1..];
            let spec = Spec::parse(&mut rest, args)?;
            if spec.conversion == b'%' {
                self.push(b"%")?;
                continue;
            }
            let argument = args.next()?;
            for (lane, element) in argument.elements().enumerate() {
                if lane > 0 {
                    self.push(b",")?;
                }
                self.field(&spec, &argument, element)?;
            }
        }
        self.push(rest)
    }

    /// One lane, padded to the width.
    fn field(&mut self, spec: &Spec, argument: &Argument, element: u64) -> Option<()> {
        let start = self.0.len();
        // Where zeros may pad, if anywhere.
        let digits_at = match (spec.conversion.to_ascii_lowercase(), argument.kind) {
            (b'f' | b'e' | b'g' | b'a', printf_kind::FLOAT) => {
                self.float(spec, element, argument.element_bytes)?
            }
            (_, printf_kind::FLOAT) => return None,
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'p', _) => {
                self.integer(spec, element, argument.element_bytes)?
            }
            (b'c', _) => self.push(&[element as u8]).map(|()| None)?,
            #[cfg(feature = "drivers")]
            (b's', clbake_format::abi::print_buffer::STRING) => self
                .string(
                    spec,
                    argument.lanes.ends_with(b"\0").then(|| argument.lanes.as_ptr().expose_provenance())?,
                )
                .map(|()| None)?,
            (b's', printf_kind::POINTER) => self.string(spec, element as usize).map(|()| None)?,
            _ => return None,
        };
        if matches!(spec.conversion, b'X' | b'F' | b'E' | b'G' | b'A') {
            self.0[start..].make_ascii_uppercase();
        }
        let padding = spec.width.saturating_sub(self.0.len() - start);
        match digits_at {
            _ if spec.left => self.insert(self.0.len(), b' ', padding),
            Some(digits_at) if spec.zeros => self.insert(digits_at, b'0', padding),
            _ => self.insert(start, b' ', padding),
        }
    }

    fn integer(&mut self, spec: &Spec, element: u64, element_bytes: usize) -> Option<Option<usize>> {
        let is_pointer = spec.conversion == b'p';
        let named_bytes = spec.bytes.unwrap_or(if is_pointer { 8 } else { 4 });
        let unused_bits = 64 - 8 * named_bytes.min(element_bytes).max(1);
        let (signed, mut magnitude) =
            ((element << unused_bits) as i64 >> unused_bits, element << unused_bits >> unused_bits);
        let base = match spec.conversion {
            b'o' => 8,
            b'x' | b'X' | b'p' => 16,
            _ => 10,
        };
        if matches!(spec.conversion, b'd' | b'i') {
            self.push(spec.sign(signed < 0))?;
            magnitude = signed.unsigned_abs();
        } else if is_pointer || (base == 16 && spec.alternate && magnitude != 0) {
            self.push(b"0x")?;
        }
        let digits_at = self.0.len();
        self.push_number(magnitude, base, spec.precision.unwrap_or(1))?;
        if base == 8 && spec.alternate && self.0.get(digits_at) != Some(&b'0') {
            self.insert(digits_at, b'0', 1)?;
        }
        Some(spec.precision.is_none().then_some(digits_at))
    }

    fn string(&mut self, spec: &Spec, address: usize) -> Option<()> {
        let start: *const u8 =
            if address == 0 { c"(null)".as_ptr().cast() } else { ptr::with_exposed_provenance(address) };
        // SAFETY: the kernel passes a string that ends in a NUL or is as long as the precision.
        let bytes = (0..spec.precision.unwrap_or(usize::MAX)).map(|index| unsafe { *start.add(index) });
        bytes.take_while(|&byte| byte != 0).try_for_each(|byte| self.push(&[byte]))
    }
}
