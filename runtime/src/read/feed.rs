//! The generated reader of a stream that arrives in chunks.

use core::ops::Range;
use core::time::Duration;

use super::walk::Walk;
use super::{Event, Item, Window};
use crate::bits::copy;
use crate::clock::EarlyWrap;
use crate::packet::ReadError;
use crate::schema::ReadStream;

/// Reads one stream of the class `S` from chunks of any size, and gives the same events as a `Reader`.
///
/// It never allocates. Its buffer `B` must hold a packet's header and context, and the largest event.
pub struct Feed<S: ReadStream, B> {
    buffer: B,
    walk: Walk<S>,
    /// The length of the open packet's header and context, which are kept at the start of the buffer.
    preamble_len: usize,
    /// The part of the buffer that holds the stream from `offset` on.
    window: Range<usize>,
    offset: u64,
    is_finished: bool,
    early_wrap: Option<EarlyWrap>,
}

impl<S: ReadStream, B: AsMut<[u8]>> Feed<S, B> {
    /// A reader that collects bytes in `buffer`.
    pub fn new(buffer: B) -> Self {
        Self {
            buffer,
            walk: Walk::new(),
            preamble_len: 0,
            window: 0..0,
            offset: 0,
            is_finished: false,
            early_wrap: None,
        }
    }

    /// Searches for a place to go on after damage, as [`Reader::resync`](super::Reader::resync) does.
    #[must_use]
    pub fn resync(mut self) -> Self {
        self.walk.scanner.set_resync(true);
        self
    }

    /// Unwraps a counter that wraps after `period`, as [`Reader::clock_period`](super::Reader::clock_period) does.
    #[must_use]
    pub fn clock_period(mut self, period: Duration) -> Self {
        self.early_wrap = Walk::<S>::early_wrap(period);
        self
    }

    /// The next event, taking bytes off the front of `chunk` as they are needed. `None` once it needs another chunk.
    pub fn next(&mut self, chunk: &mut &[u8]) -> Option<Result<Event<'_, S>, ReadError>> {
        let mut frame = loop {
            // The window may use the room of the header and context for as long as it holds them itself.
            let reserved = self.preamble_len.min(self.origin_index());
            let buffer = &*self.buffer.as_mut();
            let bytes = buffer.get(self.window.clone()).unwrap_or_default();
            let window = Window {
                bytes,
                offset: self.offset,
                end: self.is_finished.then_some(self.offset + bytes.len() as u64),
                capacity: buffer.len().saturating_sub(reserved),
            };
            if let Some(frame) = self.walk.frame(self.walk.scanner.content(&window)) {
                break frame;
            }
            match self.walk.advance(&window) {
                Item::PacketBegin => {
                    self.preamble_len = self.walk.scanner.preamble(&window).len();
                    let start = self.origin_index();
                    self.move_down(start..start + self.preamble_len, 0);
                }
                Item::PacketEnd => self.preamble_len = 0,
                Item::Events => {}
                Item::Damage(error) => return Some(Err(error)),
                Item::Starved if !chunk.is_empty() && !self.buffer.as_mut().is_empty() => {
                    self.refill(chunk);
                }
                Item::Starved | Item::End => return None,
            }
        };
        if let Some(wrap) = &mut self.early_wrap {
            frame.cycles = wrap.follow(frame.cycles);
        }
        let content_range = self.origin_index()..self.window.end;
        let buffer = &*self.buffer.as_mut();
        let preamble = buffer.get(..self.preamble_len)?;
        let content = buffer.get(content_range)?;
        Some(Ok(self.walk.event(preamble, content, frame)))
    }

    /// Says that the line has fallen silent, and gives what is left. Call it until it gives `None`.
    ///
    /// An event that may be console text waits for the bytes after it and so, with [`resync`](Self::resync), does
    /// every event. This judges such events by the bytes that are there. More chunks may follow.
    pub fn pause(&mut self) -> Option<Result<Event<'_, S>, ReadError>> {
        let len = self.offset + self.window.len() as u64;
        self.walk.scanner.note_pause(len);
        self.next(&mut &[][..])
    }

    /// Ends the stream, and gives what is left: an error, if it ends within a packet. Call it until it gives `None`.
    pub fn finish(&mut self) -> Option<Result<Event<'_, S>, ReadError>> {
        self.is_finished = true;
        self.next(&mut &[][..])
    }

    /// Where in the buffer the bytes start that the scanner still needs.
    fn origin_index(&self) -> usize {
        let passed = self.walk.scanner.origin().saturating_sub(self.offset);
        self.window.start + passed.min(self.window.len() as u64) as usize
    }

    /// Copies the bytes in `from` to the lower index `to`.
    fn move_down(&mut self, from: Range<usize>, to: usize) {
        let buffer = self.buffer.as_mut();
        if to < from.start && from.start <= from.end && from.end <= buffer.len() {
            buffer.copy_within(from, to);
        }
    }

    /// Drops the bytes that the scanner has passed, and appends as many of `chunk` as fit.
    fn refill(&mut self, chunk: &mut &[u8]) {
        let needed = self.origin_index()..self.window.end;
        let start = self.preamble_len.min(needed.start);
        self.offset += (needed.start - self.window.start) as u64;
        self.window = start..start + needed.len();
        self.move_down(needed, start);
        let free = self
            .buffer
            .as_mut()
            .get_mut(self.window.end..)
            .unwrap_or_default();
        let taken = chunk
            .split_off(..free.len().min(chunk.len()))
            .unwrap_or_default();
        copy(free, taken);
        self.window.end += taken.len();
    }
}
