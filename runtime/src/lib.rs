//! What code generated from TSDL needs at run time: borrowed values, packet framing, clocks and sinks.
//!
//! It is `no_std` and never allocates. Most programs reach it through the `Reader` and `Writer` that
//! `tsdl_macros::tsdl!` generates, and only name the value types:
//!
//! ```
//! use tsdl_runtime::{Array, Text, Timebase};
//!
//! let path: Text = "/index.html".into();
//! let sizes: Array<u32> = (&[512, 64]).into();
//! assert_eq!(format!("{path}: {sizes:?}"), "/index.html: [512, 64]");
//!
//! // A 32,768 Hz clock that started one minute after its origin.
//! assert_eq!(Timebase::new(32_768, 60, 0).nanoseconds(16_384), 60_500_000_000);
//! ```

#![no_std]
#![forbid(unsafe_code)]

#[cfg(any(feature = "std", test))]
extern crate std;

mod bits;
mod clock;
mod framing;
mod mapping;
mod nul;
mod packet;
mod read;
mod schema;
mod support;
mod value;
mod write;

pub use bits::ByteOrder;
pub use clock::Timebase;
pub use packet::{Counter, Fault, MAGIC, MAX_EMPTY_ELEMENTS, PacketInfo, ReadError, Role};
pub use read::{Event, Feed, Packet, Reader, StreamId};
pub use schema::{
    EventClass, Payload, ReadSchema, ReadStream, Schema, SpecificContext, StreamClass,
};
pub use value::{Array, Be, Bits, Elements, Encoding, Float, Layout, Le, Number, Text, WideText};
#[cfg(feature = "embedded-io")]
pub use write::EmbeddedIo;
#[cfg(feature = "std")]
pub use write::Io;
#[cfg(feature = "critical-section")]
pub use write::Shared;
pub use write::{
    Blank, Buffered, Clock, CopyStream, EventOf, Queue, Recorder, Refusal, Sink, SinkFull, Store,
    ThreadContext, ThreadPackets, Widened, WriteError, WriteStream, Writer,
};

/// What generated code and the other tsdl crates build on. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::bits::ByteOrder::{Big as BE, Little as LE};
    pub use crate::bits::{
        bit_field, load, mask, reverse, sign_extend, sign_extend_wide, to_bit_field,
    };
    pub use crate::clock::{EarlyWrap, NANOSECONDS, extend, extend_masked};
    pub use crate::framing::{Format, Frame, Framer, Progress, decode_alone};
    pub use crate::mapping::{Ignored, Link, Mapper, Observation, Pace, Point, Track, Trigger};
    pub use crate::nul::find_nul;
    pub use crate::read::{Item, Limit, Scanner, Window};
    pub use crate::support::{
        UNSET, class_index, flags, keep, kept, labels, require_version, write_named,
    };
    pub use crate::value::float_value;
    #[cfg(feature = "serde")]
    pub use crate::value::serialize_text_sequence;
    pub use crate::value::{Cursor, MAX_RUN_BYTES, Run, SCHEMA_ID_PREFIX, VariableInteger};
    pub use crate::write::{
        Additions, CompiledPreamble, Output, PacketFormat, PacketValues, Packets, Preamble, Scalar,
        Thread, agree, encode_alone, fit, fit_signed, fit_wide,
    };
}
