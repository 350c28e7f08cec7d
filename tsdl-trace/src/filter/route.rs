//! Where the field that a filter names lies in the events of one class.

use tsdl_metadata::model::{EventClass, Field, Integer, Length, Packing, Scope, StreamClass, Type};
use tsdl_metadata::plan::{MemberPlace, member_offsets, member_places};

use super::kinds::Kind;
use super::name::{FieldName, Root, Step};

/// The scopes that `$ctx` searches, in their order.
pub const CONTEXTS: [Scope; 3] = [
    Scope::CommonContext,
    Scope::SpecificContext,
    Scope::PacketContext,
];

/// The scopes of an event class that a filter can name.
pub struct Scopes<'a> {
    pub stream: &'a StreamClass,
    pub event: &'a EventClass,
}

impl<'a> Scopes<'a> {
    #[inline]
    pub fn get(&self, scope: Scope) -> Option<&'a Field> {
        match scope {
            Scope::PacketHeader | Scope::Header => None,
            Scope::PacketContext => self.stream.packet_context.as_ref(),
            Scope::CommonContext => self.stream.common_context.as_ref(),
            Scope::SpecificContext => self.event.specific_context.as_ref(),
            Scope::Payload => self.event.payload.as_ref(),
        }
    }
}

/// The way to a field.
pub struct Route {
    pub scope: Scope,
    /// The hops from the scope to the field.
    pub hops: Vec<Hop>,
    /// The field's place, if it can be read without walking there.
    pub direct: Option<Direct>,
    pub(super) kind: Kind,
}

/// The way from a field to one within it.
#[derive(Clone, Copy)]
pub enum Hop {
    /// To the member of a struct that has this `index`, and this `offset` in bits if that is all that it takes.
    Member { index: usize, offset: Option<u64> },
    /// To the option of a variant that has this index. An event with another option lacks the field.
    Option(usize),
    /// To the content of an optional field. An event in which that is absent lacks the field.
    Content,
    /// To an element of an array, or to a byte of text.
    Element(usize),
}

/// The place of a field that only strings and fields of constant size come before.
pub struct Direct {
    pub scope_alignment: u32,
    /// The way from the start of the scope to the last place that depends on data. Most fields have none.
    pub leaps: Vec<Leap>,
    /// The bits from there to the field.
    pub offset: u64,
    pub shape: Shape,
}

/// A move to a place that depends on data.
#[derive(Clone, Copy)]
pub struct Leap {
    /// The bits to skip first.
    pub offset: u64,
    /// Whether a string is skipped then.
    pub has_string: bool,
    /// The alignment of what follows.
    pub alignment: u32,
}

/// How to read a field from its first bit.
#[derive(Clone, Copy)]
pub enum Shape {
    /// An integer of up to 64 bits.
    Word(Integer),
    /// So many characters.
    Characters(u64),
    /// Text that a NUL ends.
    String,
}

impl Route {
    /// The route to the field with this `name`, if the class has it.
    pub fn find(scopes: &Scopes, name: &FieldName) -> Option<Self> {
        let in_scope =
            |scope, first: &str| Self::within(scope, scopes.get(scope)?, first, &name.rest);
        let in_contexts = |first: &str| CONTEXTS.iter().find_map(|&scope| in_scope(scope, first));
        match name.root {
            Root::Payload => in_scope(Scope::Payload, &name.first),
            Root::Context => in_contexts(&name.first),
            Root::Application => {
                // LTTng makes an identifier of the name, with `_` in place of `$`, `.` and `:`.
                let identifier = format!("_app_{}", name.first.replace(':', "_"));
                in_contexts(&identifier).or_else(|| in_contexts(&format!("$app.{}", name.first)))
            }
        }
    }

    fn within(scope: Scope, root: &Field, first: &str, rest: &[Step]) -> Option<Self> {
        let (hop, mut field) = child(root, first)?;
        let mut hops = vec![hop];
        field = enter_optionals(field, &mut hops);
        for (position, step) in rest.iter().enumerate() {
            let (hop, inner) = match (step, &field.ty) {
                (Step::Member(name), _) => child(field, name)?,
                (Step::Index(index), Type::Array(array)) => (Hop::Element(*index), &array.element),
                (Step::Index(index), _) => {
                    hops.push(Hop::Element(*index));
                    let is_byte = Kind::of(field) == Kind::Text && position + 1 == rest.len();
                    return is_byte.then_some(Self {
                        scope,
                        hops,
                        direct: None,
                        kind: Kind::Integer,
                    });
                }
            };
            hops.push(hop);
            field = enter_optionals(inner, &mut hops);
        }
        Some(Self {
            scope,
            direct: direct(root, &hops, field),
            hops,
            kind: Kind::of(field),
        })
    }
}

/// The content of `field` if that is optional, or else the field itself.
pub fn content(field: &Field) -> &Field {
    enter_optionals(field, &mut Vec::new())
}

fn enter_optionals<'a>(mut field: &'a Field, hops: &mut Vec<Hop>) -> &'a Field {
    while let Type::Variant(variant) = &field.ty
        && let Some(content) = variant.optional_content()
    {
        hops.push(Hop::Content);
        field = content;
    }
    field
}

/// The member or the option of `parent` that is called `name`, and the hop to it.
fn child<'a>(parent: &'a Field, name: &str) -> Option<(Hop, &'a Field)> {
    let mut children = parent.children().enumerate();
    let (index, field) = children.find(|(_, child)| child.name() == name)?;
    if let Type::Variant(_) = parent.ty {
        return Some((Hop::Option(index), field));
    }
    let offset = member_offsets(parent).nth(index)?;
    let offset = offset.filter(|_| !field.reads_outside);
    Some((Hop::Member { index, offset }, field))
}

fn direct(root: &Field, hops: &[Hop], field: &Field) -> Option<Direct> {
    let mut leaps = Vec::new();
    let mut offset = 0;
    let mut parent = root;
    for &hop in hops {
        let Hop::Member { index, .. } = hop else {
            return None;
        };
        offset = offset_of_member(parent, index, offset, &mut leaps)?;
        parent = parent.members().get(index)?;
    }
    let shape = if let Type::Text(Length::Fixed(len)) = field.ty {
        Shape::Characters(len)
    } else if field.ty == Type::String {
        Shape::String
    } else {
        let is_plain = |integer: &&Integer| {
            integer.packing == Packing::Plain && !matches!(field.ty, Type::Boolean(_))
        };
        Shape::Word(*field.word().filter(is_plain)?)
    };
    Some(Direct {
        scope_alignment: root.alignment,
        leaps,
        offset,
        shape,
    })
}

/// Adds the `leaps` to the member at `index` of a struct that lies at `start`, and gives its offset from the last.
fn offset_of_member(
    parent: &Field,
    index: usize,
    mut start: u64,
    leaps: &mut Vec<Leap>,
) -> Option<u64> {
    let members = parent.members();
    let places: Vec<MemberPlace> = member_places(parent).take(index + 1).collect();
    for next in 1..places.len() {
        if places[next].segment == places[next - 1].segment {
            continue;
        }
        let before = &members[next - 1];
        let has_string = before.ty == Type::String;
        let size = if has_string { 0 } else { before.size? };
        leaps.push(Leap {
            offset: start
                .checked_add(places[next - 1].offset)?
                .checked_add(size)?,
            has_string,
            alignment: members[next].alignment,
        });
        start = 0;
    }
    start.checked_add(places.get(index)?.offset)
}
