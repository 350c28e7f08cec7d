//! The fields by which an end finds its begin.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashSet, HashSetExt};
use tsdl_trace::model::{Field, Scope, Type};
use tsdl_trace::{Class, Event};

use super::sample::{Sample, Verdict};
use super::words::words;
use crate::fields::{Member, is_text};

/// The field that the `tracing` layer gives each span. It needs no other.
pub const SPAN_ID: &str = "span_id";

/// The last words of fields that identify one run of something.
const RUN_WORDS: &[&str] = &[
    "id", "uuid", "guid", "job", "request", "req", "seq", "seqno", "serial", "token", "ticket",
];

/// The last words of fields that identify something which runs again and again.
const THING_WORDS: &[&str] = &[
    "addr", "address", "callback", "callee", "cookie", "func", "function", "handle", "name",
    "pointer", "ptr", "work",
];

/// Words of fields that say on which CPU an event happened, which may differ between the two ends of a span.
const CPU_WORDS: &[&str] = &["core", "cpu", "lcore"];

/// Words of fields that name a thread. That may be where the event happened, or what the span is about.
const THREAD_WORDS: &[&str] = &["thread", "tid", "worker"];

/// How many fields of unknown meaning are judged, which bounds the size of a sample.
const MAX_UNKNOWN_FIELDS: usize = 32;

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
    required: Vec<String>,
    /// A begin that agrees in these fields too is preferred.
    preferred: Vec<String>,
    /// The fields whose meaning is not known. Until they are [judged](Self::judged), they count as preferred.
    unknown: Vec<String>,
    /// The fields that may stand for one run, as the number of a job does and the address of a function does not.
    of_a_run: Vec<String>,
}

impl KeyFields {
    /// These fields, which stand for something that runs again and again.
    pub fn of_a_thing<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        Self {
            required: names.into_iter().map(str::to_owned).collect(),
            ..Self::default()
        }
    }

    /// Exactly these fields.
    pub fn stated(names: Vec<String>, shared: &[&Field]) -> Self {
        let of_a_run = shared.iter().filter(|field| may_identify_a_run(field));
        Self {
            required: names,
            of_a_run: of_a_run.map(|field| field.name().to_owned()).collect(),
            ..Self::default()
        }
    }

    /// Those of the `shared` fields that may tell one span from another.
    pub fn inferred(shared: &[&Field]) -> Self {
        if shared.iter().any(|field| field.name() == SPAN_ID) {
            return Self::stated(vec![SPAN_ID.to_owned()], shared);
        }
        let mut keys = Self::default();
        let mut threads = Vec::new();
        for field in shared {
            let name = field.name().to_owned();
            let words = words(&name);
            let has_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
            if has_any(CPU_WORDS) {
                keys.preferred.push(name);
                continue;
            } else if has_any(THREAD_WORDS) {
                threads.push(name);
                continue;
            } else if ends_with_any(field, RUN_WORDS) || ends_with_any(field, THING_WORDS) {
                keys.required.push(name.clone());
            } else if has_any(MEASURE_WORDS) {
                continue;
            } else {
                keys.unknown.push(name.clone());
            }
            if may_identify_a_run(field) {
                keys.of_a_run.push(name);
            }
        }
        if keys.required.is_empty() && keys.unknown.is_empty() {
            keys.unknown = threads;
        } else {
            keys.preferred.extend(threads);
        }
        keys.unknown.truncate(MAX_UNKNOWN_FIELDS);
        keys
    }

    /// The same fields, with a verdict on each of the unknown ones.
    fn judged(&self, verdicts: &[Verdict]) -> Self {
        let mut keys = self.clone();
        for (name, verdict) in keys.unknown.drain(..).zip(verdicts) {
            match verdict {
                Verdict::Identifies => keys.required.push(name),
                Verdict::Unneeded => keys.preferred.push(name),
                Verdict::Varies => {}
            }
        }
        keys
    }

    pub fn contains(&self, name: &str) -> bool {
        let mut all = self
            .required
            .iter()
            .chain(&self.preferred)
            .chain(&self.unknown);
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
#[derive(Clone, Default)]
pub struct KeyReader {
    fields: KeyFields,
    fingerprint: u64,
    required: Vec<Member>,
    /// The unknown fields, and then the preferred ones.
    others: Vec<Member>,
    /// Whether the keys stand for one run of something, so that lost events cannot lead to a false pair.
    pub identifies_a_run: bool,
    /// Whether the keys mean the same in another process. The number of a request does, and an address does not.
    pub crosses_processes: bool,
}

impl KeyReader {
    pub fn new(class: Class, fields: &KeyFields) -> Self {
        let member = |name: &String| Member::stated(class, name);
        let identifies_a_run = fields.of_a_run.iter().any(|name| fields.contains(name));
        Self {
            fields: fields.clone(),
            fingerprint: FixedState::default().hash_one((&fields.required, &fields.unknown)),
            required: fields.required.iter().map(member).collect(),
            others: fields
                .unknown
                .iter()
                .chain(&fields.preferred)
                .map(member)
                .collect(),
            identifies_a_run,
            crosses_processes: identifies_a_run && !fields.contains(SPAN_ID),
        }
    }

    /// The reader for `class` that follows from what `sample` shows of the unknown fields.
    pub fn judged(&self, class: Class, sample: &Sample) -> Self {
        let verdicts = sample.judge(self.fields.unknown.len());
        Self::new(class, &self.fields.judged(&verdicts))
    }

    pub fn has_unknown_fields(&self) -> bool {
        !self.fields.unknown.is_empty()
    }

    /// A hash of the names of the required and the unknown fields.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    #[inline]
    pub fn read(&self, event: &Event) -> Keys {
        let mut hasher = FixedState::default().build_hasher();
        let mut add = |members: &[Member]| {
            for member in members {
                hash_value(member, event, &mut hasher);
            }
            (!members.is_empty()).then(|| hasher.finish())
        };
        Keys {
            required: add(&self.required),
            all: add(&self.others),
        }
    }

    /// The hash of each unknown field.
    pub fn read_unknown(&self, event: &Event) -> Vec<u64> {
        let hash = |member| {
            let mut hasher = FixedState::default().build_hasher();
            hash_value(member, event, &mut hasher);
            hasher.finish()
        };
        self.others
            .iter()
            .take(self.fields.unknown.len())
            .map(hash)
            .collect()
    }
}

#[inline]
fn hash_value(member: &Member, event: &Event, hasher: &mut impl Hasher) {
    match member.number(event) {
        Some(number) => hasher.write_i64(number),
        None => hasher.write(member.bytes(event).unwrap_or_default()),
    }
}
