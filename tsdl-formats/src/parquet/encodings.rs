//! Parquet's two encodings of integers: `RLE`, for levels and indices, and `DELTA_BINARY_PACKED`.

/// `RLE` packs values in groups of so many.
const GROUP: usize = 8;

/// `RLE` gives a run of its own to at least so many equal values. They are enough to also fill the group before.
const MIN_RUN: usize = 2 * GROUP;

/// The number of differences that share a minimum, and the number that share a width.
const BLOCK: usize = 128;
const MINIBLOCK: usize = 32;

/// Appends a number as ULEB128.
#[inline]
fn append_unsigned(mut number: u64, output: &mut Vec<u8>) {
    while number >= 0x80 {
        output.push(number as u8 | 0x80);
        number >>= 7;
    }
    output.push(number as u8);
}

/// Appends a number as the ULEB128 of its zigzag code.
fn append_signed(number: i64, output: &mut Vec<u8>) {
    append_unsigned(((number << 1) ^ (number >> 63)).cast_unsigned(), output);
}

/// Appends `numbers` of `width` bits each, lowest bit first, and fills the last byte with zeros.
#[inline]
pub fn append_packed(numbers: impl Iterator<Item = u64>, width: u32, output: &mut Vec<u8>) {
    let mut word = 0;
    let mut used_bits = 0;
    for number in numbers {
        word |= number << used_bits;
        used_bits += width;
        if used_bits >= u64::BITS {
            output.extend_from_slice(&word.to_le_bytes());
            used_bits -= u64::BITS;
            word = number.unbounded_shr(width - used_bits);
        }
    }
    output.extend_from_slice(&word.to_le_bytes()[..used_bits.div_ceil(8) as usize]);
}

/// An encoder of `RLE` that takes a run of any length in constant time.
pub struct RunEncoder {
    width: u32,
    output: Vec<u8>,
    /// The values of the short runs since the last long one.
    unpacked: Vec<u32>,
    /// The value and the length of the run that may still grow.
    value: u32,
    len: usize,
}

impl RunEncoder {
    /// An encoder for values up to `max`.
    pub fn new(max: u32) -> Self {
        Self {
            // Not every reader takes a width of 0.
            width: max.max(1).ilog2() + 1,
            output: Vec::new(),
            unpacked: Vec::new(),
            value: 0,
            len: 0,
        }
    }

    /// The bits of each value.
    pub fn width(&self) -> u32 {
        self.width
    }

    #[inline(always)]
    pub fn push(&mut self, value: u32, count: usize) {
        if value != self.value {
            self.end_run();
            self.value = value;
        }
        self.len += count;
    }

    #[inline(always)]
    fn end_run(&mut self) {
        let len = std::mem::take(&mut self.len);
        if len < MIN_RUN {
            // A copy of a constant size needs no branch on the length, which cannot be predicted.
            let end = self.unpacked.len() + len;
            self.unpacked.extend_from_slice(&[self.value; MIN_RUN]);
            self.unpacked.truncate(end);
        } else {
            self.append_long_run(len);
        }
    }

    #[inline(never)]
    fn append_long_run(&mut self, len: usize) {
        let len = len - self.pack(self.value);
        append_unsigned((len as u64) << 1, &mut self.output);
        let value_bytes = self.width.div_ceil(8) as usize;
        self.output.extend(&self.value.to_le_bytes()[..value_bytes]);
    }

    /// Appends the values of the short runs, and gives the number of `filler`s that it took to complete their last group.
    fn pack(&mut self, filler: u32) -> usize {
        let len = self.unpacked.len();
        let group_count = len.div_ceil(GROUP);
        if group_count > 0 {
            self.unpacked.resize(group_count * GROUP, filler);
            append_unsigned((group_count as u64) << 1 | 1, &mut self.output);
            let values = self.unpacked.drain(..).map(u64::from);
            append_packed(values, self.width, &mut self.output);
        }
        group_count * GROUP - len
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_run();
        self.pack(0);
        self.output
    }
}

/// Appends the integers of `WIDTH` bytes each in `bytes` as `DELTA_BINARY_PACKED`.
///
/// Those of 8 bytes are `INT64`. The others are `INT32`, whose differences wrap at 32 bits.
pub fn append_differences<const WIDTH: usize>(
    bytes: &[u8],
    decode: impl Fn([u8; WIDTH]) -> i64,
    output: &mut Vec<u8>,
) {
    let (numbers, _) = bytes.as_chunks();
    let mut previous = numbers.first().map_or(0, |&first| decode(first));
    append_unsigned(BLOCK as u64, output);
    append_unsigned((BLOCK / MINIBLOCK) as u64, output);
    append_unsigned(numbers.len() as u64, output);
    append_signed(previous, output);

    let mut differences = [0; BLOCK];
    let later = numbers.get(1..).unwrap_or_default();
    for (block, earlier) in later.chunks(BLOCK).zip(numbers.chunks(BLOCK)) {
        // Many columns of a trace seldom change. Their blocks have a minimum of 0, and widths of 0.
        if *block == earlier[..block.len()] {
            output.extend([0; 1 + BLOCK / MINIBLOCK]);
            continue;
        }
        let mut min = i64::MAX;
        for (slot, &number) in differences.iter_mut().zip(block) {
            let number = decode(number);
            let difference = number.wrapping_sub(previous);
            *slot = if WIDTH == size_of::<i64>() {
                difference
            } else {
                (difference as i32).into()
            };
            min = min.min(*slot);
            previous = number;
        }
        // The miniblocks that this fills have a width of 0, and take no room.
        differences[block.len()..].fill(min);
        append_block(&differences, min, output);
    }
}

fn append_block(differences: &[i64; BLOCK], min: i64, output: &mut Vec<u8>) {
    append_signed(min, output);
    let first_width = output.len();
    output.extend([0; BLOCK / MINIBLOCK]);
    let (miniblocks, _) = differences.as_chunks::<MINIBLOCK>();
    for (index, miniblock) in miniblocks.iter().enumerate() {
        let excesses = miniblock.map(|difference| difference.wrapping_sub(min).cast_unsigned());
        let all_bits = excesses.iter().fold(0, |bits, excess| bits | excess);
        let width = u64::BITS - all_bits.leading_zeros();
        output[first_width + index] = width as u8;
        if width > 0 {
            append_packed(excesses.iter().copied(), width, output);
        }
    }
}
