//! One stream's messages in order, each with the time by which it is merged.

use std::rc::Rc;

use super::StreamSource;
use super::decoder::{Decoder, Entry, Identity, Progress};
use super::time_resolver::{self, TimeResolver};
use crate::classes::correlation::ClockGroup;
use crate::events::batch::{Batch, View};
use crate::events::event::Event;
use crate::events::message::Message;
use crate::framing::Framed;
use crate::options::TimeRange;
use crate::report::error::Error;
use crate::source::Nature;

/// What a stream has next.
#[derive(Clone, Copy)]
pub enum Head {
    /// Something at this time. Without one, it follows whatever came before it at once.
    Ready {
        time: Option<i128>,
        is_inactivity: bool,
    },
    /// Nothing yet, and whether the other streams must wait for it.
    Pending {
        blocks: bool,
    },
    Done,
}

/// What decides between streams whose messages have the same time. It is babeltrace2's order.
pub type Rank = (bool, Option<[u8; 16]>, Option<String>, u64, u64);

pub struct StreamReader {
    /// The batch that is being handed out.
    batch: Option<Rc<Batch>>,
    next: usize,
    /// The message that is next, if no event is.
    message: Option<(Result<Message, Error>, Head)>,
    /// The group of the clock that gives it its times.
    pub clock_group: Option<ClockGroup>,
    decoder: Decoder,
    time_resolver: TimeResolver,
    range: TimeRange,
    is_started: bool,
    is_done: bool,
}

impl StreamReader {
    pub fn new(decoder: Decoder, source: Option<StreamSource>) -> Self {
        let mut time_resolver = TimeResolver::default();
        // A reader that stops at the end of a range does not see the sync points after it.
        let range = *decoder.trace().context.range();
        (time_resolver.source, time_resolver.is_excerpt) = (source, range.end.is_some());
        let class = decoder.stream().map_or(0, |stream| stream.0.home.1);
        let clock_group = time_resolver::intended_clock_group(decoder.trace(), class);
        Self {
            clock_group,
            range,
            batch: None,
            next: 0,
            message: None,
            decoder,
            time_resolver,
            is_started: false,
            is_done: false,
        }
    }

    /// Notes that the decoder sees only part of the stream.
    pub fn excerpt(mut self) -> Self {
        self.time_resolver.is_excerpt = true;
        self
    }

    /// Whether its [`rank`](Self::rank) is final. That of a live stream is not until its first packet.
    pub fn has_final_rank(&self) -> bool {
        self.decoder.stream().is_some()
    }

    /// What to call it where its clock is unrelated to another's.
    pub fn describe(&self) -> String {
        match &self.decoder.identity {
            Identity::Known(stream) => stream.name().to_owned(),
            Identity::Unseen(.., name) => name.clone(),
        }
    }

    pub fn rank(&self) -> Rank {
        let (class, id) = match &self.decoder.identity {
            Identity::Known(stream) => (stream.class().id, stream.id()),
            Identity::Unseen(_, id, _) => (0, *id),
        };
        let (uuid, name) = (
            self.decoder.trace().metadata().uuid,
            self.decoder.trace().name(),
        );
        (
            uuid.is_none(),
            uuid.map(|uuid| uuid.0),
            name.map(str::to_owned),
            class,
            id,
        )
    }

    #[inline(always)]
    fn unfinished_batch(&self) -> Option<&Rc<Batch>> {
        self.batch
            .as_ref()
            .filter(|batch| self.next < batch.events.len())
    }

    /// Takes the next event if it is ready, and gives the time of the one after it if that is ready too.
    #[inline(always)]
    pub fn take_event(&mut self) -> Option<(Event, Option<i128>)> {
        let event = Event {
            batch: Rc::clone(self.unfinished_batch()?),
            index: self.next,
        };
        self.next += 1;
        let next_time = event
            .batch
            .events
            .get(event.index + 1)
            .and_then(Framed::time);
        Some((event, next_time))
    }

    /// Takes the next message if it is ready, and no event.
    pub fn take_message(&mut self) -> Option<Result<Message, Error>> {
        self.message.take().map(|(message, _)| message)
    }

    /// Gets the next event or message ready, unless one is.
    pub fn poll(&mut self) -> Head {
        if let Some((_, head)) = self.message {
            return head;
        }
        if !std::mem::replace(&mut self.is_started, true) {
            let begin = self
                .range
                .begin
                .filter(|_| !self.decoder.stream().is_some_and(time_resolver::is_mapped));
            begin
                .into_iter()
                .for_each(|begin| self.decoder.skip_to(begin));
        }
        while self.unfinished_batch().is_none() {
            // The decoder can only use its buffer again once nothing else does.
            self.decoder.spare_batches.extend(
                self.batch
                    .take()
                    .and_then(Rc::into_inner)
                    .map(|batch| batch.events),
            );
            match self.next_entry() {
                Ok(Entry::Events(view, batch)) => self.start_batch(view, batch),
                Ok(Entry::Message(mut message)) => {
                    let moments = message.as_mut().map_or(&mut [][..], Message::moments_mut);
                    let (time, last_time) = (
                        moments.first().map(|moment| moment.time),
                        moments.last().map(|moment| moment.time),
                    );
                    // A stream whose sync points never come stays on its own clock. Only a recorded one can tell.
                    if let Some(moment) = moments
                        .first()
                        .filter(|_| self.decoder.nature() == Nature::Recorded)
                    {
                        self.clock_group = Some(self.decoder.trace().clock_group(moment.clock));
                    }
                    if self.keeps(&message, time, last_time) {
                        let is_inactivity = matches!(message, Ok(Message::Inactivity(_)));
                        let head = Head::Ready {
                            time,
                            is_inactivity,
                        };
                        self.message = Some((message, head));
                        return head;
                    }
                }
                Err(head) => return head,
            }
        }
        Head::Ready {
            time: self
                .unfinished_batch()
                .and_then(|batch| batch.events[self.next].time()),
            is_inactivity: false,
        }
    }

    fn next_entry(&mut self) -> Result<Entry, Head> {
        let mut is_pending = false;
        loop {
            if (!self.decoder.is_between_events() || is_pending || self.is_done)
                && self.time_resolver.is_ready(&mut self.decoder, self.is_done)
                && let Some(mut entry) = self.decoder.entries.pop_front()
            {
                self.time_resolver.stamp(&mut entry, &mut self.decoder);
                return Ok(entry);
            }
            if self.is_done || is_pending {
                return Err(if is_pending {
                    Head::Pending {
                        blocks: self.decoder.nature() == Nature::Arriving,
                    }
                } else {
                    Head::Done
                });
            }
            let progress = self.decoder.step();
            (is_pending, self.is_done) =
                (progress == Progress::Pending, progress == Progress::Done);
        }
    }

    /// Whether a message between two times belongs to the range. A packet or a beacon past its end stops the stream.
    fn keeps(
        &mut self,
        message: &Result<Message, Error>,
        time: Option<i128>,
        last_time: Option<i128>,
    ) -> bool {
        let range = self.range;
        let (is_before, is_after) = (
            last_time
                .zip(range.begin)
                .is_some_and(|(time, begin)| time < begin),
            time.zip(range.end).is_some_and(|(time, end)| time > end),
        );
        if is_after
            && matches!(
                message,
                Ok(Message::PacketBegin(..) | Message::Inactivity(_))
            )
        {
            self.decoder.stop_after(range.end);
        }
        !(is_before || is_after)
            || !matches!(message, Ok(Message::Loss(_) | Message::Inactivity(_)))
    }

    fn start_batch(&mut self, view: View, mut batch: Vec<Framed>) {
        let (trace, range) = (view.packet.trace(), self.range);
        if let Some(first) = batch.first().filter(|first| first.time().is_some()) {
            self.clock_group = Some(trace.clock_group(first.clock as usize));
        }
        if range.is_bounded() {
            // What arrives has no later packet to show that the range is over.
            let is_over = range
                .end
                .is_some_and(|end| batch.last().and_then(Framed::time) > Some(end));
            if is_over && self.decoder.nature() != Nature::Recorded {
                self.decoder.stop();
            }
            batch.retain(|event| event.time().is_none_or(|time| range.covers(time)));
        }
        if !trace.context.patterns.is_empty() {
            let bodies = &trace.programs[view.packet.0.class].bodies;
            batch.retain(|event| bodies[event.class as usize].is_selected);
        }
        (self.batch, self.next) = (Some(Rc::new(Batch::new(view, batch))), 0);
    }
}
