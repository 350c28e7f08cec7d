//! What can be wrong with a stream's bytes.

use core::fmt;

use super::MAGIC;
use super::console::Excerpt;

/// The most array elements of no size that one event may hold. Nothing else bounds their count.
pub const MAX_EMPTY_ELEMENTS: u64 = 1 << 20;

/// Why a packet or an event cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A field reaches past the end of the packet's content.
    Overrun,
    /// The stream ends, at this offset, inside a packet or an event.
    Cut(u64),
    /// The packet starts with this number instead of the magic number.
    Magic(u32),
    /// The packet carries another trace's UUID.
    Uuid,
    /// The packet belongs to the stream class with this id, which the reader does not have.
    StreamClass(u64),
    /// The packet's sizes, in bits, are impossible.
    Sizes {
        /// The size without padding.
        content: u64,
        /// The size with padding.
        packet: u64,
    },
    /// The packet is compressed.
    Compressed,
    /// The packet is encrypted.
    Encrypted,
    /// No event class has this id.
    EventId(u64),
    /// A variant has no option for this value of its tag.
    Tag(u64),
    /// The selector of a variant or an optional field lies in an option that the event does not have.
    AbsentTag,
    /// A variable-length integer has a value of over 64 bits.
    WideInteger,
    /// The event takes no bits, so the stream would never advance.
    EmptyEvent,
    /// The event has more than [`MAX_EMPTY_ELEMENTS`] array elements of no size.
    EmptyElements,
    /// The event is larger than the reader's buffer.
    TooLarge,
    /// Zeros stand where the packet says that it has events.
    Zeroed,
    /// Console text, such as a boot banner, stands in place of an event or a packet. [`ReadError::text`] shows it.
    Text,
    /// The bytes frame as an event, but those around them do not bear it out. Only resynchronising finds this.
    Doubtful,
}

impl Fault {
    /// Whether a packet starts with the magic number in the other byte order.
    pub(crate) fn is_swapped_magic(self) -> bool {
        self == Self::Magic(MAGIC.swap_bytes())
    }

    /// Whether the bytes may be sound, and described by other metadata.
    pub fn suggests_other_metadata(self) -> bool {
        matches!(
            self,
            Self::Magic(_) | Self::Uuid | Self::StreamClass(_) | Self::EventId(_)
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overrun => f.write_str("a field reaches past the end of the packet's content"),
            Self::Cut(end) => write!(f, "the stream is cut off at byte {end}"),
            Self::Magic(_) if self.is_swapped_magic() => f.write_str(
                "the packet's magic number is byte-swapped, so the stream has the other byte order than the metadata",
            ),
            Self::Magic(found) => write!(
                f,
                "expected a packet's magic number {MAGIC:#010X}, found {found:#010X}"
            ),
            Self::Uuid => f.write_str("the packet's UUID is not the one in the metadata"),
            Self::StreamClass(id) => write!(
                f,
                "the packet belongs to an unexpected stream class, with id {id}"
            ),
            Self::Sizes { content, packet } => write!(
                f,
                "a packet of {packet} bits with {content} bits of content is impossible: sizes count bits, include \
                 the header, and a packet is whole bytes"
            ),
            Self::Compressed => f.write_str("the packet is compressed, which is not supported"),
            Self::Encrypted => f.write_str("the packet is encrypted, which is not supported"),
            Self::EventId(id) => write!(f, "no event class has id {id}"),
            Self::Tag(value) => write!(
                f,
                "a variant has no option for the tag value {}",
                value.cast_signed()
            ),
            Self::AbsentTag => f.write_str("a selector lies in an option that the event does not have"),
            Self::WideInteger => {
                f.write_str("a variable-length integer has a value of over 64 bits")
            }
            Self::EmptyEvent => f.write_str("the event has no size, but bytes remain"),
            Self::EmptyElements => write!(
                f,
                "the event has more than {MAX_EMPTY_ELEMENTS} array elements of no size"
            ),
            Self::Zeroed => {
                f.write_str("zeros stand in place of the packet's events, as after a loss of power")
            }
            Self::Text => f.write_str("found console text"),
            Self::Doubtful => f.write_str("the bytes do not fit in with the events around them"),
            Self::TooLarge => f.write_str("the event is larger than the reader's buffer"),
        }
    }
}

/// Damage in a stream: where it is, what it is, and what was skipped to get past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadError {
    /// The offset in the stream, in bytes, of the packet or event that cannot be read.
    pub offset: u64,
    /// What is wrong with the packet or event.
    pub fault: Fault,
    /// The number of bytes skipped. `None` if the place of the next packet is unknown, so that reading stops.
    pub skipped: Option<u64>,
    pub(crate) excerpt: Excerpt,
    pub(crate) doubtful_events: u8,
}

impl ReadError {
    pub(crate) fn new(offset: u64, fault: Fault, skipped: Option<u64>) -> Self {
        Self {
            offset,
            fault,
            skipped,
            excerpt: Excerpt::EMPTY,
            doubtful_events: 0,
        }
    }

    /// The start of the text, without its escape sequences, if the fault is [`Fault::Text`].
    pub fn text(&self) -> Option<&str> {
        (self.fault == Fault::Text).then(|| self.excerpt.as_str())
    }

    /// How many events the skipped bytes seem to hold that were too doubtful to give. The count stops at 255.
    pub fn doubtful_events(&self) -> usize {
        self.doubtful_events.into()
    }

    /// Where the damage is and what was skipped, without advice that only holds for generated readers.
    pub fn describe(&self) -> impl fmt::Display {
        Description(*self)
    }
}

/// The text of [`ReadError::describe`].
struct Description(ReadError);

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(error) = self;
        write!(f, "at byte {}: {}", error.offset, error.fault)?;
        if error.fault == Fault::Text {
            write!(f, " {:?}", error.excerpt)?;
        }
        match error.skipped {
            Some(0) => Ok(()),
            Some(1) => f.write_str("; skipped 1 byte"),
            Some(bytes) => write!(f, "; skipped {bytes} bytes"),
            None => f.write_str("; the rest of the stream was not read"),
        }?;
        match error.doubtful_events {
            0 => Ok(()),
            1 => f.write_str(", and with them 1 doubtful event"),
            count => write!(f, ", and with them {count} doubtful events"),
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe().fmt(f)?;
        if matches!(self.fault, Fault::EventId(_)) {
            f.write_str("; the event before this one may be longer than it is declared")?;
        }
        if self.fault.suggests_other_metadata() {
            f.write_str(" (if this is another recording than the compiled one, read it with `Trace::typed`)")?;
        }
        Ok(())
    }
}

impl core::error::Error for ReadError {}
