//! What the counters of two packets say was lost between them.

use tsdl_runtime::PacketInfo;

use crate::events::message::{Loss, Lost, Moment};
use crate::events::packet::Packet;

/// The losses before the end of `packet`, since the `previous` one of its stream.
pub fn between(
    previous: Option<&PacketInfo>,
    packet: &Packet,
    moment: impl Fn(u64) -> Option<Moment>,
) -> impl Iterator<Item = Loss> {
    let info = packet.info();
    let is_in_first_packet = previous.is_none();
    // Where time starts again, as at a reboot, so do the counters.
    let previous = previous.filter(|previous| previous.begin <= info.begin);
    let loss = |kind, count, range: Option<(u64, u64)>| {
        let range = range
            .filter(|_| info.begin.and(info.end).is_some())
            .and_then(|(from, to)| Some([moment(from)?, moment(to.max(from))?]));
        Loss {
            kind,
            stream: packet.stream().clone(),
            count,
            range,
            is_in_first_packet,
        }
    };
    let events = info.discarded.and_then(|now| match previous {
        Some(previous) => {
            let count = now.since(previous.discarded?).filter(|&count| count > 0)?;
            Some(loss(Lost::Events, Some(count), previous.end.zip(info.end)))
        }
        None => {
            // Unless this is packet 0, the counter may have started in packets that are not here.
            let count = info
                .sequence
                .is_some_and(|sequence| sequence.is_at_start())
                .then_some(now.value);
            (now.value > 0).then(|| loss(Lost::Events, count, info.begin.zip(info.end)))
        }
    });
    let packets = previous.and_then(|previous| {
        let count = info
            .sequence?
            .since(previous.sequence?)?
            .checked_sub(1)
            .filter(|&count| count > 0)?;
        Some(loss(
            Lost::Packets,
            Some(count),
            previous.end.zip(info.begin),
        ))
    });
    events.into_iter().chain(packets)
}
