//! The steps that frame the packets and events of one stream class.

use std::sync::Arc;

use tsdl_metadata::model::{Metadata, StreamClass};
use tsdl_metadata::plan::{self, ClockPlan, KnownAlignment, Step, StreamPlan};
use tsdl_runtime::Fault;
use tsdl_runtime::internal::{Cursor, Frame, Progress};

use super::class_ids::ClassIds;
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
    pub bodies: Bodies,
}

/// The bodies of the event classes of a stream class.
pub struct Bodies {
    ids: ClassIds,
    /// One for each event class, in the order of the metadata.
    pub by_index: Vec<Body>,
}

impl Bodies {
    /// The index and the body of the class with `id`.
    #[inline(always)]
    pub(super) fn find(&self, id: u64) -> Option<(u32, &Body)> {
        let index = self.ids.index_of(id);
        Some((index, self.by_index.get(index as usize)?))
    }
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
            bodies: Bodies {
                ids: ClassIds::new(stream.events.len()),
                by_index: Vec::with_capacity(stream.events.len()),
            },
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
            let body = Body {
                specific_context: plan::steps(specific_context, starts.specific_context),
                payload: plan::steps(class.payload.as_ref(), starts.payload),
                is_trigger: triggers.iter().any(|trigger| trigger.class == index),
            };

            // If the header has no id, framing leaves the id at 0, and there is only one class.
            let id = if has_ids { class.id } else { 0 };
            self.bodies.ids.insert(id, index);
            if let Some(fast_framer) = &mut self.fast_framer
                && self.bodies.ids.is_small(id)
                && !body.is_trigger
            {
                fast_framer.add_class(id as usize, index, &body);
            }
            self.bodies.by_index.push(body);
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

        let (class, body) = self
            .bodies
            .find(progress.id)
            .ok_or(Fault::EventId(progress.id))?;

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
