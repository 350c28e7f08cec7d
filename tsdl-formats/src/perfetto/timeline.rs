//! The records of the Trace Event Format, on tracks that keep their open slices.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;
use tsdl_trace::Event;

use super::meaning::Edge;
use crate::export::succession::Succession;
use crate::json::values::{self as json, quote};
use crate::render::{Literal, Template, TextBuffer};
use crate::wording::NANOSECONDS;

// The ids of made-up processes, which hold the tracks that are no threads. Real ids are lower.
pub const CPUS: i64 = 0x7fff_ff00;
pub const TRACKS: i64 = CPUS + 1;
pub const COUNTERS: i64 = CPUS + 2;

/// How deeply slices nest before they are all taken as never ending.
const MAX_DEPTH: usize = 512;

/// The times, in nanoseconds, that the format's numbers hold without losing a digit.
const EXACT_TIMES: Range<i128> = 0..1 << 50;

const MICROSECOND: u64 = 1000;
const HOUR: i128 = 3600 * NANOSECONDS;

/// How much text is collected for one write.
const WRITE_BYTES: usize = 1 << 18;

/// The index of a track.
#[derive(Clone, Copy)]
pub struct Track(usize);

/// What the format tells tracks apart by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrackIds {
    pub process: i64,
    pub thread: i64,
}

/// The name of a record, with its key.
#[derive(Clone, PartialEq)]
pub struct Name(Rc<Literal>);

impl Name {
    pub fn new(name: &str) -> Self {
        Self(Literal::new(format!(",\"name\":{}", quote(name))).into())
    }
}

/// An event whose payload is shown with a record.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub event: &'a Event,
    pub template: &'a Template,
}

/// The kind of a record, as the letter that the format has for it.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Phase {
    Instant = b'i',
    Begin = b'B',
    End = b'E',
    AsyncBegin = b'b',
    AsyncEnd = b'e',
    Counter = b'C',
}

struct TrackState {
    ids: TrackIds,
    /// The text of a record from after its phase up to its time.
    ids_text: Literal,
    name: Vec<u8>,
    /// The innermost is last.
    open_slices: Vec<Name>,
}

/// A file of records. Each is at the time of the latest call to [`Self::advance`].
pub struct Timeline {
    file: File,
    buffer: TextBuffer,
    succession: Succession,
    /// What the records' times count from. The first time decides it.
    origin: Option<i128>,
    /// What has been added to the times of each clock that has ended.
    shifts: Vec<i128>,
    latest: i128,
    now: i128,
    tracks: Vec<TrackState>,
    tracks_by_ids: HashMap<TrackIds, Track>,
    /// The tracks that are no threads, by their made-up process and their name.
    tracks_by_name: HashMap<(i64, String), Track>,
}

impl Timeline {
    pub fn create(path: &Path) -> io::Result<Self> {
        let processes = [(CPUS, "CPUs"), (TRACKS, "Tracks"), (COUNTERS, "Counters")];
        let records = processes.map(|(pid, name)| {
            format!(r#"{{"ph":"M","pid":{pid},"name":"process_name","args":{{"name":"{name}"}}}}"#)
        });
        let mut buffer = TextBuffer::default();
        buffer.text("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
        buffer.text(&records.join(",\n"));
        Ok(Self {
            file: File::create_new(path)?,
            buffer,
            succession: Succession::default(),
            origin: None,
            shifts: Vec::new(),
            latest: i128::MIN,
            now: 0,
            tracks: Vec::new(),
            tracks_by_ids: HashMap::default(),
            tracks_by_name: HashMap::default(),
        })
    }

    /// Moves to the time of an event. Without a clock, events are a microsecond apart.
    #[inline]
    pub fn advance(&mut self, time: Option<i128>) -> io::Result<()> {
        self.now = match time {
            Some(time) => self.succession.place(time),
            None => self.now + i128::from(MICROSECOND),
        };
        if self.origin.is_none() {
            // Small times stay as they are. Others would lose digits, and leave an hour for a time that steps back.
            let is_small = EXACT_TIMES.contains(&self.now);
            self.origin = Some(if is_small { 0 } else { self.now - HOUR });
        }
        self.latest = self.latest.max(self.now);
        if self.buffer.len() > WRITE_BYTES {
            self.file.write_all(self.buffer.as_bytes())?;
            self.buffer.clear();
        }
        Ok(())
    }

    /// Ends the slices that are open, because the next events are on an unrelated clock.
    pub fn change_clock(&mut self) {
        self.end_clock();
        self.succession.change_clock();
    }

    fn end_clock(&mut self) {
        self.now = self.now.max(self.latest);
        for index in 0..self.tracks.len() {
            self.end_down_to(Track(index), 0, None);
        }
        self.shifts.push(self.succession.shift());
    }

    pub fn thread_track(&mut self, process: i64, thread: i64) -> Track {
        let ids = TrackIds { process, thread };
        *self.tracks_by_ids.entry(ids).or_insert_with(|| {
            self.tracks.push(TrackState {
                ids,
                ids_text: Literal::new(format!(r#"","pid":{process},"tid":{thread},"ts":"#)),
                name: Vec::new(),
                open_slices: Vec::new(),
            });
            Track(self.tracks.len() - 1)
        })
    }

    /// The track called `name` in a made-up `process`.
    pub fn named_track(&mut self, process: i64, name: String) -> Track {
        let key = (process, name);
        if let Some(&track) = self.tracks_by_name.get(&key) {
            return track;
        }
        // Made-up threads count down from below the made-up processes.
        let thread = CPUS - 1 - self.tracks_by_name.len() as i64;
        let track = self.thread_track(process, thread);
        let (_, name) = &key;
        self.rename(track, name.as_bytes());
        self.tracks_by_name.insert(key, track);
        track
    }

    pub fn ids(&self, track: Track) -> TrackIds {
        self.tracks[track.0].ids
    }

    /// Gives `track` a name, unless that is empty.
    #[inline]
    pub fn rename(&mut self, track: Track, name: &[u8]) {
        let state = &mut self.tracks[track.0];
        if name.is_empty() || state.name == name {
            return;
        }
        name.clone_into(&mut state.name);
        let TrackIds { process, thread } = state.ids;
        let name = quote(&String::from_utf8_lossy(name));
        self.buffer.fixed(b",\n");
        self.buffer.display(format_args!(
            r#"{{"ph":"M","pid":{process},"tid":{thread},"name":"thread_name","args":{{"name":{name}}}}}"#
        ));
    }

    /// Writes a record, but for its closing brace.
    fn start_record(
        &mut self,
        phase: Phase,
        track: Track,
        name: &Name,
        arguments: Option<Arguments>,
    ) {
        let elapsed = u64::try_from(self.now - self.origin.unwrap_or(0)).unwrap_or(0);
        let buffer = &mut self.buffer;
        buffer.fixed(b",\n{\"ph\":\"");
        buffer.fixed(&[phase as u8]);
        buffer.literal(&self.tracks[track.0].ids_text);
        buffer.unsigned(elapsed / MICROSECOND);
        buffer.fixed(b".");
        buffer.digits((elapsed % MICROSECOND) as u32, 3);
        buffer.literal(&name.0);
        if let Some(Arguments { event, template }) = arguments {
            buffer.fixed(b",\"args\":");
            json::object(event.payload(), template, buffer);
        }
    }

    pub fn instant(&mut self, track: Track, name: &Name, arguments: Option<Arguments>) {
        self.start_record(Phase::Instant, track, name, arguments);
        self.buffer.fixed(b",\"s\":\"t\"}");
    }

    pub fn begin(&mut self, track: Track, name: &Name, arguments: Option<Arguments>) {
        if self.tracks[track.0].open_slices.len() == MAX_DEPTH {
            self.end_down_to(track, 0, None);
        }
        self.tracks[track.0].open_slices.push(name.clone());
        self.start_record(Phase::Begin, track, name, arguments);
        self.buffer.fixed(b"}");
    }

    /// Ends the innermost slice called `name` with all that it holds, and says whether there was one.
    pub fn end_named(&mut self, track: Track, name: &Name, arguments: Option<Arguments>) -> bool {
        let open_slices = &self.tracks[track.0].open_slices;
        let Some(depth) = open_slices.iter().rposition(|open| open == name) else {
            return false;
        };
        self.end_down_to(track, depth, arguments);
        true
    }

    /// Ends the innermost slice, and says whether there was one.
    pub fn end_innermost(&mut self, track: Track) -> bool {
        let Some(depth) = self.tracks[track.0].open_slices.len().checked_sub(1) else {
            return false;
        };
        self.end_down_to(track, depth, None);
        true
    }

    /// Ends slices until only `depth` are open. The last to end gets the `arguments`.
    fn end_down_to(&mut self, track: Track, depth: usize, arguments: Option<Arguments>) {
        for level in (depth..self.tracks[track.0].open_slices.len()).rev() {
            if let Some(name) = self.tracks[track.0].open_slices.pop() {
                let arguments = if level == depth { arguments } else { None };
                self.start_record(Phase::End, track, &name, arguments);
                self.buffer.fixed(b"}");
            }
        }
    }

    /// Begins or ends a slice that need not nest, which `id` tells from others.
    pub fn async_edge(&mut self, edge: Edge, track: Track, name: &Name, id: &str) {
        let phase = match edge {
            Edge::Begin => Phase::AsyncBegin,
            Edge::End => Phase::AsyncEnd,
        };
        self.start_record(phase, track, name, None);
        self.buffer
            .display(format_args!(r#","cat":"async","id":{}}}"#, quote(id)));
    }

    /// Sets a counter of `process` to `number`, which is JSON.
    pub fn counter(&mut self, process: i64, name: &Name, number: &str) {
        let track = self.thread_track(process, process);
        self.start_record(Phase::Counter, track, name, None);
        self.buffer
            .display(format_args!(r#","args":{{"value":{number}}}}}"#));
    }

    /// Ends the slices that are open, and the file. Its metadata says what time zero is on each clock.
    pub fn finish(&mut self) -> io::Result<()> {
        self.end_clock();
        let origin = self.origin.unwrap_or(0);
        // They are strings, because JSON's numbers are too short for them.
        let origins: Vec<String> = self
            .shifts
            .iter()
            .map(|shift| format!("\"{}\"", origin - shift))
            .collect();
        self.buffer.text("\n],\"metadata\":{\"origin_ns\":");
        self.buffer.text(&origins[0]);
        if origins.len() > 1 {
            let later = origins[1..].join(", ");
            self.buffer
                .display(format_args!(r#","later_origins_ns":[{later}]"#));
        }
        self.buffer.text("}}\n");
        self.file.write_all(self.buffer.as_bytes())
    }
}
