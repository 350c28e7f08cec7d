//! One file of a stream. Other tools refuse time that steps back, so an event that does goes to another file.

use tsdl_runtime::Io;
use tsdl_trace::{Packet, StreamWriter};

use crate::export::appender::Appender;

pub struct Lane {
    pub writer: StreamWriter<Io<Appender>>,
    /// The latest time in the file.
    pub cycles: u64,
    /// The packet of the original that the last event came from.
    packet: Option<Packet>,
}

impl Lane {
    pub fn new(writer: StreamWriter<Io<Appender>>) -> Self {
        Self {
            writer,
            cycles: 0,
            packet: None,
        }
    }

    /// Prepares for something of `packet` that happens at `cycles`.
    #[inline(always)]
    pub fn advance(&mut self, packet: &Packet, cycles: u64) {
        if !self
            .packet
            .as_ref()
            .is_some_and(|current| current.is(packet))
        {
            self.enter(packet, cycles);
        }
        self.cycles = cycles;
    }

    /// Goes on with the events of `packet`, in a new packet if its data differs from that of the last.
    #[cold]
    fn enter(&mut self, packet: &Packet, cycles: u64) {
        if self.packet.as_ref().map(packet_data) != Some(packet_data(packet)) {
            self.writer.follow_packet(packet, cycles);
        }
        self.packet = Some(packet.clone());
    }
}

/// The values of those fields of `packet` that a copy keeps, as text to compare.
fn packet_data(packet: &Packet) -> String {
    let members = packet.header().into_iter().chain(packet.context());
    let data = members.filter(|(member, _)| member.outlives_framing());
    format!("{:?}", data.map(|(_, value)| value).collect::<Vec<_>>())
}
