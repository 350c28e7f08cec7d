//! Reads one stream, from its bytes to its messages.
//!
//! A `Scan` walks one source. A `Decoder` turns the scans of a stream's parts into entries: batches of events, and the
//! messages between them. A `StreamReader` gives those their time, looking ahead where a clock has sync points.

mod buffer;
mod decoder;
#[cfg(test)]
pub(crate) mod fixtures;
mod identity;
mod interpreter;
mod losses;
mod parts;
mod reader;
mod scan;
mod seek;
mod share;
mod time_resolver;
#[cfg(test)]
mod time_tests;

pub(crate) use buffer::MAX_WINDOW_BYTES;
pub(crate) use decoder::Decoder;
pub(crate) use identity::Identity;
pub(crate) use parts::{Origin, Part, PartQueue};
pub use parts::{PacketSource, StreamSource};
pub(crate) use reader::{Output, Reading, StreamReader};
pub(crate) use scan::{Found, METADATA_GRACE, Scan};
pub(crate) use seek::{HEADER_READ_SIZE, Header, Headers, has_whole_begin};
pub(crate) use share::{
    Share, Sorter, Start, StreamKey, can_tell_streams_apart, later_stream_name,
};
pub(crate) use time_resolver::intended_clock_group;
