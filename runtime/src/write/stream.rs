//! What generated code tells the runtime about writing a stream class.

use super::{Output, PacketFormat, PacketValues, Refusal};
use crate::read::Event;
use crate::schema::{ReadStream, StreamClass};

/// A compiled stream class that has a writer.
pub trait WriteStream: StreamClass {
    /// The fields of the packet header and context that cannot be derived, or `()`.
    type PacketFields<'a>: Copy;
    /// The fields of the event header that cannot be derived, or `()`.
    type HeaderFields<'a>: Copy;
    #[doc(hidden)]
    const PACKET_FORMAT: PacketFormat;

    #[doc(hidden)]
    fn encode_packet<const DRY: bool>(
        out: &mut Output<DRY>,
        shared: &mut [u64],
        values: &PacketValues,
        fields: &Self::PacketFields<'_>,
    ) -> Result<[usize; 4], Refusal>;

    /// Appends the smallest header that can hold `id` and tell the time, and the common context.
    #[doc(hidden)]
    fn encode_header<const DRY: bool>(
        out: &mut Output<DRY>,
        shared: &mut [u64],
        id: u64,
        now: u64,
        fields: &Self::HeaderFields<'_>,
        context: &Self::CommonContext<'_>,
    ) -> Result<(), Refusal>;
}

/// The payload of an event class of the stream class `S`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written to this stream class",
    note = "an event has a writer in the stream classes that declare it, unless one of its fields is skipped"
)]
pub trait EventOf<S>: Copy {
    /// The class's specific context, or `()`.
    type Context<'a>: Copy;
    /// The class's id.
    const ID: u64;

    /// Appends the specific context and the payload.
    #[doc(hidden)]
    fn encode<const DRY: bool>(
        &self,
        context: &Self::Context<'_>,
        out: &mut Output<DRY>,
        shared: &mut [u64],
    ) -> Result<(), Refusal>;
}

/// A compiled stream class that can write what it has read.
pub trait CopyStream: ReadStream + WriteStream {
    #[doc(hidden)]
    fn packet_fields<'a>(
        header: Self::PacketHeader<'a>,
        context: Self::PacketContext<'a>,
    ) -> Self::PacketFields<'a>;
    #[doc(hidden)]
    fn header_fields<'a>(header: Self::Header<'a>) -> Self::HeaderFields<'a>;
    /// Appends the specific context and the payload.
    #[doc(hidden)]
    fn encode_body<const DRY: bool>(
        event: &Event<'_, Self>,
        out: &mut Output<DRY>,
        shared: &mut [u64],
    ) -> Result<(), Refusal>
    where
        Self: Sized;
}
