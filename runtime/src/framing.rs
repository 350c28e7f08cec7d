//! Framing: finding where a packet's context or an event ends.
//!
//! Generated code and the interpreter in `tsdl-trace` both implement [`Framer`], and share all that lies above it.

use crate::clock::extend;
use crate::packet::{Fault, MAX_EMPTY_ELEMENTS, PacketInfo, ReadError};
use crate::value::Cursor;

/// What framing has learnt so far.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The stream's clock.
    pub clock: u64,
    /// The id of the event's class.
    pub id: u64,
    /// How many array elements of no size the event has had.
    empty_elements: u64,
}

impl Progress {
    /// The start of a packet or an event, with the stream's clock at `clock`.
    #[inline]
    pub const fn new(clock: u64) -> Self {
        Self {
            clock,
            id: 0,
            empty_elements: 0,
        }
    }

    /// Takes in a timestamp of `bits` bits.
    #[inline]
    pub const fn tick(&mut self, timestamp: u64, bits: u32) {
        self.clock = extend(self.clock, timestamp, bits);
    }

    /// Frames `count` elements with `element`, in time bounded by the bytes that remain.
    #[inline]
    pub fn repeat<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        count: u64,
        mut element: impl FnMut(&mut Cursor<'a>, &mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        for index in 0..count {
            let start = cursor.position();
            let empty_before = self.empty_elements;
            element(cursor, self)?;
            cursor.try_stay()?;
            if cursor.position() == start {
                // The element read nothing, so every later one is the same, with as many empty elements inside.
                let each = self.empty_elements - empty_before + 1;
                self.empty_elements = (count - index)
                    .saturating_mul(each)
                    .saturating_add(empty_before);
                return if self.empty_elements <= MAX_EMPTY_ELEMENTS {
                    Ok(())
                } else {
                    Err(Fault::EmptyElements)
                };
            }
        }
        Ok(())
    }
}

/// An event whose every length, terminator and tag has been checked. Positions are in bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// The index of the event's class, as the framer counts them.
    pub class: u32,
    /// The clock after the header.
    pub cycles: u64,
    /// Where the header starts.
    pub header: u64,
    /// Where the common context starts.
    pub common_context: u64,
    /// Where the specific context starts.
    pub specific_context: u64,
    /// Where the payload starts.
    pub payload: u64,
}

/// The facts about a stream's layout that guide reading around the events.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The largest alignment of any field, in bytes.
    pub alignment: u32,
    /// Whether packets have a magic number.
    pub has_magic: bool,
    /// The width of the widest timestamp in an event header, or 64 if there is none.
    pub timestamp_bits: u32,
}

/// A way to frame one stream.
pub trait Framer {
    /// The layout of the stream.
    fn format(&self) -> Format;

    /// Frames a packet's header and context.
    fn packet(
        &mut self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        info: &mut PacketInfo,
    ) -> Result<(), Fault>;

    /// Frames an event.
    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault>;
}

/// Frames and decodes a struct at the start of `bytes`, and gives the bytes after it too.
pub fn decode_alone<'a, T>(
    bytes: &'a [u8],
    frame: impl FnOnce(&mut Cursor<'a>, &mut Progress) -> Result<(), Fault>,
    decode: impl FnOnce(&mut Cursor<'a>) -> T,
) -> Result<(T, &'a [u8]), ReadError> {
    let mut cursor = Cursor::new(bytes, 0);
    let framed = frame(&mut cursor, &mut Progress::new(0)).and_then(|()| cursor.try_stay());
    if let Err(fault) = framed {
        let fault = match fault {
            Fault::Overrun => Fault::Cut(bytes.len() as u64),
            other => other,
        };
        return Err(ReadError::new(0, fault, Some(0)));
    }
    let rest = bytes
        .get(cursor.position().div_ceil(8) as usize..)
        .unwrap_or_default();
    Ok((decode(&mut Cursor::new(bytes, 0)), rest))
}
