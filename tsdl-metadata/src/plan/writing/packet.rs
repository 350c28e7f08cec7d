//! The value of each member of a packet's header and context.

use crate::model::{Field, Role};
use crate::plan::LATE_ROLES;

/// What a writer puts in a member of a packet's header or context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PacketValue {
    /// Whatever the writer's caller gives.
    Given,
    /// The magic number.
    Magic,
    /// The trace's UUID.
    Uuid,
    /// The id of the stream class, which must fit.
    StreamClass,
    /// The id of the stream, which the caller chooses and which must fit.
    StreamInstance,
    /// The low bits of the time at which the packet opens.
    Time,
    /// The low bits of the packet's number.
    Sequence,
    /// The value for the role at this index of [`LATE_ROLES`]. The writer notes its position, to change it later.
    Late(usize),
    /// Zero, which says that the packet is neither compressed nor encrypted.
    Zero,
    /// Bits that mean nothing.
    Padding,
}

impl PacketValue {
    /// What a writer puts in `member`.
    pub fn of(member: &Field) -> Self {
        let Some(role) = member.role else {
            return Self::Given;
        };
        match role {
            Role::Magic => Self::Magic,
            Role::Uuid => Self::Uuid,
            Role::StreamClass => Self::StreamClass,
            Role::StreamInstance => Self::StreamInstance,
            Role::Begin | Role::Timestamp => Self::Time,
            Role::Sequence => Self::Sequence,
            Role::End | Role::Discarded | Role::ContentSize | Role::PacketSize => {
                let index = LATE_ROLES.iter().position(|&late| late == role);
                index.map_or(Self::Zero, Self::Late)
            }
            Role::Compression | Role::Encryption => Self::Zero,
            Role::Padding => Self::Padding,
            // This role only means something in an event's header.
            Role::EventId => Self::Given,
        }
    }
}

/// The width of the first [`PacketValue::Time`] in `scope`, a packet's header or context.
///
/// A reader sets its clock from that field, so a packet can only open at a time that the field reaches.
pub fn packet_time_bits(scope: &Field) -> Option<u32> {
    let is_time = |member: &&Field| PacketValue::of(member) == PacketValue::Time;
    let first_time = scope.members().iter().find(is_time)?;
    Some(first_time.integer()?.bits)
}

/// Whether a writer can fill in the special fields of `scope`, a packet's header or context.
///
/// Each must be a member of the scope itself, with one role. One that changes while the packet is open must also be the
/// only one with its role, and be stored plainly.
pub fn is_writable_in_packet(scope: &Field) -> bool {
    let members = scope.members();
    // A timestamp within a member is the caller's to give, like one in a payload.
    let frames = |field: &Field| field.has_meaning() && field.role != Some(Role::Timestamp);
    members.iter().all(|member| {
        let is_only_plain_one = || {
            let namesakes = members.iter().filter(|other| other.role == member.role);
            namesakes.count() == 1 && member.size.is_some() && !member.is_reversed()
        };
        let is_late = matches!(PacketValue::of(member), PacketValue::Late(_));
        member.further_roles.is_empty()
            && !member.children().any(|child| child.any(&frames))
            && (!is_late || is_only_plain_one())
    })
}

#[cfg(test)]
mod tests {
    use super::PacketValue::*;
    use super::*;
    use crate::Source;

    fn values(scope: &Field) -> Vec<PacketValue> {
        scope.members().iter().map(PacketValue::of).collect()
    }

    #[test]
    fn each_member_gets_the_value_of_its_role() {
        let text = "
            typealias integer { size = 8; } := u8;
            typealias integer { size = 32; } := u32;
            trace {
                byte_order = le;
                packet.header := struct { u32 magic; u8 uuid[16]; u8 stream_id; u8 stream_instance_id; };
            };
            stream {
                packet.context := struct {
                    u8 cpu_id; u32 timestamp_begin; u8 packet_seq_num; u8 compression_scheme;
                    u32 timestamp_end; u8 events_discarded; u32 content_size; u32 packet_size;
                };
            };";
        let parsed = Source::from_bytes("metadata", text.as_bytes()).parse();
        let metadata = parsed.unwrap().metadata;
        let header = metadata.packet_header.as_ref().unwrap();
        let context = metadata.streams[0].packet_context.as_ref().unwrap();

        assert_eq!(values(header), [Magic, Uuid, StreamClass, StreamInstance]);
        assert_eq!(values(context)[..4], [Given, Time, Sequence, Zero]);
        assert_eq!(values(context)[4..], [Late(0), Late(1), Late(2), Late(3)]);
        assert_eq!(packet_time_bits(header), None);
        assert_eq!(packet_time_bits(context), Some(32));
    }
}
