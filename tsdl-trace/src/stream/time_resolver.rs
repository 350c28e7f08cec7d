//! Gives one stream's events and messages their time: on the stream's own clock, or through sync points on another.
//!
//! The time between two sync points depends on both. In a recorded stream, an entry therefore waits in the decoder's
//! queue until the next point has been decoded. A stream that is not recorded cannot look ahead, and continues the
//! line through its last points.

use super::decoder::{Decoder, Entry, Progress};
use super::{Identity, StreamSource};
use crate::classes::correlation::ClockGroup;
use crate::classes::info::TraceInfo;
use crate::events::batch::{Timing, View};
use crate::events::message::Moment;
use crate::events::packet::Stream;
use crate::events::timeline::{Timeline, root_clock};
use crate::framing::Observed;
use crate::report::warning::Warning;
use crate::source::Nature;

/// How many entries may wait for the next sync point. Beyond that, a separate pass over the stream finds all points.
const MAX_WAITING: usize = 256;

/// The state of giving times to the entries of one reader.
pub struct TimeResolver {
    /// The whole stream, if it is recorded and so can be read again.
    recorded: Option<StreamSource>,
    /// Whether the decoder sees only part of the stream, and so misses some sync points.
    is_excerpt: bool,
    /// Whether this is the one reader that adds its observations to the recorded stream's timeline.
    has_claimed_timeline: bool,
    /// The latest value of the parent clock. A reader that cannot look ahead never steps back from it.
    latest_cycles: u64,
    has_warned: bool,
}

impl TimeResolver {
    /// A resolver for a decoder that reads all of a stream. `source` is that stream, if it is known.
    pub fn new(source: Option<StreamSource>) -> Self {
        Self {
            recorded: source.filter(|source| source.size().is_some()),
            is_excerpt: false,
            has_claimed_timeline: false,
            latest_cycles: 0,
            has_warned: false,
        }
    }

    /// Notes that the decoder sees only part of the stream.
    pub fn mark_as_excerpt(&mut self) {
        self.is_excerpt = true;
    }

    /// Moves the decoder's observations to the stream's timeline. `is_done` says that it has decoded all that it will.
    pub fn update_timeline(&mut self, decoder: &mut Decoder, is_done: bool) {
        let Some(stream) = decoder
            .stream()
            .filter(|stream| stream.has_sync_points())
            .cloned()
        else {
            return;
        };
        let Some(mut timeline) = stream.timeline() else {
            return;
        };
        let mut warnings = Vec::new();
        if let Some(source) = &self.recorded
            && !timeline.is_complete()
        {
            self.has_claimed_timeline |= timeline.claim();
            if self.needs_separate_pass(&timeline, decoder) {
                timeline.replace_with_all(all_observations(source), stream.name(), &mut warnings);
            }
        }
        timeline.observe(decoder.observed.drain(..), stream.name(), &mut warnings);
        if is_done && self.recorded.is_some() && !self.is_excerpt {
            timeline.mark_as_complete();
        }
        for warning in warnings {
            decoder.push(warning);
        }
    }

    /// Whether the timeline of a recorded stream cannot be built from what `decoder` finds on its way.
    fn needs_separate_pass(&self, timeline: &Timeline, decoder: &Decoder) -> bool {
        // A timeline that another reader has begun cannot be fed from the start again.
        !self.has_claimed_timeline
            || self.is_excerpt
            || timeline.needs_all_observations()
            || decoder.entries.len() > MAX_WAITING
    }

    /// Whether the decoder's first entry can have its final time. If not, more must be decoded first.
    pub fn is_ready(&self, decoder: &mut Decoder) -> bool {
        if self.recorded.is_none() {
            return true;
        }
        let Some(cycles) = decoder.entries.front_mut().and_then(last_cycles) else {
            return true;
        };
        match decoder.stream().and_then(Stream::timeline) {
            Some(mut timeline) => timeline.is_settled(cycles),
            None => true,
        }
    }

    /// Gives `entry`, which has just been taken from `decoder`, its time.
    pub fn resolve(&mut self, entry: &mut Entry, decoder: &mut Decoder) {
        let Some(stream) = decoder.stream().cloned() else {
            return;
        };
        let Some(own_clock) = own_clock(entry, &stream) else {
            return;
        };
        let trace = stream.trace();
        let wanted_clock = trace.wanted_clock();
        let can_look_ahead = self.recorded.is_some() && decoder.nature() == Nature::Recorded;

        // The timeline starts from the clock of the stream's first packet. A later packet may have another class.
        let needs_mapping = wanted_clock != Some(own_clock);
        let timeline = if needs_mapping && stream.class().clock == Some(own_clock) {
            stream.timeline()
        } else {
            None
        };

        let mut clock = own_clock;
        let mut intended_clock = wanted_clock;
        if let Some(mut timeline) = timeline {
            intended_clock = wanted_clock.or_else(|| root_clock(stream.clock_plan()));
            match timeline.time_link(wanted_clock) {
                Some(link) => {
                    clock = timeline.parent(link);
                    self.map_entry(entry, trace, &mut timeline, link, can_look_ahead);
                }
                None if can_look_ahead => keep_own_time(entry, own_clock),
                // Until its first sync point, a live stream has no time: its own would be followed by a leap.
                None => return,
            }
        } else {
            keep_own_time(entry, own_clock);
        }

        if matches!(entry, Entry::Events(..))
            && let Some(name) = missed_clock_name(trace, intended_clock, clock)
        {
            self.warn_once(decoder, &stream, name);
        }
    }

    /// Puts `entry` on the parent clock of `link`.
    fn map_entry(
        &mut self,
        entry: &mut Entry,
        trace: &TraceInfo,
        timeline: &mut Timeline,
        link: usize,
        can_look_ahead: bool,
    ) {
        let clock = timeline.parent(link);
        let mut mapper = timeline.mapper();
        let mut map = |cycles| {
            let mapped = mapper.value(link, cycles).unwrap_or(0);
            // Without looking ahead, the next sync point can show that the clock was taken to run too fast.
            self.latest_cycles = if can_look_ahead {
                mapped
            } else {
                mapped.max(self.latest_cycles)
            };
            self.latest_cycles
        };
        match entry {
            Entry::Events(view, batch) => {
                set_clock(view, clock);
                for event in batch {
                    event.mapped_cycles = map(event.cycles);
                }
            }
            Entry::Message(Ok(message)) => {
                for moment in message.moments_mut() {
                    *moment = Moment::new(trace, clock, map(moment.cycles));
                }
            }
            Entry::Message(Err(_)) => {}
        }
    }

    /// Makes the decoder's next entry a warning that `stream` does not reach the clock called `clock_name`.
    fn warn_once(&mut self, decoder: &mut Decoder, stream: &Stream, clock_name: &str) {
        if self.has_warned {
            return;
        }
        self.has_warned = true;
        let warning = Warning::Unmapped(stream.name().to_owned(), clock_name.to_owned());
        decoder
            .entries
            .push_front(Entry::Message(Ok(warning.into())));
    }
}

/// The group of the clock that gives the stream class at index `class` its times, if its sync points come.
pub fn intended_clock_group(trace: &TraceInfo, class: usize) -> Option<ClockGroup> {
    let own_clock = trace.metadata().streams[class].clock?;
    let plan = &trace.programs[class].clocks;
    let clock = match trace.wanted_clock() {
        Some(wanted) if plan.parents.contains(&wanted) => wanted,
        Some(_) => own_clock,
        None => root_clock(plan).unwrap_or(own_clock),
    };
    Some(trace.clock_group(clock))
}

/// The index of the clock whose cycles the decoder has put in `entry`.
fn own_clock(entry: &Entry, stream: &Stream) -> Option<usize> {
    match entry {
        Entry::Events(view, _) => view.packet.stream_class().clock,
        Entry::Message(_) => stream.class().clock,
    }
}

/// The latest value of the stream's own clock in `entry`.
fn last_cycles(entry: &mut Entry) -> Option<u64> {
    match entry {
        Entry::Events(_, batch) => Some(batch.last()?.cycles),
        Entry::Message(Ok(message)) => Some(message.moments_mut().last()?.cycles),
        Entry::Message(Err(_)) => None,
    }
}

/// The name of the clock that times were meant to be on, if they are on another: the one at index `actual`.
fn missed_clock_name(trace: &TraceInfo, intended: Option<usize>, actual: usize) -> Option<&str> {
    if let Some(intended) = intended
        && intended != actual
    {
        return Some(&trace.metadata().clocks[intended].name);
    }
    // The options may name a clock that only other traces have.
    let name = trace.context.options.clock.as_deref()?;
    trace.clock_index(name).is_none().then_some(name)
}

/// Gives the events of `entry` their time on their own `clock`. Messages have that from the decoder.
fn keep_own_time(entry: &mut Entry, clock: usize) {
    if let Entry::Events(view, _) = entry {
        set_clock(view, clock);
    }
}

/// Has the events in `view` take their time from the clock at index `clock`.
fn set_clock(view: &mut View, clock: usize) {
    // The packet's metadata may have grown since the stream began, and only then have gained this clock.
    let converter = view.packet.trace().converters[clock];
    view.timing = Some(Timing { clock, converter });
}

/// Every observation in a recorded stream, from a separate pass over it.
fn all_observations(source: &StreamSource) -> Vec<Observed> {
    let identity = Identity::Known(source.stream.clone());
    let mut decoder = Decoder::new(identity, source.parts.to_vec(), 0, 1);
    while decoder.step() == Progress::Made {
        for entry in decoder.entries.drain(..) {
            if let Entry::Events(_, batch) = entry {
                decoder.spare_batches.push(batch);
            }
        }
    }
    decoder.observed
}
