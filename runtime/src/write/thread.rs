//! Fields that describe the writing thread, which a `Recording` fills in by itself.

use super::{Refusal, WriteStream};
use crate::value::Text;

/// What is known of the thread that writes an event.
#[derive(Clone, Copy, Debug)]
pub struct Thread<'a> {
    /// The id of its process.
    pub process_id: u32,
    /// Its id.
    pub id: u32,
    /// Its name.
    pub name: &'a str,
    /// The number of the stream that it writes.
    pub stream: u32,
}

impl<'a> Thread<'a> {
    /// The whole characters of the name that fit `len` bytes, as the kernel shortens a name for its own field.
    #[inline]
    pub fn name_within(&self, len: usize) -> Text<'a> {
        let mut end = len.min(self.name.len());
        while !self.name.is_char_boundary(end) {
            end -= 1;
        }
        self.name[..end].into()
    }
}

/// A stream class whose packets have no fields but those that a writer derives or that describe a thread.
#[diagnostic::on_unimplemented(
    message = "the packets of `{Self}` have a field that a recording cannot fill in",
    note = "it fills in integers called `pid`, `vpid`, `process_id`, `tid`, `vtid` or `thread_id`, and text called `procname`, `comm` or `thread_name`",
    note = "give other fields to `Recording::writer`"
)]
pub trait ThreadPackets: WriteStream {
    #[doc(hidden)]
    fn thread_packet_fields(thread: Thread<'_>) -> Result<Self::PacketFields<'_>, Refusal>;
}

/// A stream class whose common context, if it has one, only describes a thread.
#[diagnostic::on_unimplemented(
    message = "the event context of `{Self}` has a field that a recording cannot fill in",
    note = "give the context to `Recording::write_with`"
)]
pub trait ThreadContext: WriteStream {
    #[doc(hidden)]
    fn thread_context(thread: Thread<'_>) -> Result<Self::CommonContext<'_>, Refusal>;
}
