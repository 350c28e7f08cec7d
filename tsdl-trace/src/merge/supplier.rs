//! How new streams join a merge that is under way.

use crate::events::message::Message;
use crate::report::error::Error;
use crate::stream::StreamReader;

/// Looking at idle streams takes at most one part in so many of the time, however many there are.
pub const IDLE_TIME_SHARE: u32 = 4;

/// Something that brings new streams: a relay's session, or a folder that is followed.
pub trait Supplier: Send {
    /// Adds the streams that have appeared and the messages about them, and says whether more may appear.
    ///
    /// Unless the merge `is_idle`, the supplier need only look if it has reason to.
    fn supply(
        &mut self,
        is_idle: bool,
        streams: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> bool;

    /// Whether the supplier knows of a stream that cannot be read yet, for which the others must wait.
    fn holds_back(&self) -> bool {
        false
    }
}
