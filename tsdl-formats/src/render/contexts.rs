//! The text of common contexts. They tell a thread or a process, and so mostly repeat within a stream.

use tsdl_trace::Event;

use super::TextBuffer;
use crate::dense_map::DenseMap;

/// The text of a larger context is not kept.
const MAX_CONTEXT_BYTES: usize = 256;

/// The latest common context of each stream, with its text.
#[derive(Default)]
pub struct ContextTexts(DenseMap<Latest>);

#[derive(Default)]
struct Latest {
    /// The id of the stream class that gives the bytes their meaning.
    stream_class: Option<u64>,
    bytes: Vec<u8>,
    text: TextBuffer,
}

impl ContextTexts {
    /// Appends the text of the common context of `event`. `write` makes it, unless the stream's last event had the same.
    #[inline(always)]
    pub fn write(
        &mut self,
        event: &Event,
        buffer: &mut TextBuffer,
        write: impl FnOnce(&mut TextBuffer),
    ) {
        let bytes = event.common_context().bytes();
        let Some(bytes) = bytes.filter(|bytes| bytes.len() <= MAX_CONTEXT_BYTES) else {
            return write(buffer);
        };
        let stream_class = Some(event.class().stream_class().id);
        let latest = self.0.get(event.stream().index(), Latest::default);
        if latest.stream_class != stream_class || latest.bytes != bytes {
            latest.stream_class = stream_class;
            bytes.clone_into(&mut latest.bytes);
            latest.text.clear();
            write(&mut latest.text);
        }
        buffer.bytes(latest.text.as_bytes());
    }
}
