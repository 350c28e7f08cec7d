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

/// How many fields of unknown meaning are judged, and how many measures. It bounds the size of a sample.
const MAX_JUDGED_FIELDS: usize = 32;

/// Words of fields that tell an outcome or a time. If they agree, that is by chance.
const OUTCOME_WORDS: &[&str] = &[
    "code",
    "duration",
    "err",
    "errno",
    "error",
    "ok",
    "rc",
    "result",
    "ret",
    "retval",
    "state",
    "status",
    "success",
    "time",
    "timestamp",
    "ts",
];

/// Words of **measures**: fields that describe a span. An end may repeat them, and unrelated spans often agree in them.
const MEASURE_WORDS: &[&str] = &[
    "bytes", "count", "flags", "len", "length", "level", "line", "message", "msg", "size",
    "timeout",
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
    /// The measures. Until they are [judged](Self::judged), they are not compared.
    measures: Vec<String>,
    /// The measures that ends have been seen to repeat. They choose among the begins of one lane.
    repeated: Vec<String>,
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
            } else if has_any(OUTCOME_WORDS) {
                continue;
            } else if has_any(MEASURE_WORDS) {
                keys.measures.push(name);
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
        if shared
            .iter()
            .any(|field| keys.is_required(field) && ends_with_any(field, RUN_WORDS))
        {
            keys.measures.clear();
        }
        keys.unknown.truncate(MAX_JUDGED_FIELDS);
        keys.measures.truncate(MAX_JUDGED_FIELDS);
        keys
    }

    /// The same fields, with a verdict on each of the unknown ones and then on each measure.
    fn judged(&self, verdicts: &[Verdict]) -> Self {
        let mut keys = self.clone();
        let (of_unknown, of_measures) = verdicts.split_at(self.unknown.len());
        for (name, verdict) in keys.unknown.drain(..).zip(of_unknown) {
            match verdict {
                Verdict::Identifies => keys.required.push(name),
                Verdict::Unneeded => keys.preferred.push(name),
                Verdict::Varies => {}
            }
        }
        for (name, &verdict) in keys.measures.drain(..).zip(of_measures) {
            if verdict == Verdict::Identifies {
                keys.required.push(name.clone());
            }
            if verdict != Verdict::Varies {
                keys.repeated.push(name);
            }
        }
        keys
    }

    fn is_required(&self, field: &Field) -> bool {
        self.required.iter().any(|name| name == field.name())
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
    /// The hash of the measures that ends repeat, if there are any.
    pub measures: Option<u64>,
}

impl Keys {
    /// The most telling of the hashes by which a begin is found.
    #[inline]
    pub fn first(self) -> Option<u64> {
        self.all.or(self.required)
    }

    /// The hashes by which a begin is found, with the most telling first.
    #[inline]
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
    repeated: Vec<Member>,
    /// The unknown fields, and then the measures.
    unjudged: Vec<Member>,
    /// Whether the keys stand for one run of something, so that lost events cannot lead to a false pair.
    pub identifies_a_run: bool,
    /// Whether the keys mean the same in another process. The number of a request does, and an address does not.
    pub crosses_processes: bool,
}

impl KeyReader {
    pub fn new(class: Class, fields: &KeyFields) -> Self {
        let members = |lists: &[&[String]]| {
            let names = lists.iter().copied().flatten();
            names.map(|name| Member::stated(class, name)).collect()
        };
        let identifies_a_run = fields.of_a_run.iter().any(|name| fields.contains(name));
        let sampled = [&fields.required, &fields.unknown, &fields.measures];
        Self {
            fields: fields.clone(),
            fingerprint: FixedState::default().hash_one(sampled),
            required: members(&[&fields.required]),
            others: members(&[&fields.unknown, &fields.preferred]),
            repeated: members(&[&fields.repeated]),
            unjudged: members(&[&fields.unknown, &fields.measures]),
            identifies_a_run,
            crosses_processes: identifies_a_run && !fields.contains(SPAN_ID),
        }
    }

    /// The reader for `class` that follows from what `sample` shows of the unknown fields and the measures.
    pub fn judged(&self, class: Class, sample: &Sample) -> Self {
        let verdicts = sample.judge(self.fields.unknown.len(), self.fields.measures.len());
        Self::new(class, &self.fields.judged(&verdicts))
    }

    #[inline]
    pub fn has_unknown_fields(&self) -> bool {
        !self.fields.unknown.is_empty()
    }

    /// Whether it has fields that only a sample can judge.
    pub fn needs_sample(&self) -> bool {
        !self.unjudged.is_empty()
    }

    /// A hash of the names of the fields that a sample holds.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    #[inline]
    pub fn read(&self, event: &Event) -> Keys {
        let required = hash(None, &self.required, event);
        Keys {
            required,
            all: hash(required, &self.others, event),
            measures: hash(None, &self.repeated, event),
        }
    }

    /// The hash of each unknown field, and then of each measure.
    pub fn read_unjudged(&self, event: &Event) -> Vec<u64> {
        let fields = self.unjudged.iter().map(std::slice::from_ref);
        fields
            .filter_map(|field| hash(None, field, event))
            .collect()
    }
}

/// The hash of `start` and of the values of `members`, if there are any members.
#[inline]
fn hash(start: Option<u64>, members: &[Member], event: &Event) -> Option<u64> {
    if members.is_empty() {
        return None;
    }
    let mut hasher = FixedState::default().build_hasher();
    hasher.write_u64(start.unwrap_or_default());
    for member in members {
        match member.number(event) {
            Some(number) => hasher.write_i64(number),
            None => hasher.write(member.bytes(event).unwrap_or_default()),
        }
    }
    Some(hasher.finish())
}
