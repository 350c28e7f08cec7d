//! The shape of an event header: an id and a timestamp, in one form or two.

use tsdl_metadata::model::{ByteOrder, Role, Slot};
use tsdl_metadata::plan::{Branch, Load, Step};
use tsdl_runtime::internal::extend_masked;

use super::{Gap, Mode, Place, Probe, Stride};

/// A header that is one run of fields, or one whose leading id selects an option of a variant.
///
/// LTTng's headers are of the second kind. Most values of their leading id are the event's id, and select a compact
/// form. The highest selects an extended form, which has the real id and a full timestamp.
pub struct HeaderShape {
    alignment: u32,
    leading_id: RunField,
    /// The only form, or the variant's first option. The leading id is the event's id.
    compact: Form,
    /// The variant's second option, if that has an id of its own. Any further option is left to the steps.
    extended: Option<Form>,
}

/// An integer at a constant offset in a run.
#[derive(Clone, Copy)]
struct RunField {
    offset: u64,
    probe: Probe,
}

/// One layout that a header can have: a run with at most one id and one timestamp.
#[derive(Clone, Copy)]
struct Form {
    /// The lowest value of the leading id that selects this form.
    lowest_tag: u64,
    /// How many values above `lowest_tag` select it too.
    further_tags: u64,
    /// The way from the start of the header to the run. Unless that aligns, it counts as part of the run.
    gap: Gap,
    id: RunField,
    timestamp: RunField,
    /// The size of the run.
    bits: u64,
}

impl HeaderShape {
    /// The shape of a header with these `steps`, if they have one.
    pub fn new(mut steps: &[Step], order: ByteOrder) -> Option<Self> {
        let Stride {
            alignment,
            bits: skipped_bits,
        } = Stride::take(&mut steps);
        match steps {
            [] => Some(Self::of_one_form(alignment, Form::plain(skipped_bits))),
            _ if skipped_bits != 0 => None,
            [run] => Some(Self::of_one_form(alignment, Form::of_run(run, order)?)),
            [run, Step::Select { tag, branches, .. }] if loads_only_an_id(run, *tag) => {
                let leading = Form::of_run(run, order)?;
                Self::of_variant(alignment, &leading, branches, order)
            }
            _ => None,
        }
    }

    fn of_one_form(alignment: u32, form: Form) -> Self {
        Self {
            alignment,
            leading_id: form.id,
            compact: form,
            extended: None,
        }
    }

    /// The shape of a header whose `leading` run has an id that selects one of the `branches`.
    fn of_variant(
        alignment: u32,
        leading: &Form,
        branches: &[Branch],
        order: ByteOrder,
    ) -> Option<Self> {
        let form_at = |index| Form::of_branch(branches.get(index)?, leading.bits, order);
        Some(Self {
            alignment,
            leading_id: leading.id,
            compact: form_at(0).filter(|form| !form.id.probe.is_present())?,
            extended: form_at(1).filter(|form| form.id.probe.is_present()),
        })
    }

    /// Whether the shape can be passed with [`Mode::WHOLE_BYTES`], if it has no padding.
    pub fn takes_whole_bytes(&self) -> bool {
        let mut forms = std::iter::once(&self.compact).chain(&self.extended);
        self.leading_id.offset.is_multiple_of(8) && forms.all(|form| form.bits.is_multiple_of(8))
    }

    /// Moves past a header, takes its timestamp into `clock`, and gives the event's id.
    #[inline(always)]
    pub fn pass(&self, place: &mut Place<impl Mode>, clock: &mut u64) -> Option<u64> {
        place.align(self.alignment);
        let mut at_id = *place;
        at_id.skip(self.leading_id.offset);
        let leading_id = self.leading_id.probe.read(at_id, 0)?;
        if self.compact.is_selected_by(leading_id) {
            self.compact.pass(place, clock)?;
            return Some(leading_id);
        }
        let extended = self.extended.as_ref()?;
        if !extended.is_selected_by(leading_id) {
            return None;
        }
        let run = extended.pass(place, clock)?;
        extended.id.read(run)
    }
}

/// Whether `step` is a run that loads nothing but an event id, which it keeps in the slot `tag` alone.
fn loads_only_an_id(step: &Step, tag: Slot) -> bool {
    let Step::Run { loads, .. } = step else {
        return false;
    };
    let is_id = |load: &Load| load.role == Some(Role::EventId) && load.slots == [tag];
    matches!(&loads[..], [load] if is_id(load))
}

impl RunField {
    const ABSENT: Self = Self {
        offset: 0,
        probe: Probe::ABSENT,
    };

    /// The value of the field in the run that starts at `run`.
    #[inline(always)]
    fn read(self, run: Place<impl Mode>) -> Option<u64> {
        self.probe.read(run, self.offset)
    }
}

impl Form {
    /// A form of so many `bits` that has no id and no timestamp, and that every tag selects.
    const fn plain(bits: u64) -> Self {
        Self {
            lowest_tag: 0,
            further_tags: u64::MAX,
            gap: Gap::NOTHING,
            id: RunField::ABSENT,
            timestamp: RunField::ABSENT,
            bits,
        }
    }

    /// The form of `step`, if that is a run which loads no more than one id and one timestamp.
    fn of_run(step: &Step, order: ByteOrder) -> Option<Self> {
        let Step::Run { phase, bits, loads } = step else {
            return None;
        };
        let mut form = Self::plain((*bits).into());
        for load in loads {
            let field = if load.role == Some(Role::EventId) {
                &mut form.id
            } else if load.role == Some(Role::Timestamp) {
                &mut form.timestamp
            } else {
                return None;
            };
            if field.probe.is_present() {
                return None;
            }
            *field = RunField {
                offset: load.offset.into(),
                probe: Probe::new(load, *phase, order)?,
            };
        }
        Some(form)
    }

    /// The form of an option of a variant that follows a leading run of `leading_bits`.
    fn of_branch(branch: &Branch, leading_bits: u64, order: ByteOrder) -> Option<Self> {
        let [tags] = &branch.ranges[..] else {
            return None;
        };
        let mut steps = &branch.steps[..];
        let stride = Stride::take(&mut steps);
        let [run] = steps else {
            return None;
        };
        let mut form = Self {
            lowest_tag: tags.low as u64,
            further_tags: (tags.high - tags.low) as u64,
            ..Self::of_run(run, order)?
        };
        if stride.alignment == 1 {
            let bits_before = leading_bits + stride.bits;
            form.id.offset += bits_before;
            form.timestamp.offset += bits_before;
            form.bits += bits_before;
        } else {
            form.gap = Gap {
                run_bits: leading_bits,
                stride,
            };
        }
        Some(form)
    }

    /// A tag below the lowest wraps around to a large number, so that one comparison checks both ends of the range.
    #[inline(always)]
    fn is_selected_by(&self, tag: u64) -> bool {
        tag.wrapping_sub(self.lowest_tag) <= self.further_tags
    }

    /// Moves from the start of the header to its end, takes in the timestamp, and gives the start of the run.
    #[inline(always)]
    fn pass<'a, M: Mode>(&self, place: &mut Place<'a, M>, clock: &mut u64) -> Option<Place<'a, M>> {
        if M::PADDED {
            self.gap.pass(place);
        }
        let run = *place;
        // An absent timestamp has an empty mask, which leaves the clock as it is.
        *clock = extend_masked(*clock, self.timestamp.read(run)?, self.timestamp.probe.mask);
        place.skip(self.bits);
        Some(run)
    }
}
