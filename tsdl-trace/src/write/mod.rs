//! Writing: folders for generated writers, and streams of classes that are only known at run time.

mod copying;
mod encoder;
mod event;
mod folder;
mod forks;
mod mapped;
mod recording;
mod stream;

pub(crate) use encoder::{Encoder, Purpose};
pub use mapped::MappedFile;
pub use recording::{Recording, SystemClock};
pub use stream::StreamWriter;
