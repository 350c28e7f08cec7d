//! The steps that frame the packets and events of one stream class.

use std::collections::HashMap;
use std::sync::Arc;

use tsdl_metadata::model::{Metadata, StreamClass};
use tsdl_metadata::plan::{self, ClockPlan, KnownAlignment, Step, StreamPlan};
use tsdl_runtime::Fault;
use tsdl_runtime::internal::{Cursor, Frame, Progress};

use super::fast::FastFramer;
use super::steps::Machine;

/// All that is worked out once for a stream class, in order to read its streams.
pub struct Program {
    pub packet_header: Vec<Step>,
    pub packet_context: Vec<Step>,
    pub events: Arc<EventProgram>,
    pub plan: StreamPlan,
    pub clocks: ClockPlan,
    /// The [key](crate::Class::key) of the first event class. Those of the others follow it.
    pub first_key: usize,
    /// The `first_key` of the first program that had these classes.
    pub first_shared_key: usize,
}

/// What frames the events of a stream class. Traces with the same classes share it.
pub struct EventProgram {
    header: Vec<Step>,
    common_context: Vec<Step>,
    /// It is absent if the header or the common context has no common shape.
    pub fast_framer: Option<FastFramer>,
    class_ids: ClassIds,
    /// One for each event class, in the order of the metadata.
    pub bodies: Vec<Arc<Body>>,
}

/// What follows the common context in the events of one class.
pub struct Body {
    pub(super) specific_context: Vec<Step>,
    pub(super) payload: Vec<Step>,
    /// Whether the events of the class say something about a clock.
    pub is_trigger: bool,
}

impl Body {
    /// Moves past both scopes, and gives the position between them.
    #[inline(never)]
    pub(super) fn frame(
        &self,
        machine: &mut Machine,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<u64, Fault> {
        machine.run(&self.specific_context, cursor, progress)?;
        let payload = cursor.position();
        machine.run(&self.payload, cursor, progress)?;
        Ok(payload)
    }
}

impl Program {
    pub fn new(metadata: &Metadata, stream: &StreamClass, first_key: usize) -> Self {
        let plan = StreamPlan::new(metadata, stream);
        let clocks = ClockPlan::new(metadata, stream);
        Self {
            packet_header: plan::steps(metadata.packet_header.as_ref(), KnownAlignment::BYTE),
            packet_context: plan::steps(stream.packet_context.as_ref(), plan.packet_context),
            events: Arc::new(EventProgram::new(metadata, stream, &plan, &clocks)),
            plan,
            clocks,
            first_key,
            first_shared_key: first_key,
        }
    }

    /// The program for `stream` of `metadata`, which has the same classes. `None` if events of either say something
    /// about a clock, since those might be different events.
    pub fn for_twin(
        &self,
        metadata: &Metadata,
        stream: &StreamClass,
        first_key: usize,
    ) -> Option<Self> {
        let clocks = ClockPlan::new(metadata, stream);
        (clocks.triggers.is_empty() && self.clocks.triggers.is_empty()).then(|| Self {
            packet_header: self.packet_header.clone(),
            packet_context: self.packet_context.clone(),
            events: Arc::clone(&self.events),
            plan: self.plan,
            clocks,
            first_key,
            first_shared_key: self.first_shared_key,
        })
    }
}

impl EventProgram {
    fn new(
        metadata: &Metadata,
        stream: &StreamClass,
        plan: &StreamPlan,
        clocks: &ClockPlan,
    ) -> Self {
        let header = plan::steps(stream.header.as_ref(), plan.header);
        let common_context = plan::steps(stream.common_context.as_ref(), plan.common_context);
        let mut program = Self {
            fast_framer: FastFramer::new(&header, &common_context, metadata.byte_order),
            header,
            common_context,
            class_ids: ClassIds::new(stream.events.len()),
            bodies: Vec::new(),
        };
        program.add_classes(stream, plan, clocks);
        program
    }

    fn add_classes(&mut self, stream: &StreamClass, plan: &StreamPlan, clocks: &ClockPlan) {
        let has_ids = stream.has_event_ids();
        for (index, class) in (0..).zip(&stream.events) {
            let starts = plan.entries(class);
            let specific_context = class.specific_context.as_ref();
            let triggers = &clocks.triggers;
            let body = Arc::new(Body {
                specific_context: plan::steps(specific_context, starts.specific_context),
                payload: plan::steps(class.payload.as_ref(), starts.payload),
                is_trigger: triggers.iter().any(|trigger| trigger.class == index),
            });

            // If the header has no id, framing leaves the id at 0, and there is only one class.
            let id = if has_ids { class.id } else { 0 };
            self.class_ids.insert(id, index);
            if let Some(fast_framer) = &mut self.fast_framer
                && self.class_ids.is_small(id)
                && !body.is_trigger
            {
                fast_framer.add_class(id as usize, index, &body);
            }
            self.bodies.push(body);
        }
    }

    /// Frames one event by its steps.
    pub fn frame(
        &self,
        machine: &mut Machine,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<Frame, Fault> {
        let header = cursor.position();
        machine.run(&self.header, cursor, progress)?;
        let cycles = progress.clock;

        let common_context = cursor.position();
        machine.run(&self.common_context, cursor, progress)?;

        let class = self.class_ids.index_of(progress.id);
        let Some(body) = self.bodies.get(class as usize) else {
            return Err(Fault::EventId(progress.id));
        };

        let specific_context = cursor.position();
        let payload = body.frame(machine, cursor, progress)?;

        Ok(Frame {
            class,
            cycles,
            header,
            common_context,
            specific_context,
            payload,
        })
    }
}

/// Finds the index of an event class from its id. Small ids index a table, and the others are hashed.
struct ClassIds {
    /// The lowest id that is not small. It keeps the table in proportion to the number of classes.
    small_limit: u64,
    small: Vec<u32>,
    large: HashMap<u64, u32>,
}

impl ClassIds {
    /// The index for an id that no class has. It is past the end of any list of classes.
    const UNKNOWN: u32 = u32::MAX;

    const MAX_SMALL_LIMIT: u64 = 1 << 17;

    fn new(class_count: usize) -> Self {
        Self {
            small_limit: (256 + 8 * class_count as u64).min(Self::MAX_SMALL_LIMIT),
            small: Vec::new(),
            large: HashMap::new(),
        }
    }

    fn is_small(&self, id: u64) -> bool {
        id < self.small_limit
    }

    fn insert(&mut self, id: u64, index: u32) {
        if !self.is_small(id) {
            self.large.insert(id, index);
            return;
        }
        let id = id as usize;
        if self.small.len() <= id {
            self.small.resize(id + 1, Self::UNKNOWN);
        }
        self.small[id] = index;
    }

    /// The index of the class with `id`, or [`Self::UNKNOWN`].
    #[inline]
    fn index_of(&self, id: u64) -> u32 {
        let in_table = usize::try_from(id).ok().and_then(|id| self.small.get(id));
        let index = in_table.or_else(|| self.large.get(&id));
        index.copied().unwrap_or(Self::UNKNOWN)
    }
}
