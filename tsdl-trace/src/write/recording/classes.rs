//! Adding event classes to the metadata of a folder that is being written.
//!
//! The file is the only record of the classes, and their order in it gives their ids. So forked processes agree on them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};

use tsdl_metadata::declarations::{Declarations, Event};

use super::bound::BLOCK_BYTES;
use super::destination::{Destination, replace_metadata};
use super::folder::Folder;
use super::lock::Lock;

/// What starts the block of an event class. A name cannot hold it, since its line ends are escaped.
const BLOCK_START: &str = "\nevent {\n";

/// The event classes in the part of the metadata file that has been read.
#[derive(Debug, Default)]
pub struct KnownClasses {
    /// The id of each class, by its [`description`].
    ids: HashMap<String, u64>,
    read_len: u64,
}

impl KnownClasses {
    /// The id of the class that is declared like `event`, which is added unless all ids up to `max_id` are taken.
    ///
    /// The metadata must have one stream class, and have begun with no event classes.
    pub fn declare(
        &mut self,
        destination: &Destination,
        event: Event,
        max_id: u64,
        lock: &Lock,
    ) -> io::Result<u64> {
        self.catch_up(&destination.folder)?;
        let mut declarations = Declarations::from(&destination.metadata);
        declarations.streams[0].events.push(event);
        let metadata = declarations
            .resolve()
            .map_err(|report| io::Error::other(report.to_string()))?;
        let stream = &metadata.streams[0];
        let mut class = stream.events[0].clone();
        class.id = self.ids.len() as u64;
        let block = metadata.event_block(stream, &class);
        if let Some(&id) = self.ids.get(&description(&block[BLOCK_START.len()..])) {
            return Ok(id);
        }
        if class.id > max_id {
            return Err(io::Error::other("every event id is taken"));
        }
        append(&destination.folder, self.read_len, &block, lock)?;
        Ok(class.id)
    }

    /// Reads the classes that any process has added since the last call.
    fn catch_up(&mut self, folder: &Folder) -> io::Result<()> {
        let mut file = File::open(folder.join("metadata"))?;
        file.seek(SeekFrom::Start(self.read_len))?;
        let mut text = String::new();
        self.read_len += file.read_to_string(&mut text)? as u64;
        for block in text.split(BLOCK_START).skip(1) {
            self.ids.insert(description(block), self.ids.len() as u64);
        }
        Ok(())
    }
}

/// The lines of a block after its start, without the one that has its id.
fn description(block: &str) -> String {
    let lines = block.trim_end().lines();
    lines.filter(|line| !line.starts_with("\tid = ")).collect()
}

/// Appends `block` to the metadata file, which has `len` bytes. Wherever that is stopped, the file is valid.
///
/// The kernel extends a file page by page. So spaces move a block that would straddle two pages to the second, and one
/// that no page can hold comes with a new copy of the file.
fn append(folder: &Folder, len: u64, block: &str, lock: &Lock) -> io::Result<()> {
    let path = folder.join("metadata");
    let block_len = block.len() as u64;
    if block_len > BLOCK_BYTES {
        let copy_len = (len + block_len).next_multiple_of(BLOCK_BYTES);
        require_room(folder, copy_len, lock)?;
        let text = fs::read_to_string(path)? + block;
        return replace_metadata(folder, text.as_bytes());
    }
    let mut text = String::new();
    let rest_of_page = len.next_multiple_of(BLOCK_BYTES) - len;
    if block_len > rest_of_page {
        require_room(folder, BLOCK_BYTES, lock)?;
        text = " ".repeat(rest_of_page as usize);
    }
    text += block;
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::Start(len))?;
    file.write_all(text.as_bytes()).inspect_err(|_| {
        file.set_len(len).ok();
    })
}

fn require_room(folder: &Folder, bytes: u64, lock: &Lock) -> io::Result<()> {
    if folder.make_room(bytes, lock)? {
        Ok(())
    } else {
        Err(io::ErrorKind::StorageFull.into())
    }
}
