//! A stream file that is valid after every instruction of the process that writes it.
//!
//! Packets are built in a shared mapping of the file, so what is stored outlives the process. The file grows by pages
//! that are each an empty packet: wherever the kernel stops that write, whole packets remain. Then one store makes the
//! first of them as large as all. Writing the pages also reserves their blocks, so a full disk is an error there, and
//! not a signal later.

use std::fs::File;
use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapMut, MmapOptions};
use tsdl_runtime::{Blank, Store};

use super::folder::Folder;
use super::forks::Process;

/// The unit in which the kernel extends a file, or a divisor of it.
const PAGE_BYTES: usize = 1 << 12;

/// Packets double in size up to this, for as long as they get filled. It is a huge page, which is mapped in one step.
const LARGE_PACKET_BYTES: usize = 1 << 21;

/// The largest packet, for one large event.
const MAX_PACKET_BYTES: usize = 1 << 27;

/// The store of a [`Recording`](super::Recording)'s writer.
#[derive(Debug)]
pub struct MappedFile {
    folder: Arc<Folder>,
    /// The process that writes the file. Any other has inherited the mapping, and must not touch it.
    owner: Process,
    /// A forked process has no file until it writes.
    file: Option<File>,
    uuid: [u8; 16],
    /// The size of the file in bytes.
    len: u64,
    /// The open packet, which is the end of the file.
    packet: Option<MmapMut>,
    /// The size of the next packet.
    next_size: usize,
}

impl MappedFile {
    pub(super) fn create(folder: &Arc<Folder>, uuid: [u8; 16]) -> io::Result<Self> {
        Ok(Self {
            file: Some(folder.create_stream_file()?),
            ..Self::without_file(folder, uuid)
        })
    }

    fn without_file(folder: &Arc<Folder>, uuid: [u8; 16]) -> Self {
        let folder = Arc::clone(folder);
        Self {
            folder,
            owner: Process::current(),
            file: None,
            uuid,
            len: 0,
            packet: None,
            next_size: PAGE_BYTES,
        }
    }

    /// Appends `size` bytes of empty packets of `unit` bytes each.
    fn grow(&self, mut file: &File, size: usize, unit: usize, blank: &mut Blank) -> io::Result<()> {
        let page = &mut [0; PAGE_BYTES][..unit];
        if !(blank.encode)(page) {
            return Err(io::Error::other(format!(
                "a packet's header and context take more than {unit} bytes"
            )));
        }
        file.seek(SeekFrom::Start(self.len))?;
        let mut pages = &mut vec![IoSlice::new(page); size / unit][..];
        while !pages.is_empty() {
            match file.write_vectored(pages) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut pages, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    #[allow(unsafe_code)]
    fn map(&self, file: &File, size: usize) -> io::Result<MmapMut> {
        // SAFETY: this store created the file, and nothing else in the process has it. The range has just been written,
        // and only this mapping changes it. Another process that truncates the file is beyond what any mapping survives.
        unsafe { MmapOptions::new().offset(self.len).len(size).map_mut(file) }
    }
}

impl Store for MappedFile {
    type Error = io::Error;
    const IN_PLACE: bool = true;

    fn capacity(&mut self) -> usize {
        MAX_PACKET_BYTES
    }

    fn open(&mut self, mut blank: Blank) -> io::Result<bool> {
        self.packet = None;
        // A power of two, so that it is a whole number of units.
        let largest = 1 << blank.largest.max(1).ilog2();
        let unit = PAGE_BYTES.min(largest);
        // The kernel caches an aligned range as one unit, which costs far less than its pages.
        let to_aligned_end = self.next_size - (self.len % self.next_size as u64) as usize;
        let size = to_aligned_end
            .max(blank.needed.next_multiple_of(unit))
            .min(largest);
        if blank.needed > size {
            return Err(io::Error::other(
                "the event does not fit the stream's size fields: widen `packet_size`",
            ));
        }
        let file = match self.file.take() {
            Some(file) => file,
            None => self.folder.create_stream_file()?,
        };
        let mapped = self
            .grow(&file, size, unit, &mut blank)
            .and_then(|()| self.map(&file, size));
        if mapped.is_err() {
            // Whatever part of a failed write arrived is taken back. A smaller packet may still find room.
            file.set_len(self.len).ok();
            self.next_size = PAGE_BYTES;
        }
        self.file = Some(file);
        let packet = mapped?;
        #[cfg(target_os = "linux")]
        {
            // One call is cheaper than a fault for each page. Without it, the faults still happen.
            packet.advise(memmap2::Advice::PopulateWrite).ok();
        }
        self.packet = Some(packet);
        self.len += size as u64;
        self.next_size = (2 * self.next_size).min(LARGE_PACKET_BYTES);
        Ok(true)
    }

    #[inline]
    fn buffer(&mut self) -> &mut [u8] {
        if self.owner.is_current() {
            self.packet.as_deref_mut().unwrap_or_default()
        } else {
            &mut []
        }
    }

    fn abandon_inherited_stream(&mut self) -> bool {
        let is_inherited = !self.owner.is_current();
        if is_inherited {
            *self = Self::without_file(&self.folder, self.uuid);
        }
        is_inherited
    }

    /// The packet is in the file already.
    fn close(&mut self, _: Range<usize>) {}

    /// Goes back to small packets: a writer that is flushed often would leave large ones mostly empty.
    fn flush(&mut self) -> io::Result<()> {
        self.next_size = PAGE_BYTES;
        Ok(())
    }

    fn uuid(&self) -> Option<[u8; 16]> {
        Some(self.uuid)
    }
}
