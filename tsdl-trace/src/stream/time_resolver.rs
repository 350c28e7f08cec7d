//! Giving one stream's events and messages their time, on its own clock or through sync points on another.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tsdl_runtime::internal::Link;

use super::decoder::{Decoder, Entry, Progress};
use super::{Identity, StreamSource};
use crate::classes::correlation::ClockGroup;
use crate::classes::info::TraceInfo;
use crate::events::message::Moment;
use crate::events::packet::Stream;
use crate::events::timeline::Timeline;
use crate::framing::Framed;
use crate::framing::Observed;
use crate::report::warning::Warning;
use crate::source::Nature;

/// How many entries may wait for the next sync point. Beyond that, a pass of its own finds them all.
const MAX_WAITING: usize = 256;

#[derive(Default)]
pub struct TimeResolver {
    /// The whole stream, if it can be read again.
    pub source: Option<StreamSource>,
    /// Whether the decoder sees only part of the stream.
    pub is_excerpt: bool,
    /// A reader that cannot look ahead never steps back from this.
    floor: u64,
    feeds_timeline: bool,
    has_warned: bool,
}

/// The timeline of a stream whose clock has sync points.
fn timeline(stream: &Stream) -> Option<MutexGuard<'_, Timeline>> {
    let plan = &stream.trace().programs[stream.0.home.1].clocks;
    let timeline = (!plan.links.is_empty()).then(|| {
        stream
            .0
            .timeline
            .get_or_init(|| Mutex::new(Timeline::new(plan)))
    })?;
    Some(timeline.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn is_mapped(stream: &Stream) -> bool {
    !stream.trace().programs[stream.0.home.1]
        .clocks
        .links
        .is_empty()
}

/// The group of the clock that gives the stream class at index `class` its times, if its sync points come.
pub fn intended_clock_group(trace: &TraceInfo, class: usize) -> Option<ClockGroup> {
    let own = trace.metadata().streams[class].clock?;
    let plan = &trace.programs[class].clocks;
    let name = trace.context.options.clock.as_deref();
    let clock = match name.and_then(|name| {
        trace
            .metadata()
            .clocks
            .iter()
            .position(|clock| clock.name == name)
    }) {
        Some(wanted) if plan.parents.contains(&wanted) => wanted,
        Some(_) => own,
        None => Link::root(&plan.links, |_| true).map_or(own, |link| plan.parents[link]),
    };
    Some(trace.clock_group(clock))
}

fn last_cycles(entry: &mut Entry) -> Option<u64> {
    match entry {
        Entry::Events(_, batch) => batch.last().map(|event| event.cycles),
        Entry::Message(message) => message
            .as_mut()
            .ok()?
            .moments_mut()
            .last()
            .map(|moment| moment.cycles),
    }
}

impl TimeResolver {
    /// Whether the decoder's first entry can have its final time, or more must be decoded first.
    pub fn is_ready(&mut self, decoder: &mut Decoder, is_done: bool) -> bool {
        let Some(stream) = decoder.stream().filter(|stream| is_mapped(stream)).cloned() else {
            return true;
        };
        let Some(mut timeline) = timeline(&stream) else {
            return true;
        };
        let mut warnings = Vec::new();
        let source = self
            .source
            .as_ref()
            .filter(|source| source.size().is_some());
        if let Some(source) = source.filter(|_| !timeline.is_complete) {
            // A timeline that another reader has begun cannot be fed from the start again.
            let is_foreign = !std::mem::replace(&mut self.feeds_timeline, true)
                && std::mem::replace(&mut timeline.is_fed, true);
            if self.is_excerpt
                || is_foreign
                || timeline.needs_everything()
                || decoder.entries.len() > MAX_WAITING
            {
                *timeline = timeline.complete(scout(source), stream.name(), &mut warnings);
            }
        }
        timeline.observe(decoder.observed.drain(..), stream.name(), &mut warnings);
        timeline.is_complete |= is_done && source.is_some() && !self.is_excerpt;
        warnings
            .into_iter()
            .for_each(|warning| decoder.push(warning));
        source.is_none()
            || timeline.is_complete
            || decoder
                .entries
                .front_mut()
                .and_then(last_cycles)
                .is_none_or(|cycles| timeline.mapper().is_settled(cycles))
    }

    /// Puts the entry on the clock that gives it its time.
    pub fn stamp(&mut self, entry: &mut Entry, decoder: &mut Decoder) {
        let Some(stream) = decoder.stream().cloned() else {
            return;
        };
        let trace = stream.trace();
        let own = match entry {
            Entry::Events(view, _) => {
                view.packet.trace().metadata().streams[view.packet.0.class].clock
            }
            Entry::Message(_) => stream.class().clock,
        };
        let (Some(own), name) = (own, trace.context.options.clock.as_deref()) else {
            return;
        };
        let wanted = name.and_then(|name| {
            trace
                .metadata()
                .clocks
                .iter()
                .position(|clock| clock.name == name)
        });
        let mut timeline =
            timeline(&stream).filter(|_| wanted != Some(own) && stream.class().clock == Some(own));
        let link = timeline
            .as_ref()
            .and_then(|timeline| timeline.time_link(wanted));
        let clock = timeline
            .as_ref()
            .zip(link)
            .map_or(own, |(timeline, link)| timeline.parent(link));
        let intended = timeline
            .as_ref()
            .map_or(wanted, |timeline| timeline.intended_clock(wanted));
        let cannot_look_ahead = decoder.nature() != Nature::Recorded
            || self
                .source
                .as_ref()
                .is_none_or(|source| source.size().is_none());
        // Until its first sync point, a live stream has no time: its own would be followed by a leap.
        let is_early = cannot_look_ahead && timeline.is_some() && link.is_none();
        let missing = intended
            .filter(|&intended| intended != clock)
            .map(|clock| &*trace.metadata().clocks[clock].name)
            .or(name.filter(|_| wanted.is_none()));
        if let Some(missing) = missing.filter(|_| {
            !is_early
                && matches!(entry, Entry::Events(..))
                && !std::mem::replace(&mut self.has_warned, true)
        }) {
            decoder
                .entries
                .push_front(Entry::Message(Ok(Warning::Unmapped(
                    stream.name().to_owned(),
                    missing.to_owned(),
                )
                .into())));
        }

        let mut mapping = timeline
            .as_mut()
            .map(|timeline| timeline.mapper())
            .zip(link);
        let mut map = |cycles: u64| {
            let Some((mapper, link)) = &mut mapping else {
                return cycles;
            };
            let value = mapper.value(*link, cycles).unwrap_or(0);
            self.floor = if cannot_look_ahead {
                self.floor.max(value)
            } else {
                value
            };
            self.floor
        };
        match entry {
            Entry::Events(..) if is_early => {}
            Entry::Events(_, batch) if link.is_none() => {
                stamp_events(batch, trace, clock, |cycles| cycles)
            }
            Entry::Events(_, batch) => stamp_events(batch, trace, clock, map),
            Entry::Message(Ok(message)) if link.is_some() => {
                message
                    .moments_mut()
                    .iter_mut()
                    .for_each(|moment| *moment = Moment::new(trace, clock, map(moment.cycles)));
            }
            Entry::Message(_) => {}
        }
    }
}

/// Gives events their time on `clock`, whose reading `map` finds from their cycles.
fn stamp_events(
    batch: &mut [Framed],
    trace: &TraceInfo,
    clock: usize,
    mut map: impl FnMut(u64) -> u64,
) {
    let nanoseconds = trace.converter(clock);
    for event in batch {
        let stamp = map(event.cycles);
        (event.clock, event.stamp, event.time) = (clock as u32, stamp, nanoseconds(stamp));
    }
}

/// Every observation in a recorded stream.
fn scout(source: &StreamSource) -> Vec<Observed> {
    let mut decoder = Decoder::new(
        Identity::Known(source.stream.clone()),
        source.parts.to_vec(),
        0,
        1,
    );
    while decoder.step() == Progress::Made {
        for entry in decoder.entries.drain(..) {
            decoder
                .spare_batches
                .extend(if let Entry::Events(_, batch) = entry {
                    Some(batch)
                } else {
                    None
                });
        }
    }
    decoder.observed
}
