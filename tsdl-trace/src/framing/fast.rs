//! Framing most events in one tight loop.
//!
//! The shortcut only ever succeeds where the steps would, with the same result. When it gives up, they decide.

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::Step;
use tsdl_runtime::internal::{Cursor, Frame, Progress};

use super::shapes::{Body, Header, pads};
use crate::framing::Framed;

/// A way to frame the events of one stream class, as far as they have common shapes.
pub struct FastFramer {
    header: Header,
    common_context: Body,
    /// By id.
    classes: Vec<Option<Class>>,
    /// Whether any class has a string or a sequence.
    varies: bool,
    /// Most streams have no padding at all, and each event then takes several steps fewer.
    pads: bool,
    order: ByteOrder,
}

/// A size that is a power of two spares a multiplication, for which the next event would wait.
#[repr(align(128))]
struct Class {
    index: u32,
    payload: Body,
}

impl FastFramer {
    /// One for a stream class with these steps, which knows no event class yet.
    pub fn new(header: &[Step], common_context: &[Step], order: ByteOrder) -> Option<Self> {
        Some(Self {
            pads: pads(header) || pads(common_context),
            header: Header::new(header, order)?,
            common_context: Body::new(common_context, order)?,
            classes: Vec::new(),
            varies: false,
            order,
        })
    }

    /// Takes in the class at `index`, which has a small `id`, if it can.
    pub fn add(&mut self, id: usize, index: u32, [specific_context, payload]: &[Vec<Step>; 2]) {
        if let Some(body) = Body::new(payload, self.order).filter(|_| specific_context.is_empty()) {
            self.varies |= body.varies;
            self.pads |= pads(payload);
            self.classes
                .resize_with(self.classes.len().max(id + 1), || None);
            self.classes[id] = Some(Class {
                index,
                payload: body,
            });
        }
    }

    /// Frames events that end by the position `limit`, until `batch` has `room` of them.
    pub fn frame(
        &self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        limit: u64,
        batch: &mut Vec<Framed>,
        room: usize,
    ) {
        let frame = match (self.pads, self.order) {
            (false, ByteOrder::Little) => Self::frame_with::<false, false>,
            (false, ByteOrder::Big) => Self::frame_with::<false, true>,
            (true, ByteOrder::Little) => Self::frame_with::<true, false>,
            (true, ByteOrder::Big) => Self::frame_with::<true, true>,
        };
        // Copies stay in registers.
        (*cursor, *progress) = frame(self, *cursor, *progress, limit, batch, room);
    }

    fn frame_with<'a, const PADS: bool, const BIG: bool>(
        &self,
        mut cursor: Cursor<'a>,
        mut progress: Progress,
        limit: u64,
        batch: &mut Vec<Framed>,
        room: usize,
    ) -> (Cursor<'a>, Progress) {
        for _ in batch.len()..room {
            let (mut end, mut after) = (cursor, progress);
            let Some(frame) = self.event::<PADS, BIG>(&mut end, &mut after) else {
                break;
            };
            if end.position() > limit || end.position() == cursor.position() {
                break;
            }
            batch.push(Framed::new(frame, end.position()));
            (cursor, progress) = (end, after);
        }
        (cursor, progress)
    }

    #[inline(always)]
    fn event<const PADS: bool, const BIG: bool>(
        &self,
        at: &mut Cursor,
        progress: &mut Progress,
    ) -> Option<Frame> {
        let header = at.position();
        let id = self.header.pass::<PADS, BIG>(at, progress)?;
        let class = self.classes.get(usize::try_from(id).ok()?)?.as_ref()?;
        let common_context = at.position();
        self.common_context
            .pass::<PADS, BIG>(at, self.common_context.varies)?;
        let (specific_context, payload) = (at.position(), at.position());
        class.payload.pass::<PADS, BIG>(at, self.varies)?;
        Some(Frame {
            class: class.index,
            cycles: progress.clock,
            header,
            common_context,
            specific_context,
            payload,
        })
    }
}
