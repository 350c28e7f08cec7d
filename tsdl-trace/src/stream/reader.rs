//! Hands out one stream's messages in order, each with the time by which it is merged.

mod selection;

use std::rc::Rc;

use super::StreamSource;
use super::decoder::{Decoder, Entry, Identity, Progress};
use super::time_resolver::{TimeResolver, intended_clock_group};
use crate::classes::correlation::ClockGroup;
use crate::classes::info::TraceInfo;
use crate::events::batch::{Batch, Reach, View};
use crate::events::event::Event;
use crate::events::message::Message;
use crate::events::packet::Stream;
use crate::framing::Framed;
use crate::options::TimeRange;
use crate::report::error::Error;
use crate::source::Nature;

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

/// What decides between streams whose messages have the same time. The fields compare in babeltrace2's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// The namespace, name and UID of a CTF 2 trace.
    trace_identity: [Option<String>; 3],
    /// Traces that have a UUID come first.
    lacks_uuid: bool,
    trace_uuid: Option<[u8; 16]>,
    trace_name: Option<String>,
    class_id: u64,
    stream_id: u64,
}

/// An event that has been taken from its stream.
pub struct TakenEvent {
    pub event: Event,
    /// The time of the stream's next event, if that is in the same batch and has a time.
    pub next_time: Option<i128>,
}

/// A message that waits for its turn in the merge.
struct ReadyMessage {
    message: Result<Message, Error>,
    head: Head,
}

/// Reads one stream for the merge, and leaves out what the options do not select.
pub struct StreamReader {
    /// The batch that is being handed out.
    batch: Option<Rc<Batch>>,
    /// The index in that batch of the next event.
    next_index: usize,
    /// The message that is next, if no event is.
    ready_message: Option<ReadyMessage>,
    /// The group of the clock that gives the stream its times.
    pub clock_group: Option<ClockGroup>,
    decoder: Decoder,
    time_resolver: TimeResolver,
    range: TimeRange,
    reach: Reach,
    is_started: bool,
    /// Whether the decoder has made its last entry.
    is_decoded: bool,
}

impl StreamReader {
    /// Reads what `decoder` gives. `source` is the whole stream, if it is known, for looking ahead to sync points.
    pub fn new(decoder: Decoder, source: Option<StreamSource>) -> Self {
        let range = decoder
            .trace()
            .context
            .range_of_trace(decoder.trace().index());
        let mut time_resolver = TimeResolver::new(source);
        if range.end.is_some() {
            // A reader that stops at the end of a range does not see the sync points after it.
            time_resolver.mark_as_excerpt();
        }
        let class = decoder.stream().map_or(0, Stream::class_index);
        Self {
            batch: None,
            next_index: 0,
            ready_message: None,
            clock_group: intended_clock_group(decoder.trace(), class),
            decoder,
            time_resolver,
            range,
            reach: Reach::Selected,
            is_started: false,
            is_decoded: false,
        }
    }

    /// Notes that the decoder sees only part of the stream.
    pub fn excerpt(mut self) -> Self {
        self.time_resolver.mark_as_excerpt();
        self
    }

    /// Hands out as much besides the selected events as `reach_of` asks for.
    pub fn widen(&mut self, reach_of: impl Fn(&TraceInfo) -> Reach) {
        self.reach = reach_of(self.decoder.trace());
    }

    /// Reads all times, whatever the range.
    pub fn without_range(mut self) -> Self {
        self.range = TimeRange::default();
        self
    }

    /// The name of the stream.
    pub fn name(&self) -> &str {
        match &self.decoder.identity {
            Identity::Known(stream) => stream.name(),
            Identity::Unseen(.., name) => name,
        }
    }

    /// The stream's place among those whose messages have the same time.
    pub fn rank(&self) -> Rank {
        let (class_id, stream_id) = match &self.decoder.identity {
            Identity::Known(stream) => (stream.class().id, stream.id()),
            Identity::Unseen(_, id, _) => (0, *id),
        };
        let trace = self.decoder.trace();
        let uuid = trace.metadata().uuid;
        let identity = &trace.metadata().annotations.identity;
        Rank {
            trace_identity: [&identity.namespace, &identity.name, &identity.uid].map(Option::clone),
            lacks_uuid: uuid.is_none(),
            trace_uuid: uuid.map(|uuid| uuid.0),
            trace_name: trace.name().map(str::to_owned),
            class_id,
            stream_id,
        }
    }

    /// Whether the [`rank`](Self::rank) is final. That of a live stream is not until its first packet.
    pub fn has_final_rank(&self) -> bool {
        self.decoder.stream().is_some()
    }

    /// Takes the next event, if that is what is ready.
    #[inline(always)]
    pub fn take_event(&mut self) -> Option<TakenEvent> {
        let event = Event {
            batch: Rc::clone(self.unfinished_batch()?),
            index: self.next_index,
        };
        self.next_index += 1;
        let next_event = event.batch.events.get(event.index + 1);
        let next_time = next_event.and_then(Framed::time);
        Some(TakenEvent { event, next_time })
    }

    /// Takes the next message, if that is what is ready. It is never an event.
    pub fn take_message(&mut self) -> Option<Result<Message, Error>> {
        self.ready_message.take().map(|ready| ready.message)
    }

    /// Gets the next event or message ready, unless one is.
    pub fn poll(&mut self) -> Head {
        if !self.is_started {
            self.start();
        }
        loop {
            if let Some(ready) = &self.ready_message {
                return ready.head;
            }
            if let Some(batch) = self.unfinished_batch() {
                return Head::Ready {
                    time: batch.events[self.next_index].time(),
                    is_inactivity: false,
                };
            }
            self.release_batch();
            match self.next_entry() {
                Some(Entry::Events(view, events)) => self.accept_events(view, events),
                Some(Entry::Message(message)) => self.accept_message(message),
                None if self.is_decoded => return Head::Done,
                None => {
                    let blocks = self.decoder.blocks_others();
                    return Head::Pending { blocks };
                }
            }
        }
    }

    /// Skips the packets before the range, where their own times tell which those are.
    fn start(&mut self) {
        self.is_started = true;
        if let Some(begin) = self.range.begin
            && self.reach != Reach::FromStart
            && !self.decoder.stream().is_some_and(Stream::has_sync_points)
        {
            self.decoder.skip_to(begin);
        }
    }

    #[inline(always)]
    fn unfinished_batch(&self) -> Option<&Rc<Batch>> {
        self.batch
            .as_ref()
            .filter(|batch| self.next_index < batch.events.len())
    }

    /// Lets go of the finished batch. If no event refers to it either, the decoder can use its memory again.
    fn release_batch(&mut self) {
        if let Some(batch) = self.batch.take().and_then(Rc::into_inner) {
            self.decoder.spare_batches.push(batch.events);
        }
    }

    /// The decoder's next entry, with its time. `None` if the stream has ended, or has nothing yet.
    fn next_entry(&mut self) -> Option<Entry> {
        let mut is_pending = false;
        loop {
            let can_decode = !is_pending && !self.is_decoded;
            // The times of the messages before an event are only final once that event is framed.
            let awaits_event = can_decode && self.decoder.is_between_events();
            if !awaits_event && let Some(entry) = self.take_resolved_entry() {
                return Some(entry);
            }
            if !can_decode {
                return None;
            }
            match self.decoder.step() {
                Progress::Made => {}
                Progress::Pending => is_pending = true,
                Progress::Done => self.is_decoded = true,
            }
        }
    }

    /// Takes the decoder's first entry, if it has one whose time no later sync point can change.
    fn take_resolved_entry(&mut self) -> Option<Entry> {
        self.time_resolver
            .update_timeline(&mut self.decoder, self.is_decoded);
        if !self.time_resolver.is_ready(&mut self.decoder) {
            return None;
        }
        let mut entry = self.decoder.entries.pop_front()?;
        self.time_resolver.resolve(&mut entry, &mut self.decoder);
        Some(entry)
    }

    /// Makes `message` the next, unless it is a loss or an inactivity that lies outside the range.
    fn accept_message(&mut self, mut message: Result<Message, Error>) {
        let moments = match &mut message {
            Ok(message) => &*message.moments_mut(),
            Err(_) => &[],
        };
        let first = moments.first().copied();
        let last = moments.last().copied();

        // A stream whose sync points never come stays on its own clock. Only a recorded one can tell.
        if let Some(first) = first
            && self.decoder.nature() == Nature::Recorded
        {
            self.clock_group = Some(self.decoder.trace().clock_group(first.clock));
        }

        let is_before = self.reach != Reach::FromStart
            && last.is_some_and(|last| self.range.begins_after(last.time));
        let is_after = first.is_some_and(|first| self.range.ends_before(first.time));
        let is_inactivity = matches!(message, Ok(Message::Inactivity(_)));
        let is_packet_begin = matches!(message, Ok(Message::PacketBegin(..)));
        let is_loss = matches!(message, Ok(Message::Loss(_)));
        if is_after && (is_packet_begin || is_inactivity) {
            self.decoder.stop_after(self.range.end);
        }
        if (is_before || is_after) && (is_loss || is_inactivity) {
            return;
        }

        let head = Head::Ready {
            time: first.map(|first| first.time),
            is_inactivity,
        };
        self.ready_message = Some(ReadyMessage { message, head });
    }

    /// Makes those of `events` that the options select the next batch.
    fn accept_events(&mut self, view: View, mut events: Vec<Framed>) {
        let trace = view.packet.trace();
        if let Some(first) = events.first()
            && first.time().is_some()
        {
            self.clock_group = Some(trace.clock_group(first.clock as usize));
        }

        let all = (self.reach != Reach::Selected).then(|| events.clone());
        let range = self.range;
        if range.is_bounded() {
            // A stream that is still being written may have no later packet to show that the range is over.
            let last_time = events.last().and_then(Framed::time);
            let is_over = last_time.is_some_and(|time| range.ends_before(time));
            if is_over && self.decoder.nature() != Nature::Recorded {
                self.decoder.stop();
            }
            events.retain(|event| event.time().is_none_or(|time| range.covers(time)));
        }
        selection::retain_selected(&view, &mut events);

        let batch = match all {
            Some(all) => Batch::with_unselected(view, all, &events, self.range),
            None => Batch::new(view, events),
        };
        self.batch = Some(Rc::new(batch));
        self.next_index = 0;
    }
}
