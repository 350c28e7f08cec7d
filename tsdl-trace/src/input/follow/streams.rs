//! Joining followed files into their streams.
//!
//! LTTng goes on in a new file when a session is rotated or cleared, or a file has reached its size. One reader takes
//! them all in turn, so that it sees what was lost between them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tsdl_runtime::PacketInfo;

use crate::events::packet::Stream;
use crate::input::open::FoundFile;
use crate::source::{FollowedFile, GrowingMetadata};
use crate::stream::{Decoder, Identity, Origin, Part, PartQueue, StreamReader};

/// A stream file that nobody reads yet.
pub struct NewFile {
    pub found: FoundFile,
    pub trace: Arc<GrowingMetadata>,
    /// The index of its stream class and its first packet, unless that is damaged.
    pub first: Option<(usize, PacketInfo)>,
}

/// Where a packet stands in its stream.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PacketPlace {
    begin: u64,
    sequence: u64,
}

impl PacketPlace {
    fn follows(self, other: Self) -> bool {
        self.sequence > other.sequence && self.begin >= other.begin
    }
}

/// What the files of one stream have in common.
#[derive(PartialEq, Eq, Hash)]
struct StreamKey {
    trace: usize,
    class: Option<u64>,
    instance: u64,
}

impl NewFile {
    /// The place of its first packet, if that tells which stream it goes on with.
    pub fn order(&self) -> Option<PacketPlace> {
        let (_, info) = self
            .first
            .filter(|(_, info)| info.stream_instance.is_some())?;
        Some(PacketPlace {
            begin: info.begin?,
            sequence: info.sequence?.value,
        })
    }

    fn key(&self) -> Option<StreamKey> {
        let (_, info) = self.first?;
        Some(StreamKey {
            trace: self.trace.latest().index(),
            class: info.stream_class,
            instance: info.stream_instance?,
        })
    }

    /// Whether its clock never starts again, so that a packet with the place of another is a copy of that.
    fn has_unique_times(&self) -> bool {
        let trace = self.trace.latest();
        let metadata = trace.metadata();
        let clock = self
            .first
            .and_then(|(class, _)| metadata.streams.get(class)?.clock);
        clock.is_some_and(|clock| metadata.counts_from_epoch(&metadata.clocks[clock]))
    }

    fn follow(&self) -> (Arc<FollowedFile>, Part) {
        let file = FollowedFile::new(&self.found.path, &self.found.state, Arc::clone(&self.trace));
        let name = self.found.path.display().to_string();
        let part = Part {
            name,
            origin: Origin::Followed(Arc::clone(&file)),
            range: 0..u64::MAX,
            first: None,
        };
        (file, part)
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

#[derive(Default)]
pub struct Streams {
    open: HashMap<StreamKey, OpenStream>,
    /// For each trace, how many of its streams have been numbered because they carry no id.
    numbered: HashMap<usize, u64>,
}

impl Streams {
    /// Has a reader take `new`, as one of about `count` files. Gives nothing if it only repeats another file so far.
    pub fn add(
        &mut self,
        new: &NewFile,
        count: usize,
        readers: &mut Vec<StreamReader>,
    ) -> Option<Arc<FollowedFile>> {
        let Some((key, start)) = new.key().zip(new.order()) else {
            return Some(self.start_stream(new, None, count, readers));
        };
        if let Some(stream) = self.open.get_mut(&key) {
            let is_copy_of_last = new.has_unique_times() && start == stream.last_start;
            let is_ahead =
                stream.last_file.is_over() || new.found.state.len > stream.last_file.seen_len();
            if start.follows(stream.last_start) || (is_copy_of_last && is_ahead) {
                return Some(stream.go_on_in(new, start));
            }
            if is_copy_of_last || (new.has_unique_times() && stream.earlier_starts.contains(&start))
            {
                return None;
            }
            if new.has_unique_times() && stream.last_start.follows(start) {
                return Some(self.start_stream(new, None, count, readers));
            }
            // The tracer has started again.
            stream.queue.close();
        }
        let queue = Arc::new(PartQueue::default());
        let file = self.start_stream(new, Some(Arc::clone(&queue)), count, readers);
        let last_file = Arc::clone(&file);
        self.open.insert(
            key,
            OpenStream {
                queue,
                last_file,
                last_start: start,
                earlier_starts: HashSet::new(),
            },
        );
        Some(file)
    }

    fn start_stream(
        &mut self,
        new: &NewFile,
        queue: Option<Arc<PartQueue>>,
        count: usize,
        readers: &mut Vec<StreamReader>,
    ) -> Arc<FollowedFile> {
        let (file, part) = new.follow();
        let trace = new.trace.latest();
        let id = new
            .first
            .and_then(|(_, info)| info.stream_instance)
            .unwrap_or_else(|| {
                let numbered = self.numbered.entry(trace.index()).or_default();
                *numbered += 1;
                *numbered - 1
            });
        let class = new.first.map_or(0, |(class, _)| class);
        let stream = Stream::new(
            trace.context.streams.take(1),
            id,
            part.name.clone(),
            (trace, class),
        );
        let mut decoder = Decoder::new(Identity::Known(stream), vec![part], 0, count);
        decoder.later_parts = queue;
        readers.push(StreamReader::new(decoder, None));
        file
    }
}

impl OpenStream {
    fn go_on_in(&mut self, new: &NewFile, start: PacketPlace) -> Arc<FollowedFile> {
        let (file, part) = new.follow();
        self.queue.push(part);
        self.last_file.note_complete();
        self.last_file = Arc::clone(&file);
        self.earlier_starts.insert(self.last_start);
        self.last_start = start;
        file
    }
}
