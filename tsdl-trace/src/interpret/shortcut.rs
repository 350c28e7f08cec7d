//! Steps of the commonest shapes, fused so that most events are framed with few branches.
//!
//! A shortcut only ever succeeds where the steps would, with the same result. When it gives up, they decide.

use tsdl_metadata::model::{ByteOrder, Role, Slot, ValueRange};
use tsdl_metadata::plan::{Load, Step};
use tsdl_runtime::internal::{Cursor, Progress, mask};

/// Padding up to an alignment, and then a constant number of bits.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    alignment: u32,
    bits: u64,
}

impl Stride {
    /// Takes an alignment and a skip, as far as `steps` starts with them.
    fn take(steps: &mut &[Step]) -> Self {
        let mut stride = Self { alignment: 1, bits: 0 };
        if let [Step::Align(alignment), rest @ ..] = steps {
            (stride.alignment, *steps) = (*alignment, rest);
        }
        if let [Step::Skip(bits), rest @ ..] = steps {
            (stride.bits, *steps) = (*bits, rest);
        }
        stride
    }

    /// The stride that `steps` amount to, if they are no more than one.
    pub fn whole(mut steps: &[Step]) -> Option<Self> {
        Some(Self::take(&mut steps)).filter(|_| steps.is_empty())
    }

    #[inline(always)]
    pub fn pass<const PADS: bool>(self, cursor: &mut Cursor) {
        align::<PADS>(cursor, self.alignment);
        cursor.skip(self.bits);
    }
}

/// Most streams have no padding at all. `PADS` is false for those, and each event then takes several steps fewer.
#[inline(always)]
fn align<const PADS: bool>(cursor: &mut Cursor, alignment: u32) {
    if PADS {
        cursor.align(alignment);
    }
}

/// Whether a shortcut for `steps` may have to align.
pub fn pads(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Select(_, branches) => branches.first().is_some_and(|branch| pads(&branch.steps)),
        step => matches!(step, Step::Align(_)),
    })
}

/// An unsigned integer at a constant distance from a byte boundary, which one load of 8 bytes holds.
#[derive(Clone, Copy, Debug)]
struct Probe {
    byte: u64,
    is_big: bool,
    shift: u32,
    mask: u64,
}

impl Probe {
    /// The integer of `load`, in a run that starts `start` bits after the boundary.
    fn new(load: &Load, start: u64) -> Option<Self> {
        let offset = start + u64::from(load.offset);
        let (phase, is_big) = ((offset % 8) as u32, load.order == ByteOrder::Big);
        let spare = 64u32.checked_sub(phase + load.bits)?;
        let is_private = !load.signed && load.slots.iter().all(|slot| matches!(slot, Slot::Local(_)));
        is_private.then_some(Self {
            byte: offset / 8,
            is_big,
            shift: if is_big { spare } else { phase },
            mask: mask(load.bits),
        })
    }

    #[inline(always)]
    fn read(self, boundary: &Cursor) -> Option<u64> {
        let word = u64::from_le_bytes(boundary.try_eight_bytes(self.byte)?);
        Some((if self.is_big { word.swap_bytes() } else { word }) >> self.shift & self.mask)
    }
}

/// The first form of a header that has an id and a timestamp.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    alignment: u32,
    id: Probe,
    /// The ids that have this form.
    lowest: u64,
    span: u64,
    /// From the header's start to the boundary that the timestamp counts from.
    to_timestamp: (u64, u32),
    timestamp: Probe,
    rest: u64,
}

impl Header {
    pub fn new(mut steps: &[Step]) -> Option<Self> {
        let start = Stride::take(&mut steps);
        let (bits, loads, after) = match steps {
            [Step::Run { phase: Some(0), bits, loads }, after @ ..] if start.bits == 0 => {
                (u64::from(*bits), loads, after)
            }
            _ => return None,
        };
        let find = |loads: &'_ [Load], role| loads.iter().find(|load| load.role == Some(role)).cloned();
        let id = find(loads, Role::EventId)?;
        let (ids, timestamp, to_timestamp, rest) = match (loads.len(), after) {
            (2, []) => (
                ValueRange { low: 0, high: u64::MAX.into() },
                Probe::new(&find(loads, Role::Timestamp)?, 0)?,
                (0, 1),
                bits,
            ),
            (1, [Step::Select(tag, branches)]) if id.slots == [*tag] => {
                let (ids, mut steps) = (*branches.first()?.ranges.first()?, branches.first()?.steps.as_slice());
                let padding = Stride::take(&mut steps);
                let [Step::Run { bits: inner_bits, loads, .. }] = steps else { return None };
                let timestamp = find(loads, Role::Timestamp).filter(|_| loads.len() == 1)?;
                let (to_timestamp, start) = match padding.alignment {
                    1 => ((0, 1), bits + padding.bits),
                    8.. => ((bits, padding.alignment), padding.bits),
                    _ => return None,
                };
                (ids, Probe::new(&timestamp, start)?, to_timestamp, start + u64::from(*inner_bits))
            }
            _ => return None,
        };
        let (lowest, span) = (ids.low as u64, (ids.high - ids.low) as u64);
        Some(Self { alignment: start.alignment, id: Probe::new(&id, 0)?, lowest, span, to_timestamp, timestamp, rest })
    }

    #[inline(always)]
    pub fn pass<const PADS: bool>(&self, cursor: &mut Cursor, progress: &mut Progress) -> Option<()> {
        let mut at = *cursor;
        align::<PADS>(&mut at, self.alignment);
        let id = self.id.read(&at).filter(|id| id.wrapping_sub(self.lowest) <= self.span)?;
        at.skip(self.to_timestamp.0);
        align::<PADS>(&mut at, self.to_timestamp.1);
        let timestamp = self.timestamp.read(&at)?;
        at.skip(self.rest);
        progress.tick_masked(timestamp, self.timestamp.mask);
        (*cursor, progress.id) = (at, id);
        Some(())
    }
}

/// A scope of constant stretches, strings, and sequences that follow their own lengths.
#[derive(Clone, Debug)]
pub struct Body {
    first: Stride,
    /// It lies here, and not behind a pointer, so that the branch on it is decided sooner.
    second: (Varying, Stride),
    rest: Box<[(Varying, Stride)]>,
}

#[derive(Clone, Copy, Debug)]
enum Varying {
    /// Nothing: only another stride follows.
    Nothing,
    String,
    /// A run of `bits` that holds the length, padding, and the elements.
    Sequence {
        length: Probe,
        bits: u32,
        padding: Stride,
        stride: u64,
        size: u64,
    },
}

impl Body {
    pub fn new(all: &[Step]) -> Option<Self> {
        let mut steps = all;
        let (first, mut rest) = (Stride::take(&mut steps), Vec::new());
        while let [step, after @ ..] = steps {
            let varying = match step {
                Step::Align(_) | Step::Skip(_) => Varying::Nothing,
                Step::String => {
                    steps = after;
                    Varying::String
                }
                Step::Run { phase: Some(0), bits, loads } => {
                    steps = after;
                    let padding = Stride::take(&mut steps);
                    let ([length @ Load { role: None, .. }], [Step::Elements { count, stride, size }, after @ ..]) =
                        (&loads[..], steps)
                    else {
                        return None;
                    };
                    steps = after;
                    Varying::Sequence {
                        length: Probe::new(length, 0).filter(|_| length.slots == [*count])?,
                        bits: *bits,
                        padding,
                        stride: *stride,
                        size: *size,
                    }
                }
                _ => return None,
            };
            rest.push((varying, Stride::take(&mut steps)));
        }
        let second = if rest.is_empty() { (Varying::Nothing, Stride::take(&mut steps)) } else { rest.remove(0) };
        Some(Self { first, second, rest: rest.into() })
    }

    #[inline(always)]
    pub fn pass<const PADS: bool>(&self, cursor: &mut Cursor) -> Option<()> {
        let mut at = *cursor;
        self.first.pass::<PADS>(&mut at);
        Self::pass_part::<PADS>(&self.second, &mut at)?;
        for part in &self.rest {
            Self::pass_part::<PADS>(part, &mut at)?;
        }
        *cursor = at;
        Some(())
    }

    #[inline(always)]
    fn pass_part<const PADS: bool>((varying, stride): &(Varying, Stride), at: &mut Cursor) -> Option<()> {
        match *varying {
            Varying::Nothing => {}
            Varying::String => _ = at.try_string().ok()?,
            Varying::Sequence { length, bits, padding, stride, size } => {
                let count = length.read(at)?;
                at.skip(bits.into());
                padding.pass::<PADS>(at);
                at.try_skip_elements(count, stride, size).ok()?;
            }
        }
        stride.pass::<PADS>(at);
        Some(())
    }
}
