//! Reading anywhere in a file of any size, through a cache of a fixed size.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

const PAGE_BYTES: u64 = 8 << 10;

/// The most pages that are kept. A page's number decides its place among them.
const CACHED_PAGES: u64 = 4096;

pub trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

#[derive(Clone, Default)]
struct Page {
    /// `None` until it is filled.
    number: Option<u64>,
    bytes: Vec<u8>,
}

pub struct PagedFile {
    file: Box<dyn ReadSeek>,
    size: u64,
    pages: Vec<Page>,
}

impl PagedFile {
    pub fn new(file: impl ReadSeek + 'static, size: u64) -> Self {
        let page_count = size.div_ceil(PAGE_BYTES).min(CACHED_PAGES);
        Self {
            file: Box::new(file),
            size,
            pages: vec![Page::default(); page_count as usize],
        }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Replaces `bytes` by those at `range`, which lies within the file.
    pub fn read(&mut self, mut range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        while !range.is_empty() {
            bytes.extend_from_slice(self.take_front(&mut range)?);
        }
        Ok(())
    }

    /// [`read`](Self::read), but only up to the first NUL.
    pub fn read_string(&mut self, mut range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        while !range.is_empty() {
            let front = self.take_front(&mut range)?;
            let nul = memchr::memchr(0, front);
            bytes.extend_from_slice(&front[..nul.unwrap_or(front.len())]);
            if nul.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Takes as much off the front of `range` as lies in one page, and gives those bytes.
    fn take_front(&mut self, range: &mut Range<u64>) -> io::Result<&[u8]> {
        let number = range.start / PAGE_BYTES;
        let page_start = number * PAGE_BYTES;
        let page_end = self.size.min(page_start + PAGE_BYTES);
        let page = &mut self.pages[(number % CACHED_PAGES) as usize];
        if page.number != Some(number) {
            page.number = None;
            page.bytes.resize((page_end - page_start) as usize, 0);
            self.file.seek(SeekFrom::Start(page_start))?;
            self.file.read_exact(&mut page.bytes)?;
            page.number = Some(number);
        }
        let end = range.end.min(page_end);
        let front = (range.start - page_start) as usize..(end - page_start) as usize;
        range.start = end;
        Ok(&page.bytes[front])
    }
}
