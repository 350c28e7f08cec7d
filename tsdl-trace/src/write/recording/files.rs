//! The files of one stream: a single one or, in a bounded folder, a head and its parts.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::time::{Instant, SystemTime};

use super::backoff::Backoff;
use super::bound::{BLOCK_BYTES, HIDDEN_LOSS_NOTICE, LOSS_NOTICE, part_name};
use super::folder::Folder;
use super::lock::Lock;

/// The capacity of a stream's first part, at most. Each further one may be twice as large as the one before.
const FIRST_PART_BYTES: u64 = 1 << 18;

/// The file that a stream's packets are appended to.
#[derive(Debug)]
pub struct Tail {
    pub file: File,
    /// Its size in bytes.
    pub len: u64,
    /// The size that it may reach.
    pub capacity: u64,
}

/// The files of a stream, which no other thread or process writes.
#[derive(Debug)]
pub struct StreamFiles {
    /// The stream's number in its folder.
    pub number: u32,
    /// A stream in a bounded folder has none before its first event.
    tail: Option<Tail>,
    head: Option<Lock>,
    is_head_written: bool,
    part_count: u64,
    backoff: Backoff,
}

impl StreamFiles {
    /// Creates the first file of a new stream, which stays empty for now.
    pub fn create(folder: &Folder) -> io::Result<Self> {
        // Nobody may see a head before it is locked, and take it for one that has been left.
        let _folder_lock = folder.bound.map(|_| folder.lock()).transpose()?;
        let (number, file) = folder.create_stream_file()?;
        let mut files = Self {
            number,
            tail: None,
            head: None,
            is_head_written: false,
            part_count: 0,
            backoff: Backoff::default(),
        };
        if folder.bound.is_some() {
            files.head = Some(Lock::wait(file)?);
        } else {
            files.tail = Some(Tail {
                file,
                len: 0,
                capacity: u64::MAX,
            });
        }
        Ok(files)
    }

    pub fn lacks_first_packet(&self) -> bool {
        self.head.is_some() && !self.is_head_written
    }

    /// Stores `packet` in the head, and `loss_notice` in the folder if it has none yet. `false` if there is no room.
    pub fn write_head(
        &mut self,
        folder: &Folder,
        packet: &[u8],
        loss_notice: &[u8],
    ) -> io::Result<bool> {
        // A head is of no use without a part.
        let needed = 2 * BLOCK_BYTES;
        if self.backoff.is_pausing(needed) {
            return Ok(false);
        }
        let start = Instant::now();
        let lock = folder.lock()?;
        let hidden = folder.join(HIDDEN_LOSS_NOTICE);
        let has_hidden_notice = fs::metadata(&hidden).is_ok_and(|state| state.len() > 0);
        if !has_hidden_notice && !folder.join(LOSS_NOTICE).exists() {
            write_whole(&File::create(hidden)?, loss_notice)?;
        }
        if !folder.make_room(needed, &lock)? {
            self.note_refusal(folder, needed, start, &lock)?;
            return Ok(false);
        }
        if let Some(head) = &self.head {
            write_whole(&head.file, packet)?;
        }
        self.is_head_written = true;
        Ok(true)
    }

    /// The file to append at least `needed` bytes to, or `None` if the folder has no room for them.
    pub fn tail_for(&mut self, folder: &Folder, needed: u64) -> io::Result<Option<&mut Tail>> {
        let room = self.tail.as_ref().map_or(0, |it| it.capacity - it.len);
        if room < needed {
            let Some(part) = self.create_part(folder, needed)? else {
                return Ok(None);
            };
            if let Some(full) = self.tail.replace(part) {
                // Stores to a mapping do not keep this time, by which the oldest part is found.
                full.file.set_modified(SystemTime::now()).ok();
            }
        }
        Ok(self.tail.as_mut())
    }

    fn create_part(&mut self, folder: &Folder, needed: u64) -> io::Result<Option<Tail>> {
        let needed = needed.next_multiple_of(BLOCK_BYTES);
        if self.backoff.is_pausing(needed) {
            return Ok(None);
        }
        let start = Instant::now();
        let lock = folder.lock()?;
        let Some(inventory) = folder.inventory(&lock)? else {
            return Ok(None);
        };
        let last = self.tail.as_ref();
        let wanted = last.map_or(FIRST_PART_BYTES, |part| 2 * part.capacity);
        let capacity = wanted.min(inventory.fair_capacity()).max(needed);
        // The last part can be deleted once the new one is there.
        let growth = capacity.saturating_sub(last.map_or(0, |part| part.capacity));
        if growth > inventory.room_to_keep() || !inventory.make_room(capacity)? {
            self.note_refusal(folder, needed, start, &lock)?;
            return Ok(None);
        }
        let name = part_name(self.number, self.part_count, capacity);
        let file = File::create_new(folder.join(&name))?;
        self.part_count += 1;
        Ok(Some(Tail {
            file,
            len: 0,
            capacity,
        }))
    }

    /// Notes that a request for `bytes`, which began at `start`, has found no room.
    fn note_refusal(
        &mut self,
        folder: &Folder,
        bytes: u64,
        start: Instant,
        lock: &Lock,
    ) -> io::Result<()> {
        self.backoff = Backoff::after_refusal(bytes, start);
        if self.tail.is_none() {
            folder.report_uncounted_loss(lock)?;
        }
        Ok(())
    }
}

/// Gives the empty `file` all of `bytes`, or none.
fn write_whole(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes).inspect_err(|_| {
        file.set_len(0).ok();
    })
}
