//! Writing: folders for generated writers, and streams of classes that are only known at run time.

mod copying;
mod encoder;
mod event;
mod header;
mod owned;
mod preamble;
mod recording;
mod stream;
#[cfg(test)]
mod tests;

pub(crate) use encoder::{Encoder, Purpose};
pub use owned::OwnedValue;
pub use recording::{GrowingRecording, MappedFile, Recording, RecordingOptions, SystemClock};
pub use stream::StreamWriter;
