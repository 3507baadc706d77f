//! Floating-point conversions, exact and rounded to nearest even, in integer arithmetic.

use super::{Spec, Text};

/// A finite magnitude: `significand` times 2 to the `exponent`.
#[derive(Clone, Copy)]
struct Binary {
    significand: u64,
    exponent: i32,
}

/// A `double` has at most 767 significant digits.
const MAX_DIGITS: usize = 768;

/// The digits of a magnitude, least significant first. The first stands for 10 to the `exponent`.
struct Decimal {
    digits: [u8; MAX_DIGITS],
    count: usize,
    exponent: i32,
}

impl Decimal {
    fn exactly(Binary { significand, exponent }: Binary) -> Self {
        let mut decimal = Self { digits: [0; _], count: 0, exponent: exponent.min(0) };
        decimal.multiply_add(0, 1, significand);
        // Dividing by 2 is multiplying by 5 and moving the point.
        let (base, mut left) = (if exponent < 0 { 5_u64 } else { 2 }, exponent.unsigned_abs());
        while left > 0 {
            let step = left.min(24);
            decimal.multiply_add(0, base.pow(step), 0);
            left -= step;
        }
        decimal
    }

    /// Applies to the digits from `first` up.
    fn multiply_add(&mut self, first: usize, factor: u64, mut carry: u64) {
        let mut index = first;
        while index < self.count || carry > 0 {
            carry += u64::from(self.digits[index]) * factor;
            self.digits[index] = (carry % 10) as u8;
            (carry, index) = (carry / 10, index + 1);
        }
        self.count = index;
    }

    /// The digit that stands for 10 to the `power`.
    fn digit(&self, power: i32) -> u8 {
        usize::try_from(power - self.exponent)
            .ok()
            .and_then(|index| self.digits.get(index))
            .map_or(0, |&digit| digit)
    }

    /// The power of the leading digit; 0 for zero.
    fn leading_power(&self) -> i32 {
        self.digits.iter().rposition(|&digit| digit != 0).map_or(0, |index| self.exponent + index as i32)
    }

    /// Rounds to a multiple of 10 to the `power`.
    fn round(&mut self, power: i32) {
        let Ok(dropped @ 1..) = usize::try_from(power - self.exponent) else { return };
        let is_above_half = self.digits[..self.count.min(dropped - 1)].iter().any(|&digit| digit != 0);
        let goes_up = (self.digit(power - 1), is_above_half || self.digit(power) % 2 == 1) > (5, false);
        self.digits[..self.count.min(dropped)].fill(0);
        if goes_up {
            self.multiply_add(dropped, 1, 1);
        }
    }
}

impl Text {
    /// Writes the `half`, `float` or `double` with these bits, and says where zeros may pad it.
    pub(super) fn float(&mut self, spec: &Spec, bits: u64, bytes: usize) -> Option<Option<usize>> {
        let (exponent_bits, fraction_bits) = match bytes {
            2 => (5, 10),
            4 => (8, 23),
            _ => (11, 52),
        };
        let (fraction, top_exponent) = (bits & ((1 << fraction_bits) - 1), (1 << exponent_bits) - 1);
        let biased = (bits >> fraction_bits) as i32 & top_exponent;
        self.push(spec.sign(bits >> (exponent_bits + fraction_bits) != 0))?;
        if biased == top_exponent {
            return self.push(if fraction == 0 { b"inf" } else { b"nan" }).map(|()| None);
        }
        let value = Binary {
            significand: fraction | u64::from(biased != 0) << fraction_bits,
            exponent: biased.max(1) - top_exponent / 2 - fraction_bits,
        };
        let is_hexadecimal = spec.conversion.eq_ignore_ascii_case(&b'a');
        self.push(if is_hexadecimal { b"0x" } else { b"" })?;
        let digits_at = self.0.len();
        if is_hexadecimal {
            self.hexadecimal(spec, value)
        } else {
            self.decimal(spec, Decimal::exactly(value))
        }?;
        Some(Some(digits_at))
    }

    fn decimal(&mut self, spec: &Spec, mut value: Decimal) -> Option<()> {
        let conversion = spec.conversion.to_ascii_lowercase();
        let precision = spec.precision.unwrap_or(6) as i32;
        let mut decimals = if conversion == b'g' { precision.max(1) - 1 } else { precision };
        value.round(if conversion == b'f' { 0 } else { value.leading_power() } - decimals);
        let leading = value.leading_power();
        let is_fixed = conversion == b'f' || (conversion == b'g' && (-4..=decimals).contains(&leading));
        let units = if is_fixed { 0 } else { leading };
        if conversion == b'g' {
            decimals += units - leading;
            while !spec.alternate && decimals > 0 && value.digit(units - decimals) == 0 {
                decimals -= 1;
            }
        }
        for power in (units - decimals..=leading.max(units)).rev() {
            self.push(&[b'0' + value.digit(power)])?;
            if power == units && (decimals > 0 || spec.alternate) {
                self.push(b".")?;
            }
        }
        if is_fixed { Some(()) } else { self.exponent(b'e', leading, 2) }
    }

    /// Writes the value as a `double`, whose subnormals lead with 0.
    fn hexadecimal(&mut self, spec: &Spec, value: Binary) -> Option<()> {
        const ALL_DIGITS: usize = 13;
        let shift = (value.significand.leading_zeros() as i32 - 11).min(value.exponent + 1074);
        let (full, exponent) = (value.significand << shift, value.exponent - shift + 52);
        let needed = ALL_DIGITS - (full.trailing_zeros() as usize / 4).min(ALL_DIGITS);
        let precision = spec.precision.unwrap_or(needed);
        let kept = precision.min(ALL_DIGITS);
        let unit = 1 << (4 * (ALL_DIGITS - kept));
        let rounded = full / unit + u64::from((full % unit * 2, full / unit % 2) > (unit, 0));
        let start = self.0.len();
        self.push_number(rounded, 16, kept + 1)?;
        self.insert(start + 1, b'.', usize::from(precision > 0 || spec.alternate))?;
        self.insert(self.0.len(), b'0', precision - kept)?;
        self.exponent(b'p', if full == 0 { 0 } else { exponent }, 1)
    }

    fn exponent(&mut self, letter: u8, exponent: i32, min_digits: usize) -> Option<()> {
        self.push(&[letter, if exponent < 0 { b'-' } else { b'+' }])?;
        self.push_number(exponent.unsigned_abs().into(), 10, min_digits)
    }
}
