//! Writing an event's header by its plan.

use tsdl_metadata::model::{Field, StreamClass};
use tsdl_metadata::plan::KnownAlignment;
use tsdl_metadata::plan::writing::{HeaderForm, HeaderPart, HeaderPlan, HeaderValue, TimeReach};
use tsdl_runtime::Refusal;

use super::Encoder;

/// The plan for the event header of `stream`, which comes at `start`. `None` if its events cannot be written.
pub fn plan(stream: &StreamClass, start: KnownAlignment) -> Option<HeaderPlan> {
    let header = stream.header.as_ref().unwrap_or(Field::empty());
    // The plan puts zeros in data that lies beside an id or a timestamp, and a copy would lose that data.
    if header.members().iter().any(Field::mixes_data) {
        return None;
    }
    HeaderPlan::new(header, start)
}

/// The header of one event.
#[derive(Clone, Copy)]
pub struct Header<'m> {
    pub plan: &'m HeaderPlan,
    pub members: &'m [Field],
    pub id: u64,
    pub cycles: u64,
}

impl Header<'_> {
    /// Appends the header in its smallest form. `append_given` appends each member that the writer does not derive.
    #[inline(always)]
    pub fn encode<const DRY: bool>(
        self,
        encoder: &mut Encoder<DRY>,
        mut append_given: impl FnMut(&mut Encoder<DRY>, &Field) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        for part in &self.choose_form(encoder)?.parts {
            match part {
                HeaderPart::Align(bits) => encoder.align_to(*bits)?,
                HeaderPart::Given(index) => append_given(encoder, &self.members[*index])?,
                HeaderPart::Derived { field, value } => match *value {
                    HeaderValue::Id => encoder.low_bits(field, self.id)?,
                    HeaderValue::Time => encoder.low_bits(field, self.cycles)?,
                    HeaderValue::Tag(tag) => encoder.low_bits(field, tag)?,
                    HeaderValue::Zero => append_zero(encoder, field)?,
                },
            }
        }
        if self.plan.sets_clock {
            encoder.output().set_clock(self.cycles);
        }
        Ok(())
    }

    /// The number of members that the writer does not derive. All forms have the same.
    pub fn given_count(self) -> usize {
        let parts = self.plan.forms.iter().take(1).flat_map(|form| &form.parts);
        parts
            .filter(|part| matches!(part, HeaderPart::Given(_)))
            .count()
    }

    #[inline(always)]
    fn choose_form<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
    ) -> Result<&HeaderForm, Refusal> {
        let mut refusal = Refusal::OutOfRange("id");
        for form in &self.plan.forms {
            if !form.holds_id(self.id, encoder.shared()) {
                continue;
            }
            let tells_time = match form.time_reach {
                TimeReach::Any => true,
                TimeReach::Bits(bits) => encoder.output().reaches(self.cycles, bits),
                TimeReach::Unchanged => encoder.output().clock() == self.cycles,
            };
            if tells_time {
                return Ok(form);
            }
            refusal = Refusal::Gap;
        }
        Err(refusal)
    }
}

/// Appends zeros. If `field` is a length or a tag, its users must agree with that.
#[cold]
fn append_zero<const DRY: bool>(encoder: &mut Encoder<DRY>, field: &Field) -> Result<(), Refusal> {
    if field.word().is_some() {
        encoder.low_bits(field, 0)
    } else {
        encoder.zero(field)
    }
}
