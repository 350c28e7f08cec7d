//! The one operation that needs more than 128 bits.

/// `a * b / divisor`, rounded down, or the largest value if that is too large.
pub fn mul_div(a: u128, b: u128, divisor: u128) -> u128 {
    if let Some(product) = a.checked_mul(b) {
        return product.checked_div(divisor).unwrap_or(u128::MAX);
    }
    // Long division, in which the quotient's bits take the place of those shifted out of `low`.
    let mut remainder = high_product(a, b);
    let mut low = a.wrapping_mul(b);
    if remainder >= divisor {
        return u128::MAX;
    }
    for _ in 0..128 {
        let overflows = remainder >> 127 == 1;
        remainder = (remainder << 1) | (low >> 127);
        // Whether the divisor fits cannot be predicted, so nothing here branches on it.
        let fits = overflows | (remainder >= divisor);
        remainder = remainder.wrapping_sub(if fits { divisor } else { 0 });
        low = (low << 1) | u128::from(fits);
    }
    low
}

/// The high 128 bits of `a * b`, by long multiplication with digits of 64 bits.
fn high_product(a: u128, b: u128) -> u128 {
    let high = |value: u128| value >> 64;
    let low = |value: u128| value & u128::from(u64::MAX);
    let first_cross = high(a) * low(b) + high(low(a) * low(b));
    let second_cross = low(a) * high(b) + low(first_cross);
    high(a) * high(b) + high(first_cross) + high(second_cross)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_256_bits_divide_exactly() {
        let mut seed = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835_u128;
        for _ in 0..200 {
            let a = seed;
            let b = (seed.wrapping_mul(seed) >> (seed % 100)) | 1;
            assert_eq!(mul_div(a, b, b), a);
            seed = seed
                .wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645)
                .wrapping_add(1);
        }
        assert_eq!(mul_div(1 << 100, 1 << 100, 3 << 90), (1 << 110) / 3);
        assert_eq!(mul_div(u128::MAX, 3, 2), u128::MAX);
    }
}
