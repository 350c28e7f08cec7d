//! Floats as C's `%g` prints them.

use super::TextBuffer;

/// The powers of ten that an `f64` holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// A positive number, rounded to six significant digits.
struct Rounded {
    /// From 100,000 to 999,999.
    digits: u32,
    /// The power of ten of the first digit.
    exponent: i32,
}

impl Rounded {
    #[inline]
    fn new(value: f64) -> Self {
        Self::by_scaling(value).unwrap_or_else(|| Self::by_formatting(value))
    }

    /// Rounds with one multiplication or division, unless the error of that could change a digit.
    #[inline]
    fn by_scaling(value: f64) -> Option<Self> {
        let binary_exponent = (value.to_bits() >> 52) as i32 - 1023;
        // 1233 / 4096 is just under the logarithm of 2, so the guess is right or one too low.
        let guess = (binary_exponent * 1233) >> 12;
        for exponent in [guess, guess + 1] {
            let power = POWERS.get((5 - exponent).unsigned_abs() as usize)?;
            let scaled = if exponent <= 5 {
                value * power
            } else {
                value / power
            };
            let digits = (scaled + 0.5) as u32;
            let is_clear_of_tie = (scaled - f64::from(digits)).abs() < 0.499_999;
            if (100_000.0..999_999.0).contains(&scaled) && is_clear_of_tie {
                return Some(Self { digits, exponent });
            }
        }
        None
    }

    /// Rounds with the standard library, which is exact and slow.
    fn by_formatting(value: f64) -> Self {
        let text = format!("{value:.5e}");
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        Self {
            digits: digits.replace('.', "").parse().unwrap_or(0),
            exponent: exponent.parse().unwrap_or(0),
        }
    }
}

/// Appends `value` with up to six significant digits, and with an exponent if it is very large or very small.
pub fn general(value: f64, buffer: &mut TextBuffer) {
    buffer.fixed_if(value.is_sign_negative(), b"-");
    if value.is_nan() {
        return buffer.fixed(b"nan");
    }
    if value.is_infinite() {
        return buffer.fixed(b"inf");
    }
    if value == 0.0 {
        return buffer.fixed(b"0");
    }
    let Rounded { digits, exponent } = Rounded::new(value.abs());
    let shows_exponent = !(-4..6).contains(&exponent);
    let decimals = if shows_exponent {
        5
    } else {
        (5 - exponent) as usize
    };
    let unit = POWERS[decimals] as u32;
    buffer.unsigned((digits / unit).into());
    write_fraction(digits % unit, decimals, buffer);
    if shows_exponent {
        let width = if exponent.abs() < 100 { 2 } else { 3 };
        buffer.fixed(if exponent < 0 { b"e-" } else { b"e+" });
        buffer.digits(exponent.unsigned_abs(), width);
    }
}

/// Appends a dot and up to nine `decimals`, without the zeros at their end. A fraction of zero appends nothing.
#[inline]
fn write_fraction(mut fraction: u32, mut decimals: usize, buffer: &mut TextBuffer) {
    if fraction == 0 {
        return;
    }
    while fraction.is_multiple_of(10) {
        fraction /= 10;
        decimals -= 1;
    }
    // Only six digits are significant, so the first of nine decimals is a zero.
    buffer.put(*b".0", if decimals > 8 { 2 } else { 1 });
    buffer.digits(fraction, decimals.min(8));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_printf() {
        let cases = [
            (0.0, "0"),
            (-0.0, "-0"),
            (2222.0, "2222"),
            (1.23456789, "1.23457"),
            (100000.0, "100000"),
            (999999.5, "1e+06"),
            (1234567.0, "1.23457e+06"),
            (0.0001, "0.0001"),
            (0.000123456789, "0.000123457"),
            (2e-5, "2e-05"),
            (0.5, "0.5"),
            (100000.5, "100000"),
            (100001.5, "100002"),
            (f64::MAX, "1.79769e+308"),
            (5e-324, "4.94066e-324"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN, "nan"),
        ];
        for (value, expected) in cases {
            let mut buffer = TextBuffer::default();
            general(value, &mut buffer);
            assert_eq!(std::str::from_utf8(buffer.as_bytes()), Ok(expected));
        }
    }
}
