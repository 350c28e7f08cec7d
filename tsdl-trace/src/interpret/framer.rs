//! The runtime's `Framer`, for any trace.

use std::sync::Arc;

use tsdl_runtime::internal::{Cursor, Format, Frame, Framer, Progress};
use tsdl_runtime::{Fault, PacketInfo};

use super::Program;
use super::steps::Machine;
use crate::info::TraceInfo;

/// The state of framing one stream. Each packet says which stream class it belongs to.
#[derive(Clone)]
pub struct Interpreter {
    pub trace: Arc<TraceInfo>,
    /// The index of the latest packet's stream class.
    pub class: usize,
    machine: Machine,
}

impl Interpreter {
    pub fn new(trace: Arc<TraceInfo>) -> Self {
        let machine = Machine { uuid: trace.metadata().uuid.map(|uuid| uuid.0), ..Machine::default() };
        Self { trace, class: 0, machine }
    }

    /// Goes on with more metadata.
    pub fn grow(&mut self, trace: Arc<TraceInfo>) {
        let id = self.trace.metadata().streams[self.class].id;
        self.class = trace.metadata().streams.iter().position(|stream| stream.id == id).unwrap_or(0);
        (self.machine.uuid, self.trace) = (trace.metadata().uuid.map(|uuid| uuid.0), trace);
    }

    pub fn shared(&self) -> &[u64] {
        &self.machine.shared
    }

    /// A framer for the events of the latest packet, with the program looked up once.
    #[inline]
    pub fn in_packet(&mut self) -> InPacket<'_> {
        InPacket { program: &self.trace.programs[self.class], machine: &mut self.machine }
    }
}

impl Framer for Interpreter {
    fn format(&self) -> Format {
        self.trace.programs[self.class].plan.format
    }

    fn packet(&mut self, cursor: &mut Cursor, progress: &mut Progress, info: &mut PacketInfo) -> Result<(), Fault> {
        self.machine.info = PacketInfo::default();
        self.machine.run(&self.trace.programs[0].packet_header, cursor, progress)?;
        if let Some(id) =
            self.machine.info.stream_class.filter(|&id| id != self.trace.metadata().streams[self.class].id)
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
        self.machine.run(&self.trace.programs[self.class].packet_context, cursor, progress)?;
        *info = self.machine.info;
        Ok(())
    }

    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        self.in_packet().event::<true>(cursor, progress)
    }
}

pub struct InPacket<'a> {
    pub program: &'a Program,
    machine: &'a mut Machine,
}

impl InPacket<'_> {
    #[inline(always)]
    pub fn event<const PADS: bool>(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        self.program.frame::<PADS>(self.machine, cursor, progress)
    }

    pub fn shared(&self) -> &[u64] {
        &self.machine.shared
    }
}
