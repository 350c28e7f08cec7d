//! How a decoder without generated code gets at each field.

use std::collections::HashMap;

use crate::model::{Access, ByteOrder, Field, Metadata, Packing, Slot, Type};

/// The way to a field of the type `ty` that is no length or tag, and uses none.
pub(super) fn direct_access(ty: &Type, alignment: u32) -> Access {
    let Type::Integer(integer) = ty else {
        return Access::General;
    };
    let is_plain_word = integer.bits <= 64 && integer.packing == Packing::Plain;
    if !is_plain_word || integer.order != ByteOrder::Little || alignment < 8 {
        Access::General
    } else if integer.signed {
        Access::Signed(integer.bits as u8)
    } else {
        Access::Unsigned(integer.bits as u8)
    }
}

/// Finds the [`Access::Near`] fields of every scope. The users of all lengths and tags must have been counted.
pub(crate) fn mark_near_fields(metadata: &mut Metadata) {
    let of_streams = metadata
        .streams
        .iter_mut()
        .flat_map(|stream| stream.scopes_mut());
    for scope in metadata.packet_header.iter_mut().chain(of_streams) {
        scope.walk_mut(&mut |field| mark_near_members(field.members_mut()));
    }
}

fn mark_near_members(members: &mut [Field]) {
    if members.iter().all(|member| member.local_slot.is_none()) {
        return;
    }
    let mut users_by_slot = HashMap::<Slot, Vec<usize>>::new();
    for (index, member) in members.iter().enumerate() {
        if let Some(reference) = member.reference() {
            users_by_slot.entry(reference.slot).or_default().push(index);
        }
    }
    // One register carries a value from its field to its last user, and is not free before that.
    let mut register_is_free_from = 0;
    for index in 0..members.len() {
        let slot = members[index].local_slot.map(Slot::Local);
        let Some(users) = slot.and_then(|slot| users_by_slot.get(&slot)) else {
            continue;
        };
        let has_only_neighbours = users.len() == members[index].users as usize;
        if index >= register_is_free_from && has_only_neighbours {
            members[index].access = Access::Near;
            for &user in users {
                members[user].access = Access::Near;
                register_is_free_from = user + 1;
            }
        }
    }
}
