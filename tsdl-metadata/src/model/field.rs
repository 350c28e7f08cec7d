//! Fields and their types. Each scope is a tree of its own, with aliases expanded.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use super::{ByteOrder, Enumeration, Float, Integer, Role, ValueRange};
use crate::plan::{self, Access};

/// A scope, a member of a struct, an option of a variant, or the element of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    spelling: Box<str>,
    /// Whether the name is the spelling without its leading underscore.
    pub(crate) escaped: bool,
    /// Its type.
    pub ty: Type,
    /// What it means to the format.
    pub role: Option<Role>,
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

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// An integer.
    Integer(Integer),
    /// An integer with labels.
    Enumeration(Arc<Enumeration>),
    /// A floating-point number.
    Float(Float),
    /// Text that a NUL ends.
    String,
    /// An array or a sequence of characters.
    Text(Length),
    /// Any other array or sequence.
    Array(Box<Array>),
    /// A struct.
    Struct(Struct),
    /// A variant.
    Variant(Box<Variant>),
}

/// An array or a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The number of elements.
    pub length: Length,
    /// Each of them.
    pub element: Field,
}

/// The number of elements of an array or a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// That of an array.
    Fixed(u64),
    /// That of a sequence.
    Field(Reference),
}

/// A sequence's length or a variant's tag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    /// Where its value is kept.
    pub slot: Slot,
    /// Whether its type is signed.
    pub signed: bool,
    /// The highest value of its type.
    pub highest: u64,
    /// A path to it, as TSDL spells one.
    pub path: Box<str>,
}

/// A numbered place for the value of a length or a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// For a field in the same scope. Each scope counts from 0.
    Local(u32),
    /// For a field in an earlier scope. The whole trace shares the count.
    Shared(u32),
}

/// A struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// The name that it was declared with.
    pub name: Option<Arc<str>>,
    /// Its members.
    pub members: Vec<Field>,
}

/// A variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The name that it was declared with.
    pub name: Option<Arc<str>>,
    /// The enumeration field that selects an option.
    pub tag: Reference,
    /// The options that the tag can select, at least one. Where their ranges overlap, the first counts.
    pub choices: Vec<Choice>,
}

/// An option of a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    /// The tag's values that select it.
    pub ranges: Vec<ValueRange>,
    /// What it holds.
    pub field: Field,
}

impl Variant {
    /// The index of the option for a tag, whose sign is extended to 64 bits.
    #[inline]
    pub fn select(&self, tag: u64) -> Option<usize> {
        self.choices
            .iter()
            .position(|choice| choice.ranges.iter().any(|range| range.contains_word(tag)))
    }
}

impl Field {
    /// A field spelt `spelling`, aligned to `alignment` bits or to what its type needs, if that is more.
    pub fn new(spelling: &str, ty: Type, alignment: u32) -> Self {
        let (natural_alignment, size) = plan::measure(&ty);
        let alignment = alignment.max(natural_alignment);
        let mut field = Self {
            access: Access::of(&ty, alignment),
            spelling: spelling.into(),
            escaped: spelling.starts_with('_'),
            ty,
            role: None,
            alignment,
            size,
            local_slot: None,
            shared_slot: None,
            users: 0,
            reads_outside: false,
        };
        field.reads_outside = field.reference().is_some()
            || (field.children().any(|child| child.reads_outside)
                && !field.outer_slots().is_empty());
        field
    }

    /// A struct with no members, which stands for a scope that is not declared.
    pub fn empty() -> &'static Self {
        static EMPTY: LazyLock<Field> = LazyLock::new(|| {
            Field::new(
                "",
                Type::Struct(Struct {
                    name: None,
                    members: Vec::new(),
                }),
                1,
            )
        });
        &EMPTY
    }

    /// Its name: the spelling without one leading underscore, unless a neighbour would then have the same.
    #[inline]
    pub fn name(&self) -> &str {
        &self.spelling[usize::from(self.escaped)..]
    }

    /// The same field, spelt otherwise.
    pub fn renamed(&self, spelling: &str) -> Self {
        Self {
            spelling: spelling.into(),
            escaped: spelling.starts_with('_'),
            ..self.clone()
        }
    }

    /// Maps it to the clock at an index, or to none, if it is an integer or an enumeration.
    pub fn map_to(&mut self, clock: Option<usize>) {
        match &mut self.ty {
            Type::Integer(integer) => integer.clock = clock,
            Type::Enumeration(enumeration) if enumeration.container.clock != clock => {
                Arc::make_mut(enumeration).container.clock = clock
            }
            _ => {}
        }
    }

    /// Its name as the metadata spells it.
    pub fn spelling(&self) -> &str {
        &self.spelling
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

    /// Its members, to change them.
    pub fn members_mut(&mut self) -> &mut [Self] {
        if let Type::Struct(inner) = &mut self.ty {
            &mut inner.members
        } else {
            &mut []
        }
    }

    /// Its member called `name`.
    pub fn member(&self, name: &str) -> Option<&Self> {
        self.members().iter().find(|member| member.name() == name)
    }

    /// Its member that has `role`.
    pub fn member_with(&self, role: Role) -> Option<&Self> {
        self.members()
            .iter()
            .find(|member| member.role == Some(role))
    }

    /// Its integer type, if it is an integer or an enumeration.
    #[inline]
    pub fn integer(&self) -> Option<&Integer> {
        match &self.ty {
            Type::Integer(integer) => Some(integer),
            Type::Enumeration(enumeration) => Some(&enumeration.container),
            _ => None,
        }
    }

    /// Its width and byte order, if it is a number.
    pub fn scalar(&self) -> Option<(u32, ByteOrder)> {
        match &self.ty {
            Type::Float(float) => Some((float.bits(), float.order)),
            _ => self.integer().map(|integer| (integer.bits, integer.order)),
        }
    }

    /// Its length, if it is text other than a string, an array or a sequence.
    pub fn length(&self) -> Option<&Length> {
        match &self.ty {
            Type::Text(length) => Some(length),
            Type::Array(array) => Some(&array.length),
            _ => None,
        }
    }

    /// The length or tag that it depends on itself.
    pub fn reference(&self) -> Option<&Reference> {
        match (&self.ty, self.length()) {
            (Type::Variant(variant), _) => Some(&variant.tag),
            (_, Some(Length::Field(reference))) => Some(reference),
            _ => None,
        }
    }

    /// [`reference`](Self::reference), to change it.
    pub fn reference_mut(&mut self) -> Option<&mut Reference> {
        let length = match &mut self.ty {
            Type::Variant(variant) => return Some(&mut variant.tag),
            Type::Array(array) => &mut array.length,
            Type::Text(length) => length,
            _ => return None,
        };
        if let Length::Field(reference) = length {
            Some(reference)
        } else {
            None
        }
    }

    /// The slots that keep its value.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.local_slot
            .map(Slot::Local)
            .into_iter()
            .chain(self.shared_slot.map(Slot::Shared))
    }

    /// Its members, options or element.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (element, choices) = match &self.ty {
            Type::Array(array) => (Some(&array.element), &[][..]),
            Type::Variant(variant) => (None, &variant.choices[..]),
            _ => (None, &[][..]),
        };
        self.members()
            .iter()
            .chain(element)
            .chain(choices.iter().map(|choice| &choice.field))
    }

    /// Calls `visit` on it and on every field within it, in order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// [`walk`](Self::walk), to change them.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match &mut self.ty {
            Type::Array(array) => array.element.walk_mut(visit),
            Type::Struct(inner) => inner
                .members
                .iter_mut()
                .for_each(|member| member.walk_mut(visit)),
            Type::Variant(variant) => variant
                .choices
                .iter_mut()
                .for_each(|choice| choice.field.walk_mut(visit)),
            _ => {}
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
        let users: HashMap<_, _> = members
            .iter()
            .enumerate()
            .filter_map(|(index, member)| Some((member.reference()?.slot, index)))
            .collect();
        let user = |member: &Self| {
            let slot = member
                .local_slot
                .filter(|_| member.users == 1 && member.role.is_none())?;
            users
                .get(&Slot::Local(slot))
                .copied()
                .filter(|&user| members[user].determines_reference())
        };
        members.iter().map(user).collect()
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
        // A writer chooses among the forms of a header itself, so their tag does not follow from the caller's value.
        values.is_some_and(|values| values.len() == variant.choices.len()) && self.is_data()
    }

    /// Whether it has a role that framing must look at.
    pub fn has_meaning(&self) -> bool {
        self.role.is_some_and(|role| role != Role::Padding)
    }

    /// Whether nothing in it has such a role, so that a copy under other framing keeps it.
    pub fn is_data(&self) -> bool {
        !self.any(&Self::has_meaning)
    }

    /// Whether it holds both fields that frame and others, as a variant in an event header may.
    pub fn mixes_data(&self) -> bool {
        !self.is_data()
            && self.any(&|field| {
                field.role.is_none() && !matches!(field.ty, Type::Struct(_) | Type::Variant(_))
            })
    }

    /// The slots that it reads and does not fill itself, in order.
    pub fn outer_slots(&self) -> Vec<Slot> {
        let (mut read, mut filled) = (BTreeSet::new(), BTreeSet::new());
        self.walk(&mut |field| {
            read.extend(field.reference().map(|reference| reference.slot));
            filled.extend(field.slots());
        });
        read.difference(&filled).copied().collect()
    }
}
