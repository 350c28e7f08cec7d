//! Writing: from fields to events, packets and sinks.

mod additions;
mod body;
mod checks;
mod clock;
mod error;
mod format;
mod output;
mod packets;
mod preamble;
mod queue;
mod recorder;
mod run;
#[cfg(feature = "critical-section")]
mod shared;
mod sink;
mod store;
mod stream;
mod thread;
mod writer;

pub use additions::Additions;
pub use checks::{agree, fit, fit_signed, fit_wide};
pub use clock::{Clock, Widened};
pub use error::{Refusal, WriteError};
pub use format::{PacketFormat, PacketValues, Preamble, Scalar};
pub use output::{Output, encode_alone};
pub use packets::Packets;
pub use preamble::CompiledPreamble;
pub use queue::Queue;
pub use recorder::Recorder;
#[cfg(feature = "critical-section")]
pub use shared::Shared;
#[cfg(feature = "embedded-io")]
pub use sink::EmbeddedIo;
#[cfg(feature = "std")]
pub use sink::Io;
pub use sink::{Sink, SinkFull};
pub use store::{Blank, Buffered, Store};
pub use stream::{CopyStream, EventOf, WriteStream};
pub use thread::{Thread, ThreadContext, ThreadPackets};
pub use writer::Writer;
