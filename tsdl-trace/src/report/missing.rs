//! Data that belongs to an input, and is not there to be read.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// Something that the input shows to be missing. The rest of the input is still read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Missing {
    /// A file or a folder cannot be read.
    Unreadable {
        /// The file or the folder.
        path: PathBuf,
        /// What the system says.
        reason: String,
    },
    /// A link in a trace's folder leads nowhere.
    LinkTarget(PathBuf),
    /// This file belongs to a trace, and no metadata lies beside it.
    Metadata(PathBuf),
    /// This stream file is gone, or is no longer a regular file, though its index remains.
    StreamFile(PathBuf),
    /// A stream file is shorter than its index says.
    StreamEnd {
        /// The stream file.
        path: PathBuf,
        /// Its length in bytes.
        len: u64,
        /// The length that its index gives it.
        indexed_len: u64,
    },
    /// A stream file does not have a packet that its index lists.
    Packet {
        /// The stream file.
        path: PathBuf,
        /// Where the packet should be, in bytes.
        offset: u64,
    },
    /// This file was named as a stream, and holds only text.
    Stream(String),
    /// A followed file was rewritten or deleted before all of it had been read.
    UnreadBytes {
        /// The stream file.
        path: PathBuf,
        /// How many bytes were not read, at least.
        count: u64,
    },
    /// A followed file ended within an event or a packet when following did.
    UnfinishedEnd {
        /// The stream file.
        path: PathBuf,
        /// Where the bytes start that were not read.
        offset: u64,
    },
    /// A live session ended before it gave the metadata for so many of its streams.
    LiveMetadata(usize),
}

impl Missing {
    pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::Unreadable {
            path: path.to_owned(),
            reason: error.kind().to_string(),
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COPY_AGAIN: &str = "\n  = help: copy the trace again; if the file was changed on purpose, remove its `.idx` in `index/`";
        match self {
            Self::Unreadable { path, reason } => write!(
                f,
                "{}: {reason}, so any trace in it was not read\n  = help: make it readable, or name the traces beside it",
                path.display()
            ),
            Self::UnfinishedEnd { path, offset } => write!(
                f,
                "{}: at byte {offset}: the stream is cut off, because the event or packet here was only half written when \
                 following ended",
                path.display()
            ),
            Self::LinkTarget(path) => {
                write!(
                    f,
                    "{}: this link leads nowhere\n  = help: restore its target, or remove it",
                    path.display()
                )
            }
            Self::Metadata(path) => write!(
                f,
                "{}: this belongs to a trace with no `metadata` file, whose events were not read\n  \
                 = help: put the metadata beside the streams, or give it with `--metadata`",
                path.display()
            ),
            Self::StreamFile(path) => {
                write!(
                    f,
                    "{}: the stream's file is gone, though its index lists packets{COPY_AGAIN}",
                    path.display()
                )
            }
            Self::StreamEnd {
                path,
                len,
                indexed_len,
            } => write!(
                f,
                "{}: the stream is cut off at byte {len}, and its index goes on to byte {indexed_len}{COPY_AGAIN}",
                path.display()
            ),
            Self::Packet { path, offset } => write!(
                f,
                "{}: at byte {offset}: the packet that its index lists here was zeroed or replaced{COPY_AGAIN}",
                path.display()
            ),
            Self::Stream(name) => {
                write!(
                    f,
                    "{name}: this is text, and not a stream\n  = help: give a file of the tracer's binary output"
                )
            }
            Self::UnreadBytes { path, count } => write!(
                f,
                "{}: the file was rewritten or deleted before its last {count} bytes were read\n  \
                 = help: have the tracer keep more files, or read them faster",
                path.display()
            ),
            Self::LiveMetadata(count) => write!(
                f,
                "the relay never sent the metadata of {count} streams, so they were not read\n  \
                 = help: read the relay's output folder"
            ),
        }
    }
}
