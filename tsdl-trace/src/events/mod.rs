//! What a caller receives: events, the packets and streams that they lie in, their values, and other messages.

pub mod batch;
pub mod bundle;
pub mod content;
pub mod detached;
pub mod event;
pub mod fixed_field;
pub mod handle;
pub mod message;
pub mod packet;
pub mod stream_message;
pub mod thread;
pub mod timeline;
pub mod value;
