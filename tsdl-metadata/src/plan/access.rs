//! How a decoder without generated code gets at each field.

use std::collections::HashMap;

use crate::model::{ByteOrder, Field, Integer, Slot, Type};

/// The cheapest way to a field's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// An unsigned little-endian integer of so many bits, at most 64, that starts on a byte.
    Unsigned(u8),
    /// The same, signed.
    Signed(u8),
    /// A length or a tag, or one of its users, where one register can carry the value: all its users are its
    /// neighbours, and no other such length or tag lies among them.
    Near,
    /// Any other field.
    General,
}

impl Access {
    pub(crate) fn of(ty: &Type, alignment: u32) -> Self {
        match *ty {
            Type::Integer(Integer {
                bits: bits @ ..=64,
                order: ByteOrder::Little,
                signed,
                ..
            }) if alignment >= 8 => {
                if signed {
                    Self::Signed(bits as u8)
                } else {
                    Self::Unsigned(bits as u8)
                }
            }
            _ => Self::General,
        }
    }
}

/// Finds the [`Access::Near`] fields among the members of a struct. All their users must be known.
pub(crate) fn mark_near(members: &mut [Field]) {
    if members.iter().all(|member| member.local_slot.is_none()) {
        return;
    }
    let mut users = HashMap::<_, Vec<_>>::new();
    for (index, reference) in members
        .iter()
        .enumerate()
        .filter_map(|(index, member)| Some((index, member.reference()?)))
    {
        users.entry(reference.slot).or_default().push(index);
    }
    let mut last_user = None;
    for index in 0..members.len() {
        let Some(users) = members[index]
            .local_slot
            .and_then(|slot| users.get(&Slot::Local(slot)))
        else {
            continue;
        };
        if last_user < Some(index) && users.len() == members[index].users as usize {
            last_user = users.last().copied();
            users
                .iter()
                .chain([&index])
                .for_each(|&near| members[near].access = Access::Near);
        }
    }
}
