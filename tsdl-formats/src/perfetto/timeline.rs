//! The records of the Trace Event Format, on tracks that keep their open slices.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;
use tsdl_trace::Event;

use crate::export::succession::Succession;
use crate::json::values::{self as json, quote};
use crate::render::{Literal, Template, TextBuffer};

/// Processes that are none, to hold the tracks that are no threads. Real ids are lower.
pub const CPUS: i64 = 0x7fff_ff00;
pub const TRACKS: i64 = CPUS + 1;
pub const COUNTERS: i64 = CPUS + 2;

/// How deeply slices nest before they are all taken as never ending.
const MAX_DEPTH: usize = 512;

const HOUR: i128 = 3600 * crate::wording::NANOSECONDS;

/// How much text is collected for one write.
const WRITE_BYTES: usize = 1 << 18;

/// The index of a track.
#[derive(Clone, Copy)]
pub struct Track(usize);

/// The name of a record, with its key.
#[derive(Clone, PartialEq)]
pub struct Name(Rc<Literal>);

impl Name {
    pub fn new(name: &str) -> Self {
        Self(Literal::new(format!(",\"name\":{}", quote(name))).into())
    }
}

/// An event whose payload is shown with a record, and the keys of that.
pub type Arguments<'a> = Option<(&'a Event, &'a Template)>;

struct State {
    /// A process and a thread.
    ids: (i64, i64),
    /// Those as text, up to the key of the time.
    text: Literal,
    name: Vec<u8>,
    slices: Vec<Name>,
}

pub struct Timeline {
    file: File,
    buffer: TextBuffer,
    /// Times count from shortly before the first, because the format's numbers are too short for dates in nanoseconds.
    origin: Option<i128>,
    succession: Succession,
    /// What has been added to the times of each clock.
    shifts: Vec<i128>,
    latest: i128,
    now: i128,
    tracks: Vec<State>,
    by_ids: HashMap<(i64, i64), Track>,
    /// The tracks that are no threads.
    by_name: HashMap<(i64, String), Track>,
}

impl Timeline {
    pub fn create(path: &Path) -> io::Result<Self> {
        let (mut buffer, (tracks, by_ids, by_name)) = (TextBuffer::default(), Default::default());
        let processes =
            [(CPUS, "CPUs"), (TRACKS, "Tracks"), (COUNTERS, "Counters")].map(|(pid, name)| {
                format!(
                    r#"{{"ph":"M","pid":{pid},"name":"process_name","args":{{"name":"{name}"}}}}"#
                )
            });
        buffer.display(format_args!(
            "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}",
            processes.join(",\n")
        ));
        let file = File::create_new(path)?;
        Ok(Self {
            file,
            buffer,
            origin: None,
            succession: Succession::default(),
            shifts: Vec::new(),
            latest: i128::MIN,
            now: 0,
            tracks,
            by_ids,
            by_name,
        })
    }

    /// Moves to the time of an event. Without a clock, events are a microsecond apart.
    #[inline]
    pub fn advance(&mut self, time: Option<i128>) -> io::Result<()> {
        self.now = time.map_or(self.now + 1000, |time| self.succession.place(time));
        // Small times stay as they are. Others would lose digits, and leave an hour for one that steps back.
        self.origin
            .get_or_insert(if (0..1 << 50).contains(&self.now) {
                0
            } else {
                self.now - HOUR
            });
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
        (0..self.tracks.len()).for_each(|index| self.end_all(Track(index)));
        self.shifts.push(self.succession.shift());
    }

    /// The track of a thread.
    pub fn thread(&mut self, pid: i64, tid: i64) -> Track {
        *self.by_ids.entry((pid, tid)).or_insert_with(|| {
            let text = Literal::new(format!("\",\"pid\":{pid},\"tid\":{tid},\"ts\":"));
            self.tracks.push(State {
                ids: (pid, tid),
                text,
                name: Vec::new(),
                slices: Vec::new(),
            });
            Track(self.tracks.len() - 1)
        })
    }

    /// The track called `name`, among those of a process that is none.
    pub fn other_track(&mut self, process: i64, name: String) -> Track {
        let key = (process, name);
        self.by_name.get(&key).copied().unwrap_or_else(|| {
            let track = self.thread(process, CPUS - 1 - self.by_name.len() as i64);
            self.rename(track, key.1.as_bytes());
            *self.by_name.entry(key).or_insert(track)
        })
    }

    /// The process and the thread of a track.
    pub fn ids(&self, track: Track) -> (i64, i64) {
        self.tracks[track.0].ids
    }

    #[inline]
    pub fn rename(&mut self, track: Track, name: &[u8]) {
        let State {
            ids: (pid, tid),
            name: known,
            ..
        } = &mut self.tracks[track.0];
        if !name.is_empty() && known != name {
            name.clone_into(known);
            let name = quote(&String::from_utf8_lossy(name));
            self.buffer.display(format_args!(
                ",\n{{\"ph\":\"M\",\"pid\":{pid},\"tid\":{tid},\"name\":\"thread_name\",\"args\":{{\"name\":{name}}}}}"
            ));
        }
    }

    /// Writes a record, but for its closing brace.
    fn start(&mut self, phase: u8, track: Track, name: &Name, arguments: Arguments) {
        let (buffer, elapsed) = (
            &mut self.buffer,
            u64::try_from(self.now - self.origin.unwrap_or(0)).unwrap_or(0),
        );
        buffer.fixed(b",\n{\"ph\":\"");
        buffer.fixed(&[phase]);
        buffer.literal(&self.tracks[track.0].text);
        buffer.unsigned(elapsed / 1000);
        buffer.fixed(b".");
        buffer.digits((elapsed % 1000) as u32, 3);
        buffer.literal(&name.0);
        if let Some((event, template)) = arguments {
            buffer.fixed(b",\"args\":");
            json::object(event.payload(), template, buffer);
        }
    }

    pub fn instant(&mut self, track: Track, name: &Name, arguments: Arguments) {
        self.start(b'i', track, name, arguments);
        self.buffer.fixed(b",\"s\":\"t\"}");
    }

    pub fn begin(&mut self, track: Track, name: &Name, arguments: Arguments) {
        if self.tracks[track.0].slices.len() == MAX_DEPTH {
            self.end_all(track);
        }
        self.tracks[track.0].slices.push(name.clone());
        self.start(b'B', track, name, arguments);
        self.buffer.fixed(b"}");
    }

    /// Ends the slice called `name` with all that it holds, or else the innermost, and says whether there was one.
    pub fn end(&mut self, track: Track, name: Option<&Name>, arguments: Arguments) -> bool {
        let open = &self.tracks[track.0].slices;
        let Some(depth) = open
            .iter()
            .rposition(|open| name.is_none_or(|name| open == name))
        else {
            return false;
        };
        for index in (depth..open.len()).rev() {
            let Some(name) = self.tracks[track.0].slices.pop() else {
                break;
            };
            self.start(b'E', track, &name, arguments.filter(|_| index == depth));
            self.buffer.fixed(b"}");
        }
        true
    }

    fn end_all(&mut self, track: Track) {
        while self.end(track, None, None) {}
    }

    /// Begins or ends a slice that need not nest, which `id` tells from others.
    pub fn loose_edge(&mut self, begins: bool, track: Track, name: &Name, id: &str) {
        self.start(if begins { b'b' } else { b'e' }, track, name, None);
        self.buffer
            .display(format_args!(",\"cat\":\"async\",\"id\":{}}}", quote(id)));
    }

    /// Sets a counter of `process` to `number`, which is JSON.
    pub fn counter(&mut self, process: i64, name: &Name, number: &str) {
        let track = self.thread(process, process);
        self.start(b'C', track, name, None);
        self.buffer
            .display(format_args!(",\"args\":{{\"value\":{number}}}}}"));
    }

    /// Ends the slices that are open, and the file.
    pub fn finish(&mut self) -> io::Result<()> {
        self.end_clock();
        let origins = Vec::from_iter(
            self.shifts
                .iter()
                .map(|shift| (self.origin.unwrap_or(0) - shift).to_string()),
        );
        self.buffer.display(format_args!(
            "\n],\"metadata\":{{\"origin_ns\":{:?}",
            origins[0]
        ));
        if origins.len() > 1 {
            self.buffer
                .display(format_args!(",\"later_origins_ns\":{:?}", &origins[1..]));
        }
        self.buffer.text("}}\n");
        self.file.write_all(self.buffer.as_bytes())
    }
}
