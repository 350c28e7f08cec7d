//! Finding the streams whose packets arrive in one pipe, as they appear.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use tsdl_runtime::internal::Item;

use crate::classes::info::TraceInfo;
use crate::events::message::Message;
use crate::merge::Supplier;
use crate::report::error::Error;
use crate::source::{Pipe, PipeSource, STREAM_PATIENCE};
use crate::stream::{
    Decoder, Found, Origin, Part, Scan, Share, Sorter, StreamKey, StreamReader, later_stream_name,
};

const READ_SIZE: usize = 1 << 16;

/// Reads ahead in a pipe, and gives each stream but the first a reader.
pub struct Scout {
    trace: Arc<TraceInfo>,
    name: String,
    pipe: Pipe,
    /// It starts when the merge first asks for streams.
    search: Option<Search>,
    sorter: Sorter,
    keys: HashSet<StreamKey>,
    first_packet_time: Option<Instant>,
    /// Whether the pipe has been full, so that waiting longer would show no further stream.
    has_filled_up: bool,
}

struct Search {
    scan: Scan,
    /// Keeps the bytes of the packet that the scan is about to find, for the reader of its stream.
    anchor: PipeSource,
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

    /// A reader for the stream of the packet that `scan` has just found, if that stream has none yet.
    fn note_packet(&mut self, scan: &Scan) -> Option<StreamReader> {
        self.first_packet_time.get_or_insert_with(Instant::now);
        let key = scan.packet_key(&mut self.sorter);
        let is_new = self.keys.insert(key);
        if !is_new || self.keys.len() == 1 {
            return None;
        }
        self.pipe.note_further_stream();
        let mut part = Part::endless(self.name.clone(), Origin::Pipe(self.pipe.clone()));
        part.range.start = scan.scanner.packet_offset();
        part.share = Some(Box::new(Share::new(self.sorter.clone(), key)));
        let name = later_stream_name(&self.name, key, self.trace.metadata());
        let id = self.keys.len() as u64 - 1;
        let decoder = Decoder::of_scan(part.scan(&self.trace, 0, READ_SIZE), id, name);
        Some(StreamReader::new(decoder, None))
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
            match search.scan.advance() {
                Ok(Found::Item(Item::PacketBegin)) => {
                    streams.extend(self.note_packet(&search.scan));
                    search.scan.pass_packet();
                }
                Ok(Found::Item(Item::Events)) => search.scan.pass_events(),
                // The streams report their own damage.
                Ok(Found::Item(Item::PacketEnd | Item::Damage(_) | Item::Starved)) => {}
                Ok(Found::Pending | Found::Idle { .. }) => break,
                Ok(Found::Item(Item::End)) => return false,
                Err(error) => {
                    messages.push(Err(error));
                    return false;
                }
            }
            search.anchor.move_to(search.scan.scanner.origin());
        }
        search.anchor.move_to(search.scan.scanner.origin());
        self.has_filled_up |= self.pipe.is_full();
        self.search = Some(search);
        true
    }

    /// At the start, the first packet of another stream may still be on its way, with earlier events.
    fn holds_back(&self) -> bool {
        let is_early = |time: Instant| time.elapsed() < STREAM_PATIENCE;
        !self.has_filled_up && self.first_packet_time.is_some_and(is_early)
    }
}
