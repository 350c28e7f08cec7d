//! The field class of each field.

use std::collections::{BTreeMap, HashMap};

use super::object::{Object, list, quote};
use crate::ctf2::field_classes::{Extent, KINDS, Kind};
use crate::ctf2::words::{
    BIT_ORDERS, BYTE_ORDERS, ENCODINGS, ORIGINS, PADDING_ATTRIBUTE, ROLES, roles_in, word_for,
};
use crate::model::{
    Array, ByteOrder, Encoding, Field, Integer, Length, Metadata, Role, Scope, Slot, Type,
    ValueRange, Variant,
};

/// Prints the scopes of one trace, in the order in which they are read.
pub struct ClassPrinter<'m> {
    metadata: &'m Metadata,
    scope: Scope,
    /// The names of the members that lead to the field that is being printed.
    names: Vec<&'m str>,
    /// The field location of the latest field that fills each slot. It is printed before its users are.
    locations: HashMap<Slot, String>,
}

/// The word of `table` for `thing`, as a JSON string.
fn word<T: PartialEq>(table: &[(&'static str, T)], thing: T) -> String {
    quote(word_for(table, &thing).unwrap_or_default())
}

fn of_kind(kind: Kind) -> Object {
    let mut class = Object::default();
    class.add("type", word(&KINDS, kind));
    class
}

fn ranges(ranges: &[ValueRange]) -> String {
    list(ranges.iter().map(|range| list([range.low, range.high])))
}

impl<'m> ClassPrinter<'m> {
    pub fn new(metadata: &'m Metadata) -> Self {
        Self {
            metadata,
            scope: Scope::PacketHeader,
            names: Vec::new(),
            locations: HashMap::new(),
        }
    }

    pub fn scope(&mut self, scope: Scope, field: &'m Field) -> Object {
        self.scope = scope;
        self.class(field)
    }

    fn class(&mut self, field: &'m Field) -> Object {
        for slot in field.slots() {
            let mut location = Object::default();
            location.add("origin", word(&ORIGINS, self.scope));
            location.add("path", list(self.names.iter().copied().map(quote)));
            self.locations.insert(slot, location.to_string());
        }
        let mut class = match &field.ty {
            _ if field.role == Some(Role::Uuid) => {
                self.with_length(Kind::Blob, Some(&Length::Fixed(16)))
            }
            Type::Integer(integer) => integer_class(field, integer),
            Type::Enumeration(enumeration) => {
                let mut mappings = Object::default();
                for mapping in &enumeration.mappings {
                    mappings.add(&mapping.label, ranges(&mapping.ranges));
                }
                let mut class = integer_class(field, &enumeration.container);
                class.add("mappings", mappings);
                class
            }
            Type::Boolean(_) => fixed_length(Kind::Boolean, field),
            Type::BitMap(map) => {
                let mut flags = Object::default();
                for flag in &map.flags {
                    flags.add(&flag.name, ranges(&flag.index_ranges()));
                }
                let mut class = fixed_length(Kind::BitMap, field);
                class.add("flags", flags);
                class
            }
            Type::Float(_) => fixed_length(Kind::Float, field),
            Type::String | Type::Text(_) => self.string(field, None),
            Type::WideText(text) => self.string(field, Some(text.encoding)),
            Type::Blob(blob) => {
                let mut class = self.with_length(Kind::Blob, Some(&blob.length));
                class.add("media-type", quote(&blob.media_type));
                class
            }
            Type::Array(array) => self.array(field, array),
            Type::Struct(_) => self.structure(field),
            Type::Variant(variant) if variant.is_optional => self.optional(variant),
            Type::Variant(variant) => self.variant(variant),
        };
        if field.role == Some(Role::Padding) {
            let (namespace, name) = PADDING_ATTRIBUTE;
            class.add(
                "attributes",
                format!("{{{}: {{{}: true}}}}", quote(namespace), quote(name)),
            );
        }
        let roles = self.roles(field);
        class.add_some("roles", (!roles.is_empty()).then(|| list(roles)));
        class
    }

    /// The roles of `field` that CTF 2 has in this scope.
    fn roles(&self, field: &Field) -> Vec<String> {
        let declared = field.roles().filter_map(|role| match role {
            Role::Begin => Some(Role::Timestamp),
            Role::Timestamp if self.scope != Scope::Header => None,
            Role::Uuid if self.metadata.packet_uuid().is_none() => None,
            other => Some(other),
        });
        let allowed = declared.filter(|role| roles_in(self.scope).contains(role));
        allowed.map(|role| word(&ROLES, role)).collect()
    }

    /// The start of a class of the `kind` for this `length`.
    fn with_length(&self, kind: fn(Extent) -> Kind, length: Option<&Length>) -> Object {
        match length {
            None => of_kind(kind(Extent::Terminated)),
            Some(Length::Fixed(count)) => {
                let mut class = of_kind(kind(Extent::Static));
                class.add("length", count);
                class
            }
            Some(Length::Field(reference)) => {
                let mut class = of_kind(kind(Extent::Dynamic));
                class.add_some("length-field-location", self.locations.get(&reference.slot));
                class
            }
        }
    }

    fn string(&self, field: &Field, encoding: Option<Encoding>) -> Object {
        let mut class = self.with_length(Kind::String, field.length());
        class.add_some("encoding", encoding.map(|_| word(&ENCODINGS, encoding)));
        class
    }

    fn array(&mut self, field: &Field, array: &'m Array) -> Object {
        let mut class = self.with_length(Kind::Array, Some(&array.length));
        add_minimum_alignment(&mut class, field);
        class.add("element-field-class", self.class(&array.element));
        class
    }

    fn structure(&mut self, field: &'m Field) -> Object {
        let mut members = Vec::new();
        for member in field.members() {
            let mut object = Object::default();
            object.add("name", quote(member.name()));
            self.names.push(member.name());
            object.add("field-class", self.class(member));
            self.names.pop();
            members.push(object);
        }
        let mut class = of_kind(Kind::Structure);
        add_minimum_alignment(&mut class, field);
        class.add("member-classes", list(members));
        class
    }

    fn optional(&mut self, optional: &'m Variant) -> Object {
        let content = &optional.choices[Variant::PRESENT];
        let mut class = of_kind(Kind::Optional);
        class.add_some(
            "selector-field-location",
            self.locations.get(&optional.tag.slot),
        );
        if !optional.tag.is_boolean {
            class.add("selector-field-ranges", ranges(&content.ranges));
        }
        class.add("field-class", self.class(&content.field));
        class
    }

    fn variant(&mut self, variant: &'m Variant) -> Object {
        let mut class = of_kind(Kind::Variant);
        class.add_some(
            "selector-field-location",
            self.locations.get(&variant.tag.slot),
        );
        let mut options = Vec::new();
        let mut claimed = ClaimedValues::default();
        for choice in &variant.choices {
            // In CTF 1.8 the first option has the values that several claim, and in CTF 2 only one may claim each.
            let own: Vec<_> = choice
                .ranges
                .iter()
                .flat_map(|range| claimed.claim(*range))
                .collect();
            if own.is_empty() {
                continue;
            }
            let mut option = Object::default();
            option.add("name", quote(choice.field.name()));
            option.add("selector-field-ranges", ranges(&own));
            option.add("field-class", self.class(&choice.field));
            options.push(option);
        }
        class.add("options", list(options));
        class
    }
}

/// The values that select the earlier options of a variant.
#[derive(Default)]
struct ClaimedValues {
    /// Ranges that do not overlap, by their lowest values.
    ranges: BTreeMap<i128, ValueRange>,
}

impl ClaimedValues {
    /// Adds the values of `wanted`, and gives those of them that were still free.
    fn claim(&mut self, wanted: ValueRange) -> Vec<ValueRange> {
        let downwards = self.ranges.range(..=wanted.high).rev();
        let overlapping: Vec<_> = downwards
            .map(|(_, range)| *range)
            .take_while(|range| range.overlaps(&wanted))
            .collect();
        let mut union = wanted;
        for range in &overlapping {
            self.ranges.remove(&range.low);
            union.low = union.low.min(range.low);
            union.high = union.high.max(range.high);
        }
        self.ranges.insert(union.low, union);
        wanted.without(&overlapping)
    }
}

fn add_minimum_alignment(class: &mut Object, field: &Field) {
    let implied = field
        .children()
        .map(|child| child.alignment)
        .max()
        .unwrap_or(1);
    class.add_some(
        "minimum-alignment",
        (field.alignment > implied).then_some(field.alignment),
    );
}

fn fixed_length(kind: Kind, field: &Field) -> Object {
    let mut class = of_kind(kind);
    if let Some((bits, order)) = field.scalar() {
        class.add("length", bits);
        class.add("byte-order", word(&BYTE_ORDERS, order));
        let opposite = match order {
            ByteOrder::Little => ByteOrder::Big,
            ByteOrder::Big => ByteOrder::Little,
        };
        class.add_some(
            "bit-order",
            field.is_reversed().then(|| word(&BIT_ORDERS, opposite)),
        );
        class.add_some(
            "alignment",
            (field.alignment > 1).then_some(field.alignment),
        );
    }
    class
}

fn integer_class(field: &Field, integer: &Integer) -> Object {
    let signed = integer.signed;
    let mut class = match integer.size() {
        Some(_) => fixed_length(Kind::FixedInteger { signed }, field),
        None => of_kind(Kind::VariableInteger { signed }),
    };
    class.add_some(
        "preferred-display-base",
        (integer.base != 10).then_some(integer.base),
    );
    class
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_goes_to_the_first_range_that_claims_it() {
        let range = |low, high| ValueRange { low, high };
        let mut claimed = ClaimedValues::default();
        assert_eq!(claimed.claim(range(2, 3)), [range(2, 3)]);
        assert_eq!(claimed.claim(range(6, 9)), [range(6, 9)]);
        assert_eq!(claimed.claim(range(0, 7)), [range(0, 1), range(4, 5)]);
        assert_eq!(claimed.claim(range(1, 9)), []);
        assert_eq!(claimed.claim(range(9, 10)), [range(10, 10)]);
    }
}
