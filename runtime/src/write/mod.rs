//! Writing: from fields to events, packets and sinks.

mod clock;
mod error;
mod output;
mod packets;
mod queue;
mod recorder;
#[cfg(feature = "critical-section")]
mod shared;
mod sink;
mod store;
mod stream;
mod writer;

pub use clock::{Clock, Widened};
pub use error::{Refusal, WriteError};
pub use output::{Output, RunMut, agree, encode_alone, fit, fit_signed, fit_wide};
pub use packets::{Blank, PacketFormat, PacketValues, Packets, Preamble, Scalar};
pub use queue::Queue;
pub use recorder::Recorder;
#[cfg(feature = "critical-section")]
pub use shared::Shared;
#[cfg(feature = "embedded-io")]
pub use sink::EmbeddedIo;
#[cfg(feature = "std")]
pub use sink::Io;
pub use sink::{Sink, SinkFull};
pub use store::{Buffered, Store};
pub use stream::{CopyStream, EventOf, WriteStream};
pub use writer::Writer;
