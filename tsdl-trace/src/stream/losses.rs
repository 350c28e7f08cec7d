//! What the counters of two packets say was lost between them.

use tsdl_runtime::PacketInfo;

use crate::message::{Loss, Lost, Moment};
use crate::packet::Packet;

/// The losses before the end of `packet`, since the `previous` one of its stream.
pub fn between(
    previous: Option<&PacketInfo>,
    packet: &Packet,
    moment: impl Fn(u64) -> Option<Moment>,
) -> impl Iterator<Item = Loss> {
    let info = packet.info();
    // Where time starts again, as at a reboot, so do the counters.
    let previous = previous.filter(|previous| previous.begin <= info.begin);
    let loss = |kind, count, range: Option<(u64, u64)>| {
        let range = range
            .filter(|_| info.begin.and(info.end).is_some())
            .and_then(|(from, to)| Some([moment(from)?, moment(to.max(from))?]));
        Loss { kind, stream: packet.stream().clone(), count, range }
    };
    let events = info.discarded.and_then(|now| match previous {
        Some(previous) => {
            let count = now.since(previous.discarded?).filter(|&count| count > 0)?;
            Some(loss(Lost::Events, Some(count), previous.end.zip(info.end)))
        }
        // The counter may have started in packets that are not here, so it does not tell how many.
        None => (now.value > 0).then(|| loss(Lost::Events, None, info.begin.zip(info.end))),
    });
    let packets = previous.and_then(|previous| {
        let count = info.sequence?.since(previous.sequence?)?.checked_sub(1).filter(|&count| count > 0)?;
        Some(loss(Lost::Packets, Some(count), previous.end.zip(info.begin)))
    });
    events.into_iter().chain(packets)
}
