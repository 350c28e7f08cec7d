//! Integers of any width, at any bit offset, in either byte order.
//!
//! Generated code passes constants, which reduce each function to a load or a store and a shift. They are forced
//! inline only in optimised builds: in debug builds that would multiply the time to compile generated code.

/// Whether the processor is one on which the size of code counts for more than the last nanosecond.
pub const IS_SMALL: bool = usize::BITS < 64;

/// The order of an integer's bytes, and of bit fields within a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant first.
    Little,
    /// Most significant first.
    Big,
}

/// A value whose low `bits` bits are set, for 1 to 64 bits.
#[inline]
pub const fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The `bits` bits of `word` from bit `shift` upwards.
#[inline]
pub const fn bit_field(word: u64, shift: u32, bits: u32) -> u64 {
    (word >> shift) & mask(bits)
}

/// The low `bits` bits of `value`, moved up to bit `shift`.
#[inline]
pub const fn to_bit_field(value: u64, shift: u32, bits: u32) -> u64 {
    (value & mask(bits)) << shift
}

/// The low `bits` bits of `word`, in the opposite order.
#[inline]
pub const fn reverse(word: u64, bits: u32) -> u64 {
    word.reverse_bits() >> (64 - bits)
}

/// Reads the low `bits` bits of `value` as two's complement.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// Reads the low `bits` bits of `value` as two's complement, for up to 128 bits.
#[inline]
pub const fn sign_extend_wide(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

/// The integer of 1 to 64 bits that starts at bit `at`. Bits past the end of `bytes` are zero.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn load(bytes: &[u8], at: u64, bits: u32, order: ByteOrder) -> u64 {
    let phase = (at % 8) as u32;
    let first = (at / 8) as usize;
    let head = eight_bytes(bytes, first);
    // A field that does not start on a byte can reach into a ninth.
    let ninth = || u64::from(bytes.get(first.wrapping_add(8)).copied().unwrap_or(0));
    match order {
        ByteOrder::Little => {
            let high = if phase + bits > 64 {
                ninth() << (64 - phase)
            } else {
                0
            };
            ((u64::from_le_bytes(head) >> phase) | high) & mask(bits)
        }
        ByteOrder::Big => {
            let low = if phase + bits > 64 {
                ninth() >> (8 - phase)
            } else {
                0
            };
            ((u64::from_be_bytes(head) << phase) | low) >> (64 - bits)
        }
    }
}

/// How many bits 8 bytes hold from any position within the first.
pub const LEADING_BITS: u32 = 57;

/// A word that starts with the [`LEADING_BITS`] from bit `at` on. Big-endian ones start at its top.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn load_leading(bytes: &[u8], at: u64, order: ByteOrder) -> u64 {
    let head = eight_bytes(bytes, (at / 8) as usize);
    match order {
        ByteOrder::Little => u64::from_le_bytes(head) >> (at % 8),
        ByteOrder::Big => u64::from_be_bytes(head) << (at % 8),
    }
}

/// The 8 bytes from index `first` on. Those past the end are zero.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
fn eight_bytes(bytes: &[u8], first: usize) -> [u8; 8] {
    let whole = bytes.get(first..first.wrapping_add(8));
    if let Some(whole) = whole.and_then(<[u8]>::first_chunk) {
        return *whole;
    }
    let mut padded = [0; 8];
    copy(&mut padded, bytes.get(first..).unwrap_or_default());
    padded
}

/// [`load`] for 1 to 128 bits.
#[inline]
pub fn load_wide(bytes: &[u8], at: u64, bits: u32, order: ByteOrder) -> u128 {
    if bits <= 64 {
        return load(bytes, at, bits, order).into();
    }
    let first = u128::from(load(bytes, at, 64, order));
    let second = u128::from(load(bytes, at + 64, bits - 64, order));
    match order {
        ByteOrder::Little => (second << 64) | first,
        ByteOrder::Big => (first << (bits - 64)) | second,
    }
}

/// Appends the low `bits` bits of `value` at bit `at`.
///
/// Earlier bits of the first byte stay and the rest of the last byte becomes zero, so fields that are stored in
/// order leave nothing stale between them.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn store(bytes: &mut [u8], at: usize, bits: u32, order: ByteOrder, value: u64) {
    let phase = (at % 8) as u32;
    let Some(target) = bytes.get_mut(at / 8..(at + bits as usize).div_ceil(8)) else {
        return;
    };
    let first_byte = if phase == 0 {
        0
    } else {
        target.first().copied().unwrap_or(0)
    };
    let head;
    let ninth;
    match order {
        ByteOrder::Little => {
            let value = value & mask(bits);
            let earlier = u64::from(first_byte) & !(0xff << phase);
            head = ((value << phase) | earlier).to_le_bytes();
            // One shift by `64 - phase` would overflow at phase 0.
            ninth = (value >> 1) >> (63 - phase);
        }
        ByteOrder::Big => {
            let value = value << (64 - bits);
            let earlier = u64::from(first_byte) & !(0xff >> phase);
            head = ((value >> phase) | (earlier << 56)).to_be_bytes();
            ninth = value << (8 - phase);
        }
    }
    copy(target, &head);
    if let Some(byte) = target.get_mut(8) {
        *byte = ninth as u8;
    }
}

/// [`store`] for 1 to 128 bits.
#[inline]
pub fn store_wide(bytes: &mut [u8], at: usize, bits: u32, order: ByteOrder, value: u128) {
    if bits <= 64 {
        return store(bytes, at, bits, order, value as u64);
    }
    let (first, second) = match order {
        ByteOrder::Little => (value, value >> 64),
        ByteOrder::Big => (value >> (bits - 64), value),
    };
    store(bytes, at, 64, order, first as u64);
    store(bytes, at + 64, bits - 64, order, second as u64);
}

/// [`store`] into a field that has neighbours on both sides.
#[inline]
pub fn replace(bytes: &mut [u8], at: usize, bits: u32, order: ByteOrder, value: u64) {
    let end = at + bits as usize;
    // The store clears the rest of the field's last byte, so those bits are put back.
    let spare = (end.wrapping_neg() % 8) as u32;
    let later = (spare != 0).then(|| load(bytes, end as u64, spare, order));
    store(bytes, at, bits, order, value);
    if let Some(later) = later {
        store(bytes, end, spare, order, later);
    }
}

/// Copies as many bytes as both slices have.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn copy(target: &mut [u8], source: &[u8]) {
    let len = if target.len() < source.len() {
        target.len()
    } else {
        source.len()
    };
    if IS_SMALL {
        // Where size is optimised for, `copy_from_slice` stays a call that can panic.
        let mut index = 0;
        while index < len {
            target[index] = source[index];
            index += 1;
        }
    } else {
        target[..len].copy_from_slice(&source[..len]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    /// The specification's definition, one bit at a time.
    fn load_slowly(bytes: &[u8], at: usize, bits: usize, order: ByteOrder) -> u128 {
        (0..bits).fold(0, |value, index| {
            let (byte, bit) = (bytes[(at + index) / 8], (at + index) % 8);
            match order {
                ByteOrder::Little => value | u128::from(byte >> bit & 1) << index,
                ByteOrder::Big => value << 1 | u128::from(byte >> (7 - bit) & 1),
            }
        })
    }

    fn every_field(check: impl Fn([u8; 20], usize, usize, ByteOrder)) {
        let noise =
            core::array::from_fn(|index| (index as u8).wrapping_mul(151).wrapping_add(0x9d));
        for order in [ByteOrder::Little, ByteOrder::Big] {
            for at in 1..17 {
                for bits in 1..=128 {
                    check(noise, at, bits, order);
                }
            }
        }
    }

    #[test]
    fn loads_agree_with_the_definition() {
        every_field(|bytes, at, bits, order| {
            let exact = &bytes[..(at + bits).div_ceil(8)];
            assert_eq!(
                load_wide(exact, at as u64, bits as u32, order),
                load_slowly(&bytes, at, bits, order)
            );
        });
    }

    #[test]
    fn a_store_keeps_earlier_bits_and_clears_the_rest_of_its_byte() {
        every_field(|before, at, bits, order| {
            let mut bytes = before;
            let value = 0x0123_4567_89ab_cdef_fedc_ba98_7654_3211 & (u128::MAX >> (128 - bits));
            store_wide(&mut bytes, at, bits as u32, order, value);
            assert_eq!(load_slowly(&bytes, at, bits, order), value);
            assert_eq!(
                load_slowly(&bytes, 0, at, order),
                load_slowly(&before, 0, at, order)
            );
            assert_eq!(
                load_slowly(&bytes, at + bits, (at + bits).wrapping_neg() % 8, order),
                0
            );
        });
    }

    #[test]
    fn replacing_a_field_with_itself_changes_nothing() {
        every_field(|before, at, bits, order| {
            let mut bytes = before;
            let bits = bits.min(64) as u32;
            replace(
                &mut bytes,
                at,
                bits,
                order,
                load(&before, at as u64, bits, order),
            );
            assert_eq!(bytes, before);
        });
    }

    #[test]
    fn fields_that_are_stored_in_order_load_back() {
        let mut random = Rng::with_seed(4);
        for order in [ByteOrder::Little, ByteOrder::Big].repeat(200) {
            let mut bytes = [0xff; 80];
            let fields = [(); 10].map(|()| (random.u32(1..=64), random.u64(..)));
            let mut at = 0;
            for (bits, value) in fields {
                store(&mut bytes, at, bits, order, value);
                at += bits as usize;
            }
            let mut at = 0;
            for (bits, value) in fields {
                assert_eq!(load(&bytes, at, bits, order), value & mask(bits));
                at += u64::from(bits);
            }
        }
    }

    #[test]
    fn a_bit_field_keeps_its_value_and_its_sign() {
        let mut random = Rng::with_seed(5);
        for _ in 0..5000 {
            let bits = random.u32(1..=64);
            let shift = random.u32(..=64 - bits);
            let value = random.u64(..).cast_signed() >> (64 - bits);
            let word = to_bit_field(value.cast_unsigned(), shift, bits);
            let neighbours = random.u64(..) & !(mask(bits) << shift);
            assert_eq!(word & neighbours, 0);

            let field = bit_field(word | neighbours, shift, bits);
            assert_eq!(sign_extend(field, bits), value);
            assert_eq!(sign_extend_wide(field.into(), bits), value.into());
        }
    }
}
