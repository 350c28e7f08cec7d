//! Keeping a folder within its size, by deleting its oldest files.
//!
//! Each stream has a *head*, `stream_N`, and a series of *parts*, `stream_N_INDEX_CAPACITY`. The head is the empty packet
//! 0 and stays, so that readers find a gap in the numbers of the packets after it. Its writer keeps it locked.
//!
//! The folder is the only record of all that. So the bound holds across forks, and whichever process is killed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::lock::Lock;

/// The unit in which files take space.
pub const BLOCK_BYTES: u64 = 1 << 12;

/// The smallest bound. It leaves room for the metadata and a few streams.
pub const MIN_BOUND: u64 = 1 << 16;

/// A stream that tells of a loss. It stays hidden until there is one that no other stream can tell of.
pub const HIDDEN_LOSS_NOTICE: &str = ".lost";
pub const LOSS_NOTICE: &str = "lost";

/// A part is at most this fraction of the bound, divided by the number of streams that are being written.
///
/// The parts that are being written cannot be deleted. As threads come, theirs add up to the bound only after 1,000 or so.
const PARTS_PER_STREAM: u64 = 8;

pub fn head_name(stream: u32) -> String {
    format!("stream_{stream}")
}

pub fn part_name(stream: u32, index: u64, capacity: u64) -> String {
    format!("stream_{stream}_{index:06}_{capacity}")
}

struct Part {
    name: String,
    /// The size that it may reach while it is being written.
    capacity: u64,
    size: u64,
    modified: SystemTime,
}

#[derive(Default)]
struct Stream {
    /// The parts that can be deleted, by their indexes.
    closed_parts: BTreeMap<u64, Part>,
    has_writer: bool,
    /// Its head is empty, because it has not found room yet.
    is_waiting: bool,
}

/// What a bounded folder holds. It is only true while the folder is locked.
pub struct Inventory<'f> {
    folder: &'f Path,
    bound: u64,
    streams: BTreeMap<u32, Stream>,
    /// The bytes that cannot be freed: the metadata, the loss notice, and the head and last part of each writer.
    kept: u64,
    /// The bytes of all other heads and parts.
    deletable: u64,
}

impl<'f> Inventory<'f> {
    /// Lists `folder`, which the caller has locked.
    pub fn take(folder: &'f Path, bound: u64, _lock: &'f Lock) -> io::Result<Self> {
        let metadata_len = fs::metadata(folder.join("metadata"))?.len();
        let mut inventory = Self {
            folder,
            bound,
            streams: BTreeMap::new(),
            kept: metadata_len.next_multiple_of(BLOCK_BYTES) + BLOCK_BYTES,
            deletable: 0,
        };
        for entry in fs::read_dir(folder)? {
            inventory.add(&entry?)?;
        }
        // Writers that wait for room take none, however many they are.
        inventory
            .streams
            .retain(|_, stream| !(stream.has_writer && stream.is_waiting));
        for stream in inventory.streams.values_mut() {
            if stream.has_writer {
                let open_part = stream.closed_parts.pop_last();
                inventory.kept += BLOCK_BYTES + open_part.map_or(0, |(_, part)| part.capacity);
            } else {
                inventory.deletable += BLOCK_BYTES;
            }
            let sizes = stream.closed_parts.values().map(|part| part.size);
            inventory.deletable += sizes.sum::<u64>();
        }
        Ok(inventory)
    }

    /// Notes `entry`, if it is a head or a part.
    fn add(&mut self, entry: &fs::DirEntry) -> io::Result<()> {
        let name = entry.file_name().into_string().unwrap_or_default();
        let Some(numbers) = name.strip_prefix("stream_") else {
            return Ok(());
        };
        let numbers: Option<Vec<u64>> = numbers.split('_').map(|text| text.parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[stream]) => {
                let head = File::open(entry.path())?;
                let stream = self.streams.entry(stream as u32).or_default();
                stream.is_waiting = head.metadata()?.len() == 0;
                stream.has_writer = Lock::is_taken(head)?;
            }
            Some(&[stream, index, capacity]) => {
                let state = entry.metadata()?;
                let part = Part {
                    name,
                    capacity,
                    size: state.len().next_multiple_of(BLOCK_BYTES),
                    modified: state.modified()?,
                };
                let stream = self.streams.entry(stream as u32).or_default();
                stream.closed_parts.insert(index, part);
            }
            Some(_) | None => {}
        }
        Ok(())
    }

    /// The largest capacity that a new part should have, in whole blocks.
    pub fn fair_capacity(&self) -> u64 {
        let writers = self.streams.values().filter(|stream| stream.has_writer);
        let share = self.bound / PARTS_PER_STREAM / writers.count().max(2) as u64;
        1 << share.min(self.room_to_keep()).max(BLOCK_BYTES).ilog2()
    }

    /// The bytes that may be added to those which cannot be freed.
    ///
    /// One block is left over. A writer needs its next part before its last can go, so without that block all would be
    /// stuck for good.
    pub fn room_to_keep(&self) -> u64 {
        self.bound.saturating_sub(self.kept + BLOCK_BYTES)
    }

    /// Deletes the oldest files until `bytes` more fit. If they cannot, it deletes nothing and gives `false`.
    pub fn make_room(mut self, bytes: u64) -> io::Result<bool> {
        let Some(allowed) = self.bound.checked_sub(self.kept + bytes) else {
            return Ok(false);
        };
        while self.deletable > allowed
            && let Some(stream) = self.oldest_stream()
        {
            self.shorten(stream)?;
        }
        Ok(true)
    }

    /// The stream with the oldest file that can be deleted. A head that is left alone comes before any part.
    fn oldest_stream(&self) -> Option<u32> {
        let streams = self.streams.iter();
        let candidates =
            streams.filter(|(_, stream)| !stream.has_writer || !stream.closed_parts.is_empty());
        let (&number, _) = candidates.min_by_key(|(_, stream)| {
            let first = stream.closed_parts.values().next();
            first.map(|part| part.modified)
        })?;
        Some(number)
    }

    /// Deletes the first part of the stream with this `number` or, if it has none, its head.
    fn shorten(&mut self, number: u32) -> io::Result<()> {
        let stream = self.streams.entry(number).or_default();
        let Some((_, part)) = stream.closed_parts.pop_first() else {
            self.streams.remove(&number);
            self.deletable -= BLOCK_BYTES;
            return unless_absent(fs::remove_file(self.folder.join(head_name(number))));
        };
        let leaves_no_gap = !stream.has_writer && stream.closed_parts.is_empty();
        if leaves_no_gap {
            show_loss_notice(self.folder)?;
        }
        self.deletable -= part.size;
        unless_absent(fs::remove_file(self.folder.join(part.name)))
    }
}

/// Has readers of `folder` report a loss of unknown size.
pub fn show_loss_notice(folder: &Path) -> io::Result<()> {
    let hidden = folder.join(HIDDEN_LOSS_NOTICE);
    unless_absent(fs::rename(hidden, folder.join(LOSS_NOTICE)))
}

fn unless_absent(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
