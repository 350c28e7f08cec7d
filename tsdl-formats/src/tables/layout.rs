//! The columns of a table, and which field of which class goes in each.

use foldhash::HashMap;
use tsdl_trace::Class;
use tsdl_trace::model::{ByteOrder, Field, Integer, Role, Scope, Type};

use tsdl_metadata::UniqueNames;

/// The columns that every table starts with.
pub const TIME: &str = "time_ns";
pub const LEADING: [&str; 3] = [TIME, "trace", "stream"];

/// A scope that has columns.
pub struct ColumnScope {
    pub scope: Scope,
    /// What stands before the names of its fields.
    prefix: &'static str,
}

pub const SCOPES: [ColumnScope; 5] = [
    ColumnScope {
        scope: Scope::PacketContext,
        prefix: "packet_",
    },
    ColumnScope {
        scope: Scope::Header,
        prefix: "header_",
    },
    ColumnScope {
        scope: Scope::CommonContext,
        prefix: "context_",
    },
    ColumnScope {
        scope: Scope::SpecificContext,
        prefix: "context_",
    },
    ColumnScope {
        scope: Scope::Payload,
        prefix: "",
    },
];

/// The index of a member in its scope, and that of the column which takes its value.
pub struct Route {
    pub member: usize,
    pub column: usize,
}

/// The routes from each of the [`SCOPES`], in the order of its members.
pub type Routes = [Vec<Route>; 5];

/// The name and the type of a column.
pub struct ColumnType {
    pub name: String,
    pub field: Field,
}

pub struct Layout {
    /// The columns after the leading ones.
    pub columns: Vec<ColumnType>,
    /// The index of each column, by that of its scope and the name of its field.
    indices: HashMap<(usize, String), usize>,
}

/// A member of a class that has a column.
#[derive(Clone, Copy)]
struct DataMember<'c> {
    /// The index of its scope in [`SCOPES`].
    scope: usize,
    /// Its index in that scope.
    index: usize,
    field: &'c Field,
}

impl<'c> DataMember<'c> {
    fn key(&self) -> (usize, &'c str) {
        (self.scope, self.field.name())
    }
}

fn data_members(class: Class<'_>) -> Vec<DataMember<'_>> {
    let mut members = Vec::new();
    for (scope_index, &ColumnScope { scope, .. }) in SCOPES.iter().enumerate() {
        let fields = class.scope(scope).map_or(&[][..], Field::members);
        for (index, field) in fields
            .iter()
            .enumerate()
            .filter(|(_, field)| is_data(scope, field))
        {
            members.push(DataMember {
                scope: scope_index,
                index,
                field,
            });
        }
    }
    members
}

/// Whether a member of `scope` holds more than what frames the trace.
fn is_data(scope: Scope, member: &Field) -> bool {
    if scope <= Scope::Header {
        !member.any(&|field| field.role.is_some()) || member.mixes_data()
    } else {
        member.role != Some(Role::Padding)
    }
}

/// The width and the sign of the narrowest column for an integer. One of over 64 bits is text, and has neither.
pub fn integer_column(integer: &Integer) -> Option<(u32, bool)> {
    (integer.bits <= 64).then(|| (integer.bits.next_power_of_two().max(8), integer.signed))
}

/// Whether one column can hold both.
fn is_same_kind(first: &Field, second: &Field) -> bool {
    let has_same_children = || {
        first
            .children()
            .map(Field::name)
            .eq(second.children().map(Field::name))
    };
    let has_same_integer =
        || first.integer().map(integer_column) == second.integer().map(integer_column);
    let is_same = match &first.ty {
        Type::String | Type::Text(_) => matches!(second.ty, Type::String | Type::Text(_)),
        Type::Array(_) => matches!(second.ty, Type::Array(_)),
        Type::Struct(_) => matches!(second.ty, Type::Struct(_)) && has_same_children(),
        Type::Variant(_) => matches!(second.ty, Type::Variant(_)) && has_same_children(),
        Type::Float(float) => {
            matches!(second.ty, Type::Float(other) if float.exponent == other.exponent && float.mantissa == other.mantissa)
        }
        Type::Integer(_) => matches!(second.ty, Type::Integer(_)) && has_same_integer(),
        Type::Enumeration(_) => matches!(second.ty, Type::Enumeration(_)) && has_same_integer(),
    };
    is_same
        && first
            .children()
            .zip(second.children())
            .all(|(first, second)| is_same_kind(first, second))
}

/// Whether two fields of the same kind have the same enumerations.
fn has_same_labels(first: &Field, second: &Field) -> bool {
    let differs = matches!(first.ty, Type::Enumeration(_)) && first.ty != second.ty;
    !differs
        && first
            .children()
            .zip(second.children())
            .all(|(first, second)| has_same_labels(first, second))
}

impl Layout {
    /// The columns for the first class, and for each later one whose types agree with those so far.
    pub fn new<'c>(classes: impl Iterator<Item = Class<'c>>) -> Self {
        let mut chosen = Vec::new();
        let mut types = HashMap::<_, &Field>::default();
        for members in classes.map(data_members) {
            let agrees = |member: &DataMember| {
                types
                    .get(&member.key())
                    .is_none_or(|known| is_same_kind(known, member.field))
            };
            if !members.iter().all(agrees) {
                continue;
            }
            for member in members {
                if types.insert(member.key(), member.field).is_none() {
                    chosen.push(member);
                }
            }
        }
        chosen.sort_by_key(|member| member.scope);

        let mut names = UniqueNames::ignoring_case(&LEADING);
        let mut column = |member: &DataMember| {
            let name = format!("{}{}", SCOPES[member.scope].prefix, member.field.name());
            let name = names.claim(if name.is_empty() { "unnamed" } else { &name });
            ColumnType {
                name,
                field: member.field.clone(),
            }
        };
        // The payload chooses its names first.
        let payload_start =
            chosen.partition_point(|member| SCOPES[member.scope].scope != Scope::Payload);
        let payload: Vec<_> = chosen[payload_start..].iter().map(&mut column).collect();
        let columns = chosen[..payload_start]
            .iter()
            .map(column)
            .chain(payload)
            .collect();
        let keys = chosen
            .iter()
            .map(|member| (member.scope, member.field.name().to_owned()));
        Self {
            columns,
            indices: keys.zip(0..).collect(),
        }
    }

    pub fn of_losses() -> Self {
        let integer = |signed| {
            Type::Integer(Integer {
                bits: 64,
                signed,
                order: ByteOrder::Little,
                base: 10,
                clock: None,
            })
        };
        let columns = [
            ("end_ns", integer(true)),
            ("kind", Type::String),
            ("count", integer(false)),
        ];
        let columns = columns.map(|(name, ty)| ColumnType {
            name: name.to_owned(),
            field: Field::new(name, ty, 8),
        });
        Self {
            columns: columns.into(),
            indices: HashMap::default(),
        }
    }

    fn column_of(&self, member: &DataMember) -> Option<usize> {
        self.indices
            .get(&(member.scope, member.field.name().to_owned()))
            .copied()
    }

    /// The columns for which `class` has other labels.
    pub fn with_other_labels(&self, class: Class) -> Vec<usize> {
        let differing = data_members(class).into_iter().filter_map(|member| {
            self.column_of(&member)
                .filter(|&column| !has_same_labels(&self.columns[column].field, member.field))
        });
        differing.collect()
    }

    /// Where the fields of `class` go, if there is a column for each.
    pub fn routes(&self, class: Class) -> Option<Routes> {
        let mut routes = Routes::default();
        for member in data_members(class) {
            let column = self.column_of(&member)?;
            if !is_same_kind(&self.columns[column].field, member.field) {
                return None;
            }
            routes[member.scope].push(Route {
                member: member.index,
                column,
            });
        }
        Some(routes)
    }
}
