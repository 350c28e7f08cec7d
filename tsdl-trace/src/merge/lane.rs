//! One stream within the merge: it hands out its events and messages one by one.

use std::rc::Rc;

use super::read_ahead::{Pool, Subscription};
use crate::classes::correlation::ClockGroup;
use crate::events::batch::Batch;
use crate::events::event::Event;
use crate::events::message::Message;
use crate::events::stream_message::StreamMessage;
use crate::report::error::Error;
use crate::stream::{Identity, Output, Reading, StreamReader};

/// What a stream has next.
#[derive(Clone, Copy)]
pub enum Head {
    /// An event or a message is ready. If it has no time, it follows whatever came before it at once.
    Ready {
        time: Option<i128>,
        is_inactivity: bool,
    },
    /// Nothing is ready yet. If the stream `blocks`, the other streams must wait for it.
    Pending { blocks: bool },
    /// The stream has ended.
    Done,
}

/// Where a lane gets its batches and messages.
#[expect(clippy::large_enum_variant, reason = "a lane has it in a box")]
enum Supply {
    Direct(StreamReader),
    Ahead(Subscription),
}

/// One stream, with its next event or message.
///
/// The alignment makes its size a power of two, so that indexing by place takes no multiplication.
#[repr(align(128))]
pub struct Lane {
    /// The batch that is being handed out.
    batch: Option<Rc<Batch>>,
    /// The index in that batch of the next event.
    next_index: usize,
    /// The time of the event after that one, if it has one. It is found a step early, since the merge cannot choose the
    /// next stream without it.
    following_time: Option<i128>,
    /// The message that is next, if no event is.
    ready_message: Option<Result<StreamMessage, Error>>,
    /// The group of the clock that gives the stream its times.
    pub clock_group: Option<ClockGroup>,
    /// It is boxed, so that the lanes of many streams lie close together.
    supply: Box<Supply>,
}

impl Lane {
    pub fn new(reader: StreamReader) -> Self {
        Self {
            batch: None,
            next_index: 0,
            following_time: None,
            ready_message: None,
            clock_group: reader.clock_group(),
            supply: Box::new(Supply::Direct(reader)),
        }
    }

    /// Has the threads of `pool` read the stream, which must be recorded.
    pub fn read_ahead(mut self, pool: &Rc<Pool>) -> Self {
        if let Supply::Direct(reader) = *self.supply {
            *self.supply = Supply::Ahead(pool.subscribe(reader));
        }
        self
    }

    pub fn identity(&self) -> &Identity {
        match &*self.supply {
            Supply::Direct(reader) => reader.identity(),
            Supply::Ahead(subscription) => &subscription.identity,
        }
    }

    /// Takes the next event, if that is what is ready.
    #[inline(always)]
    pub fn take_event(&mut self) -> Option<Event> {
        let batch = Rc::clone(self.unfinished_batch()?);
        let index = self.next_index;
        self.next_index = index + 1;
        Some(Event { batch, index })
    }

    /// The time of the event after `taken`, if that is in the same batch and has a time.
    ///
    /// It must be asked once for every event, or for none.
    #[inline(always)]
    pub fn time_after(&mut self, taken: &Event) -> Option<i128> {
        let later_time = taken.batch.time_at(taken.index + 2);
        std::mem::replace(&mut self.following_time, later_time)
    }

    /// Takes the next message, if that is what is ready. It is never an event.
    pub fn take_message(&mut self) -> Option<Result<Message, Error>> {
        Some(self.ready_message.take()?.map(StreamMessage::into_message))
    }

    /// Gets the next event or message ready, unless one is.
    pub fn poll(&mut self) -> Head {
        loop {
            if let Some(message) = &mut self.ready_message {
                let moments = message.as_mut().map(StreamMessage::moments_mut);
                return Head::Ready {
                    time: moments.unwrap_or_default().first().map(|first| first.time),
                    is_inactivity: matches!(message, Ok(StreamMessage::Inactivity(_))),
                };
            }
            if let Some(batch) = self.unfinished_batch() {
                return Head::Ready {
                    time: batch.time_at(self.next_index),
                    is_inactivity: false,
                };
            }
            // Unless an event still refers to it, the reader can use the memory of the finished batch again.
            self.batch = None;
            let Reading {
                output,
                clock_group,
            } = match &mut *self.supply {
                Supply::Direct(reader) => reader.read(),
                Supply::Ahead(subscription) => subscription.read(),
            };
            self.clock_group = clock_group;
            match output {
                Output::Events(batch) => {
                    self.following_time = batch.time_at(1);
                    self.batch = Some(Rc::new(batch));
                    self.next_index = 0;
                }
                Output::Message(message) => self.ready_message = Some(message),
                Output::Unselected => {}
                Output::Pending { blocks } => return Head::Pending { blocks },
                Output::Done => return Head::Done,
            }
        }
    }

    #[inline(always)]
    fn unfinished_batch(&self) -> Option<&Rc<Batch>> {
        self.batch
            .as_ref()
            .filter(|batch| self.next_index < batch.events.len())
    }
}
