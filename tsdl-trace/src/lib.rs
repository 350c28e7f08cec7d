//! Reads any Common Trace Format trace, recorded or live, with all its streams in time order.
//!
//! [`Trace::events`] needs no generated code. [`Trace::typed`] gives the structs that `tsdl!` generated, from any
//! recording that has the same events. A [`Recording`] is a folder for generated writers to fill.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("metadata"), "trace { byte_order = le; };
//! #     event { name = tick; fields := struct { integer { size = 8; } count; }; };")?;
//! # std::fs::write(folder.path().join("stream"), [3, 4])?;
//! let trace = tsdl_trace::Trace::open(&folder)?;
//! let mut total = 0;
//! for event in trace.events() {
//!     total += event?.payload().get("count").and_then(|count| count.as_u64()).unwrap_or(0);
//! }
//! assert_eq!(total, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each layer uses only those that are listed before it. `docs/architecture.md` follows an event through them.
mod report;

mod options;

mod framing;

mod filter;

mod classes;

mod events;

mod source;

mod stream;

mod merge;

mod input;

mod write;

mod typed;

pub use classes::class::Class;
pub use classes::correlation::ClockGroup;
pub use classes::info::TraceInfo;
pub use events::batch::Reach;
pub use events::bundle::Bundle;
#[doc(hidden)]
pub use events::detached::{Excerpt, Positions};
pub use events::event::Event;
pub use events::fixed_field::FixedField;
pub use events::handle::Handle;
pub use events::message::{Inactivity, Loss, Lost, Message, Moment};
pub use events::packet::{Packet, Stream};
pub use events::thread::{Thread, ThreadSelection};
#[doc(hidden)]
pub use events::value::Walker;
pub use events::value::{
    Array, BitMap, Elements, Enumeration, Members, Optional, Struct, Value, Variant, WideNumber,
};
pub use filter::FilterField;
pub use input::trace::Trace;
pub use input::{Input, StreamInput, live};
pub use merge::iter::{Events, Messages, Next};
pub use merge::tracking::ThreadTracker;
pub use options::{DebugInfo, Options, Rounding};
pub use report::error::{Error, ErrorKind};
pub use report::mismatch::Mismatch;
pub use report::missing::Missing;
pub use report::warning::Warning;
pub use source::StreamBytes;
pub use stream::{PacketSource, StreamSource};
pub use tsdl_metadata::model;
pub use tsdl_runtime::{Bits, Text, WideText};
pub use typed::{SchemaChange, Typed, TypedEvent};
#[doc(hidden)]
pub use write::GrowingRecording;
pub use write::{MappedFile, OwnedValue, Recording, RecordingOptions, StreamWriter, SystemClock};
