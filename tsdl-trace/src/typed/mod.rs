//! Generated structs from any recording that has the same events.
//!
//! Events are framed by the recording's own plan, and matched with the compiled ones by name. A scope with an equal
//! layout goes to the generated decoder where it lies. Any other is first encoded again, in the compiled layout.

mod binder;
mod binding;
mod compatibility;
mod convert;
mod event;
mod labels;
mod matching;
mod moves;
#[cfg(feature = "rayon")]
mod parallel;
mod recipe;
mod words;

use std::marker::PhantomData;
use std::time::{Duration, Instant};

pub use compatibility::SchemaChange;
pub use event::TypedEvent;
use tsdl_runtime::{EventClass, ReadSchema};

use self::binder::Binder;
use self::binding::Binding;
use crate::events::event::Event;
use crate::input::trace::Trace;
use crate::merge::iter::{Events, Next, deadline};
use crate::report::error::{Error, ErrorKind};
use crate::report::mismatch::Mismatch;
use crate::stream::StreamSource;

/// What becomes of a recorded class that cannot be read as the compiled one of its name.
#[derive(Clone, Copy, PartialEq)]
enum OnMismatch {
    Fail,
    GiveOther,
}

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
        self.bind(OnMismatch::Fail, || self.events())
    }

    /// [`typed`](Self::typed), but events that do not match are `Payload::Other`. [`Typed::mismatches`] says why.
    ///
    /// # Errors
    /// If the recording has none of the compiled events.
    pub fn typed_or_other<S: ReadSchema>(&self) -> Result<Typed<S>, Error> {
        self.bind(OnMismatch::GiveOther, || self.events())
    }

    /// [`typed`](Self::typed) for one of its streams.
    ///
    /// # Errors
    /// As for `typed`.
    pub fn typed_stream<S: ReadSchema>(&self, stream: &StreamSource) -> Result<Typed<S>, Error> {
        self.bind(OnMismatch::Fail, || stream.events())
    }

    fn bind<S: ReadSchema>(
        &self,
        on_mismatch: OnMismatch,
        events: impl FnOnce() -> Events,
    ) -> Result<Typed<S>, Error> {
        let binder = self.binder::<S>(on_mismatch)?;
        Ok(Typed::new(events(), binder, on_mismatch))
    }

    /// A binder that has bound every class that is known so far.
    fn binder<S: ReadSchema>(&self, on_mismatch: OnMismatch) -> Result<Binder, Error> {
        let mut binder = Binder::of::<S>()?;
        for trace in self.traces() {
            binder.bind(trace);
        }
        if on_mismatch == OnMismatch::Fail && !binder.mismatches.is_empty() {
            return Err(ErrorKind::Mismatches(binder.mismatches).into());
        }
        if !self.can_grow && !binder.is_recorded.contains(&true) {
            // A trace that could not be opened is the likelier cause.
            let first_error = self.errors().next();
            return Err(first_error.unwrap_or_else(|| ErrorKind::NoCompiledEvents.into()));
        }
        Ok(binder)
    }
}

/// The events of a trace as the structs of the schema `S`, in time order.
pub struct Typed<S> {
    events: Events,
    binder: Binder,
    on_mismatch: OnMismatch,
    /// The next event. The caller's branch on a payload is often mispredicted, and the merge is then already done.
    ahead: Option<(Event, Binding)>,
    /// The next event, if its class is new, or has just given an error.
    held: Option<Event>,
    schema: PhantomData<fn() -> S>,
}

impl<S: ReadSchema> Typed<S> {
    fn new(events: Events, binder: Binder, on_mismatch: OnMismatch) -> Self {
        Self {
            events,
            binder,
            on_mismatch,
            ahead: None,
            held: None,
            schema: PhantomData,
        }
    }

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
        let next = match self.held.take() {
            Some(event) => Next::Item(Ok(event)),
            None => self.events.next_by(deadline),
        };
        next.and_then(|event| self.bound(event))
    }

    #[cold]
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
        if self.on_mismatch == OnMismatch::Fail && self.binder.mismatches.len() > known {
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
        let item = self.next_and_look_ahead()?;
        Some(item.map(|(event, binding)| TypedEvent::new(event, binding)))
    }
}
