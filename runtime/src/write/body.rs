//! An event's specific context and payload, behind one interface for all classes.

use super::{CopyStream, EventOf, Output, Refusal};
use crate::read::Event;

/// The part of an event that follows its common context.
///
/// The code that starts a packet takes it as a trait object, and so exists once however many classes there are.
pub(super) trait Body {
    /// Checks the body and moves past it, without storing it.
    fn measure(&self, out: &mut Output<true>, shared: &mut [u64]) -> Result<(), Refusal>;

    /// Appends the body.
    fn encode(&self, out: &mut Output<false>, shared: &mut [u64]) -> Result<(), Refusal>;
}

/// The body of an event that the user has made.
pub(super) struct TypedBody<'e, 'c, S, E: EventOf<S>> {
    pub specific: &'e E::Context<'c>,
    pub event: &'e E,
}

impl<S, E: EventOf<S>> Body for TypedBody<'_, '_, S, E> {
    #[inline(always)]
    fn measure(&self, out: &mut Output<true>, shared: &mut [u64]) -> Result<(), Refusal> {
        self.event.encode(self.specific, out, shared)
    }

    #[inline(always)]
    fn encode(&self, out: &mut Output<false>, shared: &mut [u64]) -> Result<(), Refusal> {
        self.event.encode(self.specific, out, shared)
    }
}

impl<S: CopyStream> Body for Event<'_, S> {
    fn measure(&self, out: &mut Output<true>, shared: &mut [u64]) -> Result<(), Refusal> {
        S::encode_body(self, out, shared)
    }

    fn encode(&self, out: &mut Output<false>, shared: &mut [u64]) -> Result<(), Refusal> {
        S::encode_body(self, out, shared)
    }
}
