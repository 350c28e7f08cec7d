//! Encoding one event of a class that is only known at run time.

use tsdl_metadata::model::{EventClass, Field, Role, StreamClass};
use tsdl_runtime::Refusal;

use super::Encoder;
use crate::events::event::Event;
use crate::events::value::Value;

/// The types of an event, and its time.
#[derive(Clone, Copy)]
pub struct Scopes<'m> {
    pub stream: &'m StreamClass,
    pub class: &'m EventClass,
    pub cycles: u64,
}

impl<'m> Scopes<'m> {
    /// Appends the header, with `next` for the value of each member but the id and the timestamp.
    #[inline(always)]
    fn header<'v, const DRY: bool>(
        self,
        encoder: &mut Encoder<DRY>,
        mut next: impl FnMut() -> Option<Value<'v>>,
    ) -> Result<(), Refusal> {
        let Some(header) = &self.stream.header else {
            return Ok(());
        };
        encoder.align(header)?;
        for member in header.members() {
            match member.role {
                Some(Role::EventId) => encoder.value(member, Value::Unsigned(self.class.id))?,
                Some(Role::Timestamp) => encoder.value(member, Value::Unsigned(self.cycles))?,
                _ if member.is_data() => encoder.other(member, next().ok_or(Refusal::Values)?)?,
                // An id or a timestamp within a variant would take whatever the caller says.
                _ => return Err(Refusal::Class),
            }
        }
        Ok(())
    }

    /// The contexts and the payload.
    #[inline(always)]
    pub fn body(self) -> [&'m Option<Field>; 3] {
        [
            &self.stream.common_context,
            &self.class.specific_context,
            &self.class.payload,
        ]
    }
}

/// What gives an event's fields their values.
pub trait Values {
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        scopes: Scopes,
    ) -> Result<(), Refusal>;
}

/// The values of the members of all scopes, in order.
pub struct Listed<I>(pub I);

impl<'v, I: Iterator<Item = Value<'v>> + Clone> Values for Listed<I> {
    #[inline]
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        scopes: Scopes,
    ) -> Result<(), Refusal> {
        let mut values = self.0.clone();
        scopes.header(encoder, || values.next())?;
        for scope in scopes.body().into_iter().flatten() {
            encoder.align(scope)?;
            for member in scope.members() {
                encoder.value(member, values.next().ok_or(Refusal::Values)?)?;
            }
        }
        if values.next().is_some() {
            Err(Refusal::Values)
        } else {
            Ok(())
        }
    }
}

/// The values of an event that was read.
pub struct Copied<'e> {
    pub event: &'e Event,
    /// Its contexts and payload, if they can be copied as they are.
    pub body: Option<&'e [u8]>,
}

impl Values for Copied<'_> {
    #[inline]
    fn encode<const DRY: bool>(
        &self,
        encoder: &mut Encoder<DRY>,
        scopes: Scopes,
    ) -> Result<(), Refusal> {
        let event = self.event;
        let mut kept = None;
        scopes.header(encoder, || {
            let (members, takes_all) = kept.get_or_insert_with(|| {
                let new = scopes
                    .stream
                    .header
                    .iter()
                    .flat_map(Field::members)
                    .filter(|member| member.is_data());
                (
                    event.header().iter(),
                    new.count() == event.header().iter().len(),
                )
            });
            members
                .find(|(member, _)| *takes_all || member.is_data())
                .map(|(_, value)| value)
        })?;
        if let Some(bytes) = self.body.filter(|_| encoder.position().is_multiple_of(8)) {
            return encoder.bytes(bytes);
        }
        let values = [
            event.common_context(),
            event.specific_context(),
            event.payload(),
        ];
        for (scope, value) in scopes.body().into_iter().zip(values) {
            encoder.members(scope.as_ref().unwrap_or(Field::empty()), value)?;
        }
        Ok(())
    }
}
