//! The copy of one trace: its folder, its metadata, and the names and ids of its streams.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use tsdl_metadata::UniqueNames;
use tsdl_metadata::model::{Metadata, StreamClass, Version};

use super::metadata::clean;
use crate::export::file_names::claim_file_name;
use crate::observer::{Notice, Observer};

/// The first id for streams whose own is taken.
const FIRST_SPARE_ID: u64 = 1 << 32;

pub struct Folder {
    path: PathBuf,
    version: Version,
    file_names: UniqueNames,
    /// The stream ids that are taken, each after that of its class.
    stream_ids: HashSet<(u64, u64)>,
    /// The clock of each stream class that has had an event, by its id.
    clocks: HashMap<u64, Option<usize>>,
    /// The metadata in the folder, unless it has yet to be written for those clocks.
    metadata: Option<Arc<Metadata>>,
}

fn class_count(metadata: &Metadata) -> usize {
    let streams = metadata.streams.iter();
    streams.map(|stream| 1 + stream.events.len()).sum()
}

impl Folder {
    pub fn new(path: PathBuf, version: Version) -> Self {
        Self {
            path,
            version,
            file_names: UniqueNames::ignoring_case(&["metadata", "index"]),
            stream_ids: HashSet::new(),
            clocks: HashMap::new(),
            metadata: None,
        }
    }

    #[inline]
    pub fn metadata(&self) -> Option<&Arc<Metadata>> {
        self.metadata.as_ref()
    }

    /// The clock that the copy of `class` counts.
    pub fn clock_of(&self, class: &StreamClass) -> Option<usize> {
        self.clocks.get(&class.id).copied().unwrap_or(class.clock)
    }

    /// Notes that the stream class `class_id` of the `original` has its times on `clock`.
    pub fn set_clock(
        &mut self,
        original: &Metadata,
        class_id: u64,
        clock: Option<usize>,
    ) -> anyhow::Result<()> {
        if let Some(&earlier) = self.clocks.get(&class_id) {
            ensure!(
                earlier == clock,
                "the streams of one class are on different clocks: choose one that all have with `--clock`"
            );
            return Ok(());
        }
        self.clocks.insert(class_id, clock);
        let class = original.streams.iter().find(|class| class.id == class_id);
        if class.is_some_and(|class| class.clock != clock) {
            self.metadata = None;
        }
        Ok(())
    }

    /// The metadata for all classes of the `original`. It is written again if that has grown, or a clock has changed.
    pub fn update_metadata(
        &mut self,
        original: &Metadata,
        observer: &dyn Observer,
    ) -> anyhow::Result<Arc<Metadata>> {
        if let Some(current) = &self.metadata
            && class_count(current) >= class_count(original)
        {
            return Ok(Arc::clone(current));
        }
        let copy = clean(original, self.version, |class| self.clock_of(class))?;
        if copy.has_dropped_offset {
            observer.notice(Notice::ClockOffsetMoved);
        }
        fs::create_dir_all(&self.path)?;
        fs::write(self.path.join("metadata"), copy.text)?;
        let metadata = Arc::new(copy.metadata);
        self.metadata = Some(Arc::clone(&metadata));
        Ok(metadata)
    }

    /// The path of a new file for the stream called `name`.
    pub fn claim_path(&mut self, name: &str) -> PathBuf {
        self.path.join(claim_file_name(&mut self.file_names, name))
    }

    /// `wanted` or, if a file of the stream class has that id, a spare one.
    ///
    /// Ids decide the order of events with equal times, and files with the same one would be joined.
    pub fn claim_stream_id(&mut self, class_id: u64, wanted: u64) -> u64 {
        let mut id = wanted;
        let mut next_spare = FIRST_SPARE_ID + self.stream_ids.len() as u64;
        while self.stream_ids.contains(&(class_id, id)) {
            id = next_spare;
            next_spare += 1;
        }
        self.stream_ids.insert((class_id, id));
        id
    }
}
