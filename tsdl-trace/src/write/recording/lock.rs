//! Locks on files, which hold between threads and between processes, and which end with a process that is killed.

use std::fs::File;
use std::io;

use fs4::{FileExt, TryLockError};

use super::forks::Process;

/// An exclusive lock on a file.
#[derive(Debug)]
pub struct Lock {
    pub file: File,
    holder: Process,
}

impl Lock {
    /// Waits until nobody else has locked `file`, and locks it.
    pub fn wait(file: File) -> io::Result<Self> {
        loop {
            match FileExt::lock(&file) {
                Ok(()) => return Ok(Self::held(file)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Whether anybody has locked `file`.
    pub fn is_taken(file: File) -> io::Result<bool> {
        match FileExt::try_lock(&file) {
            Ok(()) => {
                drop(Self::held(file));
                Ok(false)
            }
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn held(file: File) -> Self {
        Self {
            file,
            holder: Process::current(),
        }
    }
}

impl Drop for Lock {
    /// A forked child shares the lock. So closing the file would not be enough, and the child must leave the lock alone.
    fn drop(&mut self) {
        if self.holder.is_current() {
            FileExt::unlock(&self.file).ok();
        }
    }
}
