//! One way to fill in an event header, such as LTTng's compact form or its extended one.

use crate::model::{Field, ValueRange};
use crate::plan::{Cutter, KnownAlignment, Piece};

/// An event header with one option chosen for each of the variants that hold its id or its timestamp.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeaderForm {
    /// The ids of the event classes that can use this form. There is at least one, and none is negative.
    pub ids: Vec<ValueRange>,
    /// What the tags in the packet must be for a reader to take this form's options.
    pub outer_tags: Vec<OuterTag>,
    /// The times that this form can tell.
    pub time_reach: TimeReach,
    /// What a writer appends, in order.
    pub parts: Vec<HeaderPart>,
}

/// A tag in a packet's header or context that selects an option in the event header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OuterTag {
    /// The index of its [`Slot::Shared`](crate::model::Slot::Shared).
    pub slot: u32,
    /// The values that select the option.
    pub values: Vec<ValueRange>,
}

/// The times that a reader can learn from a form, given the clock as it stood before the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeReach {
    /// Any time: the form has a 64-bit timestamp, or no form has a timestamp at all.
    Any,
    /// The times that a timestamp of so many bits reaches from the clock.
    Bits(u32),
    /// Only the clock's own time: other forms have a timestamp, and this one has none.
    Unchanged,
}

/// One step in writing a form.
#[derive(Clone, Debug)]
pub enum HeaderPart {
    /// Padding up to a multiple of so many bits, where a struct starts.
    Align(u32),
    /// The header's member at this index, whose value the writer's caller gives.
    Given(usize),
    /// A field that the writer fills in.
    Derived {
        /// The field, which is neither a struct nor a variant.
        field: Box<Field>,
        /// What it holds.
        value: HeaderValue,
    },
}

/// What a writer puts in a field of an event header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderValue {
    /// The id of the event's class.
    Id,
    /// The low bits of the event's time.
    Time,
    /// The value of a tag that selects this form's option, with its sign extended.
    Tag(u64),
    /// Zeros, or an empty string.
    Zero,
}

impl HeaderForm {
    /// Whether the class with `id` can use this form, in a packet that has left these values in the `shared` slots.
    #[inline]
    pub fn holds_id(&self, id: u64, shared: &[u64]) -> bool {
        let is_selected = |tag: &OuterTag| {
            let word = shared.get(tag.slot as usize).copied().unwrap_or(0);
            contains(&tag.values, word)
        };
        contains(&self.ids, id) && self.outer_tags.iter().all(is_selected)
    }

    /// The pieces of this form of `header`, if it comes at `start`.
    pub fn pieces<'m>(&'m self, header: &'m Field, start: KnownAlignment) -> Vec<Piece<'m>> {
        let mut cutter = Cutter::new(start);
        for part in &self.parts {
            match part {
                HeaderPart::Align(bits) => cutter.align(*bits),
                HeaderPart::Given(index) => cutter.push(&header.members()[*index]),
                HeaderPart::Derived { field, .. } => cutter.push(field),
            }
        }
        cutter.finish()
    }

    /// The size in bits of the runs among the [`pieces`](Self::pieces), by which forms are ranked.
    pub(super) fn run_bits(&self, header: &Field, start: KnownAlignment) -> u32 {
        let bits = |piece: &Piece| match piece {
            Piece::Run(run) => run.bits,
            Piece::Align(_) | Piece::Single(..) => 0,
        };
        self.pieces(header, start).iter().map(bits).sum()
    }
}

#[inline]
fn contains(ranges: &[ValueRange], word: u64) -> bool {
    ranges.iter().any(|range| range.contains_word(word))
}
