//! Fields. Each scope is a tree of its own, with aliases expanded.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use super::roles::RoleSet;
use super::{
    ByteOrder, Integer, Length, Name, Packing, Reference, Role, Slot, Struct, Type, ValueRange,
};

/// A scope, a member of a struct, an option of a variant, or the element of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub(crate) name: Name,
    /// Its type.
    pub ty: Type,
    /// What it means to the format.
    pub role: Option<Role>,
    /// What else it means. Only CTF 2 can give a field several roles.
    pub(crate) further_roles: RoleSet,
    /// Its alignment in bits. A variant has none of its own: each option aligns itself.
    pub alignment: u32,
    /// Its size in bits, unless that depends on data.
    pub size: Option<u64>,
    /// The [`Slot::Local`] that keeps its value for its own scope.
    pub local_slot: Option<u32>,
    /// The [`Slot::Shared`] that keeps its value for later scopes.
    pub shared_slot: Option<u32>,
    /// How many sequences and variants refer to it or, for a struct, from outside to a field within it.
    pub users: u32,
    /// Whether it, or a field within it, takes a length or a tag from outside it.
    pub reads_outside: bool,
    /// How a decoder without generated code gets at it.
    pub access: Access,
}

/// The cheapest way to a field's value, as the plan finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// An unsigned little-endian integer of so many bits, at most 64, that starts on a byte.
    Unsigned(u8),
    /// A signed little-endian integer of so many bits, at most 64, that starts on a byte.
    Signed(u8),
    /// A length or a tag, or one of its users, where one register can carry the value: all its users are its
    /// neighbours, and no other such length or tag lies among them.
    Near,
    /// Any other field.
    General,
}

impl Field {
    /// A struct with no members, which stands for a scope that is not declared.
    pub fn empty() -> &'static Self {
        static EMPTY: LazyLock<Field> = LazyLock::new(|| Field {
            name: Name::default(),
            ty: Type::Struct(Struct {
                name: None,
                members: Vec::new(),
            }),
            role: None,
            further_roles: RoleSet::default(),
            alignment: 1,
            size: Some(0),
            local_slot: None,
            shared_slot: None,
            users: 0,
            reads_outside: false,
            access: Access::General,
        });
        &EMPTY
    }

    /// Its name. That of a scope, or of the element of an array, is empty.
    #[inline]
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// Its name as the metadata spells it, for messages.
    pub fn spelling(&self) -> &str {
        self.name.spelling()
    }

    /// Its members, if it is a struct.
    #[inline]
    pub fn members(&self) -> &[Self] {
        if let Type::Struct(inner) = &self.ty {
            &inner.members
        } else {
            &[]
        }
    }

    /// Its member called `name`.
    pub fn member(&self, name: &str) -> Option<&Self> {
        self.members().iter().find(|member| member.name() == name)
    }

    /// All that it means to the format: its [`role`](Self::role), and then any others.
    pub fn roles(&self) -> impl Iterator<Item = Role> + use<> {
        self.role.into_iter().chain(self.further_roles.iter())
    }

    /// Whether `role` is among its roles.
    pub fn has_role(&self, role: Role) -> bool {
        self.role == Some(role) || self.further_roles.contains(role)
    }

    /// Whether it, or any field within it, has `role`.
    pub fn holds_role(&self, role: Role) -> bool {
        self.any(&|field| field.has_role(role))
    }

    /// Its member that has `role`.
    pub fn member_with(&self, role: Role) -> Option<&Self> {
        self.members().iter().find(|member| member.has_role(role))
    }

    /// Its integer type, if it is an integer, an enumeration, a truth value or a bit map.
    #[inline]
    pub fn integer(&self) -> Option<&Integer> {
        match &self.ty {
            Type::Integer(integer) | Type::Boolean(integer) => Some(integer),
            Type::BitMap(map) => Some(&map.container),
            Type::Enumeration(enumeration) => Some(&enumeration.container),
            Type::Float(_)
            | Type::String
            | Type::Text(_)
            | Type::WideText(_)
            | Type::Blob(_)
            | Type::Array(_)
            | Type::Struct(_)
            | Type::Variant(_) => None,
        }
    }

    /// Its integer type, if it has one of at most 64 bits.
    #[inline]
    pub fn word(&self) -> Option<&Integer> {
        self.integer().filter(|integer| integer.bits <= 64)
    }

    /// Whether it is a number whose bits lie in the opposite order to the one that goes with its byte order.
    pub fn is_reversed(&self) -> bool {
        match &self.ty {
            Type::Float(float) => float.is_reversed,
            _ => self
                .integer()
                .is_some_and(|integer| integer.packing == Packing::Reversed),
        }
    }

    /// Its integer type, if that has a variable length.
    pub fn variable_integer(&self) -> Option<&Integer> {
        self.integer()
            .filter(|integer| integer.packing == Packing::Variable)
    }

    /// Its width and byte order, if it is a number of a fixed size.
    pub fn scalar(&self) -> Option<(u32, ByteOrder)> {
        if let Type::Float(float) = &self.ty {
            return Some((float.bits(), float.order));
        }
        let integer = self.integer().filter(|_| self.size.is_some())?;
        Some((integer.bits, integer.order))
    }

    /// Its length, if it is an array, a sequence, a BLOB, or text that no NUL ends.
    pub fn length(&self) -> Option<&Length> {
        match &self.ty {
            Type::Text(length) => Some(length),
            Type::WideText(text) => text.length.as_ref(),
            Type::Blob(blob) => Some(&blob.length),
            Type::Array(array) => Some(&array.length),
            Type::Integer(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Enumeration(_)
            | Type::Float(_)
            | Type::String
            | Type::Struct(_)
            | Type::Variant(_) => None,
        }
    }

    /// The length or tag that it depends on itself.
    pub fn reference(&self) -> Option<&Reference> {
        if let Type::Variant(variant) = &self.ty {
            return Some(&variant.tag);
        }
        match self.length()? {
            Length::Field(reference) => Some(reference),
            Length::Fixed(_) => None,
        }
    }

    /// The slots that keep its value.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let local = self.local_slot.map(Slot::Local);
        let shared = self.shared_slot.map(Slot::Shared);
        local.into_iter().chain(shared)
    }

    /// Its members, options or element.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (fields, choices): (&[Self], &[_]) = match &self.ty {
            Type::Struct(inner) => (&inner.members, &[]),
            Type::Array(array) => (std::slice::from_ref(&array.element), &[]),
            Type::Variant(variant) => (&[], &variant.choices),
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Float(_)
            | Type::String
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Text(_)
            | Type::WideText(_)
            | Type::Blob(_) => (&[], &[]),
        };
        let options = choices.iter().map(|choice| &choice.field);
        fields.iter().chain(options)
    }

    /// Calls `visit` on it and on every field within it, in order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    /// Whether `test` holds for it or for any field within it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// For each member of this struct that is a length or a tag which its one user determines, the index of that user.
    ///
    /// Generated structs leave such members out.
    pub fn derived_members(&self) -> Vec<Option<usize>> {
        let members = self.members();
        let users_by_slot: HashMap<Slot, usize> = members
            .iter()
            .enumerate()
            .filter_map(|(index, member)| Some((member.reference()?.slot, index)))
            .collect();
        let determining_user = |member: &Self| {
            if member.users != 1 || member.role.is_some() {
                return None;
            }
            let user = *users_by_slot.get(&Slot::Local(member.local_slot?))?;
            members[user].determines_reference().then_some(user)
        };
        members.iter().map(determining_user).collect()
    }

    /// Whether the value of this sequence or variant tells its length or tag.
    fn determines_reference(&self) -> bool {
        let Type::Variant(variant) = &self.ty else {
            return true;
        };
        let values: Option<HashSet<_>> = variant
            .choices
            .iter()
            .map(|choice| ValueRange::only_value(&choice.ranges))
            .collect();
        let has_one_value_each = values.is_some_and(|values| values.len() == variant.choices.len());
        // A writer chooses among the forms of a header itself, so their tag does not follow from the caller's value.
        (has_one_value_each || variant.tag.is_boolean) && self.is_data()
    }

    /// Whether it has a role that framing must look at.
    pub fn has_meaning(&self) -> bool {
        self.role.is_some_and(|role| role != Role::Padding)
    }

    /// Whether nothing in it has a role that framing must look at, so that a copy under other framing keeps it.
    pub fn is_data(&self) -> bool {
        !self.any(&Self::has_meaning)
    }

    /// Whether it holds both fields that frame and others, as a variant in an event header may.
    pub fn mixes_data(&self) -> bool {
        // The bytes of a UUID have no role of their own, so the search ends at a field that has one.
        fn holds_value(field: &Field) -> bool {
            let is_value = !matches!(field.ty, Type::Struct(_) | Type::Variant(_));
            field.role.is_none() && (is_value || field.children().any(holds_value))
        }
        !self.is_data() && holds_value(self)
    }

    /// Whether a copy under other framing keeps this member of a packet's header or context, as plain data.
    pub fn outlives_framing(&self) -> bool {
        self.is_data() || self.users > 0 || self.mixes_data()
    }

    /// The slots that it reads and does not fill itself, in order.
    pub fn outer_slots(&self) -> Vec<Slot> {
        let mut read = BTreeSet::new();
        let mut filled = BTreeSet::new();
        self.walk(&mut |field| {
            if let Some(reference) = field.reference() {
                read.insert(reference.slot);
            }
            filled.extend(field.slots());
        });
        read.difference(&filled).copied().collect()
    }
}

/// The changes that resolving makes. Nothing outside this crate makes them, so a model stays consistent.
impl Field {
    pub(crate) fn members_mut(&mut self) -> &mut [Self] {
        if let Type::Struct(inner) = &mut self.ty {
            &mut inner.members
        } else {
            &mut []
        }
    }

    /// Calls `visit` on it and on every field within it, in order.
    pub(crate) fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match &mut self.ty {
            Type::Array(array) => array.element.walk_mut(visit),
            Type::Struct(inner) => {
                for member in &mut inner.members {
                    member.walk_mut(visit);
                }
            }
            Type::Variant(variant) => {
                for choice in &mut variant.choices {
                    choice.field.walk_mut(visit);
                }
            }
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Float(_)
            | Type::String
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Text(_)
            | Type::WideText(_)
            | Type::Blob(_) => {}
        }
    }

    /// Gives it these roles. A size that is both that of the packet and that of its content only needs to be the first.
    pub(crate) fn set_roles(&mut self, roles: RoleSet) {
        let is_implied =
            |role: &Role| *role == Role::ContentSize && roles.contains(Role::PacketSize);
        let mut needed = roles.iter().filter(|role| !is_implied(role));
        self.role = needed.next();
        self.further_roles = needed.collect();
    }

    /// The length or tag that it depends on itself.
    pub(crate) fn reference_mut(&mut self) -> Option<&mut Reference> {
        let length = match &mut self.ty {
            Type::Variant(variant) => return Some(&mut variant.tag),
            Type::Text(length) => length,
            Type::WideText(text) => text.length.as_mut()?,
            Type::Blob(blob) => &mut blob.length,
            Type::Array(array) => &mut array.length,
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Float(_)
            | Type::String
            | Type::Struct(_) => return None,
        };
        match length {
            Length::Field(reference) => Some(reference),
            Length::Fixed(_) => None,
        }
    }

    /// Maps it to the clock at an index, or to none, if it is an integer or an enumeration.
    pub(crate) fn map_to(&mut self, clock: Option<usize>) {
        if let Type::Integer(integer) = &mut self.ty {
            integer.clock = clock;
        } else if let Type::Enumeration(enumeration) = &mut self.ty
            && enumeration.container.clock != clock
        {
            Arc::make_mut(enumeration).container.clock = clock;
        }
    }
}
