//! Frames the packets and events of one stream, for a trace that has no generated code.

use std::sync::Arc;

use tsdl_metadata::model::{ByteOrder, Uuid};
use tsdl_runtime::internal::{Cursor, Format, Frame, Framer, Progress, Scanner, mask};
use tsdl_runtime::{Fault, MAGIC, PacketInfo};

use crate::classes::info::TraceInfo;
use crate::framing::{Framed, Job, Machine, Observed, Program, SlotValue};

/// The state of framing one stream. Each packet says which stream class it belongs to.
#[derive(Clone)]
pub struct Interpreter {
    pub trace: Arc<TraceInfo>,
    /// The index of the latest packet's stream class.
    pub class: usize,
    machine: Machine,
}

/// The bytes that events are framed in. Both slices start at the scanner's origin.
#[derive(Clone, Copy)]
pub struct EventBytes<'a> {
    /// The content of the packet, as far as it has been read.
    pub content: &'a [u8],
    /// The content and whatever follows it in the buffer. The fast framer's loads reach past the end of an event.
    pub with_slack: &'a [u8],
}

impl Interpreter {
    pub fn new(trace: Arc<TraceInfo>) -> Self {
        let machine = Machine {
            ignores_uuid: trace.context.options.decoding.ignores_uuid,
            required_uuid: required_uuid(&trace),
            ignores_byte_order: !trace.metadata().depends_on_byte_order(),
            ..Machine::default()
        };
        Self {
            trace,
            class: 0,
            machine,
        }
    }

    /// Goes on with `trace`, which is the same trace with more metadata.
    pub fn grow(&mut self, trace: Arc<TraceInfo>) {
        self.class = stream_class_index(&trace, self.class_id()).unwrap_or(0);
        self.machine.required_uuid = required_uuid(&trace);
        self.machine.ignores_byte_order = !trace.metadata().depends_on_byte_order();
        self.trace = trace;
    }

    /// What else is known about `fault`, which has just been found.
    pub fn explain(&mut self, fault: Fault) -> Option<String> {
        let foreign_uuid = self.machine.foreign_uuid.take();
        let other_order = match self.trace.metadata().byte_order {
            ByteOrder::Little => "be",
            ByteOrder::Big => "le",
        };
        match fault {
            Fault::Uuid => {
                let found = Uuid(foreign_uuid?);
                Some(match self.machine.required_uuid.map(Uuid) {
                    Some(required) => {
                        format!("the packet has the UUID {found}, and the metadata {required}")
                    }
                    None => format!(
                        "the packet identifies its schema as {found}, and the metadata has no `packet_uuid` in its `env`"
                    ),
                })
            }
            Fault::Magic(found) if found.swap_bytes() == MAGIC => {
                Some(format!("`--byte-order {other_order}` reads such a stream"))
            }
            _ if self.is_byte_swapped(fault) => Some(format!(
                "this would make sense byte-swapped; `--byte-order {other_order}` reads a stream that has the other \
                 byte order than its metadata"
            )),
            _ => None,
        }
    }

    /// Whether the number that `fault` is about would be right in the other byte order.
    fn is_byte_swapped(&self, fault: Fault) -> bool {
        let swapped = |number: u64| {
            let widths = [16, 32, 64].into_iter();
            let fitting = widths.filter(move |&bits| number <= mask(bits));
            fitting.map(move |bits| number.swap_bytes() >> (64 - bits))
        };
        let classes = &self.trace.metadata().streams;
        match fault {
            // An id that is only one byte wide has no order.
            Fault::EventId(id) if id > u8::MAX.into() => {
                let events = &classes[self.class].events;
                swapped(id).any(|id| events.iter().any(|class| class.id == id))
            }
            Fault::StreamClass(id) => {
                swapped(id).any(|id| classes.iter().any(|class| class.id == id))
            }
            Fault::Sizes { content, packet } if !self.format().has_magic => {
                let mut sizes = swapped(content).zip(swapped(packet));
                sizes.any(|(content, packet)| 0 < content && content <= packet && packet % 8 == 0)
            }
            _ => false,
        }
    }

    /// The steps of the latest packet's stream class.
    pub fn program(&self) -> &Program {
        &self.trace.programs[self.class]
    }

    /// The id of the latest packet's stream class.
    fn class_id(&self) -> u64 {
        self.trace.metadata().streams[self.class].id
    }

    /// The lengths and tags that are far from their users, in the packet or the events that were framed last.
    pub fn take_notes(&mut self) -> Vec<SlotValue> {
        std::mem::take(&mut self.machine.notes)
    }

    /// Frames events until `batch` has `room` of them or something else comes first. What they say about clocks is
    /// added to `observed`.
    pub fn frame_into(
        &mut self,
        scanner: &mut Scanner,
        bytes: EventBytes,
        batch: &mut Vec<Framed>,
        room: usize,
        observed: &mut Vec<Observed>,
    ) {
        let program = &self.trace.programs[self.class];
        let machine = &mut self.machine;
        machine.notes.clear();
        loop {
            if let Some(fast_framer) = &program.events.fast_framer {
                scanner.events(bytes.with_slack, |cursor, progress, limit| {
                    let job = Job {
                        bodies: &program.events.bodies,
                        machine,
                        limit,
                        batch,
                        room,
                    };
                    fast_framer.frame(job, cursor, progress);
                });
            }
            if batch.len() >= room {
                return;
            }

            // The steps take the event that the fast framer has stopped at. It stops at every trigger.
            let event = scanner.event(bytes.content, |cursor, progress| {
                let frame = program.events.frame(machine, cursor, progress)?;
                Ok(Framed::new(frame, cursor.position()))
            });
            let Some(event) = event else {
                return;
            };
            batch.push(event);
            if program.events.bodies.by_index[event.class as usize].is_trigger {
                observe(program, machine, &event, observed);
            }
        }
    }
}

/// Adds what `event`, which `machine` has just framed, says about clocks to `observed`.
fn observe(program: &Program, machine: &Machine, event: &Framed, observed: &mut Vec<Observed>) {
    for trigger in &program.clocks.triggers {
        if trigger.class == event.class {
            observed.push(Observed {
                link: trigger.link,
                cycles: event.cycles,
                observation: trigger.read(&machine.shared_slots),
            });
        }
    }
}

fn required_uuid(trace: &TraceInfo) -> Option<[u8; 16]> {
    trace.metadata().packet_uuid().map(|uuid| uuid.0)
}

fn stream_class_index(trace: &TraceInfo, id: u64) -> Option<usize> {
    let classes = &trace.metadata().streams;
    classes.iter().position(|class| class.id == id)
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
        self.machine.packet = PacketInfo::default();
        self.machine.notes.clear();

        // All stream classes have the same packet header.
        let header = &self.trace.programs[0].packet_header;
        self.machine.run(header, cursor, progress)?;
        if let Some(id) = self.machine.packet.stream_class
            && id != self.class_id()
        {
            self.class = stream_class_index(&self.trace, id).ok_or(Fault::StreamClass(id))?;
        }

        self.machine.packet.context_start = cursor.position();
        let context = &self.trace.programs[self.class].packet_context;
        self.machine.run(context, cursor, progress)?;
        *info = self.machine.packet;
        Ok(())
    }

    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        self.machine.notes.clear();
        self.trace.programs[self.class]
            .events
            .frame(&mut self.machine, cursor, progress)
    }
}
