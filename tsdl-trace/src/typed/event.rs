//! An event of any recording, with the compiled structs for its scopes.

use std::cell::OnceCell;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use tsdl_runtime::ReadSchema;
use tsdl_runtime::internal::Cursor;

use super::bind::{Binding, SCOPES, UNBOUND};
use super::convert::Store;
use crate::events::event::Event;

/// An event whose payload and contexts are the structs of the schema `S`.
///
/// It dereferences to the [`Event`], for its class, stream, packet, header and time, and to read any field by name.
pub struct TypedEvent<S> {
    event: Event,
    binding: ManuallyDrop<Binding>,
    /// The scopes that have been encoded in the compiled layout.
    /// It and the binding own nothing unless that has conversions, so one check is all that dropping both takes.
    converted: ManuallyDrop<OnceCell<Box<Store>>>,
    schema: PhantomData<fn() -> S>,
}

impl<S: ReadSchema> TypedEvent<S> {
    #[inline(always)]
    pub(super) fn new(event: Event, binding: Binding) -> Self {
        Self {
            event,
            binding: ManuallyDrop::new(binding),
            converted: Default::default(),
            schema: PhantomData,
        }
    }

    /// The payload. It is `Payload::Other` if the compiled code has no struct for the event.
    #[inline(always)]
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
        if index == UNBOUND {
            None
        } else {
            S::common_context(index, &mut cursor, shared)
        }
    }

    /// The event with dynamic values for all its scopes.
    pub fn dynamic(&self) -> &Event {
        &self.event
    }

    /// The compiled class for the scope at `place` in [`SCOPES`], where to decode it, and with which shared slots.
    #[inline(always)]
    fn locate(&self, place: usize) -> (u32, Cursor<'_>, &[u64]) {
        let index = self.binding.index(place);
        let conversions = self.binding.conversions.as_deref();
        let Some((all, conversion)) =
            conversions.and_then(|all| Some((all, all.scopes[place].as_ref()?)))
        else {
            return (index, self.event.cursor(SCOPES[place]), &[]);
        };
        let store = self.converted.get().unwrap_or_else(|| {
            let fresh = all.take_store();
            self.converted.get_or_init(|| fresh)
        });
        let converted = store.get(place, |converted| {
            conversion.run(self.event.scope(SCOPES[place]), converted)
        });
        (
            if converted.is_whole { index } else { UNBOUND },
            Cursor::new(&converted.bytes, 0),
            &converted.shared,
        )
    }
}

impl<S> Drop for TypedEvent<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(conversions) = self.binding.conversions.take() {
            conversions.take_back(self.converted.take());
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
