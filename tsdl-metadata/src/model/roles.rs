//! Several roles on one field.

use super::Role;

/// Every role. A set has a bit for each.
const ROLES: [Role; 15] = [
    Role::Magic,
    Role::Uuid,
    Role::StreamClass,
    Role::StreamInstance,
    Role::PacketSize,
    Role::ContentSize,
    Role::Begin,
    Role::End,
    Role::Discarded,
    Role::Sequence,
    Role::Compression,
    Role::Encryption,
    Role::EventId,
    Role::Timestamp,
    Role::Padding,
];

/// A set of roles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RoleSet(u16);

impl RoleSet {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, role: Role) -> bool {
        self.0 & bit(role) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Role> {
        let candidates = if self.is_empty() { &[] } else { &ROLES[..] };
        candidates
            .iter()
            .copied()
            .filter(move |&role| self.contains(role))
    }
}

fn bit(role: Role) -> u16 {
    1 << role as u16
}

impl FromIterator<Role> for RoleSet {
    fn from_iter<I: IntoIterator<Item = Role>>(roles: I) -> Self {
        Self(roles.into_iter().fold(0, |bits, role| bits | bit(role)))
    }
}
