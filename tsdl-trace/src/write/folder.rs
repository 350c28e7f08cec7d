//! The folder of a recording, and the names of its stream files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::forks::Process;

/// A folder that one recording has to itself.
#[derive(Debug)]
pub struct Folder {
    /// The path as the user knows it.
    pub path: PathBuf,
    /// The path that still holds after the working folder has changed, as a daemon's does.
    absolute_path: PathBuf,
    creator: Process,
    stream_count: AtomicU64,
}

impl Folder {
    /// Creates the first of `wanted`, `wanted-2`, `wanted-3` and so on that does not exist.
    pub fn create(wanted: &Path) -> io::Result<Self> {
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
            creator: Process::current(),
            stream_count: AtomicU64::new(0),
        })
    }

    /// Creates a stream file that no other thread or process has.
    pub fn create_stream_file(&self) -> io::Result<File> {
        loop {
            let number = self.stream_count.fetch_add(1, Ordering::Relaxed);
            let mut name = format!("stream_{number}");
            // Forked processes all go on from the same count.
            if !self.creator.is_current() {
                name += &format!("_{}", std::process::id());
            }
            match File::create_new(self.absolute_path.join(name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result,
            }
        }
    }
}
