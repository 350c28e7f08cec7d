//! Recognising the packets that a stream's parts hold more than once.

use std::collections::HashSet;

use tsdl_runtime::PacketInfo;

/// What tells a packet from the others of its stream.
#[derive(PartialEq, Eq, Hash)]
struct Fingerprint {
    begin: Option<u64>,
    end: Option<u64>,
    content_size: Option<u64>,
    sequence: Option<u64>,
}

fn sequence(info: &PacketInfo) -> Option<u64> {
    info.sequence.map(|sequence| sequence.value)
}

#[derive(Default)]
pub struct Repeats {
    /// The packets that a later part may hold again.
    repeatable: HashSet<Fingerprint>,
    /// Whether a further file of a followed stream has had no packet yet that the earlier files lacked.
    is_catching_up: bool,
    /// How many events of the latest packet have been read, and whether its file ended before the others.
    events_read: usize,
    is_cut: bool,
    /// How many of the next events were read from an earlier file, which held the first part of their packet.
    pub events_to_skip: usize,
}

impl Repeats {
    /// Notes that a followed stream goes on in a further file, which may be a copy of the last.
    pub fn note_further_file(&mut self) {
        self.is_catching_up = true;
    }

    pub fn note_events(&mut self, count: usize) {
        self.events_read = self.events_read.saturating_add(count);
    }

    /// Notes that a file has ended within the latest packet.
    pub fn note_cut(&mut self) {
        self.is_cut = true;
    }

    /// Notes that the packet `info` begins, and says whether all of it has been read before.
    ///
    /// The last packet that was read is `previous`, and the stream's next part begins at the cycles `next_part_begin`.
    pub fn begin_packet(
        &mut self,
        info: &PacketInfo,
        previous: Option<&PacketInfo>,
        next_part_begin: Option<u64>,
    ) -> bool {
        if self.overlaps_earlier_part(info, previous, next_part_begin) {
            return true;
        }
        let overtaken = previous.filter(|previous| {
            self.is_catching_up
                && sequence(info) <= sequence(previous)
                && info.begin <= previous.begin
        });
        match overtaken {
            Some(previous) if self.completes(previous, info) => {
                self.events_to_skip = self.events_read;
            }
            Some(_) => return true,
            None => {
                self.events_read = 0;
                self.events_to_skip = 0;
            }
        }
        self.is_catching_up = false;
        self.is_cut = false;
        false
    }

    /// Whether `info` is the `previous` packet again, and may have events that were not there before.
    fn completes(&self, previous: &PacketInfo, info: &PacketInfo) -> bool {
        let is_same = sequence(info) == sequence(previous) && info.begin == previous.begin;
        is_same && (self.is_cut || info.content_size > previous.content_size)
    }

    /// Whether an earlier part held this very packet, as consecutive snapshots of a ring buffer do.
    fn overlaps_earlier_part(
        &mut self,
        info: &PacketInfo,
        previous: Option<&PacketInfo>,
        next_part_begin: Option<u64>,
    ) -> bool {
        let fingerprint = Fingerprint {
            begin: info.begin,
            end: info.end,
            content_size: info.content_size,
            sequence: sequence(info),
        };
        let is_known = self.repeatable.contains(&fingerprint);
        let is_in_next_part = next_part_begin.is_some() && next_part_begin <= info.begin;
        if info.stream_instance.is_some() && is_in_next_part {
            self.repeatable.insert(fingerprint);
        }
        let is_no_later = previous.is_some_and(|previous| info.begin <= previous.begin);
        // Packets that have no number and take no time may all look alike.
        let is_distinctive = info.sequence.is_some() || info.begin != info.end;
        is_known && is_no_later && is_distinctive
    }
}
