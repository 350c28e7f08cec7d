//! The columns of a table, and which field of which class goes in each.

use foldhash::{HashMap, HashSet};
use tsdl_trace::Class;
use tsdl_trace::model::{Field, Integer, Role, Scope, Type};

use tsdl_metadata::UniqueNames;

use super::format::{Cells, ColumnType};
use super::threads::thread_columns;

// The indices of the columns that the tables of events and losses start with.
pub const TIME: usize = 0;
pub const TRACE: usize = 1;
pub const STREAM: usize = 2;

pub fn leading_columns() -> Vec<ColumnType> {
    vec![
        ColumnType::new("time_ns", Cells::Times),
        ColumnType::new("trace", Cells::Names),
        ColumnType::new("stream", Cells::Names),
    ]
}

// The indices of the columns that a table of events ends with, counted from the first of them.
pub const EVENT_NAME: usize = 0;
pub const THREAD: usize = 1;

/// Many payloads have a `name`, a `pid` or a `tid` of another meaning, so these columns have a prefix.
fn trailing_columns() -> impl Iterator<Item = ColumnType> {
    let name = ColumnType::new("event_name", Cells::Names);
    std::iter::once(name).chain(thread_columns("event_"))
}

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

pub struct Layout {
    pub columns: Vec<ColumnType>,
    /// The index of the first column after those of the fields.
    pub first_trailing: usize,
    /// The indices of the columns for a field, by the index of its scope and its name. Only a union has several.
    indices: HashMap<(usize, String), Vec<usize>>,
    /// Whether a column of integers also takes narrower ones.
    is_union: bool,
}

/// A field that gets a column.
struct ChosenField {
    /// The index of its scope in [`SCOPES`].
    scope: usize,
    field: Field,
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

    fn chosen(&self) -> ChosenField {
        ChosenField {
            scope: self.scope,
            field: self.field.clone(),
        }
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

/// The `wanted` names, with a number after each that an earlier one has in any case. No number makes another's name.
pub fn distinct_names<'n>(wanted: impl Iterator<Item = &'n str>) -> Vec<String> {
    let wanted: Vec<_> = wanted.collect();
    let mut taken = UniqueNames::ignoring_case(&wanted);
    let mut seen = HashSet::default();
    let distinct = |name: &str| {
        let is_first = seen.insert(name.to_lowercase());
        if is_first {
            name.to_owned()
        } else {
            taken.claim(name)
        }
    };
    wanted.into_iter().map(distinct).collect()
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
        Type::String | Type::Text(_) | Type::WideText(_) => {
            matches!(second.ty, Type::String | Type::Text(_) | Type::WideText(_))
        }
        Type::Boolean(_) => matches!(second.ty, Type::Boolean(_)),
        Type::Blob(_) => matches!(second.ty, Type::Blob(_)),
        Type::BitMap(_) => matches!(second.ty, Type::BitMap(_)) && has_same_integer(),
        Type::Array(_) => matches!(second.ty, Type::Array(_)),
        Type::Struct(_) => matches!(second.ty, Type::Struct(_)) && has_same_children(),
        Type::Variant(ours) => {
            matches!(&second.ty, Type::Variant(theirs) if theirs.is_optional == ours.is_optional)
                && has_same_children()
        }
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

/// The type of the narrowest column for the values of both fields, if they are plain integers and there is one.
fn common_integer(first: &Field, second: &Field) -> Option<Integer> {
    let (Type::Integer(first), Type::Integer(second)) = (&first.ty, &second.ty) else {
        return None;
    };
    let signed = first.signed || second.signed;
    let needed_bits = |integer: &Integer| {
        let (bits, is_signed) = integer_column(integer)?;
        Some(if signed && !is_signed { 2 * bits } else { bits })
    };
    let bits = needed_bits(first)?.max(needed_bits(second)?);
    (bits <= 64).then_some(Integer {
        bits,
        signed,
        ..*first
    })
}

/// Whether the column for the integer `column` can hold every value of the integer `member`.
fn is_wide_enough(column: &Field, member: &Field) -> bool {
    common_integer(column, member)
        .is_some_and(|common| integer_column(&common) == column.integer().and_then(integer_column))
}

impl Layout {
    /// The columns for the first class, and for each later one whose types agree with those so far.
    pub fn of_namesakes<'c>(classes: impl Iterator<Item = Class<'c>>) -> Self {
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
                let is_new = types.insert(member.key(), member.field).is_none();
                if is_new {
                    chosen.push(member.chosen());
                }
            }
        }
        Self::with_fields(chosen)
    }

    /// The columns for all `classes`. Fields of one name share a column where one type holds them all.
    pub fn of_union<'c>(classes: impl Iterator<Item = Class<'c>>) -> Self {
        let mut chosen = Vec::<ChosenField>::new();
        let mut places = HashMap::<_, Vec<usize>>::default();
        for member in classes.flat_map(data_members) {
            let candidates = places.entry(member.key()).or_default();
            let shared = candidates.iter().find(|&&place| {
                let known = &chosen[place].field;
                is_same_kind(known, member.field) || common_integer(known, member.field).is_some()
            });
            match shared {
                Some(&place) => {
                    let known = &mut chosen[place].field;
                    if let Some(integer) = common_integer(known, member.field) {
                        known.ty = Type::Integer(integer);
                    }
                }
                None => {
                    candidates.push(chosen.len());
                    chosen.push(member.chosen());
                }
            }
        }
        Self {
            is_union: true,
            ..Self::with_fields(chosen)
        }
    }

    fn with_fields(mut chosen: Vec<ChosenField>) -> Self {
        chosen.sort_by_key(|chosen| chosen.scope);
        let mut columns = leading_columns();
        let mut indices = HashMap::<_, Vec<usize>>::default();
        let mut first_of_payload = columns.len();
        for ChosenField { scope, field } in chosen {
            let key = (scope, field.name().to_owned());
            indices.entry(key).or_default().push(columns.len());
            let name = format!("{}{}", SCOPES[scope].prefix, field.name());
            let name = if name.is_empty() { "unnamed" } else { &name };
            columns.push(ColumnType::new(name, Cells::of(field)));
            if SCOPES[scope].scope != Scope::Payload {
                first_of_payload = columns.len();
            }
        }
        let first_trailing = columns.len();
        columns.extend(trailing_columns());

        // Where names clash, the leading columns keep theirs first, then the payload, and then the other scopes.
        let leading = 0..STREAM + 1;
        let payload = first_of_payload..first_trailing;
        let other_scopes = leading.end..payload.start;
        let trailing = first_trailing..columns.len();
        let order = Vec::from_iter(leading.chain(payload).chain(other_scopes).chain(trailing));
        let names = distinct_names(order.iter().map(|&index| &*columns[index].name));
        for (index, name) in order.into_iter().zip(names) {
            columns[index].name = name;
        }
        Self {
            columns,
            first_trailing,
            indices,
            is_union: false,
        }
    }

    /// The index and the type of the column that takes `member`.
    fn column_of(&self, member: &DataMember) -> Option<(usize, &Field)> {
        let key = (member.scope, member.field.name().to_owned());
        self.indices.get(&key)?.iter().find_map(|&column| {
            let field = self.columns[column].cells.field()?;
            let fits = is_same_kind(field, member.field)
                || (self.is_union && is_wide_enough(field, member.field));
            fits.then_some((column, field))
        })
    }

    /// The columns for which `class` has other labels.
    pub fn with_other_labels(&self, class: Class) -> Vec<usize> {
        let differing = data_members(class).into_iter().filter_map(|member| {
            let (column, field) = self.column_of(&member)?;
            (!has_same_labels(field, member.field)).then_some(column)
        });
        differing.collect()
    }

    /// Where the fields of `class` go, if there is a column for each.
    pub fn routes(&self, class: Class) -> Option<Routes> {
        let mut routes = Routes::default();
        for member in data_members(class) {
            let (column, _) = self.column_of(&member)?;
            routes[member.scope].push(Route {
                member: member.index,
                column,
            });
        }
        Some(routes)
    }
}
