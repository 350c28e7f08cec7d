//! The columns of a table, and which field of which class goes in each.

use foldhash::HashMap;
use tsdl_metadata::Source;
use tsdl_trace::Class;
use tsdl_trace::model::{Field, Scope, Type};

use crate::export::unique::Unique;

/// The columns that every table starts with.
pub const LEADING: [&str; 3] = ["time_ns", "trace", "stream"];

/// The scopes that have columns, and what stands before the names of their fields.
pub const SCOPES: [(Scope, &str); 5] = [
    (Scope::PacketContext, "packet_"),
    (Scope::Header, "header_"),
    (Scope::CommonContext, "context_"),
    (Scope::SpecificContext, "context_"),
    (Scope::Payload, ""),
];

/// For each of the [`SCOPES`], the index of each member that has a column, and the index of that.
pub type Routes = [Vec<(usize, usize)>; 5];

pub struct Layout {
    /// The name and the type of each column after the leading ones.
    pub columns: Vec<(String, Field)>,
    /// The index of a column, by that of its scope and the name of its field.
    indices: HashMap<(usize, String), usize>,
}

/// The members of a class that are data, by the index of their scope and their own.
fn members(class: Class<'_>) -> impl Iterator<Item = (usize, usize, &Field)> {
    SCOPES
        .into_iter()
        .enumerate()
        .flat_map(move |(index, (scope, _))| {
            let is_data = move |member: &Field| {
                if scope <= Scope::Header {
                    !member.any(&|field| field.role.is_some()) || member.mixes_data()
                } else {
                    member.role != Some(tsdl_trace::model::Role::Padding)
                }
            };
            let members = class
                .scope(scope)
                .map_or(&[][..], Field::members)
                .iter()
                .enumerate();
            members
                .filter(move |(_, member)| is_data(member))
                .map(move |(member_index, member)| (index, member_index, member))
        })
}

/// Whether one column can hold both.
fn is_same_kind(a: &Field, b: &Field) -> bool {
    let is_same = match (&a.ty, &b.ty) {
        (Type::String | Type::Text(_), Type::String | Type::Text(_))
        | (Type::Array(_), Type::Array(_)) => true,
        (Type::Struct(_), Type::Struct(_)) | (Type::Variant(_), Type::Variant(_)) => a
            .children()
            .map(Field::name)
            .eq(b.children().map(Field::name)),
        (Type::Float(a), Type::Float(b)) => (a.exponent, a.mantissa) == (b.exponent, b.mantissa),
        (Type::Integer(_), Type::Integer(_)) | (Type::Enumeration(_), Type::Enumeration(_)) => {
            a.integer().map(super::columns::integer_type)
                == b.integer().map(super::columns::integer_type)
        }
        _ => false,
    };
    is_same
        && a.children()
            .zip(b.children())
            .all(|(a, b)| is_same_kind(a, b))
}

/// Whether two fields of the same kind have the same enumerations.
fn has_same_labels(a: &Field, b: &Field) -> bool {
    (!matches!(a.ty, Type::Enumeration(_)) || a.ty == b.ty)
        && a.children()
            .zip(b.children())
            .all(|(a, b)| has_same_labels(a, b))
}

impl Layout {
    /// The columns for the first class, and for each later one whose types agree with those so far.
    pub fn new<'c>(classes: impl Iterator<Item = Class<'c>>) -> Self {
        let (mut fields, mut seen) = (
            Vec::<(usize, &Field)>::new(),
            HashMap::<_, &Field>::default(),
        );
        for class in classes {
            if members(class).all(|(scope, _, member)| {
                seen.get(&(scope, member.name()))
                    .is_none_or(|known| is_same_kind(known, member))
            }) {
                fields.extend(
                    members(class)
                        .filter(|&(scope, _, member)| {
                            seen.insert((scope, member.name()), member).is_none()
                        })
                        .map(|(scope, _, member)| (scope, member)),
                );
            }
        }
        fields.sort_by_key(|(scope, _)| *scope);
        // The payload chooses its names first.
        let (mut names, payload_start) = (
            Unique::with(&LEADING),
            fields.partition_point(|(scope, _)| SCOPES[*scope].0 != Scope::Payload),
        );
        let mut column = |&(scope, field): &(usize, &Field)| {
            let name = format!("{}{}", SCOPES[scope].1, field.name());
            (
                names.claim(if name.is_empty() { "unnamed" } else { &name }),
                field.clone(),
            )
        };
        let payload: Vec<_> = fields[payload_start..].iter().map(&mut column).collect();
        let columns = fields[..payload_start]
            .iter()
            .map(column)
            .chain(payload)
            .collect();
        Self {
            columns,
            indices: fields
                .iter()
                .enumerate()
                .map(|(index, (scope, field))| ((*scope, field.name().to_owned()), index))
                .collect(),
        }
    }

    pub fn of_losses() -> anyhow::Result<Self> {
        let text = "trace { byte_order = le; }; struct loss { integer { size = 64; signed = true; } end_ns; string kind; integer { size = 64; } count; };";
        let metadata = Source::from_bytes("losses", text.as_bytes())
            .parse()?
            .metadata;
        let columns = metadata
            .structs
            .iter()
            .flat_map(Field::members)
            .map(|member| (member.name().to_owned(), member.clone()));
        Ok(Self {
            columns: columns.collect(),
            indices: HashMap::default(),
        })
    }

    /// The columns for which `class` has other labels.
    pub fn with_other_labels(&self, class: Class) -> impl Iterator<Item = usize> {
        members(class).filter_map(|(scope, _, member)| {
            let column = *self.indices.get(&(scope, member.name().to_owned()))?;
            (!has_same_labels(&self.columns[column].1, member)).then_some(column)
        })
    }

    /// Where the fields of `class` go, if there is a column for each.
    pub fn routes(&self, class: Class) -> Option<Routes> {
        let mut routes = Routes::default();
        for (scope, index, member) in members(class) {
            let column = self
                .indices
                .get(&(scope, member.name().to_owned()))
                .filter(|&&column| is_same_kind(&self.columns[column].1, member))?;
            routes[scope].push((index, *column));
        }
        Some(routes)
    }
}
