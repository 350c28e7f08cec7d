//! Reads one stream's batches and messages in order, with their times, and leaves out what is not selected.

mod selection;

use super::decoder::{Decoder, Entry, Progress};
use super::time_resolver::{TimeResolver, intended_clock_group};
use super::{Identity, StreamSource};
use crate::classes::correlation::ClockGroup;
use crate::classes::info::TraceInfo;
use crate::events::batch::{Batch, Reach, View};
use crate::events::packet::Stream;
use crate::events::stream_message::StreamMessage;
use crate::framing::Framed;
use crate::options::TimeRange;
use crate::report::error::Error;
use crate::source::Nature;

/// What a message counts as among the bytes that a reader has passed. It is about the memory that one takes.
const MESSAGE_BYTES: u64 = 256;

/// What a stream has next.
pub enum Output {
    Events(Batch),
    Message(Result<StreamMessage, Error>),
    /// Events or a message that the options leave out.
    Unselected,
    /// Nothing yet. If the stream `blocks`, the other streams must wait for it.
    Pending {
        blocks: bool,
    },
    /// The stream has ended.
    Done,
}

/// One step through a stream.
pub struct Reading {
    pub output: Output,
    /// The group of the clock that gives the stream its times from here on.
    pub clock_group: Option<ClockGroup>,
}

impl Reading {
    /// Whether the stream has nothing after it for now.
    pub fn is_last(&self) -> bool {
        matches!(self.output, Output::Pending { .. } | Output::Done)
    }
}

/// Reads one stream for the merge. It can be sent to another thread.
pub struct StreamReader {
    clock_group: Option<ClockGroup>,
    passed_bytes: u64,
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
            passed_bytes: 0,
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

    /// Reads so many `bytes` at once, and puts their events in few batches.
    pub fn set_read_size(&mut self, bytes: usize) {
        self.decoder.set_read_size(bytes);
    }

    /// Reads all times, whatever the range.
    pub fn without_range(mut self) -> Self {
        self.range = TimeRange::default();
        self
    }

    pub fn identity(&self) -> &Identity {
        &self.decoder.identity
    }

    /// The group of the clock that gives the stream its times.
    pub fn clock_group(&self) -> Option<ClockGroup> {
        self.clock_group
    }

    /// About how many bytes the events and messages so far take, whether they are selected or not.
    pub fn passed_bytes(&self) -> u64 {
        self.passed_bytes
    }

    /// Takes the next step.
    pub fn read(&mut self) -> Reading {
        if !self.is_started {
            self.start();
        }
        let output = match self.next_entry() {
            Some(Entry::Events(view, events)) => self.select_events(view, events),
            Some(Entry::Message(message)) => self.select_message(message),
            None if self.is_decoded => Output::Done,
            None => Output::Pending {
                blocks: self.decoder.blocks_others(),
            },
        };
        Reading {
            output,
            clock_group: self.clock_group,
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

    /// Gives `message`, unless it is a loss or an inactivity that lies outside the range.
    fn select_message(&mut self, mut message: Result<StreamMessage, Error>) -> Output {
        self.passed_bytes += MESSAGE_BYTES;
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
        let is_inactivity = matches!(message, Ok(StreamMessage::Inactivity(_)));
        let is_packet_begin = matches!(message, Ok(StreamMessage::PacketBegin(..)));
        let is_loss = matches!(message, Ok(StreamMessage::Loss(_)));
        if is_after && (is_packet_begin || is_inactivity) {
            self.decoder.stop_after(self.range.end);
        }
        if (is_before || is_after) && (is_loss || is_inactivity) {
            return Output::Unselected;
        }
        Output::Message(message)
    }

    /// Gives those of `events` that the options select.
    fn select_events(&mut self, view: View, mut events: Vec<Framed>) -> Output {
        if let (Some(first), Some(last)) = (events.first(), events.last()) {
            self.passed_bytes += u64::from((last.end - first.header).div_ceil(8));
            if let Some(timing) = &view.timing {
                self.clock_group = Some(view.packet.trace().clock_group(timing.clock));
            }
        }

        let all = (self.reach != Reach::Selected).then(|| events.clone());
        let range = self.range;
        if range.is_bounded() {
            // A stream that is still being written may have no later packet to show that the range is over.
            let last_time = events.last().and_then(|last| view.time(last));
            let is_over = last_time.is_some_and(|time| range.ends_before(time));
            if is_over && self.decoder.nature() != Nature::Recorded {
                self.decoder.stop();
            }
            events.retain(|event| view.time(event).is_none_or(|time| range.covers(time)));
        }
        selection::retain_selected(&view, &mut events);

        let batch = match all {
            Some(all) => Batch::with_unselected(view, all, &events, self.range),
            None => Batch::new(view, events[..].into()),
        };
        // The decoder keeps the memory that it frames in. Had another core read that, each store would have to wait.
        self.decoder.spare_batches.push(events);
        if batch.events.is_empty() {
            return Output::Unselected;
        }
        Output::Events(batch)
    }
}
