//! Floats as C's `%g` prints them.

use super::TextBuffer;

/// The powers of ten that an `f64` holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// The six significant digits of a positive value, and the power of ten of the first.
#[inline]
fn six_digits(value: f64) -> (u32, i32) {
    // 1233 / 4096 is just under the logarithm of 2, so the guess is right or one too low.
    let guess = (((value.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    for exponent in [guess, guess + 1] {
        let Some(power) = POWERS.get((5 - exponent).unsigned_abs() as usize) else {
            break;
        };
        let scaled = if exponent <= 5 {
            value * power
        } else {
            value / power
        };
        // One rounding error cannot move the digits unless they are next to a tie.
        let digits = (scaled + 0.5) as u32;
        if (100_000.0..999_999.0).contains(&scaled)
            && (scaled - f64::from(digits)).abs() < 0.499_999
        {
            return (digits, exponent);
        }
    }
    let text = format!("{value:.5e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (
        digits.replace('.', "").parse().unwrap_or(0),
        exponent.parse().unwrap_or(0),
    )
}

pub fn general(value: f64, buffer: &mut TextBuffer) {
    buffer.put(*b"-", usize::from(value.is_sign_negative()));
    if !value.is_finite() || value == 0.0 {
        return buffer.text(if value.is_nan() {
            "nan"
        } else if value == 0.0 {
            "0"
        } else {
            "inf"
        });
    }
    let (digits, exponent) = six_digits(value.abs());
    let is_plain = (-4..6).contains(&exponent);
    let mut decimals = if is_plain { 5 - exponent } else { 5 } as usize;
    let unit = POWERS[decimals] as u32;
    let mut fraction = digits % unit;
    buffer.unsigned((digits / unit).into());
    if fraction != 0 {
        while fraction.is_multiple_of(10) {
            (fraction, decimals) = (fraction / 10, decimals - 1);
        }
        buffer.put(*b".0", if decimals > 8 { 2 } else { 1 });
        buffer.digits(fraction, decimals.min(8));
    }
    if !is_plain {
        buffer.fixed(if exponent < 0 { b"e-" } else { b"e+" });
        buffer.digits(
            exponent.unsigned_abs(),
            if exponent.abs() < 100 { 2 } else { 3 },
        );
    }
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
