//! An event of any recording, with the compiled structs for its scopes.

use std::cell::OnceCell;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use tsdl_runtime::ReadSchema;
use tsdl_runtime::internal::Cursor;

use super::binding::{Binding, TypedScope, UNBOUND};
use super::convert::{Conversion, Conversions, Converted, ConvertedScopes};
use crate::events::event::Event;

/// An event whose payload and contexts are the structs of the schema `S`.
///
/// It dereferences to the [`Event`], for its class, stream, packet, header and time, and to read any field by name.
pub struct TypedEvent<S> {
    event: Event,
    binding: ManuallyDrop<Binding>,
    /// The scopes that have been encoded in the compiled layout.
    /// It and the binding own nothing unless that has conversions, so one check is all that dropping both takes.
    converted: ManuallyDrop<OnceCell<Box<ConvertedScopes>>>,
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
        let (index, mut cursor, shared) = self.locate(TypedScope::Payload);
        S::payload(index, &mut cursor, shared)
    }

    /// The context of this event's class, if the compiled class has one and the recording can supply it.
    #[inline(always)]
    pub fn specific_context(&self) -> Option<S::SpecificContext<'_>> {
        let (index, mut cursor, shared) = self.locate(TypedScope::SpecificContext);
        S::specific_context(index, &mut cursor, shared)
    }

    /// The context that every event of the stream has, if one is compiled and the recording can supply it.
    #[inline(always)]
    pub fn common_context(&self) -> Option<S::CommonContext<'_>> {
        let (index, mut cursor, shared) = self.locate(TypedScope::CommonContext);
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

    /// The compiled class for `scope`, where to decode it, and with which shared slots.
    #[inline(always)]
    fn locate(&self, scope: TypedScope) -> (u32, Cursor<'_>, &[u64]) {
        let mut class = self.binding.class(scope);
        let mut cursor = self.event.cursor(scope.into());
        let mut shared = &[][..];
        if let Some(conversions) = self.binding.conversions.as_deref()
            && let Some(conversion) = &conversions.scopes[scope as usize]
        {
            let converted = self.converted(conversions, conversion, scope);
            class = if converted.is_whole { class } else { UNBOUND };
            cursor = Cursor::new(&converted.bytes, 0);
            shared = &converted.shared;
        }
        (class, cursor, shared)
    }
}

impl<S> TypedEvent<S> {
    /// `scope` in the compiled layout, which `conversion`, one of the event's `conversions`, gives.
    #[inline(never)]
    fn converted(
        &self,
        conversions: &Conversions,
        conversion: &Conversion,
        scope: TypedScope,
    ) -> &Converted {
        let scopes = self.converted.get().unwrap_or_else(|| {
            let fresh = conversions.take_memory();
            self.converted.get_or_init(|| fresh)
        });
        scopes.get(scope as usize, |converted| {
            conversion.run(&self.event, scope.into(), converted);
        })
    }
}

impl<S> Drop for TypedEvent<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(conversions) = self.binding.conversions.take() {
            conversions.give_back(self.converted.take());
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
