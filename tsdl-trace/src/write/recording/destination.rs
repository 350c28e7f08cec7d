//! What all the writers of a recording share.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use tsdl_metadata::model::{Metadata, Uuid};
use tsdl_metadata::{Report, Source};
use tsdl_runtime::internal::Additions;

use super::bound::{BLOCK_BYTES, MIN_BOUND};
use super::clock::SystemClock;
use super::folder::Folder;
use super::metadata::{declare_additions, start_clocks_at};
use super::switches::Switches;
use crate::report::error::{Error, ErrorKind};

/// A folder with its metadata.
#[derive(Debug)]
pub struct Destination {
    pub folder: Folder,
    /// The metadata as it was first stored.
    pub metadata: Metadata,
    pub clock: SystemClock,
    pub switches: Switches,
    /// In a bounded folder, what the packets of each stream class get, by the id of that.
    pub additions: BTreeMap<u64, Additions>,
}

impl Destination {
    /// Creates a folder at or beside `path` for the streams of the `compiled` metadata.
    pub fn create(path: &Path, compiled: &str, bound: Option<u64>) -> Result<Self, Error> {
        let source = Source::from_bytes("the compiled metadata", compiled.as_bytes());
        let mut metadata = source.parse()?.metadata;
        let additions = match bound {
            Some(_) => declare_additions(&mut metadata)?,
            None => BTreeMap::new(),
        };
        metadata.uuid = Some(Uuid(uuid::Uuid::new_v4().into_bytes()));
        let clock = SystemClock::start();
        start_clocks_at(&mut metadata, SystemTime::now());
        let text = metadata.to_string();
        if let Some(bound) = bound {
            check_bound(bound, text.len() as u64)?;
        }
        let folder = Folder::create(path, bound).map_err(Error::io(path))?;
        replace_metadata(&folder, text.as_bytes())
            .map_err(Error::io(&folder.path.join("metadata")))?;
        Ok(Self {
            folder,
            switches: Switches::new(&metadata),
            metadata,
            clock,
            additions,
        })
    }
}

fn check_bound(bound: u64, metadata_len: u64) -> Result<(), Error> {
    let least = MIN_BOUND.max(2 * metadata_len.next_multiple_of(BLOCK_BYTES));
    if bound < least {
        let message = format!("`max_bytes` is {bound}, which is too little for this recording");
        let help = format!("give it at least {least} bytes");
        return Err(ErrorKind::Selection(Report::error(message, help)).into());
    }
    Ok(())
}

/// Makes `text` the file `metadata` in `folder`. Readers leave hidden files alone, so they see all of it or none.
pub fn replace_metadata(folder: &Folder, text: &[u8]) -> io::Result<()> {
    let hidden = folder.join(".metadata");
    File::create(&hidden)
        .and_then(|mut file| file.write_all(text))
        .and_then(|()| fs::rename(&hidden, folder.join("metadata")))
        .inspect_err(|_| {
            fs::remove_file(&hidden).ok();
        })
}
