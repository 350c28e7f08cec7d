//! The iterators over messages and events.

use std::time::{Duration, Instant};

use crate::events::event::Event;
use crate::events::message::{Loss, Lost, Message};
use crate::merge::tracking::Tracking;
use crate::merge::{Halt, Merge};
use crate::report::error::Error;
use crate::report::warning::Warning;

/// How many losses, and how many warnings, an iterator over events keeps.
const MAX_KEPT: usize = 100_000;

/// The answer to a call that may time out.
#[derive(Debug)]
pub enum Next<T> {
    /// The next item.
    Item(Result<T, Error>),
    /// No item has come in time. A later call may give one.
    TimedOut,
    /// There are no more items.
    End,
}

impl<T> Next<T> {
    #[inline]
    pub(crate) fn and_then<U>(self, change: impl FnOnce(T) -> Result<U, Error>) -> Next<U> {
        match self {
            Self::Item(item) => Next::Item(item.and_then(change)),
            Self::TimedOut => Next::TimedOut,
            Self::End => Next::End,
        }
    }

    #[inline]
    pub(crate) fn into_option(self) -> Option<Result<T, Error>> {
        match self {
            Self::Item(item) => Some(item),
            Self::TimedOut | Self::End => None,
        }
    }
}

/// The instant at which `timeout` from now is over. `None`, which is never, if it is too far away to tell.
pub(crate) fn deadline(timeout: Duration) -> Option<Instant> {
    Instant::now().checked_add(timeout)
}

/// Every message, in time order. After an error, reading goes on where it can.
pub struct Messages {
    merge: Merge,
    tracking: Option<Box<Tracking>>,
}

impl Messages {
    pub(crate) fn new(merge: Merge) -> Self {
        Self {
            merge,
            tracking: None,
        }
    }

    pub(crate) fn tracked(merge: Merge, tracking: Tracking) -> Self {
        Self {
            merge,
            tracking: Some(Box::new(tracking)),
        }
    }

    /// Only the events among the messages.
    pub fn events(self) -> Events {
        Events {
            messages: self,
            losses: Vec::new(),
            warnings: Vec::new(),
            discarded_events: 0,
            discarded_packets: 0,
        }
    }

    /// The next message, if it is an event that has been framed already. It never reads or waits.
    ///
    /// Most messages are. A loop that asks this first is faster than one that tells messages apart.
    #[inline(always)]
    pub fn ready_event(&mut self) -> Option<Event> {
        match &mut self.tracking {
            None => self.merge.next_event(),
            Some(tracking) => tracking.next_event(&mut self.merge),
        }
    }

    /// The next message, unless a live or followed trace has none within `timeout`.
    #[inline(always)]
    pub fn next_timeout(&mut self, timeout: Duration) -> Next<Message> {
        match self.ready_event() {
            Some(event) => Next::Item(Ok(Message::Event(event))),
            None => self.next_by(deadline(timeout)),
        }
    }

    fn next_by(&mut self, deadline: Option<Instant>) -> Next<Message> {
        let next = match &mut self.tracking {
            None => self.merge.next(deadline),
            Some(tracking) => tracking.next(&mut self.merge, deadline),
        };
        match next {
            Ok(message) => Next::Item(message),
            Err(Halt::Pending) => Next::TimedOut,
            Err(Halt::End) => Next::End,
        }
    }
}

impl Iterator for Messages {
    type Item = Result<Message, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self.ready_event() {
            Some(event) => Some(Ok(Message::Event(event))),
            None => self.next_by(None).into_option(),
        }
    }
}

/// Every event, in time order. After an error, reading goes on where it can.
///
/// To ask afterwards what was lost, iterate over `&mut events`.
pub struct Events {
    messages: Messages,
    losses: Vec<Loss>,
    warnings: Vec<Warning>,
    discarded_events: u64,
    discarded_packets: u64,
}

impl Events {
    /// The next event, unless a live or followed trace has none within `timeout`.
    #[inline]
    pub fn next_timeout(&mut self, timeout: Duration) -> Next<Event> {
        match self.ready() {
            Some(event) => Next::Item(Ok(event)),
            None => self.next_by(deadline(timeout)),
        }
    }

    /// The next event, if nothing else comes first.
    #[inline(always)]
    pub(crate) fn ready(&mut self) -> Option<Event> {
        self.messages.ready_event()
    }

    /// The next event, if one comes by `deadline`. The losses and warnings before it are kept.
    #[inline(never)]
    pub(crate) fn next_by(&mut self, deadline: Option<Instant>) -> Next<Event> {
        loop {
            let message = match self.messages.next_by(deadline) {
                Next::Item(Ok(message)) => message,
                Next::Item(Err(error)) => return Next::Item(Err(error)),
                Next::TimedOut => return Next::TimedOut,
                Next::End => return Next::End,
            };
            match message {
                Message::Event(event) => return Next::Item(Ok(event)),
                Message::Loss(loss) => self.keep_loss(*loss),
                Message::Warning(warning) => self.keep_warning(*warning),
                Message::Inactivity(_) => {
                    // A session that reports inactivity all the time must not keep the call from timing out.
                    if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                        return Next::TimedOut;
                    }
                }
                Message::StreamBegin(_)
                | Message::StreamEnd(_)
                | Message::PacketBegin(..)
                | Message::PacketEnd(..)
                | Message::OtherClock => {}
            }
        }
    }

    fn keep_loss(&mut self, loss: Loss) {
        let total = match loss.kind {
            Lost::Events => &mut self.discarded_events,
            Lost::Packets => &mut self.discarded_packets,
        };
        *total = total.saturating_add(loss.count.unwrap_or(0));
        if self.losses.len() < MAX_KEPT {
            self.losses.push(loss);
        }
    }

    fn keep_warning(&mut self, warning: Warning) {
        if self.warnings.len() < MAX_KEPT {
            self.warnings.push(warning);
        }
    }

    /// What the tracer has discarded so far: the first 100,000 losses.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// How many events the tracer is known to have discarded so far, besides those in discarded packets.
    pub fn discarded_events(&self) -> u64 {
        self.discarded_events
    }

    /// How many packets the tracer has discarded so far.
    pub fn discarded_packets(&self) -> u64 {
        self.discarded_packets
    }

    /// What has looked wrong so far, from opening the trace on: the first 100,000 warnings.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Iterator for Events {
    type Item = Result<Event, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match self.ready() {
            Some(event) => Some(Ok(event)),
            None => self.next_by(None).into_option(),
        }
    }
}
