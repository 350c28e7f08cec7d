//! The fields by which an end finds its begin.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashSet, HashSetExt};
use tsdl_trace::model::{Field, Scope, Type};
use tsdl_trace::{Class, Event};

use super::words::words;
use crate::fields::{ALL_SCOPES, Member, is_text};

/// The field that the `tracing` layer gives each span. It needs no other.
pub const SPAN_ID: &str = "span_id";

/// The last words of fields that identify one run of something.
const RUN_WORDS: &[&str] = &[
    "id", "uuid", "guid", "job", "request", "req", "seq", "seqno", "serial", "token", "ticket",
];

/// The last words of fields that identify something which runs again and again.
const THING_WORDS: &[&str] = &[
    "addr", "address", "callback", "callee", "cookie", "handle", "name", "pointer", "ptr", "work",
];

/// Words of fields that say where an event happened, which may differ between the two ends of a span.
const PLACE_WORDS: &[&str] = &["core", "cpu", "lcore", "thread", "tid", "worker"];

/// Words of fields that measure something or tell an outcome. If they agree, that is by chance.
const MEASURE_WORDS: &[&str] = &[
    "bytes",
    "code",
    "count",
    "duration",
    "err",
    "errno",
    "error",
    "flags",
    "len",
    "length",
    "level",
    "line",
    "message",
    "msg",
    "ok",
    "rc",
    "result",
    "ret",
    "retval",
    "size",
    "state",
    "status",
    "success",
    "time",
    "timeout",
    "timestamp",
    "ts",
];

/// The fields that the begin and the end of one kind of span are compared by.
#[derive(Clone, Debug, Default)]
pub struct KeyFields {
    /// The fields that must agree.
    pub required: Vec<String>,
    /// The fields whose meaning is not known. A begin that agrees in them too is preferred.
    pub preferred: Vec<String>,
    /// Whether the fields stand for one run, as the number of a job does and the address of a function does not.
    pub identify_a_run: bool,
}

impl KeyFields {
    /// Exactly these fields.
    pub fn stated(names: Vec<String>, shared: &[&Field]) -> Self {
        let mut stated = shared
            .iter()
            .filter(|field| names.iter().any(|name| name == field.name()));
        Self {
            identify_a_run: stated.any(|field| may_identify_a_run(field)),
            required: names,
            preferred: Vec::new(),
        }
    }

    /// Those of the `shared` fields that may tell one span from another.
    pub fn inferred(shared: &[&Field]) -> Self {
        if shared.iter().any(|field| field.name() == SPAN_ID) {
            return Self::stated(vec![SPAN_ID.to_owned()], shared);
        }
        let mut keys = Self::default();
        for field in shared {
            let words = words(field.name());
            let has_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
            let is_identifier =
                ends_with_any(field, RUN_WORDS) || ends_with_any(field, THING_WORDS);
            if has_any(PLACE_WORDS) {
                keys.preferred.push(field.name().to_owned());
                continue;
            } else if is_identifier {
                keys.required.push(field.name().to_owned());
            } else if has_any(MEASURE_WORDS) {
                continue;
            } else {
                keys.preferred.push(field.name().to_owned());
            }
            keys.identify_a_run |= may_identify_a_run(field);
        }
        keys
    }

    /// Whether the fields mean the same in another process. The number of a request does, and an address does not.
    pub fn cross_processes(&self) -> bool {
        self.identify_a_run && !self.contains(SPAN_ID)
    }

    pub fn contains(&self, name: &str) -> bool {
        let mut all = self.required.iter().chain(&self.preferred);
        all.any(|key| key == name)
    }
}

fn ends_with_any(field: &Field, list: &[&str]) -> bool {
    let last = words(field.name()).pop();
    last.is_some_and(|word| list.contains(&word.as_str()))
}

fn may_identify_a_run(field: &Field) -> bool {
    let is_decimal = matches!(&field.ty, Type::Integer(integer) if integer.base == 10);
    ends_with_any(field, RUN_WORDS) || (is_decimal && !ends_with_any(field, THING_WORDS))
}

/// Whether the values of `field` can be keys. Flags tell no span from another.
pub fn is_comparable(field: &Field) -> bool {
    let is_number = matches!(field.ty, Type::Integer(_) | Type::Enumeration(_));
    (is_number && field.word().is_some()) || is_text(field)
}

/// The fields of its own that an event of `class` has, and that can be keys. The length of a sequence is none.
pub fn own_fields(class: Class<'_>) -> impl Iterator<Item = &Field> {
    let scopes = [Scope::Payload, Scope::SpecificContext].into_iter();
    let members = scopes
        .filter_map(move |scope| class.scope(scope))
        .flat_map(Field::members);
    // perf repeats its contexts in every payload.
    let is_context = |field: &Field| {
        ["perf_", "common_"]
            .iter()
            .any(|start| field.name().starts_with(start))
    };
    members.filter(move |field| is_comparable(field) && field.users == 0 && !is_context(field))
}

/// Whether the events of `class` belong to a span of the `tracing` layer.
pub fn has_span_id(class: Class) -> bool {
    own_fields(class).any(|field| field.name() == SPAN_ID)
}

/// The fields that all of `classes` have, by name.
pub fn shared_fields<'c>(classes: &[Class<'c>]) -> Vec<&'c Field> {
    let Some((&first, others)) = classes.split_first() else {
        return Vec::new();
    };
    let mut shared: Vec<_> = own_fields(first).collect();
    let mut names = HashSet::new();
    for &class in others {
        names.clear();
        names.extend(own_fields(class).map(Field::name));
        shared.retain(|field| names.contains(field.name()));
    }
    shared.sort_by_key(|field| field.name());
    shared
}

/// The hashes of an event's keys. Two of 64 bits are too unlikely to collide among the spans that are open at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keys {
    /// The hash of the required fields, if there are any.
    pub required: Option<u64>,
    /// The hash of the required and the preferred fields, if any are preferred.
    pub all: Option<u64>,
}

impl Keys {
    /// The hashes that there are, with the most telling first.
    pub fn iter(self) -> impl Iterator<Item = u64> {
        self.all.into_iter().chain(self.required)
    }
}

/// Reads the keys of the events of one class.
#[derive(Default)]
pub struct KeyReader {
    required: Vec<Member>,
    preferred: Vec<Member>,
}

impl KeyReader {
    pub fn new(class: Class, fields: &KeyFields) -> Self {
        let member = |name: &String| Member::any(class, ALL_SCOPES, &[name]);
        Self {
            required: fields.required.iter().map(member).collect(),
            preferred: fields.preferred.iter().map(member).collect(),
        }
    }

    #[inline]
    pub fn read(&self, event: &Event) -> Keys {
        let mut hasher = FixedState::default().build_hasher();
        let mut add = |members: &[Member]| {
            for member in members {
                match member.number(event) {
                    Some(number) => hasher.write_i64(number),
                    None => hasher.write(member.bytes(event).unwrap_or_default()),
                }
            }
            (!members.is_empty()).then(|| hasher.finish())
        };
        Keys {
            required: add(&self.required),
            all: add(&self.preferred),
        }
    }
}
