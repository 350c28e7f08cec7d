//! Frames the events that have a common shape, in one tight loop. Counting events is over twice as fast with it.
//!
//! The fast framer only succeeds where the steps would, and with the same result. It reports no fault: it stops before
//! any event that it is not sure of, and the steps decide on that one.

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::Step;
use tsdl_runtime::internal::{Cursor, Frame, Limit, Progress};

use super::framed::Framed;
use super::shapes::{HeaderShape, ScopeShape, has_padding};

/// Frames the events of one stream class, as far as they have common shapes.
pub struct FastFramer {
    header: HeaderShape,
    common_context: ScopeShape,
    /// The event classes that it can frame, indexed by id.
    classes: Vec<Option<FastClass>>,
    /// Whether the payload of any class has segments. Asking this of the whole stream class, and not of each event's
    /// class, gives a branch that always goes the same way.
    has_segments: bool,
    /// Whether any scope aligns. Most streams never do, and their loop is compiled without the code for it.
    has_padding: bool,
    order: ByteOrder,
}

/// An event class that the fast framer can frame.
///
/// The alignment makes its size a power of two. Indexing by id is then a shift and not a multiplication, which matters
/// because the next event cannot start until the class is found.
#[repr(align(128))]
struct FastClass {
    index: u32,
    payload: ScopeShape,
}

impl FastFramer {
    /// A framer that knows no event class yet. `None` if the header or the common context has no common shape.
    pub fn new(header: &[Step], common_context: &[Step], order: ByteOrder) -> Option<Self> {
        Some(Self {
            header: HeaderShape::new(header, order)?,
            common_context: ScopeShape::new(common_context, order)?,
            classes: Vec::new(),
            has_segments: false,
            has_padding: has_padding(header) || has_padding(common_context),
            order,
        })
    }

    /// Adds the event class at `index`, if its payload has a common shape.
    ///
    /// The class must have no specific context, and an `id` that is small enough to index a table.
    pub fn add_class(&mut self, id: usize, index: u32, payload: &[Step]) {
        let Some(shape) = ScopeShape::new(payload, self.order) else {
            return;
        };
        self.has_segments |= shape.has_segments;
        self.has_padding |= has_padding(payload);
        if self.classes.len() <= id {
            self.classes.resize_with(id + 1, || None);
        }
        self.classes[id] = Some(FastClass {
            index,
            payload: shape,
        });
    }

    /// Frames events that end within `limit`, until `batch` has `room` of them.
    ///
    /// It moves `cursor` and the clock of `progress` past those events. The id of `progress` is left alone: each
    /// framed event has its class.
    pub fn frame(
        &self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        limit: Limit,
        batch: &mut Vec<Framed>,
        room: usize,
    ) {
        let frame_events = match (self.has_padding, self.order) {
            (false, ByteOrder::Little) => Self::frame_events::<false, false>,
            (false, ByteOrder::Big) => Self::frame_events::<false, true>,
            (true, ByteOrder::Little) => Self::frame_events::<true, false>,
            (true, ByteOrder::Big) => Self::frame_events::<true, true>,
        };
        (*cursor, *progress) = frame_events(self, *cursor, *progress, limit, batch, room);
    }

    /// The loop of [`Self::frame`]. It takes and returns the cursor and the progress by value, so that they stay in
    /// registers.
    fn frame_events<'a, const PADDED: bool, const BIG_ENDIAN: bool>(
        &self,
        mut cursor: Cursor<'a>,
        mut progress: Progress,
        limit: Limit,
        batch: &mut Vec<Framed>,
        room: usize,
    ) -> (Cursor<'a>, Progress) {
        for _ in batch.len()..room {
            // The attempt works on copies, so that giving up on an event leaves no trace of it.
            let mut end = cursor;
            let mut progress_at_end = progress;
            let attempt = self.frame_event::<PADDED, BIG_ENDIAN>(&mut end, &mut progress_at_end);
            let Some(frame) = attempt else {
                break;
            };
            if end.position() > limit.position || end.position() == cursor.position() {
                break;
            }
            // Only the scanner can tell whether zeros are a hole, or characters are console text.
            if limit.is_before_suspect_bytes(&end) {
                break;
            }
            batch.push(Framed::new(frame, end.position()));
            cursor = end;
            progress = progress_at_end;
        }
        (cursor, progress)
    }

    #[inline(always)]
    fn frame_event<const PADDED: bool, const BIG_ENDIAN: bool>(
        &self,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Option<Frame> {
        let header = cursor.position();
        let id = self.header.pass::<PADDED, BIG_ENDIAN>(cursor, progress)?;
        let class = self.classes.get(usize::try_from(id).ok()?)?.as_ref()?;

        let common_context = cursor.position();
        self.common_context
            .pass::<PADDED, BIG_ENDIAN>(cursor, self.common_context.has_segments)?;

        let payload = cursor.position();
        class
            .payload
            .pass::<PADDED, BIG_ENDIAN>(cursor, self.has_segments)?;

        Some(Frame {
            class: class.index,
            cycles: progress.clock,
            header,
            common_context,
            specific_context: payload,
            payload,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::FastClass;

    #[test]
    fn an_entry_of_the_class_table_is_no_larger_than_its_alignment() {
        assert_eq!(size_of::<Option<FastClass>>(), align_of::<FastClass>());
    }
}
