//! Decoders that each read one layout alone, in safe Rust: the limit for generated code.

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

macro_rules! take {
    ($bytes:expr, $ty:ty) => {
        <$ty>::from_le_bytes(take($bytes)?)
    };
}

/// The same sum as [`crate::reading::sum_of`] gives over the events of a stream.
pub fn sum(mut stream: &[u8]) -> Option<u64> {
    let mut sum = 0u64;
    while !stream.is_empty() {
        let context = &mut stream.get(32..)?;
        let mut clock = take!(context, u64);
        let _end = take!(context, u64);
        let content = take!(context, u64);
        let size = take!(context, u64);
        let bytes = &mut stream.get(84..content as usize / 8)?;
        stream = stream.get(size as usize / 8..)?;
        while !bytes.is_empty() {
            let mut id = u32::from(take!(bytes, u16));
            if id == 0xffff {
                id = take!(bytes, u32);
                clock = take!(bytes, u64);
            } else {
                clock += u64::from(take!(bytes, u32).wrapping_sub(clock as u32));
            }
            let context = take!(bytes, i32) as u64 + u64::from(take::<17>(bytes)?[0]);
            let rest = match id {
                0 => {
                    let id = take!(bytes, u64);
                    let len = memchr::memchr(0, bytes)?;
                    *bytes = &bytes[len + 1..];
                    (id + len as u64 + u64::from(take!(bytes, u16))).wrapping_add(take!(bytes, u64))
                }
                1 => take!(bytes, u64).wrapping_add(take!(bytes, i32) as u64),
                2 => {
                    let id = take!(bytes, u64);
                    let len = take!(bytes, u32);
                    let (sizes, _) = bytes.split_off(..4 * len as usize)?.as_chunks();
                    id + sizes
                        .iter()
                        .map(|&size| u64::from(u32::from_le_bytes(size)))
                        .sum::<u64>()
                }
                _ => return None,
            };
            sum = sum.wrapping_add(clock + context).wrapping_add(rest);
        }
    }
    Some(sum)
}

/// The same sum as [`crate::reading::packed_sum`] gives over a stream of `packed.tsdl`.
pub fn packed_sum(mut stream: &[u8]) -> Option<u64> {
    const PREAMBLE_BITS: usize = 28 * 8;
    const TIMESTAMP_MASK: u64 = (1 << 19) - 1;
    let mut sum = 0u64;
    while !stream.is_empty() {
        let context = &mut stream.get(4..)?;
        let size = u32::from_be_bytes(take(context)?) as usize;
        let content = u32::from_be_bytes(take(context)?) as usize;
        let mut clock = u64::from_be_bytes(take(context)?);
        let mut position = PREAMBLE_BITS;
        while position < content {
            // A whole event has at most 56 bits, so one load holds it.
            let rest = stream.get(position / 8..)?;
            let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
                let mut padded = [0; 8];
                padded[..rest.len()].copy_from_slice(rest);
                padded
            });
            let word = u64::from_be_bytes(bytes) << (position % 8);
            let field = |offset: u32, bits: u32| (word << offset) >> (64 - bits);
            clock += field(3, 19).wrapping_sub(clock) & TIMESTAMP_MASK;
            let payload = match field(0, 3) {
                0 => {
                    position += 56;
                    let value = (word << 25).cast_signed() >> (64 - 12);
                    (field(22, 3) + field(37, 19)).wrapping_add_signed(value)
                }
                1 => {
                    position += 35;
                    field(22, 6) + field(28, 6) + field(34, 1)
                }
                _ => return None,
            };
            sum = sum.wrapping_add(clock).wrapping_add(payload);
        }
        stream = stream.get(size / 8..)?;
    }
    Some(sum)
}
