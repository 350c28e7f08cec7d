//! The folder of a recording, and the names of its stream files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use super::bound::{Inventory, head_name, show_loss_notice};
use super::forks::Process;
use super::lock::Lock;

/// A folder that one recording has to itself.
#[derive(Debug)]
pub struct Folder {
    /// The path as the user knows it.
    pub path: PathBuf,
    /// The path that still holds after the working folder has changed, as a daemon's does.
    absolute_path: PathBuf,
    /// The bytes that its files may take.
    pub bound: Option<u64>,
    creator: Process,
    stream_count: AtomicU32,
    has_spare_packet: AtomicBool,
}

impl Folder {
    /// Creates the first of `wanted`, `wanted-2`, `wanted-3` and so on that does not exist.
    pub fn create(wanted: &Path, bound: Option<u64>) -> io::Result<Self> {
        // The number goes after the last name, so a trailing slash is dropped, and a path such as `.` gets a name.
        let wanted = if wanted.file_name().is_some() {
            wanted.components().collect()
        } else {
            wanted.join("trace")
        };
        if let Some(parent) = wanted.parent() {
            fs::create_dir_all(parent)?;
        }
        let mut path = wanted.clone();
        for number in 2u64.. {
            match fs::create_dir(&path) {
                Ok(()) => break,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    let mut name = wanted.clone().into_os_string();
                    name.push(format!("-{number}"));
                    path = name.into();
                }
                Err(error) => return Err(error),
            }
        }
        let absolute_path = std::path::absolute(&path)?;
        Ok(Self {
            path,
            absolute_path,
            bound,
            creator: Process::current(),
            stream_count: AtomicU32::new(0),
            has_spare_packet: AtomicBool::new(false),
        })
    }

    /// The path of the file called `name`.
    pub fn join(&self, name: &str) -> PathBuf {
        self.absolute_path.join(name)
    }

    /// Creates the first file of a stream, and gives it with a number that no other stream here has.
    pub fn create_stream_file(&self) -> io::Result<(u32, File)> {
        // Forked processes all go on from the same count, so each moves its numbers away from those of the others.
        let offset = if self.creator.is_current() {
            0
        } else {
            std::process::id()
        };
        loop {
            let count = self.stream_count.fetch_add(1, Ordering::Relaxed);
            let number = count.wrapping_add(offset);
            match File::create_new(self.join(&head_name(number))) {
                Ok(file) => return Ok((number, file)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Keeps all other threads and processes from changing the metadata, or the files of a bounded folder.
    pub fn lock(&self) -> io::Result<Lock> {
        Lock::wait(File::create(self.join(".lock"))?)
    }

    /// What the folder holds, if it is bounded.
    pub fn inventory<'f>(&'f self, lock: &'f Lock) -> io::Result<Option<Inventory<'f>>> {
        let take = |bound| Inventory::take(&self.absolute_path, bound, lock);
        self.bound.map(take).transpose()
    }

    /// Deletes what must go for `bytes` more to stay within the bound, and says whether they do.
    pub fn make_room(&self, bytes: u64, lock: &Lock) -> io::Result<bool> {
        match self.inventory(lock)? {
            Some(inventory) if bytes > inventory.room_to_keep() => Ok(false),
            Some(inventory) => inventory.make_room(bytes),
            None => Ok(true),
        }
    }

    /// Notes that a spare packet counts the events of streams that have no packet.
    pub fn rely_on_spare_packet(&self) {
        self.has_spare_packet.store(true, Ordering::Relaxed);
    }

    /// Lets readers know that a stream which has no packet has discarded an event.
    pub fn report_uncounted_loss(&self, _lock: &Lock) -> io::Result<()> {
        // A forked process needs a spare packet of its own, for which there may be no room either.
        if self.has_spare_packet.load(Ordering::Relaxed) && self.creator.is_current() {
            return Ok(());
        }
        show_loss_notice(&self.absolute_path)
    }
}
