//! Steps of the commonest shapes, fused so that taking them needs no branch on an event's class.
//!
//! `PADS` says whether any stride aligns, and `BIG` whether the integers that framing needs are big-endian.

use tsdl_metadata::model::{ByteOrder, Role, ValueRange};
use tsdl_metadata::plan::{Load, Step};
use tsdl_runtime::internal::{Cursor, Progress, before_nul, mask};

/// Whether a shortcut for `steps` may have to align.
pub fn pads(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Select(_, branches) => branches.first().is_some_and(|branch| pads(&branch.steps)),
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
    const NOTHING: Self = Self { alignment: 1, bits: 0 };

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
        suits.then(|| Self { spare: 64 - load.bits, mask: mask(load.bits) })
    }

    #[inline(always)]
    fn read<const BIG: bool>(self, bytes: &[u8; 8], phase: u32) -> u64 {
        let (big, little) = (u64::from_be_bytes(*bytes), u64::from_le_bytes(*bytes));
        (if BIG { big << phase >> self.spare } else { little >> phase }) & self.mask
    }
}

/// A header, or the first form of one that has several.
pub struct Header {
    alignment: u32,
    /// Each probe with its offset in its run.
    id: (u64, Probe),
    /// The ids that have this form.
    pub ids: ValueRange,
    /// From the run of the id to that of the timestamp.
    gap: (u64, Stride),
    timestamp: (u64, Probe),
    rest: u64,
}

impl Header {
    pub fn new(mut steps: &[Step], order: ByteOrder) -> Option<Self> {
        let (start, ids, absent) =
            (Stride::take(&mut steps), ValueRange { low: 0, high: u64::MAX.into() }, (0, Probe::ZERO));
        let plain = Self {
            alignment: start.alignment,
            id: absent,
            ids,
            gap: (0, Stride::NOTHING),
            timestamp: absent,
            rest: start.bits,
        };
        match steps {
            [] => Some(plain),
            _ if start.bits > 0 => None,
            [run] => plain.with_run(run, order),
            [run @ Step::Run { loads, .. }, Step::Select(tag, branches)] => {
                let [Load { role: Some(Role::EventId), slots, .. }] = &loads[..] else { return None };
                let (header, form) = (plain.with_run(run, order)?, branches.first().filter(|_| *slots == [*tag])?);
                let mut steps = &form.steps[..];
                let gap = (header.rest, Stride::take(&mut steps));
                let [run @ Step::Run { loads, .. }] = steps else { return None };
                let [Load { role: Some(Role::Timestamp), .. }] = loads[..] else { return None };
                Self { ids: *form.ranges.first()?, gap, ..header }.with_run(run, order)
            }
            _ => None,
        }
    }

    /// The header with a last `run`, in which framing needs no more than one id and one timestamp.
    fn with_run(mut self, run: &Step, order: ByteOrder) -> Option<Self> {
        let Step::Run { phase, bits, loads } = run else { return None };
        for load in loads {
            let field = match load.role? {
                Role::EventId => &mut self.id,
                Role::Timestamp => &mut self.timestamp,
                _ => return None,
            };
            *field = (load.offset.into(), Probe::new(load, *phase, order).filter(|_| field.1.mask == 0)?);
        }
        Some(Self { rest: (*bits).into(), ..self })
    }

    /// Gives the id, and counts on its having this form.
    #[inline(always)]
    pub fn pass<const PADS: bool, const BIG: bool>(&self, at: &mut Cursor, progress: &mut Progress) -> Option<u64> {
        let read = |mut run: Cursor, (offset, probe): (u64, Probe)| {
            run.skip(offset);
            Some(probe.read::<BIG>(run.ahead()?, run.phase()))
        };
        Stride { alignment: self.alignment, bits: 0 }.pass::<PADS>(at);
        let id = read(*at, self.id)?;
        at.skip(self.gap.0);
        self.gap.1.pass::<PADS>(at);
        progress.tick_masked(read(*at, self.timestamp)?, self.timestamp.1.mask);
        at.skip(self.rest);
        Some(id)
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
                    let [length @ Load { role: None, .. }] = &loads[..] else { return None };
                    steps = later;
                    part.gap = ((bits - length.offset).into(), Stride::take(&mut steps));
                    let &Step::Elements { count, stride, size } = steps.split_off_first()? else { return None };
                    part.length = Probe::new(length, *phase, order).filter(|_| length.slots == [count])?;
                    part.element_bits = u16::try_from(size).ok().filter(|_| stride == size)?.into();
                    parts.last_mut().map_or(&mut first, |earlier| &mut earlier.after).bits += u64::from(length.offset);
                }
                _ => return None,
            }
            parts.push(Part { after: Stride::take(&mut steps), ..part });
        }
        let (varies, mut parts) = (!parts.is_empty(), parts.into_iter());
        Some(Self { first, varies, second: parts.next().unwrap_or(Part::NOTHING), rest: parts.collect() })
    }

    /// Unless it `may_vary`, it must have no parts.
    #[inline(always)]
    pub fn pass<const PADS: bool, const BIG: bool>(&self, at: &mut Cursor, may_vary: bool) -> Option<()> {
        self.first.pass::<PADS>(at);
        if may_vary {
            self.second.pass::<PADS, BIG>(at)?;
            if !self.rest.is_empty() {
                *at = Cursor::new(at.bytes(), pass_parts::<PADS, BIG>(&self.rest, at.bytes(), at.position())?);
            }
        }
        Some(())
    }
}

#[inline(never)]
fn pass_parts<const PADS: bool, const BIG: bool>(parts: &[Part], bytes: &[u8], position: u64) -> Option<u64> {
    let mut at = Cursor::new(bytes, position);
    parts.iter().try_for_each(|part| part.pass::<PADS, BIG>(&mut at)).map(|()| at.position())
}

impl Part {
    const NOTHING: Self = Self {
        string_mask: 0,
        length: Probe::ZERO,
        gap: (0, Stride::NOTHING),
        element_bits: 0,
        after: Stride::NOTHING,
    };

    #[inline(always)]
    fn pass<const PADS: bool, const BIG: bool>(&self, at: &mut Cursor) -> Option<()> {
        let block = at.ahead()?;
        let mut len = before_nul(block) & self.string_mask;
        if len == block.len() {
            len = long_string(at.bytes(), at.position())?;
        }
        let count = u32::try_from(self.length.read::<BIG>(block.first_chunk()?, at.phase())).ok()?;
        at.skip(self.gap.0);
        self.gap.1.pass::<PADS>(at);
        at.skip(u64::from(count) * u64::from(self.element_bits) + 8 * len as u64);
        self.after.pass::<PADS>(at);
        Some(())
    }
}

#[cold]
#[inline(never)]
fn long_string(bytes: &[u8], position: u64) -> Option<usize> {
    Some(Cursor::new(bytes, position).try_string().ok()?.all_bytes().len())
}
