//! The steps of one stream class.

use std::collections::HashMap;

use tsdl_metadata::Patterns;
use tsdl_metadata::model::{Field, Metadata, Role, StreamClass};
use tsdl_metadata::plan::{self, ClockPlan, Known, Step, StreamPlan};
use tsdl_runtime::Fault;
use tsdl_runtime::internal::{Cursor, Frame, Progress};

use super::shortcut::{self, Stride};
use super::steps::Machine;

/// Ids below this are looked up in a table, and others in a map.
const DENSE_IDS: u64 = 1 << 17;

pub struct Program {
    pub packet_header: Vec<Step>,
    pub packet_context: Vec<Step>,
    header: Vec<Step>,
    header_shortcut: Option<shortcut::Header>,
    common_context: Vec<Step>,
    common_shortcut: Option<Stride>,
    /// The index of the class with each id, or `u32::MAX`.
    dense_ids: Vec<u32>,
    sparse_ids: HashMap<u64, u32>,
    pub bodies: Vec<Body>,
    pub plan: StreamPlan,
    pub clocks: ClockPlan,
    pub first_key: usize,
    /// Whether any shortcut has to align.
    pub pads: bool,
}

/// What follows the common context in the events of one class.
pub struct Body {
    /// For the payload, if there is no specific context to frame.
    shortcut: Option<shortcut::Body>,
    steps: Box<[Vec<Step>; 2]>,
    pub is_selected: bool,
    /// Whether its events say something about a clock.
    pub is_trigger: bool,
}

fn steps(field: &Option<Field>, start: Known) -> Vec<Step> {
    field.as_ref().map(|field| plan::steps(field, start)).unwrap_or_default()
}

impl Program {
    pub fn new(metadata: &Metadata, stream: &StreamClass, first_key: usize, patterns: &Patterns) -> Self {
        let (plan, clocks) = (StreamPlan::new(metadata, stream), ClockPlan::new(metadata, stream));
        let (header, common_context) =
            (steps(&stream.header, plan.header), steps(&stream.common_context, plan.common_context));
        let has_id =
            stream.header.as_ref().is_some_and(|header| header.any(&|field| field.role == Some(Role::EventId)));
        let (mut dense_ids, mut sparse_ids, mut bodies) = (Vec::new(), HashMap::new(), Vec::new());
        for (index, class) in (0..).zip(&stream.events) {
            // Without an id in the header, framing leaves it at 0 for the only class.
            match if has_id { class.id } else { 0 } {
                id if id < DENSE_IDS.min(256 + 8 * stream.events.len() as u64) => {
                    dense_ids.resize(dense_ids.len().max(id as usize + 1), u32::MAX);
                    dense_ids[id as usize] = index;
                }
                id => _ = sparse_ids.insert(id, index),
            }
            let entries = plan.entries(class);
            let steps = Box::new([
                steps(&class.specific_context, entries.specific_context),
                steps(&class.payload, entries.payload),
            ]);
            bodies.push(Body {
                shortcut: shortcut::Body::new(&steps[1]).filter(|_| steps[0].is_empty()),
                steps,
                is_selected: patterns.chooses(&class.name),
                is_trigger: clocks.triggers.iter().any(|trigger| trigger.class == index),
            });
        }
        let pads = shortcut::pads(&header)
            || shortcut::pads(&common_context)
            || bodies.iter().any(|body| shortcut::pads(&body.steps[1]));
        Self {
            packet_header: steps(&metadata.packet_header, Known::BYTE),
            packet_context: steps(&stream.packet_context, plan.packet_context),
            pads,
            header_shortcut: shortcut::Header::new(&header),
            common_shortcut: Stride::whole(&common_context),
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

    #[inline(always)]
    pub(super) fn frame<const PADS: bool>(
        &self,
        machine: &mut Machine,
        cursor: &mut Cursor,
        progress: &mut Progress,
    ) -> Result<Frame, Fault> {
        // The steps work on copies, so that the shortcuts can keep the originals in registers.
        let mut run = |steps: &[Step], cursor: &mut Cursor, progress: &mut Progress| {
            let (mut at, mut so_far) = (*cursor, *progress);
            let result = machine.run(steps, &mut at, &mut so_far);
            (*cursor, *progress) = (at, so_far);
            result
        };
        let header = cursor.position();
        if self.header_shortcut.as_ref().and_then(|shortcut| shortcut.pass::<PADS>(cursor, progress)).is_none() {
            run(&self.header, cursor, progress)?;
        }
        let (cycles, common_context) = (progress.clock, cursor.position());
        match self.common_shortcut {
            Some(stride) => stride.pass::<PADS>(cursor),
            None => run(&self.common_context, cursor, progress)?,
        }
        let (specific_context, mut payload) = (cursor.position(), cursor.position());
        let dense = usize::try_from(progress.id).ok().and_then(|id| self.dense_ids.get(id));
        let class = dense.or_else(|| self.sparse_ids.get(&progress.id)).map_or(u32::MAX, |class| *class);
        let body = self.bodies.get(class as usize).ok_or(Fault::EventId(progress.id))?;
        if body.shortcut.as_ref().and_then(|shortcut| shortcut.pass::<PADS>(cursor)).is_none() {
            if !body.steps[0].is_empty() {
                run(&body.steps[0], cursor, progress)?;
            }
            payload = cursor.position();
            run(&body.steps[1], cursor, progress)?;
        }
        Ok(Frame { class, cycles, header, common_context, specific_context, payload })
    }

    /// The shared slots after the event at `cursor`, in a packet that set them to `of_packet`.
    pub fn shared_slots(&self, mut cursor: Cursor, of_packet: &[u64]) -> Vec<u64> {
        let mut machine = Machine { shared: of_packet.to_vec(), ..Machine::default() };
        // The event has been framed before, so this cannot fail.
        _ = self.frame::<true>(&mut machine, &mut cursor, &mut Progress::new(0));
        machine.shared
    }
}
