//! A stream file that nobody reads yet, and what its first packet tells.

use std::sync::Arc;

use crate::input::open::{FirstPacket, FoundFile};
use crate::source::{FollowedFile, FollowedMetadata};
use crate::stream::{Origin, Part};

pub struct NewFile {
    pub found: FoundFile,
    pub trace: Arc<FollowedMetadata>,
    /// The file's first packet, unless that is damaged.
    pub first: Option<FirstPacket>,
}

/// Where a packet stands in its stream.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PacketPlace {
    begin: u64,
    sequence: u64,
}

impl PacketPlace {
    pub fn follows(self, other: Self) -> bool {
        self.sequence > other.sequence && self.begin >= other.begin
    }
}

impl NewFile {
    pub fn instance(&self) -> Option<u64> {
        self.first?.info.stream_instance
    }

    /// The number of the first packet, or 0 if it has none.
    pub fn first_sequence(&self) -> u64 {
        let sequence = self.first.and_then(|first| first.info.sequence);
        sequence.map_or(0, |sequence| sequence.value)
    }

    /// The place of the first packet, if that tells which stream the file goes on with.
    pub fn start(&self) -> Option<PacketPlace> {
        self.instance()?;
        let info = self.first?.info;
        Some(PacketPlace {
            begin: info.begin?,
            sequence: info.sequence?.value,
        })
    }

    /// Whether the stream's clock never starts again, so that a packet with the place of another is a copy of that.
    pub fn has_unique_times(&self) -> bool {
        let trace = self.trace.latest();
        let metadata = trace.metadata();
        let clock = self
            .first
            .and_then(|first| metadata.streams.get(first.class)?.clock);
        clock.is_some_and(|clock| metadata.counts_from_epoch(&metadata.clocks[clock]))
    }

    pub fn follow(&self) -> Arc<FollowedFile> {
        FollowedFile::new(&self.found.path, &self.found.state, Arc::clone(&self.trace))
    }
}

/// The part through which a reader takes `file`.
pub fn part_of(file: &Arc<FollowedFile>) -> Part {
    let name = file.path().display().to_string();
    Part::endless(name, Origin::Followed(Arc::clone(file)))
}
