//! Finding the streams whose packets arrive in one pipe, as they appear.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use tsdl_runtime::internal::Item;

use super::mixed::{LineClock, READ_SIZE};
use crate::classes::info::TraceInfo;
use crate::events::message::Message;
use crate::merge::Supplier;
use crate::report::error::Error;
use crate::source::{Pipe, PipeSource, STREAM_PATIENCE};
use crate::stream::{
    Decoder, Found, Origin, Part, Scan, Share, Sorter, Start, StreamKey, StreamReader,
    later_stream_name,
};

/// Reads ahead in a pipe, and gives each stream but the first a reader.
pub struct Scout {
    trace: Arc<TraceInfo>,
    name: String,
    pipe: Pipe,
    /// It starts when the merge first asks for streams.
    search: Option<Search>,
    sorter: Sorter,
    keys: HashSet<StreamKey>,
    /// The streams' times, if their packets do not tell them in whole.
    line_clock: Option<LineClock>,
    /// The streams that wait for their readers until the line's clock has settled their starts, oldest first.
    newcomers: Vec<Newcomer>,
    first_packet_time: Option<Instant>,
    /// Whether the pipe has been full, so that waiting longer would show no further stream.
    has_filled_up: bool,
}

struct Search {
    scan: Scan,
    /// Keeps the bytes of the packet that the scan is about to find, for the reader of its stream.
    anchor: PipeSource,
}

struct Newcomer {
    key: StreamKey,
    /// An id for if its packets have none.
    id: u64,
    /// The offset of its first packet, and the sorter as that packet has left it.
    offset: u64,
    sorter: Sorter,
    arrival: Instant,
}

impl Scout {
    /// A scout for `part`, if that is a pipe. The part is then the pipe's first stream.
    pub fn attach(trace: &Arc<TraceInfo>, part: &mut Part) -> Option<Self> {
        let pipe = part.open_pipe()?;
        pipe.keep_start();
        part.origin = Origin::Pipe(pipe.clone());
        part.share = Some(Box::new(Share::first_of(pipe.clone())));
        Some(Self {
            trace: Arc::clone(trace),
            name: part.name.clone(),
            pipe,
            search: None,
            sorter: Sorter::default(),
            keys: HashSet::new(),
            line_clock: LineClock::new(trace),
            newcomers: Vec::new(),
            first_packet_time: None,
            has_filled_up: false,
        })
    }

    fn start(&self) -> Option<Search> {
        let source = Box::new(self.pipe.split()?);
        let trace = Arc::clone(&self.trace);
        Some(Search {
            scan: Scan::new(source, trace, &(0..u64::MAX), 0, READ_SIZE),
            anchor: self.pipe.source(0),
        })
    }

    /// Takes in what `scan` has just found.
    fn note_item(&mut self, item: Item, scan: &mut Scan) {
        if item == Item::PacketBegin {
            self.note_packet(scan);
        }
        match (item, &mut self.line_clock) {
            (Item::PacketBegin, None) => scan.pass_packet(),
            (Item::Events, None) => scan.pass_events(),
            (Item::Events, Some(line_clock)) => line_clock.pass_events(scan),
            (Item::PacketEnd, Some(line_clock)) => line_clock.end_packet(scan),
            (Item::End, Some(line_clock)) => line_clock.doubt_the_rest(),
            // The streams report their own damage.
            (Item::Damage(_), _) => {}
            (Item::PacketBegin | Item::PacketEnd | Item::Starved | Item::End, _) => {}
        }
    }

    fn note_packet(&mut self, scan: &Scan) {
        self.first_packet_time.get_or_insert_with(Instant::now);
        let key = scan.packet_key(&mut self.sorter);
        if let Some(line_clock) = &mut self.line_clock {
            line_clock.begin_packet(scan, key);
        }
        let is_new = self.keys.insert(key);
        if is_new && self.keys.len() > 1 {
            self.newcomers.push(Newcomer {
                key,
                id: self.keys.len() as u64 - 1,
                offset: scan.scanner.packet_offset(),
                sorter: self.sorter.clone(),
                arrival: Instant::now(),
            });
        }
    }

    /// Settles the starts of the newcomers if no packet that would do so can be waited for.
    fn stop_waiting(&mut self) {
        let (Some(line_clock), Some(oldest)) = (&mut self.line_clock, self.newcomers.first())
        else {
            return;
        };
        if self.pipe.is_full() {
            line_clock.doubt_the_rest();
        } else if oldest.arrival.elapsed() >= STREAM_PATIENCE {
            line_clock.confirm_all();
        }
    }

    /// Adds a reader to `streams` for each newcomer whose start is settled.
    fn admit_newcomers(&mut self, streams: &mut Vec<StreamReader>) {
        for newcomer in std::mem::take(&mut self.newcomers) {
            let start = match &self.line_clock {
                Some(line_clock) => line_clock.start_of(newcomer.key),
                None => Some(Start::default()),
            };
            match start {
                Some(start) => streams.push(self.reader(newcomer, start)),
                None => self.newcomers.push(newcomer),
            }
        }
    }

    fn reader(&self, newcomer: Newcomer, start: Start) -> StreamReader {
        self.pipe.note_further_stream();
        let mut part = Part::endless(self.name.clone(), Origin::Pipe(self.pipe.clone()));
        part.range.start = newcomer.offset;
        part.share = Some(Box::new(Share::new(newcomer.sorter, newcomer.key, start)));
        let name = later_stream_name(&self.name, newcomer.key, self.trace.metadata());
        let decoder = Decoder::of_scan(part.scan(&self.trace, 0, READ_SIZE), newcomer.id, name);
        StreamReader::new(decoder, None)
    }
}

impl Supplier for Scout {
    fn supply(
        &mut self,
        _is_idle: bool,
        streams: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> bool {
        let Some(mut search) = self.search.take().or_else(|| self.start()) else {
            return false;
        };
        loop {
            let found = search.scan.advance().unwrap_or_else(|error| {
                messages.push(Err(error));
                Found::Item(Item::End)
            });
            match found {
                Found::Item(item) => self.note_item(item, &mut search.scan),
                Found::Pending | Found::Idle { .. } => self.stop_waiting(),
            }
            self.admit_newcomers(streams);
            let oldest_offset = self.newcomers.first().map(|oldest| oldest.offset);
            let needed_offset = oldest_offset.unwrap_or(search.scan.scanner.origin());
            search.anchor.move_to(needed_offset);
            match found {
                Found::Item(Item::End) => return false,
                Found::Item(_) => {}
                Found::Pending | Found::Idle { .. } => break,
            }
        }
        self.has_filled_up |= self.pipe.is_full();
        self.search = Some(search);
        true
    }

    /// At the start, the first packet of another stream may still be on its way, with earlier events. A newcomer may
    /// have such events too.
    fn holds_back(&self) -> bool {
        let is_early = |time: Instant| time.elapsed() < STREAM_PATIENCE;
        let is_starting = !self.has_filled_up && self.first_packet_time.is_some_and(is_early);
        is_starting || self.newcomers.iter().any(|it| is_early(it.arrival))
    }
}
