//! The steps of one stream class.

use std::collections::HashMap;

use tsdl_metadata::Patterns;
use tsdl_metadata::model::{Metadata, StreamClass};
use tsdl_metadata::plan::{self, ClockPlan, KnownAlignment, Step, StreamPlan};
use tsdl_runtime::Fault;
use tsdl_runtime::internal::{Cursor, Frame, Progress};

use super::fast::FastFramer;
use super::steps::Machine;

/// Ids below this are looked up in a table, and others in a map.
const DENSE_IDS: u64 = 1 << 17;

pub struct Program {
    pub packet_header: Vec<Step>,
    pub packet_context: Vec<Step>,
    header: Vec<Step>,
    common_context: Vec<Step>,
    pub fast_framer: Option<FastFramer>,
    /// The index of the class with each id, or `u32::MAX`.
    dense_ids: Vec<u32>,
    sparse_ids: HashMap<u64, u32>,
    pub bodies: Vec<Body>,
    pub plan: StreamPlan,
    pub clocks: ClockPlan,
    pub first_key: usize,
}

/// What follows the common context in the events of one class.
pub struct Body {
    /// Those of the specific context, and of the payload.
    steps: [Vec<Step>; 2],
    pub is_selected: bool,
    /// Whether its events say something about a clock.
    pub is_trigger: bool,
}

impl Program {
    pub fn new(
        metadata: &Metadata,
        stream: &StreamClass,
        first_key: usize,
        patterns: &Patterns,
    ) -> Self {
        let (plan, clocks) = (
            StreamPlan::new(metadata, stream),
            ClockPlan::new(metadata, stream),
        );
        let (header, common_context) = (
            plan::steps(stream.header.as_ref(), plan.header),
            plan::steps(stream.common_context.as_ref(), plan.common_context),
        );
        let has_id = stream.has_event_ids();
        let (mut dense_ids, mut sparse_ids, mut bodies) = (Vec::new(), HashMap::new(), Vec::new());
        let mut fast_framer = FastFramer::new(&header, &common_context, metadata.byte_order);
        for (index, class) in (0..).zip(&stream.events) {
            let entries = plan.entries(class);
            let steps = [
                plan::steps(class.specific_context.as_ref(), entries.specific_context),
                plan::steps(class.payload.as_ref(), entries.payload),
            ];
            // Without an id in the header, framing leaves it at 0 for the only class.
            match if has_id { class.id } else { 0 } {
                id if id < DENSE_IDS.min(256 + 8 * stream.events.len() as u64) => {
                    dense_ids.resize(dense_ids.len().max(id as usize + 1), u32::MAX);
                    dense_ids[id as usize] = index;
                    fast_framer
                        .iter_mut()
                        .for_each(|fast_framer| fast_framer.add(id as usize, index, &steps));
                }
                id => _ = sparse_ids.insert(id, index),
            }
            bodies.push(Body {
                steps,
                is_selected: patterns.chooses(&class.name),
                is_trigger: clocks.triggers.iter().any(|trigger| trigger.class == index),
            });
        }
        Self {
            packet_header: plan::steps(metadata.packet_header.as_ref(), KnownAlignment::BYTE),
            packet_context: plan::steps(stream.packet_context.as_ref(), plan.packet_context),
            fast_framer,
            header,
            common_context,
            dense_ids,
            sparse_ids,
            bodies,
            plan,
            clocks,
            first_key,
        }
    }

    /// Frames an event by its steps.
    pub fn frame(
        &self,
        machine: &mut Machine,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<Frame, Fault> {
        let header = cursor.position();
        machine.run(&self.header, cursor, progress)?;
        let (cycles, common_context) = (progress.clock, cursor.position());
        machine.run(&self.common_context, cursor, progress)?;
        let dense = usize::try_from(progress.id)
            .ok()
            .and_then(|id| self.dense_ids.get(id));
        let class = dense
            .or_else(|| self.sparse_ids.get(&progress.id))
            .map_or(u32::MAX, |class| *class);
        let body = self
            .bodies
            .get(class as usize)
            .ok_or(Fault::EventId(progress.id))?;
        let specific_context = cursor.position();
        machine.run(&body.steps[0], cursor, progress)?;
        let payload = cursor.position();
        machine.run(&body.steps[1], cursor, progress)?;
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
