//! Whether two runs wrote the same thing.

use serde::{Deserialize, Serialize};

use crate::Output;

/// The default asks for the same bits, apart from which NaN it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tolerance {
    /// For floating point: a share of the element's size, or of the buffer's mean size if that is larger.
    pub relative: f64,
    /// For integers.
    pub steps: u32,
    /// The share of elements that may be further off, where a rounding can flip a decision.
    pub outliers: f64,
}

impl Tolerance {
    /// Describes the first difference that is too large.
    pub fn difference(&self, found: &[Output], expected: &[Output]) -> Option<String> {
        let shape = |output: &Output| (output.argument, output.scalar, output.bytes.len());
        if !found.iter().map(shape).eq(expected.iter().map(shape)) {
            return Some("the outputs have other sizes or types".to_owned());
        }
        found.iter().zip(expected).find_map(|(found, expected)| self.difference_in(found, expected))
    }

    fn difference_in(&self, found: &Output, expected: &Output) -> Option<String> {
        if found.bytes == expected.bytes {
            return None;
        }
        let scalar = expected.scalar;
        let count = expected.values().len();
        let mean_size =
            expected.values().filter(|value| value.is_finite()).map(f64::abs).sum::<f64>() / count as f64;
        let close = |found: f64, expected: f64| {
            let allowed = match scalar.is_float() {
                true => self.relative * expected.abs().max(mean_size),
                false => self.steps.into(),
            };
            let within = allowed > 0.0 && expected.is_finite() && (found - expected).abs() <= allowed;
            within || (found.is_nan() && expected.is_nan())
        };
        let pairs = found.bytes.chunks(scalar.bytes()).zip(expected.bytes.chunks(scalar.bytes()));
        let mut wrong =
            pairs.enumerate().filter(|(_, (a, b))| !close(scalar.value(a), scalar.value(b)) && a != b);
        let (index, (first, wanted)) = wrong.next()?;
        let wrong_count = 1 + wrong.count();
        let show = |bytes: &[u8]| {
            let hex: String = bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect();
            format!("{} (0x{hex})", scalar.value(bytes))
        };
        (wrong_count as f64 > self.outliers * count as f64).then(|| {
            format!(
                "argument {}: {wrong_count} of {count} elements differ; [{index}] is {}, not {}",
                found.argument,
                show(first),
                show(wanted)
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    fn agree(tolerance: Tolerance, scalar: Scalar, found: &[f64], expected: &[f64]) -> bool {
        let [found, expected] = [found, expected].map(|values| Output::new(0, scalar, values));
        tolerance.difference(&[found], &[expected]).is_none()
    }

    #[test]
    fn the_default_is_bit_for_bit_but_for_nans() {
        let exact = Tolerance::default();
        assert!(agree(exact, Scalar::Float, &[f64::NAN], &[-f64::NAN]));
        assert!(!agree(exact, Scalar::Float, &[0.0], &[-0.0]));
        assert!(!agree(exact, Scalar::Float, &[f64::NAN], &[1.0]));
        assert!(!agree(exact, Scalar::Int, &[1.0], &[1.0, 1.0]));
    }

    #[test]
    fn each_allowance_has_its_limit() {
        let loose = Tolerance { relative: 0.01, steps: 1, outliers: 0.0 };
        assert!(agree(loose, Scalar::Float, &[100.5, 0.4], &[100.0, 0.0]));
        assert!(!agree(loose, Scalar::Float, &[100.0, 0.6], &[100.0, 0.0]));
        assert!(!agree(loose, Scalar::Float, &[1.0], &[f64::INFINITY]));
        assert!(agree(loose, Scalar::Uchar, &[7.0], &[8.0]));
        assert!(!agree(loose, Scalar::Uchar, &[6.0], &[8.0]));
        let half = Tolerance { outliers: 0.5, ..Tolerance::default() };
        assert!(agree(half, Scalar::Int, &[1.0, 5.0], &[1.0, 2.0]));
        assert!(!agree(half, Scalar::Int, &[4.0, 5.0], &[1.0, 2.0]));
    }
}
