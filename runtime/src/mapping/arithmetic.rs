//! The one operation that needs more than 128 bits.

/// `a * b / divisor`, rounded down, or the largest value if that is too large.
pub fn mul_div(a: u128, b: u128, divisor: u128) -> u128 {
    if let Some(product) = a.checked_mul(b) {
        return product.checked_div(divisor).unwrap_or(u128::MAX);
    }
    let halves = |value: u128| (value >> 64, value & u128::from(u64::MAX));
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let first = halves(a_high * b_low + ((a_low * b_low) >> 64));
    let second = a_low * b_high + first.1;
    let (mut high, mut low) = (
        a_high * b_high + first.0 + (second >> 64),
        a.wrapping_mul(b),
    );
    if high >= divisor {
        return u128::MAX;
    }
    // Long division, in which the quotient's bits take the place of those shifted out of `low`.
    for _ in 0..128 {
        let overflows = high >> 127 == 1;
        (high, low) = (high << 1 | low >> 127, low << 1);
        let fits = overflows | (high >= divisor);
        (high, low) = (
            high.wrapping_sub(if fits { divisor } else { 0 }),
            low | u128::from(fits),
        );
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_256_bits_divide_exactly() {
        let mut seed = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835_u128;
        for _ in 0..200 {
            let (a, b) = (seed, seed.wrapping_mul(seed) >> (seed % 100) | 1);
            assert_eq!(mul_div(a, b, b), a);
            seed = seed
                .wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645)
                .wrapping_add(1);
        }
        assert_eq!(mul_div(1 << 100, 1 << 100, 3 << 90), (1 << 110) / 3);
        assert_eq!(mul_div(u128::MAX, 3, 2), u128::MAX);
    }
}
