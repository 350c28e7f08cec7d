//! Encoding one event of a class that is only known at run time, from each kind of source for its values.

use tsdl_metadata::model::{EventClass, Field, Scope, StreamClass};
use tsdl_metadata::plan::writing::is_derived;
use tsdl_runtime::Refusal;

use super::header::Header;
use super::{Encoder, OwnedValue};
use crate::events::event::Event;
use crate::events::value::{Members, Value};

/// The event that is to be written: its header and its types.
#[derive(Clone, Copy)]
pub struct Target<'m> {
    pub header: Header<'m>,
    pub stream: &'m StreamClass,
    pub class: &'m EventClass,
}

impl<'m> Target<'m> {
    /// The contexts and the payload, as far as they are declared.
    #[inline(always)]
    pub fn body(self) -> [Option<&'m Field>; 3] {
        [
            self.stream.common_context.as_ref(),
            self.class.specific_context.as_ref(),
            self.class.payload.as_ref(),
        ]
    }
}

/// What gives an event's fields their values.
pub trait EventValues {
    /// Appends the whole event. This is called again if the event needs a new packet.
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        target: Target,
    ) -> Result<(), Refusal>;
}

/// The values of the members of all scopes, in order.
pub struct Listed<I>(pub I);

impl<'v, I: Iterator<Item = Value<'v>> + Clone> EventValues for Listed<I> {
    #[inline]
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        target: Target,
    ) -> Result<(), Refusal> {
        let mut values = self.0.clone();
        target.header.encode(encoder, |encoder, member| {
            encoder.rare_value(member, values.next().ok_or(Refusal::Values)?)
        })?;
        for scope in target.body().into_iter().flatten() {
            encoder.align(scope)?;
            for member in scope.members() {
                encoder.value(member, values.next().ok_or(Refusal::Values)?)?;
            }
        }
        refuse_surplus(values)
    }
}

/// The values of the members of all scopes but padding, in order.
impl EventValues for [OwnedValue] {
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        target: Target,
    ) -> Result<(), Refusal> {
        let mut values = self.iter();
        target.header.encode(encoder, |encoder, member| {
            encoder.next_owned(member, &mut values)
        })?;
        for scope in target.body().into_iter().flatten() {
            encoder.align(scope)?;
            for member in scope.members() {
                encoder.next_owned(member, &mut values)?;
            }
        }
        refuse_surplus(values)
    }
}

/// Fails if any of `values` is left after the last field.
#[inline]
pub fn refuse_surplus(mut values: impl Iterator) -> Result<(), Refusal> {
    match values.next() {
        Some(_) => Err(Refusal::Values),
        None => Ok(()),
    }
}

/// The values of an event that was read.
pub struct Copied<'e> {
    pub event: &'e Event,
    /// Its contexts and payload, if they can be copied as they are.
    pub body: Option<&'e [u8]>,
}

impl EventValues for Copied<'_> {
    #[inline]
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        target: Target,
    ) -> Result<(), Refusal> {
        let event = self.event;
        // Most headers have no given member, and then the old one is not decoded at all.
        let mut old_header = None;
        target.header.encode(encoder, |encoder, member| {
            let values = old_header.get_or_insert_with(|| OldHeader::new(event, target.header));
            encoder.rare_value(member, values.next().ok_or(Refusal::Values)?)
        })?;
        if let Some(bytes) = self.body
            && encoder.position().is_multiple_of(8)
        {
            return encoder.bytes(bytes);
        }
        let [common_context, specific_context, payload] = target.body();
        if let Some(scope) = common_context {
            encoder.members(scope, event.common_context())?;
        }
        if let Some(scope) = specific_context {
            encoder.members(scope, event.specific_context())?;
        }
        if let Some(scope) = payload {
            encoder.members(scope, event.payload())?;
        }
        Ok(())
    }
}

/// The values that the header of a copied event gives to the new header.
struct OldHeader<'e> {
    ty: &'e Field,
    members: Members<'e>,
    kept: KeptMembers,
}

/// The members of the old header that the new one has as given members.
enum KeptMembers {
    /// All of them: the old id and timestamp have become data.
    All,
    /// Those that hold no role, even a tag that selected the old header's form.
    Data,
    /// Those that a writer of the old header would have been given.
    Given,
}

impl<'e> OldHeader<'e> {
    fn new(event: &'e Event, new_header: Header) -> Self {
        let ty = event.class().scope(Scope::Header).unwrap_or(Field::empty());
        let needed = new_header.given_count();
        let data_members = ty.members().iter().filter(|member| member.is_data());
        let kept = if needed == ty.members().len() {
            KeptMembers::All
        } else if needed == data_members.count() {
            KeptMembers::Data
        } else {
            KeptMembers::Given
        };
        Self {
            ty,
            members: event.header().iter(),
            kept,
        }
    }

    fn next(&mut self) -> Option<Value<'e>> {
        let (_, value) = self.members.find(|(member, _)| match self.kept {
            KeptMembers::All => true,
            KeptMembers::Data => member.is_data(),
            KeptMembers::Given => !is_derived(self.ty, member),
        })?;
        Some(value)
    }
}
