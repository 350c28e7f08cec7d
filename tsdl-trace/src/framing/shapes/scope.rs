//! The shape of a context or a payload: fields of constant size, strings, and sequences that follow their lengths.

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::{Load, Step};
use wide::{CmpEq, u8x32};

use super::{Gap, Mode, Place, Probe, Stride};

/// How many bytes one search for the end of a string covers. Each is a bit of a `u64`.
const BLOCK_BYTES: usize = 64;

/// A scope as a stride, and then any number of segments.
pub struct ScopeShape {
    leading: Stride,
    pub has_segments: bool,
    /// It lies here and not with the others, because few scopes have more. Without segments, it has no effect.
    first_segment: Segment,
    further_segments: Box<[Segment]>,
}

/// A string, a sequence with its length, or neither; and the stride after that.
///
/// All three are passed by the same code, which measures both a string and a sequence. `string_mask` and `length` turn
/// the measure that does not apply into 0.
struct Segment {
    /// All ones for a string, and else zero.
    string_mask: usize,
    /// The length of a sequence, with which the segment starts.
    length: Probe,
    /// The way from the start of the length to the elements. For a string, it counts the terminator.
    gap: Gap,
    element_bits: u32,
    trailing: Stride,
    /// The bits of `gap` and `trailing` together. Where nothing aligns, one addition passes them all.
    constant_bits: u64,
}

impl ScopeShape {
    /// The shape of a scope with these `steps`, if they have one.
    pub fn new(mut steps: &[Step], order: ByteOrder) -> Option<Self> {
        let mut leading = Stride::take(&mut steps);
        let mut segments: Vec<Segment> = Vec::new();
        while let [step, rest @ ..] = steps {
            let mut segment = match step {
                // The segment is nothing but its trailing stride, which starts with this step.
                Step::Align(_) | Step::Skip(_) => Segment::NOTHING,
                Step::String => {
                    steps = rest;
                    Segment::STRING
                }
                Step::Run { phase, bits, loads } => {
                    let [length] = &loads[..] else {
                        return None;
                    };
                    // The fields of the run that lie before the length go to the stride before the segment.
                    let stride_before = match segments.last_mut() {
                        Some(previous) => &mut previous.trailing,
                        None => &mut leading,
                    };
                    stride_before.bits += u64::from(length.offset);
                    steps = rest;
                    Segment::take_sequence(length, *phase, *bits, &mut steps, order)?
                }
                Step::Uuid
                | Step::Elements { .. }
                | Step::Repeat(..)
                | Step::Select { .. }
                | Step::WideString(_)
                | Step::Variable { .. } => {
                    return None;
                }
            };
            segment.trailing = Stride::take(&mut steps);
            segments.push(segment);
        }
        for segment in &mut segments {
            segment.constant_bits =
                segment.gap.run_bits + segment.gap.stride.bits + segment.trailing.bits;
        }

        let has_segments = !segments.is_empty();
        let mut segments = segments.into_iter();
        Some(Self {
            leading,
            has_segments,
            first_segment: segments.next().unwrap_or(Segment::NOTHING),
            further_segments: segments.collect(),
        })
    }

    /// Whether the shape can be passed with [`Mode::WHOLE_BYTES`], if it has no padding.
    pub fn takes_whole_bytes(&self) -> bool {
        let is_whole = |segment: &Segment| {
            segment.constant_bits.is_multiple_of(8) && segment.element_bits.is_multiple_of(8)
        };
        self.leading.bits.is_multiple_of(8)
            && is_whole(&self.first_segment)
            && self.further_segments.iter().all(is_whole)
    }

    /// Moves past the scope. `may_have_segments` must be true if it has any, and may be true if it has none.
    #[inline(always)]
    pub fn pass<M: Mode>(&self, place: &mut Place<M>, may_have_segments: bool) -> Option<()> {
        let start = *place;
        self.leading.pass(place);
        if may_have_segments {
            self.first_segment.pass(place, start)?;
            if !self.further_segments.is_empty() {
                let end =
                    pass_segments::<M>(&self.further_segments, place.bytes(), place.position())?;
                *place = Place::new(place.bytes(), end)?;
            }
        }
        Some(())
    }
}

/// The position after `segments`, which start at `position`.
///
/// It takes the place apart, because a reference to it would force the caller's place out of its registers.
#[inline(never)]
fn pass_segments<M: Mode>(segments: &[Segment], bytes: &[u8], position: u64) -> Option<u64> {
    let mut place = Place::<M>::new(bytes, position)?;
    for segment in segments {
        let start = place;
        segment.pass(&mut place, start)?;
    }
    Some(place.position())
}

impl Segment {
    const NOTHING: Self = Self {
        string_mask: 0,
        length: Probe::ABSENT,
        gap: Gap::NOTHING,
        element_bits: 0,
        trailing: Stride::NOTHING,
        constant_bits: 0,
    };

    const STRING: Self = Self {
        string_mask: usize::MAX,
        gap: Gap {
            run_bits: 8,
            stride: Stride::NOTHING,
        },
        ..Self::NOTHING
    };

    /// Removes the elements of a sequence from the start of `steps`, with the stride before them.
    ///
    /// The steps follow a run of `run_bits` that starts at `run_phase`, and whose only load is `length`. `None` unless
    /// that is the length of these elements, and serves nothing else.
    fn take_sequence(
        length: &Load,
        run_phase: Option<u32>,
        run_bits: u32,
        steps: &mut &[Step],
        order: ByteOrder,
    ) -> Option<Self> {
        let gap = Gap {
            run_bits: (run_bits - length.offset).into(),
            stride: Stride::take(steps),
        };
        let &Step::Elements {
            count,
            stride,
            size,
        } = steps.split_off_first()?
        else {
            return None;
        };
        let is_only_their_length = length.role.is_none() && length.slots == [count];
        let are_elements_adjacent = stride == size;
        if !is_only_their_length || !are_elements_adjacent {
            return None;
        }
        Some(Self {
            length: Probe::new(length, run_phase, order)?,
            gap,
            // A size that fits 16 bits, times a count that fits 32, cannot make the position overflow.
            element_bits: u16::try_from(size).ok()?.into(),
            ..Self::NOTHING
        })
    }

    /// Moves past the segment. `block_start` is at or before `place`, as [`Self::string_len`] needs it.
    #[inline(always)]
    fn pass<M: Mode>(&self, place: &mut Place<M>, block_start: Place<M>) -> Option<()> {
        let string_len = self.string_len(*place, block_start)?;
        let count = u32::try_from(self.length.read(*place, 0)?).ok()?;
        if M::PADDED {
            self.gap.pass(place);
        } else {
            place.skip(self.constant_bits);
        }
        place.skip_elements(count.into(), self.element_bits.into());
        place.skip_elements(string_len as u64, 8);
        if M::PADDED {
            self.trailing.pass(place);
        }
        Some(())
    }

    /// The bytes of the string at `place` without its terminator, or 0 if the segment is no string.
    ///
    /// It searches the block at `block_start`, and then drops the bytes before `place`. For the first segment, that is
    /// the start of the scope, which does not depend on the class: the processor searches while it looks the class up.
    #[inline(always)]
    fn string_len<M: Mode>(&self, place: Place<M>, block_start: Place<M>) -> Option<usize> {
        let offset_in_block = place.byte_index() - block_start.byte_index();
        let nuls_from_place = nul_bits(block_start.ahead()?).wrapping_shr(offset_in_block as u32);
        let len = nuls_from_place.trailing_zeros() as usize & self.string_mask;

        // The block misses the terminator if it has no NUL from the place on, which gives a length of 64, or if the
        // string starts after it. Two numbers are both below 64 exactly if their `|` is, so one branch tests both. The
        // mask makes both 0 for a segment that is no string.
        let string_offset = offset_in_block & self.string_mask as u64;
        let misses_terminator = (len as u64 | string_offset) >= BLOCK_BYTES as u64;
        if misses_terminator {
            return long_string_len(place.bytes(), place.position());
        }
        Some(len)
    }
}

/// A bit for each byte of `block` that is zero, with the first byte in the lowest bit.
#[inline(always)]
fn nul_bits(block: &[u8; BLOCK_BYTES]) -> u64 {
    let (halves, _) = block.as_chunks::<32>();
    halves.iter().rev().fold(0, |later_bits, half| {
        let bytes = u8x32::new(*half);
        let bits = bytes.cmp_eq(u8x32::ZERO).move_mask().cast_unsigned();
        (later_bits << 32) | u64::from(bits)
    })
}

/// The bytes of the string at `position` without its terminator, however many they are.
#[cold]
#[inline(never)]
fn long_string_len(bytes: &[u8], position: u64) -> Option<usize> {
    memchr::memchr(0, bytes.get(usize::try_from(position / 8).ok()?..)?)
}
