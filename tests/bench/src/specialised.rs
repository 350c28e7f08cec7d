//! A decoder for the large trace alone, in safe Rust: the limit for generated code.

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
