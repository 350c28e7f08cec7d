//! A recorded file. It is read and not mapped, so one that shrinks gives an error and not a signal.

use std::io;
use std::path::PathBuf;

use super::descriptor::Descriptor;
use super::{ByteSource, Nature, Supply};
use crate::report::error::Error;

pub struct FileSource {
    path: PathBuf,
    descriptor: Option<Descriptor>,
    /// The length that the file had when the trace was opened.
    len: u64,
}

impl FileSource {
    pub fn new(path: PathBuf, len: u64) -> Self {
        Self {
            path,
            descriptor: None,
            len,
        }
    }

    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<Supply> {
        let descriptor = match self.descriptor.take() {
            Some(descriptor) => descriptor,
            None => Descriptor::open(&self.path)?,
        };
        let count = descriptor.read_at(offset, buffer)?;
        self.descriptor = descriptor.keep();
        match count {
            0 if offset < self.len => {
                Err(io::Error::other("the file shrank while it was being read"))
            }
            0 => Ok(Supply::End(self.len)),
            _ => Ok(Supply::Bytes(count)),
        }
    }
}

impl ByteSource for FileSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        self.read_at(offset, buffer).map_err(Error::io(&self.path))
    }

    fn nature(&self) -> Nature {
        Nature::Recorded
    }
}
