//! Spans as slices.
//!
//! The slices of one track must nest. So a span is written when it is over and its place is known: on the track of its
//! lane if it fits there, and else on a track beside that. Perfetto sorts packets by time, and keeps the order of ties.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use tsdl_analysis::Span;
use tsdl_analysis::spans::{Lane, SpanId};
use tsdl_analysis::threads::Threads;

use super::output::{Output, Track, TrackEvent};
use super::schema::track_event::Type;
use super::tracks::Tracks;
use super::wire::Fields;

/// A span that has begun.
#[derive(Default)]
struct OpenSlice {
    start: u64,
    arguments: Fields,
    /// The packets of inner slices that have the time of this one's start, and so must follow its own first packet.
    held_back: Fields,
}

/// A track beside a lane's, and the end of its last slice.
struct SideTrack {
    track: Track,
    free_from: u64,
}

/// What slices are drawn with.
pub struct Canvas<'a> {
    pub tracks: &'a mut Tracks,
    pub output: &'a mut Output,
    pub threads: &'a Threads,
}

#[derive(Default)]
pub struct Slices {
    /// The open spans of each lane, by their serial numbers.
    open: HashMap<Lane, BTreeMap<u64, OpenSlice>>,
    /// By their parent and their name, with the one that has been free longest first.
    side_tracks: HashMap<(Track, Arc<str>), VecDeque<SideTrack>>,
    /// Slices that are over, whose memory is used again.
    spare: Vec<OpenSlice>,
}

impl Slices {
    pub fn begin(&mut self, id: SpanId, start: u64) {
        let slice = OpenSlice {
            start,
            ..self.spare.pop().unwrap_or_default()
        };
        self.open
            .entry(id.lane)
            .or_default()
            .insert(id.serial, slice);
    }

    /// The arguments of an open span, to add to.
    pub fn arguments(&mut self, id: SpanId) -> Option<&mut Fields> {
        Some(&mut self.open.get_mut(&id.lane)?.get_mut(&id.serial)?.arguments)
    }

    /// Draws `span`. With none, the slice is left out.
    pub fn end(&mut self, id: SpanId, span: Option<&Span>, is_async: bool, canvas: &mut Canvas) {
        let Some(stack) = self.open.get_mut(&id.lane) else {
            return;
        };
        let is_innermost = stack
            .last_key_value()
            .is_some_and(|(&last, _)| last == id.serial);
        let Some(mut slice) = stack.remove(&id.serial) else {
            return;
        };
        let outer = stack
            .range_mut(..id.serial)
            .next_back()
            .map(|(_, outer)| outer);
        let outer_that_ties = outer.filter(|outer| outer.start == slice.start);

        let mut begin = None;
        let mut end = None;
        if let Some(span) = span {
            let end_time = span.duration.map(|duration| slice.start + duration);
            let mut track = canvas
                .tracks
                .of_lane(id.lane, canvas.threads, canvas.output);
            if is_async || !is_innermost || end_time.is_none() {
                let pid = span
                    .thread
                    .as_ref()
                    .and_then(|thread| thread.pid)
                    .filter(|_| is_async);
                let parent = canvas.tracks.of_process(track.host, pid).unwrap_or(track);
                let tracks = self
                    .side_tracks
                    .entry((parent, Arc::clone(&span.name)))
                    .or_default();
                track = side_track(tracks, parent, span, slice.start, canvas);
            }
            let event = |kind, time, name| TrackEvent {
                kind,
                track,
                time,
                name,
            };
            let name = canvas.output.event_name(track.host, &span.name);
            begin = Some(event(Type::SliceBegin, slice.start, Some(name)));
            end = end_time.map(|time| event(Type::SliceEnd, time, None));
        }

        let at_start = match outer_that_ties {
            Some(outer) => &mut outer.held_back,
            None => &mut canvas.output.packets,
        };
        if let Some(begin) = begin {
            begin.write(at_start, |fields| fields.append(&slice.arguments));
        }
        at_start.append(&slice.held_back);
        match end {
            Some(end) if end.time == slice.start => end.write(at_start, |_| {}),
            Some(end) => end.write(&mut canvas.output.packets, |_| {}),
            None => {}
        }
        slice.arguments.clear();
        slice.held_back.clear();
        self.spare.push(slice);
    }
}

/// One of `tracks` that is free for `span` from `start` on, or else a new one below `parent`.
fn side_track(
    tracks: &mut VecDeque<SideTrack>,
    parent: Track,
    span: &Span,
    start: u64,
    canvas: &mut Canvas,
) -> Track {
    let is_free = tracks.front().is_some_and(|first| first.free_from < start);
    let free = if is_free { tracks.pop_front() } else { None };
    let track = match free {
        Some(free) => free.track,
        None => canvas.tracks.add_child(parent, &span.name, canvas.output),
    };
    // A slice that never ends keeps its track.
    if let Some(duration) = span.duration {
        let free_from = start + duration;
        tracks.push_back(SideTrack { track, free_from });
    }
    track
}
