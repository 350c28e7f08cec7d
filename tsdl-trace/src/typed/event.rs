//! An event of any recording, with the compiled structs for its scopes.

use std::cell::OnceCell;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::rc::Rc;

use tsdl_runtime::ReadSchema;
use tsdl_runtime::internal::Cursor;

use super::bind::{Binding, SCOPES, UNBOUND};
use super::convert::Converted;
use crate::event::Event;

/// An event whose payload and contexts are the structs of the schema `S`.
///
/// It dereferences to the [`Event`], for its class, stream, packet, header and time, and to read any field by name.
pub struct TypedEvent<S> {
    event: Event,
    binding: Rc<Binding>,
    /// The scopes that have been encoded in the compiled layout.
    /// Only a binding with conversions fills them, and it takes them back: other events need no check when dropped.
    converted: ManuallyDrop<[OnceCell<Box<Converted>>; 3]>,
    schema: PhantomData<fn() -> S>,
}

impl<S: ReadSchema> TypedEvent<S> {
    #[inline(always)]
    pub(super) fn new(event: Event, binding: Rc<Binding>) -> Self {
        Self { event, binding, converted: Default::default(), schema: PhantomData }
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
        let Some(conversion) = &self.binding.conversions[place] else {
            return (index, self.event.cursor(SCOPES[place]), &[]);
        };
        let converted = match self.converted[place].get() {
            Some(converted) => converted,
            None => {
                let fresh = conversion.run(&self.event, SCOPES[place]);
                self.converted[place].get_or_init(|| fresh)
            }
        };
        (if converted.is_whole { index } else { UNBOUND }, Cursor::new(&converted.bytes, 0), &converted.shared)
    }
}

impl<S> Drop for TypedEvent<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.binding.has_conversions {
            self.binding.take_back(std::mem::take(&mut self.converted));
        }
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
            converted: Default::default(),
            schema: PhantomData,
        }
    }
}

impl<S> fmt::Debug for TypedEvent<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.event.fmt(f)
    }
}
