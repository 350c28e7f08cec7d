//! Floating-point numbers that Rust has no type for.

/// A binary floating-point number with `EXPONENT` bits of exponent and `MANTISSA` digits, as its encoding.
///
/// ```
/// let half = tsdl_runtime::Float::<5, 11>(0xc100);
/// assert_eq!(half.to_f64(), -2.5);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Float<const EXPONENT: u32, const MANTISSA: u32>(pub u128);

impl<const EXPONENT: u32, const MANTISSA: u32> Float<EXPONENT, MANTISSA> {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        float_value(self.0, EXPONENT, MANTISSA)
    }
}

/// The value of an IEEE 754 encoding with 1 to 31 bits of `exponent` and `mantissa` digits, the implied one included.
pub fn float_value(encoding: u128, exponent: u32, mantissa: u32) -> f64 {
    let fraction_bits = mantissa - 1;
    let implied_digit = 1 << fraction_bits;
    let max_exponent = (1 << exponent) - 1;
    let bias = max_exponent / 2;

    let fraction = encoding & (implied_digit - 1);
    let biased_exponent = (encoding >> fraction_bits) as i64 & max_exponent;
    let is_negative = (encoding >> (exponent + fraction_bits)) & 1 == 1;

    let magnitude = if biased_exponent == max_exponent {
        if fraction == 0 {
            f64::INFINITY
        } else {
            f64::NAN
        }
    } else {
        // A subnormal number has no implied digit, and the exponent of the smallest normal one.
        let digits = if biased_exponent == 0 {
            fraction
        } else {
            fraction | implied_digit
        };
        scale(
            digits as f64,
            biased_exponent.max(1) - bias - i64::from(fraction_bits),
        )
    };
    if is_negative { -magnitude } else { magnitude }
}

/// `value` times two to the `power`.
fn scale(value: f64, power: i64) -> f64 {
    // Each half of the power is a normal `f64`, so only the last product can round.
    let power = power.clamp(-2044, 2046);
    let two_to = |power: i64| f64::from_bits(((power + 1023) as u64) << 52);
    value * two_to(power / 2) * two_to(power - power / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_rust_on_its_own_formats() {
        for value in [
            0.0,
            -1.5,
            1e-320,
            f64::MAX,
            f64::MIN_POSITIVE,
            f64::NEG_INFINITY,
            1e-40,
        ] {
            assert_eq!(float_value(value.to_bits().into(), 11, 53), value);
            assert_eq!(
                float_value((value as f32).to_bits().into(), 8, 24),
                f64::from(value as f32)
            );
        }
        assert!(float_value(0x7e00, 5, 11).is_nan());
        assert_eq!(float_value(0x4000_8000 << 96, 15, 113), 3.0);
    }
}
