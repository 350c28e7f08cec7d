//! Joining followed files into their streams.
//!
//! LTTng goes on in a new file when a session is rotated or cleared, or a file has reached its size. One reader takes
//! them all in turn, so that it sees what was lost between them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tsdl_metadata::model::Uuid;

use super::new_file::{NewFile, PacketPlace, part_of};
use crate::events::packet::Stream;
use crate::source::FollowedFile;
use crate::stream::{Decoder, Identity, PartQueue, StreamReader};

/// What the files of one stream have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StreamKey {
    trace: usize,
    uuid: Option<Uuid>,
    class: Option<u64>,
    instance: u64,
}

impl StreamKey {
    fn of(new: &NewFile) -> Option<Self> {
        let trace = new.trace.latest();
        Some(Self {
            trace: trace.index(),
            uuid: trace.metadata().uuid,
            class: new.first?.info.stream_class,
            instance: new.instance()?,
        })
    }

    /// What is left of the key when the metadata changes so much that it counts as another trace.
    fn across_traces(self) -> Option<Self> {
        self.uuid.is_some().then_some(Self { trace: 0, ..self })
    }
}

/// A stream that may go on in further files.
struct OpenStream {
    queue: Arc<PartQueue>,
    last_file: Arc<FollowedFile>,
    /// The place at which the last file starts, and those at which the earlier ones did.
    last_start: PacketPlace,
    earlier_starts: HashSet<PacketPlace>,
}

/// How a new file stands to the open stream whose id it carries.
enum Relation {
    Continues,
    /// The file is a copy that has nothing new so far.
    Repeats,
    /// The file has packets from before those that are being read.
    Precedes,
    /// The tracer has started again.
    Restarts,
}

impl OpenStream {
    fn relate(&self, new: &NewFile, start: PacketPlace) -> Relation {
        if start.follows(self.last_start) {
            Relation::Continues
        } else if !new.has_unique_times() {
            Relation::Restarts
        } else if start == self.last_start {
            let is_longer = new.found.state.len > self.last_file.seen_len();
            if is_longer || self.last_file.is_over() {
                Relation::Continues
            } else {
                Relation::Repeats
            }
        } else if self.earlier_starts.contains(&start) {
            Relation::Repeats
        } else if self.last_start.follows(start) {
            Relation::Precedes
        } else {
            Relation::Restarts
        }
    }

    fn go_on_in(&mut self, file: &Arc<FollowedFile>, start: PacketPlace) {
        self.queue.push(part_of(file));
        self.last_file.note_complete();
        self.last_file = Arc::clone(file);
        self.earlier_starts.insert(self.last_start);
        self.last_start = start;
    }
}

#[derive(Default)]
pub struct Streams {
    open: HashMap<StreamKey, OpenStream>,
    /// The streams that have had a reader, by their keys across traces.
    started: HashSet<StreamKey>,
    /// For each trace, how many of its streams have been numbered because they carry no id.
    numbered: HashMap<usize, u64>,
}

impl Streams {
    /// Has a reader take `new`, as one of about `count` files. Gives nothing if it only repeats another file so far.
    ///
    /// If the file starts a stream, the packets from number `first_expected` up to its own are reported as lost.
    pub fn add(
        &mut self,
        new: &NewFile,
        first_expected: Option<u64>,
        count: usize,
        readers: &mut Vec<StreamReader>,
    ) -> Option<Arc<FollowedFile>> {
        let key = StreamKey::of(new);
        let is_first_file = !self.may_have_earlier_file(new, key);
        let mut joinable = key.zip(new.start());
        if let Some((key, start)) = joinable
            && let Some(stream) = self.open.get_mut(&key)
        {
            match stream.relate(new, start) {
                Relation::Continues => {
                    let file = new.follow();
                    stream.go_on_in(&file, start);
                    return Some(file);
                }
                Relation::Repeats => return None,
                Relation::Precedes => joinable = None,
                Relation::Restarts => stream.queue.close(),
            }
        }
        let file = new.follow();
        let mut decoder = self.decoder(new, &file, count);
        if is_first_file {
            decoder.expect_packets_from(first_expected);
        }
        if let Some((key, start)) = joinable {
            let stream = OpenStream {
                queue: Arc::default(),
                last_file: Arc::clone(&file),
                last_start: start,
                earlier_starts: HashSet::new(),
            };
            decoder.later_parts = Some(Arc::clone(&stream.queue));
            self.open.insert(key, stream);
        }
        self.started.extend(key.and_then(StreamKey::across_traces));
        readers.push(StreamReader::new(decoder, None));
        Some(file)
    }

    /// Whether the packets before those of `new` may have been read from another file.
    fn may_have_earlier_file(&self, new: &NewFile, key: Option<StreamKey>) -> bool {
        let Some(key) = key else {
            // A file with no id may continue any other of its trace.
            return self.numbered.contains_key(&new.trace.latest().index());
        };
        let was_started = key
            .across_traces()
            .is_some_and(|key| self.started.contains(&key));
        was_started || self.open.contains_key(&key)
    }

    /// The decoder of a stream that starts with `file`.
    fn decoder(&mut self, new: &NewFile, file: &Arc<FollowedFile>, count: usize) -> Decoder {
        let part = part_of(file);
        let trace = new.trace.latest();
        let id = match new.instance() {
            Some(id) => id,
            None => self.next_number(trace.index()),
        };
        let class = new.first.map_or(0, |first| first.class);
        let index = trace.context.streams.take(1);
        let stream = Stream::new(index, id, part.name.clone(), trace, class);
        Decoder::new(Identity::Known(stream), vec![part], 0, count)
    }

    fn next_number(&mut self, trace: usize) -> u64 {
        let numbered = self.numbered.entry(trace).or_default();
        *numbered += 1;
        *numbered - 1
    }
}
