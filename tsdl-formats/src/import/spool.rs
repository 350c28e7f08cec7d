//! Room for bytes of any number: in memory while they are few, and then in a temporary file that has no name.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;
use tsdl_trace::StreamBytes;

/// How much a spool keeps in memory.
const MAX_MEMORY_BYTES: usize = 8 << 20;

/// Bytes that are first appended, and then read.
pub(crate) struct Spool {
    file: SpooledTempFile,
    len: u64,
}

impl Default for Spool {
    fn default() -> Self {
        Self {
            file: SpooledTempFile::new(MAX_MEMORY_BYTES),
            len: 0,
        }
    }
}

impl Spool {
    /// The offset of the next byte that is appended.
    pub fn end(&self) -> u64 {
        self.len
    }

    /// All that was appended, from its start.
    pub fn into_reader(mut self) -> io::Result<impl Read + Seek + Send> {
        self.file.rewind()?;
        Ok(self.file)
    }

    /// A stream for each of the named `ranges`.
    pub fn into_streams(
        self,
        ranges: impl Iterator<Item = (String, Range<u64>)>,
    ) -> Vec<(String, Arc<dyn StreamBytes>)> {
        let file = Arc::new(Mutex::new(self.file));
        let stream = |range| -> Arc<dyn StreamBytes> {
            let file = Arc::clone(&file);
            Arc::new(SpooledStream { file, range })
        };
        ranges.map(|(name, range)| (name, stream(range))).collect()
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes).map_err(|error| {
            io::Error::other(format!(
                "a temporary file in {} cannot be written: {error}\n  = help: set TMPDIR to a folder with room for twice the log",
                tempfile::env::temp_dir().display()
            ))
        })?;
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A part of a spool.
struct SpooledStream {
    file: Arc<Mutex<SpooledTempFile>>,
    range: Range<u64>,
}

impl SpooledStream {
    fn file(&self) -> MutexGuard<'_, SpooledTempFile> {
        // Each read seeks first, so a thread that panicked has left nothing behind.
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl StreamBytes for SpooledStream {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.file();
        file.seek(SeekFrom::Start(self.range.start + offset))?;
        file.read_exact(buffer)
    }
}
