//! Generated structs from any recording that has the same events.
//!
//! Events are framed by the recording's own plan, and matched with the compiled ones by name. A scope with an equal
//! layout goes to the generated decoder where it lies. Any other is first encoded again, in the compiled layout.

mod bind;
mod convert;
mod event;
mod matching;
mod moves;

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use crate::report::mismatch::Mismatch;
pub use event::TypedEvent;
use tsdl_runtime::{EventClass, ReadSchema};

use self::bind::{Binder, Binding};
use crate::events::event::Event;
use crate::input::trace::Trace;
use crate::merge::iter::{Events, Next, deadline};
use crate::report::error::{Error, ErrorKind};
use crate::stream::StreamSource;

impl Trace {
    /// The events in time order, as the structs that were generated for the schema `S`.
    ///
    /// Ids, headers and clocks are the recording's own. A field may have moved, be narrower, have another byte order or
    /// alignment, or have new neighbours. Events that `S` lacks are `Payload::Other`.
    ///
    /// # Errors
    /// With every field that is missing, or that the compiled type cannot hold; or if the recording has none of the
    /// compiled events. Classes that only appear later give such an error, once, as an item.
    pub fn typed<S: ReadSchema>(&self) -> Result<Typed<S>, Error> {
        self.bind(false, || self.events())
    }

    /// [`typed`](Self::typed), but events that do not match are `Payload::Other`. [`Typed::mismatches`] says why.
    ///
    /// # Errors
    /// If the recording has none of the compiled events.
    pub fn typed_or_other<S: ReadSchema>(&self) -> Result<Typed<S>, Error> {
        self.bind(true, || self.events())
    }

    /// [`typed`](Self::typed) for one of its streams.
    ///
    /// # Errors
    /// As for `typed`.
    pub fn typed_stream<S: ReadSchema>(&self, stream: &StreamSource) -> Result<Typed<S>, Error> {
        self.bind(false, || stream.events())
    }

    fn bind<S: ReadSchema>(
        &self,
        is_lenient: bool,
        events: impl FnOnce() -> Events,
    ) -> Result<Typed<S>, Error> {
        let mut binder = Binder::new(S::METADATA, S::EVENTS, S::SKIPPED_FIELDS)?;
        self.traces().for_each(|trace| binder.bind(trace));
        if !is_lenient && !binder.mismatches.is_empty() {
            return Err(ErrorKind::Mismatches(binder.mismatches).into());
        }
        if !self.can_grow && !binder.is_recorded.contains(&true) {
            return Err(self
                .errors()
                .next()
                .unwrap_or_else(|| ErrorKind::NoCompiledEvents.into()));
        }
        Ok(Typed {
            events: events(),
            binder,
            is_lenient,
            ahead: None,
            held: None,
            schema: PhantomData,
        })
    }
}

/// The events of a trace as the structs of the schema `S`, in time order.
pub struct Typed<S> {
    events: Events,
    binder: Binder,
    is_lenient: bool,
    /// The next event. The caller's branch on a payload is often mispredicted, and the merge is then already done.
    ahead: Option<(Event, Binding)>,
    /// The next event, if its class is new, or has just given an error.
    held: Option<Event>,
    schema: PhantomData<fn() -> S>,
}

impl<S: ReadSchema> Typed<S> {
    /// The compiled events that the recording does not declare, so far.
    pub fn missing(&self) -> Vec<&'static EventClass> {
        S::CLASSES
            .iter()
            .enumerate()
            .filter(|(index, _)| self.binder.is_missing(*index))
            .map(|(_, class)| class)
            .collect()
    }

    /// Why events of the recording cannot be read as the compiled ones, so far.
    pub fn mismatches(&self) -> &[Mismatch] {
        &self.binder.mismatches
    }

    /// Why contexts are `None`, so far: the first mismatch for each of their fields.
    pub fn context_mismatches(&self) -> &[Mismatch] {
        &self.binder.context_mismatches
    }

    /// The events underneath, to ask for losses and warnings.
    pub fn events(&self) -> &Events {
        &self.events
    }

    /// The next event, unless a live or followed trace has none within `timeout`.
    pub fn next_timeout(&mut self, timeout: Duration) -> Next<TypedEvent<S>> {
        self.next_by(deadline(timeout))
            .and_then(|(event, binding)| Ok(TypedEvent::new(event, binding)))
    }

    #[inline(always)]
    fn binding(&self, event: &Event) -> Option<&Binding> {
        self.binder.bindings.get(event.class_key())?.as_ref()
    }

    #[inline(never)]
    fn next_by(&mut self, deadline: Option<Instant>) -> Next<(Event, Binding)> {
        if let Some(parts) = self.ahead.take() {
            return Next::Item(Ok(parts));
        }
        let next = self.held.take().map_or_else(
            || self.events.next_by(deadline),
            |event| Next::Item(Ok(event)),
        );
        next.and_then(|event| self.bound(event))
    }

    #[inline(never)]
    fn next_and_look_ahead(&mut self) -> Option<Result<(Event, Binding), Error>> {
        let item = self.next_by(None).into_option();
        if self.held.is_none()
            && let Some(next) = self.events.ready()
        {
            match self.binding(&next).cloned() {
                Some(binding) => self.ahead = Some((next, binding)),
                None => self.held = Some(next),
            }
        }
        item
    }

    /// The event with its binding, which is made now if its class is new.
    fn bound(&mut self, event: Event) -> Result<(Event, Binding), Error> {
        let known = self.binder.mismatches.len();
        if self.binding(&event).is_none() {
            self.binder.bind(event.trace());
        }
        if !self.is_lenient && self.binder.mismatches.len() > known {
            self.held = Some(event);
            return Err(ErrorKind::Mismatches(self.binder.mismatches[known..].to_vec()).into());
        }
        let binding = self.binding(&event).cloned().unwrap_or_default();
        Ok((event, binding))
    }
}

impl<S: ReadSchema> Iterator for Typed<S> {
    type Item = Result<TypedEvent<S>, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ahead.is_some()
            && let Some(next) = self.events.ready()
        {
            match self.binding(&next).cloned() {
                Some(binding) => {
                    let (event, binding) = self.ahead.replace((next, binding))?;
                    return Some(Ok(TypedEvent::new(event, binding)));
                }
                None => self.held = Some(next),
            }
        }
        Some(
            self.next_and_look_ahead()?
                .map(|(event, binding)| TypedEvent::new(event, binding)),
        )
    }
}
