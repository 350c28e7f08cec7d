//! Frames the events that have a common shape, in one tight loop. Counting events is over twice as fast with it.
//!
//! The fast framer only succeeds where the steps would, and with the same result. It reports no fault: it stops before
//! any event that it is not sure of, and the steps decide on that one.

use std::sync::Arc;

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::Step;
use tsdl_runtime::internal::{Cursor, Frame, Limit, Progress};

use super::framed::Framed;
use super::program::Body;
use super::shapes::{HeaderShape, ScopeShape, has_padding};
use super::steps::{Machine, with_cursor_copy};

/// Frames the events of one stream class, as far as they have common shapes.
pub struct FastFramer {
    header: HeaderShape,
    common_context: ScopeShape,
    /// The event classes that have only a payload, and one of a common shape, indexed by id.
    classes: Vec<Option<FastClass>>,
    /// The event classes that have a specific context, or a payload with no common shape, indexed by id.
    stepped_classes: Vec<Option<SteppedClass>>,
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

/// An event class whose own scopes are framed by their steps.
struct SteppedClass {
    index: u32,
    body: Arc<Body>,
}

impl FastFramer {
    /// A framer that knows no event class yet. `None` if the header or the common context has no common shape.
    pub fn new(header: &[Step], common_context: &[Step], order: ByteOrder) -> Option<Self> {
        Some(Self {
            header: HeaderShape::new(header, order)?,
            common_context: ScopeShape::new(common_context, order)?,
            classes: Vec::new(),
            stepped_classes: Vec::new(),
            has_segments: false,
            has_padding: has_padding(header) || has_padding(common_context),
            order,
        })
    }

    /// Adds the event class at `index`. It must be no trigger, and have an `id` that is small enough to index a table.
    pub fn add_class(&mut self, id: usize, index: u32, body: &Arc<Body>) {
        match ScopeShape::new(&body.payload, self.order) {
            Some(payload) if body.specific_context.is_empty() => {
                self.has_segments |= payload.has_segments;
                self.has_padding |= has_padding(&body.payload);
                insert(&mut self.classes, id, FastClass { index, payload });
            }
            _ => {
                let body = Arc::clone(body);
                insert(&mut self.stepped_classes, id, SteppedClass { index, body });
            }
        }
    }

    /// Frames events that end within `limit`, until `batch` has `room` of them.
    ///
    /// It moves `cursor` and the clock of `progress` past those events. The id of `progress` is left alone: each
    /// framed event has its class.
    pub fn frame(
        &self,
        machine: &mut Machine,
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
        (*cursor, *progress) = frame_events(self, machine, *cursor, *progress, limit, batch, room);
    }

    /// The loop of [`Self::frame`]. It takes and returns the cursor and the progress by value, so that they stay in
    /// registers.
    fn frame_events<'a, const PADDED: bool, const BIG_ENDIAN: bool>(
        &self,
        machine: &mut Machine,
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
            let attempt =
                self.frame_event::<PADDED, BIG_ENDIAN>(machine, &mut end, &mut progress_at_end);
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
        machine: &mut Machine,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Option<Frame> {
        let header = cursor.position();
        let id = self.header.pass::<PADDED, BIG_ENDIAN>(cursor, progress)?;
        let id = usize::try_from(id).ok()?;
        let cycles = progress.clock;

        let common_context = cursor.position();
        self.common_context
            .pass::<PADDED, BIG_ENDIAN>(cursor, self.common_context.has_segments)?;

        let specific_context = cursor.position();
        let mut payload = specific_context;
        let class = if let Some(Some(class)) = self.classes.get(id) {
            class
                .payload
                .pass::<PADDED, BIG_ENDIAN>(cursor, self.has_segments)?;
            class.index
        } else {
            let class = self.stepped_classes.get(id)?.as_ref()?;
            let mut progress_of_body = Progress::new(cycles);
            payload = with_cursor_copy(cursor, |cursor| {
                class.body.frame(machine, cursor, &mut progress_of_body)
            })
            .ok()?;
            progress.clock = progress_of_body.clock;
            class.index
        };

        Some(Frame {
            class,
            cycles,
            header,
            common_context,
            specific_context,
            payload,
        })
    }
}

fn insert<T>(table: &mut Vec<Option<T>>, id: usize, class: T) {
    if table.len() <= id {
        table.resize_with(id + 1, || None);
    }
    table[id] = Some(class);
}

#[cfg(test)]
mod tests {
    use super::FastClass;

    #[test]
    fn an_entry_of_the_class_table_is_no_larger_than_its_alignment() {
        assert_eq!(size_of::<Option<FastClass>>(), align_of::<FastClass>());
    }
}
