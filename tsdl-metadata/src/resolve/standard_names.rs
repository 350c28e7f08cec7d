//! The roles that CTF 1.8 gives to fields by their names. This is the last look at names.

use super::roles::{can_be_uuid, mapped_clock};
use crate::model::{Field, Metadata, Role};

pub fn assign_roles(metadata: &mut Metadata) {
    if let Some(header) = &mut metadata.packet_header {
        for member in header.members_mut() {
            member.role = member.role.or(packet_header_role(member));
        }
    }
    for stream in &mut metadata.streams {
        if let Some(context) = &mut stream.packet_context {
            assign_in_packet_context(context);
        }
        if let Some(header) = &mut stream.header {
            header.walk_mut(&mut |field| field.role = field.role.or(event_header_role(field)));
        }
    }
}

/// The field's name, if it is an integer that can have a role.
fn integer_name(field: &Field) -> Option<&str> {
    field.word().map(|_| field.name())
}

fn packet_header_role(member: &Field) -> Option<Role> {
    if member.name() == "uuid" && can_be_uuid(member) {
        return Some(Role::Uuid);
    }
    match integer_name(member)? {
        "magic" if member.size == Some(32) => Some(Role::Magic),
        "stream_id" => Some(Role::StreamClass),
        "stream_instance_id" => Some(Role::StreamInstance),
        _ => None,
    }
}

/// Gives each role to the first member whose name asks for it.
fn assign_in_packet_context(context: &mut Field) {
    let members = context.members_mut();
    let mut taken: Vec<Role> = members.iter().filter_map(|member| member.role).collect();
    for member in members {
        if let Some(role) = packet_context_role(member)
            && !taken.contains(&role)
        {
            member.role = Some(role);
            taken.push(role);
        }
    }
}

fn packet_context_role(member: &Field) -> Option<Role> {
    let counts_a_clock = mapped_clock(member).is_some();
    match integer_name(member)? {
        "packet_size" => Some(Role::PacketSize),
        "content_size" => Some(Role::ContentSize),
        "events_discarded" => Some(Role::Discarded),
        "packet_seq_num" => Some(Role::Sequence),
        "compression_scheme" => Some(Role::Compression),
        "encryption_scheme" => Some(Role::Encryption),
        "timestamp_begin" => Some(Role::Begin),
        "timestamp_end" => Some(Role::End),
        name if counts_a_clock && name.ends_with("_begin") => Some(Role::Begin),
        name if counts_a_clock && name.ends_with("_end") => Some(Role::End),
        _ => None,
    }
}

fn event_header_role(field: &Field) -> Option<Role> {
    match integer_name(field)? {
        "id" => Some(Role::EventId),
        "timestamp" => Some(Role::Timestamp),
        _ => None,
    }
}
