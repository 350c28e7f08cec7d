//! Why an event was not written.

use core::fmt;

/// Why an event cannot be encoded. Fields are named as in the metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The event does not fit in an empty packet.
    TooLarge,
    /// The value or the length of this field does not fit its type.
    OutOfRange(&'static str),
    /// This array or variant disagrees with its length or tag.
    Disagrees(&'static str),
    /// This string holds a NUL, which would end it early.
    Nul(&'static str),
    /// No timestamp is wide enough to tell the time since the last one.
    Gap,
    /// The event takes no bits, so no reader could find it.
    Empty,
    /// The event has no writer in this stream class.
    Class,
    /// The values of a dynamic event are more, fewer or of other kinds than its fields.
    Values,
    /// An `f32` field of a dynamic event could only hold a neighbour of its value.
    Inexact,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the event does not fit in an empty packet: give the writer a larger buffer"),
            Self::OutOfRange(field) => write!(f, "the value or length of `{field}` does not fit its type"),
            Self::Inexact => f.write_str("an `f32` field cannot hold the number exactly: to round it, convert it through `f32`"),
            Self::Disagrees(field) => write!(f, "`{field}` disagrees with its length or tag"),
            Self::Nul(field) => write!(f, "the string `{field}` holds a NUL"),
            Self::Gap => f.write_str(
                "no timestamp can tell the time since the last event: declare a wider one, or call `skip_gap`",
            ),
            Self::Empty => f.write_str("the event has no size: give it a header or a field"),
            Self::Values => f.write_str("the values are more, fewer or of other kinds than the fields"),
            Self::Class => f.write_str("the event has no writer in this stream class"),
        }
    }
}

impl core::error::Error for Refusal {}

/// Why an event was not written. Everything written before it is intact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteError<E> {
    /// The event cannot be encoded.
    Refused(Refusal),
    /// There is no room for another packet. The event is counted as discarded.
    Discarded,
    /// The sink failed. The packet waits for the next write or flush, and the event is counted as discarded.
    Sink(E),
}

impl<E> From<Refusal> for WriteError<E> {
    #[inline]
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl<E: fmt::Display> fmt::Display for WriteError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Discarded => {
                f.write_str("the event was discarded: there is no room for another packet")
            }
            Self::Sink(error) => write!(f, "cannot store a packet: {error}"),
        }
    }
}

impl<E: fmt::Debug + fmt::Display> core::error::Error for WriteError<E> {}
