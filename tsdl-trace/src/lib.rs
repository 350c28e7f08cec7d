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

mod batch;
mod bundle;
mod class;
mod content;
mod correlation;
mod error;
mod event;
mod follow;
mod handle;
mod info;
mod interpret;
mod iter;
pub mod live;
mod merge;
mod message;
mod missing;
mod open;
mod options;
mod packet;
mod source;
mod stream;
mod trace;
mod typed;
mod value;
mod warning;
mod write;

pub use bundle::Bundle;
pub use class::Class;
pub use correlation::ClockGroup;
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use handle::Handle;
pub use info::TraceInfo;
pub use iter::{Events, Messages, Next};
pub use message::{Inactivity, Loss, Lost, Message, Moment};
pub use missing::Missing;
pub use options::{Input, Options, Rounding, StreamInput};
pub use packet::{Packet, Stream};
pub use stream::{PacketSource, StreamSource};
pub use trace::Trace;
pub use tsdl_metadata::model;
pub use tsdl_runtime::{Bits, Text};
pub use typed::{Mismatch, Typed, TypedEvent};
pub use value::{Array, Elements, Enumeration, Members, Struct, Value, Variant, WideNumber};
pub use warning::Warning;
pub use write::{MappedFile, Recording, StreamWriter, SystemClock};
