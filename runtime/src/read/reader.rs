//! The generated reader of a stream that is all in memory.

use core::iter::FusedIterator;

use super::{Cursor, Event, Fault, Format, Frame, Framer, Item, Packet, Progress, ReadError, Scanner, Window};
use crate::packet::PacketInfo;
use crate::schema::{ReadStream, Schema, Shared};

/// Generated framing, with the lengths and tags that it keeps between scopes.
pub(super) struct Compiled<S: ReadStream>(pub(super) Shared<S>);

impl<S: ReadStream> Framer for Compiled<S> {
    fn format(&self) -> Format {
        S::FORMAT
    }

    fn packet(&mut self, cursor: &mut Cursor, progress: &mut Progress, info: &mut PacketInfo) -> Result<(), Fault> {
        S::frame_packet(cursor, progress, self.0.as_mut(), info)
    }

    #[inline(always)]
    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        S::frame_event(cursor, progress, self.0.as_mut())
    }
}

/// The events in the bytes of one stream of the class `S`. It never allocates or copies.
///
/// Damage is an `Err` item. Reading goes on at the next packet if its place is known, and otherwise ends.
pub struct Reader<'a, S: ReadStream> {
    bytes: &'a [u8],
    scanner: Scanner,
    framer: Compiled<S>,
    packet: Packet<'a, S>,
    content: &'a [u8],
}

impl<'a, S: ReadStream> Reader<'a, S> {
    /// Reads a stream that was recorded with the compiled metadata.
    pub fn new(bytes: &'a [u8]) -> Self {
        let shared = S::Schema::NO_SHARED;
        let packet = Packet { preamble: &[], offset: 0, clock: 0, shared };
        Self { bytes, scanner: Scanner::new(0, 0), framer: Compiled(shared), packet, content: &[] }
    }

    /// After damage, searches for the next packet by its magic number or, in a stream with no packets, for the next
    /// run of plausible events. That is a guess. The error says how many bytes were skipped.
    #[must_use]
    pub fn resync(mut self) -> Self {
        self.scanner.set_resync(true);
        self
    }

    /// Moves to where an event is ready.
    #[cold]
    #[inline(never)]
    fn advance(&mut self) -> Option<Result<(), ReadError>> {
        let window = Window::whole(self.bytes);
        loop {
            let clock = self.scanner.clock();
            match self.scanner.advance(&window, &mut self.framer) {
                Item::PacketBegin => {
                    let (preamble, offset) = (self.scanner.preamble(&window), self.scanner.packet_offset());
                    self.packet = Packet { preamble, offset, clock, ..self.packet };
                }
                Item::PacketEnd => {}
                Item::Events => {
                    self.content = self.scanner.content(&window);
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
            if let Some(frame) = self.scanner.event(self.content, &mut self.framer) {
                let packet = Packet { shared: self.framer.0, ..self.packet };
                return Some(Ok(Event { packet, content: self.content, frame }));
            }
            if let Err(error) = self.advance()? {
                return Some(Err(error));
            }
        }
    }
}

impl<S: ReadStream> FusedIterator for Reader<'_, S> {}
