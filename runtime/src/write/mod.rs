//! Writing: from fields to events, packets and sinks.

mod error;
mod output;
mod packets;
mod sink;
mod store;
mod stream;
mod writer;

pub use error::{Refusal, WriteError};
pub use output::{Output, RunMut, agree, encode_alone, fit, fit_signed, fit_wide};
pub use packets::{Blank, PacketFormat, PacketValues, Packets, Preamble, Scalar};
#[cfg(feature = "std")]
pub use sink::Io;
pub use sink::{Sink, SinkFull};
pub use store::{Buffered, Store};
pub use stream::{CopyStream, EventOf, WriteStream};
pub use writer::{Clock, Writer};
