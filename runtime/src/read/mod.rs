//! Reading: from bytes to packets, events and fields.

mod event;
mod feed;
mod packet;
mod reader;
mod scanner;
mod walk;
mod window;

pub use event::{Event, StreamId};
pub use feed::Feed;
pub use packet::Packet;
pub use reader::Reader;
pub use scanner::{Item, Limit, Scanner};
pub use window::Window;
