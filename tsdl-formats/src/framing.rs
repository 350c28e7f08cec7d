//! The packet and event headers of the traces that this crate makes. They can tell any id and any time.

use tsdl_metadata::declarations::{FieldType, Member};
use tsdl_metadata::model::{ByteOrder, Integer, Role};

/// An unsigned little-endian integer.
pub fn unsigned(bits: u32) -> FieldType {
    FieldType::integer(Integer::unsigned(bits, ByteOrder::Little))
}

/// An unsigned member that has `role`. So that the trace can be printed, `name` is the one that CTF 1.8 has for that.
pub fn special(name: &str, bits: u32, role: Role) -> Member {
    Member::new(name, unsigned(bits)).with_role(role)
}

fn timestamp(name: &str, role: Role, clock: usize) -> Member {
    let integer = Integer {
        clock: Some(clock),
        ..Integer::unsigned(64, ByteOrder::Little)
    };
    Member::new(name, FieldType::integer(integer)).with_role(role)
}

/// The sizes of a packet and, if its stream counts a `clock`, its first and last time.
pub fn packet_bounds(clock: Option<usize>) -> Vec<Member> {
    let mut members = vec![
        special("packet_size", 64, Role::PacketSize),
        special("content_size", 64, Role::ContentSize),
    ];
    if let Some(clock) = clock {
        members.push(timestamp("timestamp_begin", Role::Begin, clock));
        members.push(timestamp("timestamp_end", Role::End, clock));
    }
    members
}

/// An id of `id_bits` bits and, if the stream counts a `clock`, a timestamp.
pub fn event_header(id_bits: u32, clock: Option<usize>) -> Vec<Member> {
    let mut members = vec![special("id", id_bits, Role::EventId)];
    if let Some(clock) = clock {
        members.push(timestamp("timestamp", Role::Timestamp, clock));
    }
    members
}
