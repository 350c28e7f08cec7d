//! The forms in which a recording is given an event.

use std::marker::PhantomData;

use tsdl_runtime::internal::{Output, Thread};
use tsdl_runtime::{EventOf, Refusal, ThreadContext, WriteStream};

use super::stream::Encode;

/// A stream class whose event header has no fields but those that a writer derives.
pub trait DerivedHeader: for<'a> WriteStream<HeaderFields<'a> = ()> {}

impl<T: for<'a> WriteStream<HeaderFields<'a> = ()>> DerivedHeader for T {}

/// A generated event whose common context is taken from its thread.
pub struct Plain<'e, T, E> {
    pub event: &'e E,
    pub class: PhantomData<T>,
}

impl<T, E> Encode for Plain<'_, T, E>
where
    T: ThreadContext + DerivedHeader,
    E: for<'c> EventOf<T, Context<'c> = ()>,
{
    #[inline(always)]
    fn encode<const DRY: bool>(
        &self,
        out: &mut Output<DRY>,
        shared: &mut [u64],
        now: u64,
        thread: Thread,
    ) -> Result<(), Refusal> {
        T::encode_header(out, shared, E::ID, now, &(), &T::thread_context(thread)?)?;
        self.event.encode(&(), out, shared)
    }
}

/// A generated event with the contexts that the caller gave.
pub struct WithContexts<'e, 'c, T: WriteStream, E: EventOf<T>> {
    pub common: &'e T::CommonContext<'c>,
    pub specific: &'e E::Context<'c>,
    pub event: &'e E,
}

impl<T: DerivedHeader, E: EventOf<T>> Encode for WithContexts<'_, '_, T, E> {
    #[inline(always)]
    fn encode<const DRY: bool>(
        &self,
        out: &mut Output<DRY>,
        shared: &mut [u64],
        now: u64,
        _: Thread,
    ) -> Result<(), Refusal> {
        T::encode_header(out, shared, E::ID, now, &(), self.common)?;
        self.event.encode(self.specific, out, shared)
    }
}

/// An event of a class that was declared at run time, whose payload is whole bytes that are encoded already.
pub struct Encoded<'e, T> {
    pub id: u64,
    pub payload: &'e [u8],
    pub class: PhantomData<T>,
}

impl<T: ThreadContext + DerivedHeader> Encode for Encoded<'_, T> {
    #[inline(always)]
    fn encode<const DRY: bool>(
        &self,
        out: &mut Output<DRY>,
        shared: &mut [u64],
        now: u64,
        thread: Thread,
    ) -> Result<(), Refusal> {
        T::encode_header(out, shared, self.id, now, &(), &T::thread_context(thread)?)?;
        out.text(self.payload.len() as u64, self.payload.into(), "payload")
    }
}
