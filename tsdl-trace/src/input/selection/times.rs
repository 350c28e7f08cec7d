//! The times from which a range is counted: where a trace starts, and what all its streams cover.

use std::collections::BTreeMap;

use tsdl_metadata::Report;

use crate::events::batch::Reach;
use crate::events::message::{Message, Moment};
use crate::input::trace::Trace;
use crate::merge::Merge;
use crate::merge::iter::Messages;
use crate::options::TimeRange;
use crate::report::error::{Error, ErrorKind};
use crate::stream::{StreamReader, StreamSource};

impl Trace {
    /// The time of the first event, selected or not, in each [`ClockGroup`](crate::ClockGroup) of a recorded trace.
    pub fn first_event_times(&self) -> Vec<i128> {
        self.earliest_in_each_group(event_moment)
    }

    /// The time of the first packet or event in each [`ClockGroup`](crate::ClockGroup) of a recorded trace.
    pub fn start_times(&self) -> Vec<i128> {
        self.earliest_in_each_group(packet_or_event_moment)
    }

    fn earliest_in_each_group(&self, moment_of: fn(Message) -> Option<Moment>) -> Vec<i128> {
        if self.size().is_none() {
            return Vec::new();
        }
        let mut earliest = BTreeMap::new();
        for source in self.sources.iter().filter(|source| has_clock(source)) {
            if let Some(first) = unfiltered(source.reader(1)).find_map(moment_of) {
                let group = source.stream().trace().clock_group(first.clock);
                let time = earliest.entry(group).or_insert(first.time);
                *time = first.time.min(*time);
            }
        }
        earliest.into_values().collect()
    }

    /// Reads from now on, of each trace, only the time that all its streams cover.
    ///
    /// A stream covers the time from the begin of its first packet to the end of its last. Where packets have no times,
    /// its events stand in for them.
    ///
    /// # Errors
    /// If a stream is not recorded or has no clock, or the streams of a trace have no time in common.
    pub fn within_stream_intersection(self) -> Result<Self, Error> {
        let ranges = self.stream_intersections().map_err(ErrorKind::Selection)?;
        self.context.set_intersections(ranges);
        Ok(self)
    }

    /// The time that all streams of each trace cover, by the index of the trace.
    fn stream_intersections(&self) -> Result<Vec<TimeRange>, Report> {
        if self.size().is_none() {
            return Err(Report::error(
                "the intersection of streams is only known in a recorded trace",
                "give a range of time",
            ));
        }
        self.require_clocks()?;
        let mut ranges = vec![TimeRange::default(); self.infos.len()];
        for source in &self.sources {
            let stream = source.stream();
            let range = &mut ranges[stream.trace().index()];
            *range = range.intersection(covered_range(source));
            if range.begin.is_some_and(|begin| range.ends_before(begin)) {
                return Err(Report::error(
                    format!(
                        "{}: this stream has no time in common with all the others of its trace",
                        stream.name()
                    ),
                    "`tsdl stats` shows the span of each stream",
                ));
            }
        }
        Ok(ranges)
    }
}

/// The time that a stream covers. One that is empty limits nothing.
fn covered_range(source: &StreamSource) -> TimeRange {
    let begin = unfiltered(source.reader(1)).find_map(packet_or_event_moment);
    // A packet that is read by itself lacks the time that earlier ones carry over, unless it states its own.
    let last_packet = source.packets().ok().and_then(|mut packets| packets.pop());
    let stated_end =
        last_packet.and_then(|packet| unfiltered(packet.reader()).find_map(packet_end_moment));
    let end = stated_end.or_else(|| {
        let moments = unfiltered(source.reader(1)).filter_map(packet_or_event_moment);
        moments.last()
    });
    TimeRange {
        begin: begin.map(|moment| moment.time),
        end: end.map(|moment| moment.time),
    }
}

fn has_clock(source: &StreamSource) -> bool {
    source.stream().class().clock.is_some()
}

/// All messages of `reader`. Damage is left for the reading proper to report.
fn unfiltered(reader: StreamReader) -> impl Iterator<Item = Message> {
    let readers = vec![reader.without_range()];
    Messages::new(Merge::reaching(readers, Vec::new(), |_| Reach::Range)).flatten()
}

fn event_moment(message: Message) -> Option<Moment> {
    match message {
        Message::Event(event) => event.moment(),
        _ => None,
    }
}

fn packet_or_event_moment(message: Message) -> Option<Moment> {
    match message {
        Message::PacketBegin(_, moment) => moment.map(|moment| *moment),
        other => event_moment(other),
    }
}

fn packet_end_moment(message: Message) -> Option<Moment> {
    match message {
        Message::PacketEnd(_, moment) => moment.map(|moment| *moment),
        _ => None,
    }
}
