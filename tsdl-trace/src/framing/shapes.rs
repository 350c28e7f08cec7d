//! Steps of the commonest shapes, fused so that taking them needs no branch on an event's class.
//!
//! `PADS` says whether any stride aligns, and `BIG` whether the integers that framing needs are big-endian.

use tsdl_metadata::model::{ByteOrder, Role};
use tsdl_metadata::plan::{Branch, Load, Step};
use tsdl_runtime::internal::{Cursor, Progress, mask};
use wide::{CmpEq, i8x32};

/// Whether a shortcut for `steps` may have to align.
pub fn pads(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Select(_, branches) => branches.iter().any(|branch| pads(&branch.steps)),
        step => matches!(step, Step::Align(_)),
    })
}

/// Padding up to an alignment, and then a constant number of bits.
#[derive(Clone, Copy)]
struct Stride {
    alignment: u32,
    bits: u64,
}

impl Stride {
    const NOTHING: Self = Self {
        alignment: 1,
        bits: 0,
    };

    /// Takes an alignment and a skip, as far as `steps` starts with them.
    fn take(steps: &mut &[Step]) -> Self {
        let mut stride = Self::NOTHING;
        if let [Step::Align(alignment), rest @ ..] = steps {
            (stride.alignment, *steps) = (*alignment, rest);
        }
        if let [Step::Skip(bits), rest @ ..] = steps {
            (stride.bits, *steps) = (*bits, rest);
        }
        stride
    }

    #[inline(always)]
    fn pass<const PADS: bool>(self, cursor: &mut Cursor) {
        if PADS {
            cursor.align(self.alignment);
        }
        cursor.skip(self.bits);
    }
}

/// An unsigned integer that one load of 8 bytes holds.
#[derive(Clone, Copy)]
struct Probe {
    /// The bits of a word that it does not fill.
    spare: u32,
    mask: u64,
}

impl Probe {
    /// What stands for a field that is absent.
    const ZERO: Self = Self { spare: 0, mask: 0 };

    /// The integer of `load`, in a run that starts at `phase` within a byte.
    fn new(load: &Load, phase: Option<u32>, order: ByteOrder) -> Option<Self> {
        let phase = phase.map_or(7, |phase| (phase + load.offset) % 8);
        let suits = phase + load.bits <= 64 && load.order == order && !load.signed && !load.is_far;
        suits.then(|| Self {
            spare: 64 - load.bits,
            mask: mask(load.bits),
        })
    }

    #[inline(always)]
    fn read<const BIG: bool>(self, bytes: &[u8; 8], phase: u32) -> u64 {
        let (big, little) = (u64::from_be_bytes(*bytes), u64::from_le_bytes(*bytes));
        (if BIG {
            big << phase >> self.spare
        } else {
            little >> phase
        }) & self.mask
    }
}

/// A header that has one form, or the first two of one whose id selects among several.
pub struct Header {
    alignment: u32,
    id: Placed,
    /// It has no id besides that.
    first: Form,
    second: Option<Form>,
}

/// A probe, with its offset in its run.
type Placed = (u64, Probe);

#[derive(Clone, Copy)]
struct Form {
    /// The lowest value of the first id that selects it, and how many more do.
    tags: (u64, u64),
    /// From the start of the header to the form's run.
    gap: (u64, Stride),
    id: Placed,
    timestamp: Placed,
    bits: u64,
}

impl Form {
    /// A form with no id or timestamp, of so many `bits`.
    const fn plain(bits: u64) -> Self {
        Self {
            tags: (0, u64::MAX),
            gap: (0, Stride::NOTHING),
            id: (0, Probe::ZERO),
            timestamp: (0, Probe::ZERO),
            bits,
        }
    }

    /// The form of a `run` in which framing needs no more than one id and one timestamp.
    fn of_run(run: &Step, order: ByteOrder) -> Option<Self> {
        let Step::Run { phase, bits, loads } = run else {
            return None;
        };
        let mut form = Self::plain((*bits).into());
        for load in loads {
            let field = match load.role? {
                Role::EventId => &mut form.id,
                Role::Timestamp => &mut form.timestamp,
                _ => return None,
            };
            *field = (
                load.offset.into(),
                Probe::new(load, *phase, order).filter(|_| field.1.mask == 0)?,
            );
        }
        Some(form)
    }

    /// The form of a variant's option that follows `before` bits.
    fn of_branch(branch: &Branch, before: u64, order: ByteOrder) -> Option<Self> {
        let ([tags], mut steps) = (&branch.ranges[..], &branch.steps[..]) else {
            return None;
        };
        let gap = (before, Stride::take(&mut steps));
        let [run] = steps else { return None };
        Some(Self {
            tags: (tags.low as u64, (tags.high - tags.low) as u64),
            gap,
            ..Self::of_run(run, order)?
        })
    }

    #[inline(always)]
    fn has(&self, tag: u64) -> bool {
        tag.wrapping_sub(self.tags.0) <= self.tags.1
    }

    /// Moves from the start of the header to its end, and gives the start of the form's run.
    #[inline(always)]
    fn pass<'a, const PADS: bool, const BIG: bool>(
        &self,
        at: &mut Cursor<'a>,
        progress: &mut Progress,
    ) -> Option<Cursor<'a>> {
        at.skip(self.gap.0);
        self.gap.1.pass::<PADS>(at);
        let run = *at;
        progress.tick_masked(read::<BIG>(run, self.timestamp)?, self.timestamp.1.mask);
        at.skip(self.bits);
        Some(run)
    }
}

#[inline(always)]
fn read<const BIG: bool>(mut run: Cursor, (offset, probe): Placed) -> Option<u64> {
    run.skip(offset);
    Some(probe.read::<BIG>(run.ahead()?, run.phase()))
}

impl Header {
    pub fn new(mut steps: &[Step], order: ByteOrder) -> Option<Self> {
        let Stride { alignment, bits } = Stride::take(&mut steps);
        let only = |first: Form| Self {
            alignment,
            id: first.id,
            first,
            second: None,
        };
        match steps {
            [] => Some(only(Form::plain(bits))),
            [run] if bits == 0 => Form::of_run(run, order).map(only),
            [run @ Step::Run { loads, .. }, Step::Select(tag, branches)] if bits == 0 => {
                let [
                    Load {
                        role: Some(Role::EventId),
                        slots,
                        ..
                    },
                ] = &loads[..]
                else {
                    return None;
                };
                let start = Form::of_run(run, order).filter(|_| *slots == [*tag])?;
                let form = |index| Form::of_branch(branches.get(index)?, start.bits, order);
                let (first, second) = (form(0).filter(|form| form.id.1.mask == 0)?, form(1));
                Some(Self {
                    alignment,
                    id: start.id,
                    first,
                    second: second.filter(|form| form.id.1.mask != 0),
                })
            }
            _ => None,
        }
    }

    /// Gives the id.
    #[inline(always)]
    pub fn pass<const PADS: bool, const BIG: bool>(
        &self,
        at: &mut Cursor,
        progress: &mut Progress,
    ) -> Option<u64> {
        Stride {
            alignment: self.alignment,
            bits: 0,
        }
        .pass::<PADS>(at);
        let id = read::<BIG>(*at, self.id)?;
        if self.first.has(id) {
            return self.first.pass::<PADS, BIG>(at, progress).map(|_| id);
        }
        let second = self.second.as_ref().filter(|form| form.has(id))?;
        read::<BIG>(second.pass::<PADS, BIG>(at, progress)?, second.id)
    }
}

/// A scope of constant stretches, strings, and sequences that follow their own lengths.
pub struct Body {
    first: Stride,
    /// Whether it has any part. If not, the second does nothing.
    pub varies: bool,
    second: Part,
    rest: Box<[Part]>,
}

/// A string, a sequence with its length, or neither; and the stride after that.
struct Part {
    /// All ones for a string, and else zero.
    string_mask: usize,
    length: Probe,
    /// From the start of the length to that of the elements. For a string, its terminator.
    gap: (u64, Stride),
    element_bits: u32,
    after: Stride,
    /// The sum of the constant stretches, which is all that counts where nothing pads.
    constant_bits: u64,
}

impl Body {
    pub fn new(mut steps: &[Step], order: ByteOrder) -> Option<Self> {
        let (mut first, mut parts) = (Stride::take(&mut steps), Vec::<Part>::new());
        while let [step, later @ ..] = steps {
            let mut part = Part::NOTHING;
            match step {
                Step::Align(_) | Step::Skip(_) => {}
                Step::String => (part.string_mask, part.gap.0, steps) = (usize::MAX, 8, later),
                Step::Run { phase, bits, loads } => {
                    let [length @ Load { role: None, .. }] = &loads[..] else {
                        return None;
                    };
                    steps = later;
                    part.gap = ((bits - length.offset).into(), Stride::take(&mut steps));
                    let &Step::Elements {
                        count,
                        stride,
                        size,
                    } = steps.split_off_first()?
                    else {
                        return None;
                    };
                    part.length =
                        Probe::new(length, *phase, order).filter(|_| length.slots == [count])?;
                    part.element_bits = u16::try_from(size).ok().filter(|_| stride == size)?.into();
                    parts
                        .last_mut()
                        .map_or(&mut first, |earlier| &mut earlier.after)
                        .bits += u64::from(length.offset);
                }
                _ => return None,
            }
            parts.push(Part {
                after: Stride::take(&mut steps),
                ..part
            });
        }
        parts
            .iter_mut()
            .for_each(|part| part.constant_bits = part.gap.0 + part.gap.1.bits + part.after.bits);
        let (varies, mut parts) = (!parts.is_empty(), parts.into_iter());
        Some(Self {
            first,
            varies,
            second: parts.next().unwrap_or(Part::NOTHING),
            rest: parts.collect(),
        })
    }

    /// Unless it `may_vary`, it must have no parts.
    #[inline(always)]
    pub fn pass<const PADS: bool, const BIG: bool>(
        &self,
        at: &mut Cursor,
        may_vary: bool,
    ) -> Option<()> {
        let start = *at;
        self.first.pass::<PADS>(at);
        if may_vary {
            self.second.pass::<PADS, BIG>(at, start)?;
            if !self.rest.is_empty() {
                *at = Cursor::new(
                    at.bytes(),
                    pass_parts::<PADS, BIG>(&self.rest, at.bytes(), at.position())?,
                );
            }
        }
        Some(())
    }
}

#[inline(never)]
fn pass_parts<const PADS: bool, const BIG: bool>(
    parts: &[Part],
    bytes: &[u8],
    position: u64,
) -> Option<u64> {
    let mut at = Cursor::new(bytes, position);
    parts
        .iter()
        .try_for_each(|part| {
            let start = at;
            part.pass::<PADS, BIG>(&mut at, start)
        })
        .map(|()| at.position())
}

impl Part {
    const NOTHING: Self = Self {
        string_mask: 0,
        length: Probe::ZERO,
        gap: (0, Stride::NOTHING),
        element_bits: 0,
        after: Stride::NOTHING,
        constant_bits: 0,
    };

    /// The search for a string's end covers the 64 bytes from `start` on. It can begin before the class is known, if
    /// that is the start of the scope.
    #[inline(always)]
    fn pass<const PADS: bool, const BIG: bool>(
        &self,
        at: &mut Cursor,
        start: Cursor,
    ) -> Option<()> {
        let passed = at.position() / 8 - start.position() / 8;
        let mut len = nuls(start.ahead()?)
            .wrapping_shr(passed as u32)
            .trailing_zeros() as usize
            & self.string_mask;
        if len as u64 | passed & self.string_mask as u64 >= 64 {
            len = long_string(at.bytes(), at.position())?;
        }
        let count = u32::try_from(self.length.read::<BIG>(at.ahead()?, at.phase())).ok()?;
        let varying = u64::from(count) * u64::from(self.element_bits) + 8 * len as u64;
        if PADS {
            at.skip(self.gap.0);
            self.gap.1.pass::<PADS>(at);
            at.skip(varying);
            self.after.pass::<PADS>(at);
        } else {
            at.skip(self.constant_bits + varying);
        }
        Some(())
    }
}

/// A bit for each byte that is zero.
#[inline(always)]
fn nuls(block: &[u8; 64]) -> u64 {
    let halves = block
        .as_chunks::<32>()
        .0
        .iter()
        .map(|half| i8x32::new(half.map(u8::cast_signed)));
    halves.rev().fold(0, |bits, half| {
        bits << 32 | u64::from(half.cmp_eq(i8x32::ZERO).move_mask().cast_unsigned())
    })
}

#[cold]
#[inline(never)]
fn long_string(bytes: &[u8], position: u64) -> Option<usize> {
    Some(
        Cursor::new(bytes, position)
            .try_string()
            .ok()?
            .all_bytes()
            .len(),
    )
}
