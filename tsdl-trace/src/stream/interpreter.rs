//! The runtime's `Framer`, for any trace.

use std::sync::Arc;

use tsdl_metadata::model::Uuid;
use tsdl_runtime::internal::{Cursor, Format, Frame, Framer, Progress, Scanner};
use tsdl_runtime::{Fault, PacketInfo};

use crate::classes::info::TraceInfo;
use crate::framing::{Framed, Machine, Observed, Program, SlotValue};

/// The state of framing one stream. Each packet says which stream class it belongs to.
#[derive(Clone)]
pub struct Interpreter {
    pub trace: Arc<TraceInfo>,
    /// The index of the latest packet's stream class.
    pub class: usize,
    machine: Machine,
}

fn required_uuid(trace: &TraceInfo) -> Option<[u8; 16]> {
    trace
        .metadata()
        .uuid
        .filter(|_| !trace.context.options.ignores_uuid)
        .map(|uuid| uuid.0)
}

impl Interpreter {
    pub fn new(trace: Arc<TraceInfo>) -> Self {
        let machine = Machine {
            uuid: required_uuid(&trace),
            ..Machine::default()
        };
        Self {
            trace,
            class: 0,
            machine,
        }
    }

    /// Goes on with more metadata.
    pub fn grow(&mut self, trace: Arc<TraceInfo>) {
        let id = self.trace.metadata().streams[self.class].id;
        self.class = trace
            .metadata()
            .streams
            .iter()
            .position(|stream| stream.id == id)
            .unwrap_or(0);
        (self.machine.uuid, self.trace) = (required_uuid(&trace), trace);
    }

    /// What else is known about `fault`, which has just been found.
    pub fn explain(&mut self, fault: Fault) -> Option<String> {
        let found = self
            .machine
            .foreign_uuid
            .take()
            .filter(|_| fault == Fault::Uuid)?;
        Some(format!(
            "the packet has the UUID {}, and the metadata {}",
            Uuid(found),
            Uuid(self.machine.uuid?)
        ))
    }

    /// The steps of the latest packet's stream class.
    pub fn program(&self) -> &Program {
        &self.trace.programs[self.class]
    }

    /// The lengths and tags that are far from their users, in the packet or the events that were framed last.
    pub fn take_notes(&mut self) -> Vec<SlotValue> {
        std::mem::take(&mut self.machine.notes)
    }

    /// Frames events until `batch` has `room` of them or something else comes first, and notes what they say about
    /// clocks. `bytes` start with the scanner's `content`.
    pub fn frame_into(
        &mut self,
        scanner: &mut Scanner,
        [content, bytes]: [&[u8]; 2],
        (batch, room): (&mut Vec<Framed>, usize),
        observed: &mut Vec<Observed>,
    ) {
        let (program, machine) = (&self.trace.programs[self.class], &mut self.machine);
        machine.notes.clear();
        loop {
            if let Some(fast_framer) = &program.fast_framer {
                scanner.events(bytes, |cursor, progress, limit| {
                    fast_framer.frame(cursor, progress, limit, batch, room)
                });
            }
            let frame = |cursor: &mut Cursor, progress: &mut Progress| {
                program
                    .frame(machine, cursor, progress)
                    .map(|frame| Framed::new(frame, cursor.position()))
            };
            let Some(event) = (batch.len() < room)
                .then(|| scanner.event(content, frame))
                .flatten()
            else {
                return;
            };
            batch.push(event);
            if program.bodies[event.class as usize].is_trigger {
                let triggers = program
                    .clocks
                    .triggers
                    .iter()
                    .filter(|trigger| trigger.class == event.class);
                observed
                    .extend(triggers.map(|trigger| {
                        (trigger.link, event.cycles, trigger.read(&machine.shared))
                    }));
            }
        }
    }
}

impl Framer for Interpreter {
    fn format(&self) -> Format {
        self.program().plan.format
    }

    fn packet(
        &mut self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        info: &mut PacketInfo,
    ) -> Result<(), Fault> {
        self.machine.info = PacketInfo::default();
        self.machine.notes.clear();
        self.machine
            .run(&self.trace.programs[0].packet_header, cursor, progress)?;
        if let Some(id) = self
            .machine
            .info
            .stream_class
            .filter(|&id| id != self.trace.metadata().streams[self.class].id)
        {
            self.class = self
                .trace
                .metadata()
                .streams
                .iter()
                .position(|stream| stream.id == id)
                .ok_or(Fault::StreamClass(id))?;
        }
        self.machine.info.context_start = cursor.position();
        self.machine.run(
            &self.trace.programs[self.class].packet_context,
            cursor,
            progress,
        )?;
        *info = self.machine.info;
        Ok(())
    }

    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        self.machine.notes.clear();
        self.trace.programs[self.class].frame(&mut self.machine, cursor, progress)
    }
}
