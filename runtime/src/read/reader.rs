//! The generated reader of a stream that is all in memory.

use core::iter::FusedIterator;
use core::time::Duration;

use super::walk::Walk;
use super::{Event, Item, Window};
use crate::packet::ReadError;
use crate::schema::ReadStream;

/// The events in the bytes of one stream of the class `S`. It never allocates or copies.
///
/// Damage is an `Err` item. Reading goes on at the next packet if its place is known, and otherwise ends.
pub struct Reader<'a, S: ReadStream> {
    bytes: &'a [u8],
    walk: Walk<S>,
    /// The header and context of the open packet.
    preamble: &'a [u8],
    /// The bytes that events are being framed in.
    content: &'a [u8],
}

impl<'a, S: ReadStream> Reader<'a, S> {
    /// Reads a stream that was recorded with the compiled metadata.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            walk: Walk::new(),
            preamble: &[],
            content: &[],
        }
    }

    /// After damage, searches for the next packet by its magic number or, in a stream with no packets, for the next
    /// event that those around it bear out. A doubtful event is dropped. The error says what was skipped.
    #[must_use]
    pub fn resync(mut self) -> Self {
        self.walk.scanner.set_resync(true);
        self
    }

    /// Says that the counter behind the timestamps returns to 0 after `period`, before their field is full. The events'
    /// cycles and times then include its wraps; those of packets, and those that sync points give, do not.
    pub fn clock_period(
        self,
        period: Duration,
    ) -> impl Iterator<Item = Result<Event<'a, S>, ReadError>> {
        let mut wrap = Walk::<S>::early_wrap(period);
        self.map(move |item| {
            let mut event = item?;
            if let Some(wrap) = &mut wrap {
                event.frame.cycles = wrap.follow(event.frame.cycles);
            }
            Ok(event)
        })
    }

    /// Moves to where an event is ready, or past damage. `None` at the end of the stream.
    #[cold]
    #[inline(never)]
    fn advance(&mut self) -> Option<Result<(), ReadError>> {
        let window = Window::whole(self.bytes);
        loop {
            match self.walk.advance(&window) {
                Item::PacketBegin => self.preamble = self.walk.scanner.preamble(&window),
                Item::PacketEnd => {}
                Item::Events => {
                    self.content = self.walk.scanner.content(&window);
                    return Some(Ok(()));
                }
                Item::Damage(error) => return Some(Err(error)),
                Item::Starved | Item::End => return None,
            }
        }
    }
}

impl<'a, S: ReadStream> Iterator for Reader<'a, S> {
    type Item = Result<Event<'a, S>, ReadError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(frame) = self.walk.frame(self.content) {
                return Some(Ok(self.walk.event(self.preamble, self.content, frame)));
            }
            if let Err(error) = self.advance()? {
                return Some(Err(error));
            }
        }
    }
}

impl<S: ReadStream> FusedIterator for Reader<'_, S> {}
