//! Frames the events that have a common shape, in one tight loop. Counting events is over twice as fast with it.
//!
//! The fast framer only succeeds where the steps would, and with the same result. It reports no fault: it stops before
//! any event that it is not sure of, and the steps decide on that one.

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::Step;
use tsdl_runtime::internal::{Cursor, Frame, Limit, Progress};

use super::framed::Framed;
use super::program::{Bodies, Body};
use super::shapes::{HeaderShape, Mode, ModeOf, Place, ScopeShape, has_padding};
use super::steps::Machine;

/// Frames the events of one stream class, as far as they have common shapes.
pub struct FastFramer {
    header: HeaderShape,
    common_context: ScopeShape,
    /// The event classes that have only a payload, and one of a common shape, indexed by id. The others take their steps.
    classes: Vec<Option<FastClass>>,
    /// Whether the payload of any class has segments. Asking this of the whole stream class, and not of each event's
    /// class, gives a branch that always goes the same way.
    has_segments: bool,
    /// Whether any scope aligns. Most streams never do, and their loop is compiled without the code for it.
    has_padding: bool,
    /// Whether every shape takes whole bytes.
    takes_whole_bytes: bool,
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

/// What the fast framer is to do, and with what.
pub struct Job<'j> {
    /// The steps for classes that have no common shape, and the machine that takes them.
    pub bodies: &'j Bodies,
    pub machine: &'j mut Machine,
    /// Events must end within it.
    pub limit: Limit,
    /// The events are added to it, until it has `room` of them.
    pub batch: &'j mut Vec<Framed>,
    pub room: usize,
}

/// Where the fast framer has stopped.
struct Stop {
    position: u64,
    clock: u64,
}

impl FastFramer {
    /// A framer that knows no event class yet. `None` if the header or the common context has no common shape.
    pub fn new(header: &[Step], common_context: &[Step], order: ByteOrder) -> Option<Self> {
        let has_padding = has_padding(header) || has_padding(common_context);
        let header = HeaderShape::new(header, order)?;
        let common_context = ScopeShape::new(common_context, order)?;
        Some(Self {
            takes_whole_bytes: header.takes_whole_bytes() && common_context.takes_whole_bytes(),
            header,
            common_context,
            classes: Vec::new(),
            has_segments: false,
            has_padding,
            order,
        })
    }

    /// Adds the event class at `index`, if it has a common shape. It must be no trigger, and have an `id` that is small
    /// enough to index a table.
    pub fn add_class(&mut self, id: usize, index: u32, body: &Body) {
        if !body.specific_context.is_empty() {
            return;
        }
        let Some(payload) = ScopeShape::new(&body.payload, self.order) else {
            return;
        };
        self.has_segments |= payload.has_segments;
        self.has_padding |= has_padding(&body.payload);
        self.takes_whole_bytes &= payload.takes_whole_bytes();
        if self.classes.len() <= id {
            self.classes.resize_with(id + 1, || None);
        }
        self.classes[id] = Some(FastClass { index, payload });
    }

    /// Frames events into the batch of `job`, and moves `cursor` and the clock of `progress` past them.
    ///
    /// The id of `progress` is left alone: each framed event has its class.
    pub fn frame(&self, job: Job, cursor: &mut Cursor, progress: &mut Progress) {
        let frame_events = match self.order {
            ByteOrder::Little => self.loop_for::<false>(cursor),
            ByteOrder::Big => self.loop_for::<true>(cursor),
        };
        if let Some(stop) = frame_events(self, job, *cursor, progress.clock) {
            *cursor = Cursor::new(cursor.bytes(), stop.position);
            progress.clock = stop.clock;
        }
    }

    /// The fastest loop that can frame events from `cursor` on.
    fn loop_for<const BIG_ENDIAN: bool>(
        &self,
        cursor: &Cursor,
    ) -> fn(&Self, Job, Cursor, u64) -> Option<Stop> {
        if self.has_padding {
            Self::frame_events::<ModeOf<false, true, BIG_ENDIAN>>
        } else if self.takes_whole_bytes && cursor.phase() == 0 {
            Self::frame_events::<ModeOf<true, false, BIG_ENDIAN>>
        } else {
            Self::frame_events::<ModeOf<false, false, BIG_ENDIAN>>
        }
    }

    /// The loop of [`Self::frame`]. It takes and gives the position and the clock by value, so that they stay in registers.
    fn frame_events<M: Mode>(&self, job: Job, cursor: Cursor, mut clock: u64) -> Option<Stop> {
        let mut place = Place::<M>::new(cursor.bytes(), cursor.position())?;
        for _ in job.batch.len()..job.room {
            // The attempt works on copies, so that giving up on an event leaves no trace of it.
            let mut end = place;
            let mut clock_at_end = clock;
            let attempt = self.frame_event(job.bodies, job.machine, &mut end, &mut clock_at_end);
            let Some(frame) = attempt else {
                break;
            };
            if end.position() > job.limit.position || end.position() == place.position() {
                break;
            }
            // Only the scanner can tell whether zeros are a hole, or characters are console text.
            if job.limit.is_before_suspect_bytes(&end.cursor()) {
                break;
            }
            job.batch.push(Framed::new(frame, end.position()));
            place = end;
            clock = clock_at_end;
        }
        let position = place.position();
        Some(Stop { position, clock })
    }

    #[inline(always)]
    fn frame_event<M: Mode>(
        &self,
        bodies: &Bodies,
        machine: &mut Machine,
        place: &mut Place<M>,
        clock: &mut u64,
    ) -> Option<Frame> {
        let header = place.position();
        let id = self.header.pass(place, clock)?;
        let cycles = *clock;

        let common_context = place.position();
        self.common_context
            .pass(place, self.common_context.has_segments)?;

        let specific_context = place.position();
        let mut payload = specific_context;
        let fast_class = usize::try_from(id).ok().and_then(|id| self.classes.get(id));
        let class = if let Some(Some(class)) = fast_class {
            class.payload.pass(place, self.has_segments)?;
            class.index
        } else {
            let (index, body) = bodies.find(id).filter(|(_, body)| !body.is_trigger)?;
            let mut cursor = place.cursor();
            let mut progress = Progress::new(cycles);
            payload = body.frame(machine, &mut cursor, &mut progress).ok()?;
            *place = Place::new(cursor.bytes(), cursor.position())?;
            *clock = progress.clock;
            index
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
