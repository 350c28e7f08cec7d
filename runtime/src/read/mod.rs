//! Reading: from bytes to packets, events and fields.

mod cursor;
mod error;
mod event;
mod feed;
mod framing;
mod packet;
mod reader;
mod scanner;
mod walk;
mod window;

pub use cursor::{Cursor, MAX_RUN_BYTES, Run};
pub use error::{Fault, ReadError};
pub use event::{Event, StreamId};
pub use feed::Feed;
pub use framing::{Format, Frame, Framer, MAX_EMPTY_ELEMENTS, Progress, decode_alone};
pub use packet::Packet;
pub use reader::Reader;
pub use scanner::{Item, Scanner};
pub use window::Window;
