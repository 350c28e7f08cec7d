//! What the counters of two packets say was lost between them.

use tsdl_runtime::PacketInfo;

use crate::events::message::{Loss, Lost, Moment};
use crate::events::packet::Packet;

/// What it means if the first packet that is read of a stream is not packet 0.
#[derive(Clone, Copy)]
pub enum EarlierPackets {
    /// The earlier packets are no part of the input, as with one chunk of a rotated session.
    Outside,
    /// The packets from this sequence number on belong to the input, so any that are absent were lost.
    LostFrom(u64),
    /// Some of the earlier packets belong to the input and were lost, and their number is not known.
    SomeLost,
}

/// The losses that the first `packet` of a stream shows.
pub fn before_first(packet: &Packet, earlier: EarlierPackets) -> Vec<Loss> {
    let info = packet.info();
    let mut losses = Vec::new();
    let sequence = info.sequence.map_or(0, |sequence| sequence.value);
    match earlier {
        EarlierPackets::LostFrom(first) if sequence > first => {
            losses.push(loss(packet, Lost::Packets, Some(sequence - first), None));
        }
        EarlierPackets::SomeLost if sequence > 0 => {
            losses.push(loss(packet, Lost::Packets, None, None));
        }
        EarlierPackets::Outside | EarlierPackets::LostFrom(_) | EarlierPackets::SomeLost => {}
    }
    losses.extend(discarded_since_start(packet));
    for loss in &mut losses {
        loss.is_in_first_packet = true;
    }
    losses
}

/// The losses before the end of `packet`, since the `previous` one of its stream.
pub fn between(previous: &PacketInfo, packet: &Packet) -> Vec<Loss> {
    // Where time starts again, as at a reboot, so do the counters.
    if previous.begin > packet.info().begin {
        return Vec::from_iter(discarded_since_start(packet));
    }
    let mut losses = Vec::from_iter(discarded_since(previous, packet));
    losses.extend(packets_since(previous, packet));
    losses
}

fn discarded_since_start(packet: &Packet) -> Option<Loss> {
    let info = packet.info();
    let discarded = info.discarded.filter(|counter| counter.value > 0)?;
    // Unless this is packet 0, the counter may have started in packets that are not here.
    let is_packet_zero = info.sequence.is_some_and(|sequence| sequence.is_at_start());
    let count = is_packet_zero.then_some(discarded.value);
    Some(loss(packet, Lost::Events, count, info.begin.zip(info.end)))
}

fn discarded_since(previous: &PacketInfo, packet: &Packet) -> Option<Loss> {
    let info = packet.info();
    let count = info.discarded?.since(previous.discarded?)?;
    let cycles = previous.end.zip(info.end);
    (count > 0).then(|| loss(packet, Lost::Events, Some(count), cycles))
}

fn packets_since(previous: &PacketInfo, packet: &Packet) -> Option<Loss> {
    let info = packet.info();
    let step = info.sequence?.since(previous.sequence?)?;
    let cycles = previous.end.zip(info.begin);
    (step > 1).then(|| loss(packet, Lost::Packets, Some(step - 1), cycles))
}

/// A loss that `packet` shows, between two values of the stream's clock.
fn loss(packet: &Packet, kind: Lost, count: Option<u64>, cycles: Option<(u64, u64)>) -> Loss {
    Loss {
        kind,
        stream: packet.stream().clone(),
        count,
        range: cycles.and_then(|(from, to)| time_range(packet, from, to)),
        is_in_first_packet: false,
    }
}

fn time_range(packet: &Packet, from: u64, to: u64) -> Option<[Moment; 2]> {
    let info = packet.info();
    if info.begin.is_none() || info.end.is_none() {
        return None;
    }
    Some([moment(packet, from)?, moment(packet, to.max(from))?])
}

/// The moment at which the clock of `packet`'s stream read `cycles`, if the stream has a clock.
pub fn moment(packet: &Packet, cycles: u64) -> Option<Moment> {
    let clock = packet.trace().metadata().streams[packet.0.class].clock?;
    Some(Moment::new(packet.trace(), clock, cycles))
}
