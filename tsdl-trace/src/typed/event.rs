//! An event of any recording, with the compiled structs for its scopes.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;

use tsdl_runtime::ReadSchema;
use tsdl_runtime::internal::Cursor;

use super::bind::{Binding, SCOPES, UNBOUND};
use super::convert::{Conversion, Converted};
use crate::event::Event;

/// An event whose payload and contexts are the structs of the schema `S`.
///
/// It dereferences to the [`Event`], for its class, stream, packet, header and time, and to read any field by name.
pub struct TypedEvent<S> {
    event: Event,
    binding: Binding,
    /// The scopes that have been encoded in the compiled layout. Only an event that has such scopes allocates this.
    converted: OnceLock<Box<[OnceLock<Option<Converted>>; 3]>>,
    schema: PhantomData<fn() -> S>,
}

impl<S: ReadSchema> TypedEvent<S> {
    #[inline(always)]
    pub(super) fn new(event: Event, binding: Binding) -> Self {
        Self { event, binding, converted: OnceLock::new(), schema: PhantomData }
    }

    /// The payload. It is `Payload::Other` if the compiled code has no struct for the event.
    #[inline]
    pub fn payload(&self) -> S::Payload<'_> {
        let (index, mut cursor, shared) = self.locate(2);
        S::payload(index, &mut cursor, shared)
    }

    /// The context of this event's class, if the compiled class has one and the recording can supply it.
    #[inline]
    pub fn specific_context(&self) -> Option<S::SpecificContext<'_>> {
        let (index, mut cursor, shared) = self.locate(1);
        S::specific_context(index, &mut cursor, shared)
    }

    /// The context that every event of the stream has, if one is compiled and the recording can supply it.
    #[inline]
    pub fn common_context(&self) -> Option<S::CommonContext<'_>> {
        let (index, mut cursor, shared) = self.locate(0);
        if index == UNBOUND { None } else { S::common_context(index, &mut cursor, shared) }
    }

    /// The event with dynamic values for all its scopes.
    pub fn dynamic(&self) -> &Event {
        &self.event
    }

    /// The compiled class for the scope at `place` in [`SCOPES`], where to decode it, and with which shared slots.
    #[inline(always)]
    fn locate(&self, place: usize) -> (u32, Cursor<'_>, &[u64]) {
        let index = self.binding.indices[place];
        match self.binding.conversions.as_ref().and_then(|conversions| conversions[place].as_ref()) {
            None => (index, self.event.cursor(SCOPES[place]), &[]),
            Some(conversion) => match self.convert(place, conversion) {
                Some(converted) => (index, Cursor::new(&converted.bytes, 0), &converted.shared),
                None => (UNBOUND, Cursor::new(&[], 0), &[]),
            },
        }
    }

    #[inline(never)]
    fn convert(&self, place: usize, conversion: &Conversion) -> Option<&Converted> {
        self.converted.get_or_init(Box::default)[place]
            .get_or_init(|| conversion.run(&self.event.scope(SCOPES[place])))
            .as_ref()
    }
}

impl<S> Deref for TypedEvent<S> {
    type Target = Event;

    #[inline]
    fn deref(&self) -> &Event {
        &self.event
    }
}

impl<S> Clone for TypedEvent<S> {
    fn clone(&self) -> Self {
        Self {
            event: self.event.clone(),
            binding: self.binding.clone(),
            converted: OnceLock::new(),
            schema: PhantomData,
        }
    }
}

impl<S> fmt::Debug for TypedEvent<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.event.fmt(f)
    }
}
