//! One file of a stream.
//!
//! babeltrace2 2.0 refuses time that steps back, so an event that was recorded late goes to another file, and readers put it
//! in its place. A clock that starts again is different: its times do not tell the order, which only one file can keep.

use tsdl_runtime::Io;
use tsdl_trace::{Packet, StreamWriter};

use crate::export::appender::Appender;

/// No event is recorded late by more than one part in so many of the clock's value, unless that is a very short time.
const LATENESS_PARTS: u64 = 64;
const SHORT_NANOSECONDS: i128 = 1_000_000;

pub struct Lane {
    pub writer: StreamWriter<Io<Appender>>,
    /// The latest time in the file.
    pub cycles: u64,
    /// Whether the clock has started again. The stream's other lanes then take nothing more.
    pub has_restarted: bool,
    /// The packet of the original that the last event came from.
    packet: Option<Packet>,
}

impl Lane {
    pub fn new(writer: StreamWriter<Io<Appender>>) -> Self {
        Self {
            writer,
            cycles: 0,
            has_restarted: false,
            packet: None,
        }
    }

    /// Whether something of `packet` that steps back to `cycles` of `clock` has to stay in this lane, the stream's first.
    pub fn must_restart(&self, packet: &Packet, clock: Option<usize>, cycles: u64) -> bool {
        let step = self.cycles - cycles;
        let is_short = clock.is_some_and(|clock| {
            let time = |cycles: u64| packet.trace().nanoseconds(clock, cycles);
            time(self.cycles) - time(cycles) < SHORT_NANOSECONDS
        });
        let parts = if is_short { 2 } else { LATENESS_PARTS };
        self.has_restarted || step > self.cycles / parts
    }

    /// Ends the open packet before time steps back, so that each packet's times hold its events.
    pub fn restart(&mut self, packet: &Packet) {
        self.writer.follow_packet(packet, self.cycles);
        self.has_restarted = true;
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
