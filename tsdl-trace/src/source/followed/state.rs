//! What is known of a followed file, and reading it in the light of that.
//!
//! After each read, the file must still have the events that were taken from it before. If it has others, it has been
//! rewritten, and what was just read belongs to another stream.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::samples::{Likeness, Samples};
use super::zeros::{TrailingZeros, has_hole, starts_with_zeros};
use crate::source::descriptor::Descriptor;
use crate::source::{FileId, FileState, Supply, UNFINISHED_GRACE};

/// The search for a hole reads all of a preallocated file, so it starts again only after so many times its duration.
const HOLE_SEARCH_SPACING: u32 = 50;

pub struct State {
    pub path: PathBuf,
    pub id: FileId,
    /// While the file is open, it can be read to its end even if it is deleted.
    pub descriptor: Option<Descriptor>,
    /// The greatest length that the file has been seen to have.
    pub seen_len: u64,
    /// How far the file has been read.
    pub read_len: u64,
    /// How far its events have been taken, or its padding passed over.
    pub consumed_len: u64,
    /// The offset of the event or packet whose rest the reader is waiting for.
    pub unfinished_offset: Option<u64>,
    pub samples: Samples,
    zeros: TrailingZeros,
    /// Whether the reader holds zeros that data has replaced since.
    pub has_filled_zeros: bool,
    /// When the search for a hole among the zeros may run again.
    next_hole_search: Instant,
    shortfall: Option<Shortfall>,
    /// Whether nothing more will be written to the file.
    pub is_complete: bool,
    /// Whether the file has been out of sight for so long that it will not be found again.
    pub is_gone: bool,
    pub is_rewritten: bool,
    pub has_reader: bool,
}

/// A length that is too short for the events that were taken, and since when the file has had it.
struct Shortfall {
    len: u64,
    since: Instant,
}

impl State {
    pub fn new(path: &Path, found: &FileState) -> Self {
        Self {
            path: path.to_owned(),
            id: found.id.clone(),
            descriptor: None,
            seen_len: found.len,
            read_len: 0,
            consumed_len: 0,
            unfinished_offset: None,
            samples: Samples::default(),
            zeros: TrailingZeros::default(),
            has_filled_zeros: false,
            next_hole_search: Instant::now(),
            shortfall: None,
            is_complete: false,
            is_gone: false,
            is_rewritten: false,
            has_reader: true,
        }
    }

    /// Opens the file, unless its path now leads to another or to none.
    pub fn open(&self) -> io::Result<Option<Descriptor>> {
        let descriptor = match Descriptor::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let is_same = FileId::new(&self.path, &descriptor.metadata()?) == self.id;
        Ok(is_same.then_some(descriptor))
    }

    /// Calls `action` with the open file. Gives `None` if the file is out of sight.
    pub fn with_descriptor<T>(
        &mut self,
        action: impl FnOnce(&mut Self, &Descriptor) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let descriptor = match self.descriptor.take() {
            Some(kept) => Some(kept),
            None => self.open()?,
        };
        let Some(descriptor) = descriptor else {
            return Ok(None);
        };
        let outcome = action(self, &descriptor);
        if self.has_reader {
            self.descriptor = descriptor.keep();
        }
        outcome.map(Some)
    }

    /// How many bytes the file has been seen to have that were neither read nor passed over.
    pub fn unread_len(&self) -> u64 {
        let passed = self.read_len.max(self.consumed_len);
        self.seen_len.saturating_sub(passed)
    }

    /// Compares the file with what was read of it, and notes if it has been rewritten.
    pub fn verify(&mut self, descriptor: &Descriptor) -> io::Result<Likeness> {
        let mut likeness = self.samples.compare(descriptor);
        if !self.samples.has_events() && descriptor.metadata()?.len() < self.read_len {
            likeness = Likeness::Different;
        }
        match likeness {
            Likeness::Same => self.shortfall = None,
            Likeness::Shorter => self.note_shortfall(descriptor.metadata()?.len()),
            Likeness::Different => self.is_rewritten = true,
        }
        Ok(likeness)
    }

    /// A program such as `scp` empties a file and writes the same stream again, so a file that is too short only counts
    /// as rewritten once it has stopped growing.
    fn note_shortfall(&mut self, len: u64) {
        let since = match &self.shortfall {
            Some(shortfall) if shortfall.len == len => shortfall.since,
            Some(_) | None => Instant::now(),
        };
        self.shortfall = Some(Shortfall { len, since });
        let can_wait_for_ever = len == 0 && self.unread_len() == 0;
        let is_overdue = since.elapsed() > UNFINISHED_GRACE && !can_wait_for_ever;
        let can_go_on = self.has_reader && !self.is_complete && self.samples.has_events();
        if is_overdue || !can_go_on {
            self.is_rewritten = true;
        }
    }

    /// The answer to a read, or `None` if the stream's bytes can no longer be had.
    pub fn read(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<Option<Supply>> {
        if self.is_rewritten {
            return Ok(None);
        }
        let supply =
            self.with_descriptor(|state, descriptor| state.read_from(descriptor, offset, buffer))?;
        Ok(match supply {
            Some(_) if self.is_rewritten => None,
            Some(supply) => Some(supply),
            None if self.is_gone => None,
            None => Some(Supply::Pending),
        })
    }

    fn read_from(
        &mut self,
        descriptor: &Descriptor,
        offset: u64,
        buffer: &mut [u8],
    ) -> io::Result<Supply> {
        let count = descriptor.read_at(offset, buffer)?;
        if self.verify(descriptor)? != Likeness::Same {
            return Ok(Supply::Pending);
        }
        self.samples.forget_idle_start();
        if self.zeros.are_filled(descriptor, self.consumed_len)? {
            self.has_filled_zeros = true;
            self.zeros = TrailingZeros::default();
            return Ok(Supply::Pending);
        }
        if count > 0 {
            self.zeros.note_read(offset, &buffer[..count]);
            self.read_len = self.read_len.max(offset + count as u64);
            self.seen_len = self.seen_len.max(self.read_len);
            Ok(Supply::Bytes(count))
        } else if self.is_complete {
            Ok(Supply::End(descriptor.metadata()?.len()))
        } else {
            self.samples.remember_idle_start(descriptor)?;
            Ok(Supply::Pending)
        }
    }

    /// The length of the file, without what follows the consumed part if that is only zeros.
    pub fn written_len(&mut self, descriptor: &Descriptor) -> io::Result<u64> {
        let len = descriptor.metadata()?.len();
        if !starts_with_zeros(descriptor, self.consumed_len..len)? {
            return Ok(len);
        }
        let start = Instant::now();
        if start >= self.next_hole_search {
            if has_hole(descriptor, self.consumed_len)? {
                return Ok(len);
            }
            self.next_hole_search = start + HOLE_SEARCH_SPACING * start.elapsed();
        }
        Ok(len.min(self.consumed_len))
    }
}
