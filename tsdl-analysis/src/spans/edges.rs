//! Which event classes begin and end spans, and how those are paired. It is worked out once for each trace.

use foldhash::HashMap;
use tsdl_metadata::Patterns;
use tsdl_trace::{Class, Event, TraceInfo};

use super::block::{self, Stage};
use super::keys::{KeyFields, KeyReader, has_span_id, shared_fields};
use super::naming::Naming;
use super::rule::SpanRule;
use super::syscalls::{self, Syscall};
use super::words::{Reading, Readings, Side};
use crate::fields::{Member, PAYLOAD, short_name};
use crate::tracer::Tracer;

/// The stems of the events that trace function calls.
const FUNCTIONS: &[&str] = &["func", "funcgraph", "function", "func_with_context"];

/// How the stems of the kernel's events for interrupts start.
const INTERRUPTS: &[&str] = &[
    "hrtimer_expire",
    "ipi",
    "irq_",
    "local_timer",
    "softirq",
    "tasklet",
    "timer_expire",
    "x86_irq_vectors",
];

/// The fields that say which interrupt or timer an event is of.
const INTERRUPT_NUMBERS: &[&str] = &["irq", "vec", "vector", "hrtimer", "timer"];

/// A number for each kind of span. An end only closes a begin of its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind(pub usize);

/// How the spans of one kind relate to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discipline {
    /// They may overlap, and their keys may lead to another thread.
    Free,
    /// They belong to no thread, as Android's asynchronous markers do.
    Async,
    /// They belong to no thread either, and two that are open with equal keys may end in either order.
    BlockRequest,
    /// They nest on their thread, so none outlasts that in which it began.
    Nested,
    /// They nest on their CPU.
    Interrupt,
    /// A thread is in one at a time. The number stands for the call's name, if the event tells that.
    Syscall(Option<usize>),
}

impl Discipline {
    /// Whether the spans belong to no thread.
    #[inline]
    pub fn is_async(self) -> bool {
        matches!(self, Self::Async | Self::BlockRequest)
    }

    /// Whether a span may end on another lane than that of its begin.
    #[inline]
    pub fn may_change_lanes(self) -> bool {
        self == Self::Free || self.is_async()
    }
}

/// Which events of its class an edge is for.
#[derive(Clone)]
pub enum Condition {
    Always,
    /// Those that have this text in the field.
    Equals(Member, &'static str),
    /// Those in which the field is not 0.
    IsNonzero(Member),
}

impl Condition {
    #[inline]
    pub fn holds_for(&self, event: &Event) -> bool {
        match self {
            Self::Always => true,
            Self::Equals(field, text) => field.bytes(event) == Some(text.as_bytes()),
            Self::IsNonzero(field) => field.number(event) != Some(0),
        }
    }
}

/// What the events of a class do to the spans of one kind.
#[derive(Clone)]
pub struct Edge {
    pub side: Side,
    pub kind: Kind,
    pub discipline: Discipline,
    pub keys: KeyReader,
    /// The number of the system call or interrupt. If that of an end is not its begin's, events are missing.
    pub number: Member,
    pub naming: Naming,
    /// Whether the options select the classes of both sides.
    pub is_wanted: bool,
    pub condition: Condition,
}

/// What tells one kind of span from the others, in all traces.
#[derive(Clone, PartialEq, Eq, Hash)]
enum KindName {
    Rule(usize),
    Suggested(Reading),
    TracingSpan(String),
    Syscalls(syscalls::Family),
    Markers { is_async: bool },
    BlockRequests(&'static str),
}

/// The classes of one trace that begin and end one kind of span.
#[derive(Default)]
struct Sides<'t> {
    begins: Vec<Class<'t>>,
    ends: Vec<Class<'t>>,
}

impl<'t> Sides<'t> {
    fn all(&self) -> Vec<Class<'t>> {
        [&self.begins[..], &self.ends].concat()
    }
}

/// What the edges of one kind have in common.
struct Pairing<'a> {
    kind: Kind,
    discipline: Discipline,
    keys: KeyFields,
    naming: &'a dyn Fn(Class, &KeyFields) -> Naming,
}

/// Finds the edges of each trace.
pub struct EdgeFinder {
    rules: Vec<SpanRule>,
    /// Whether the names of events are taken to suggest spans.
    follows_names: bool,
    kinds: HashMap<KindName, Kind>,
    /// A number for the name of each system call.
    calls: HashMap<String, usize>,
    /// The edges that have been found, by the key of their class.
    found: HashMap<usize, Vec<Edge>>,
}

impl EdgeFinder {
    pub fn new(rules: Vec<SpanRule>, follows_names: bool) -> Self {
        Self {
            rules,
            follows_names,
            kinds: HashMap::default(),
            calls: HashMap::default(),
            found: HashMap::default(),
        }
    }

    /// The edges of `class`, with the ends first.
    #[cold]
    pub fn edges_of(&mut self, class: Class) -> Vec<Edge> {
        if !self.found.contains_key(&class.key()) {
            self.search(class.trace());
        }
        let mut edges = self.found.get(&class.key()).cloned().unwrap_or_default();
        edges.sort_by_key(|edge| edge.side == Side::Begin);
        edges
    }

    fn search(&mut self, trace: &TraceInfo) {
        for class in trace.classes() {
            self.found.insert(class.key(), Vec::new());
        }
        for (index, rule) in self.rules.clone().iter().enumerate() {
            self.add_rule(trace, index, rule);
        }
        if self.follows_names {
            self.add_suggested(trace);
        }
    }

    fn kind(&mut self, name: KindName) -> Kind {
        let next = Kind(self.kinds.len());
        *self.kinds.entry(name).or_insert(next)
    }

    fn add(&mut self, class: Class, edge: Edge) {
        self.found.entry(class.key()).or_default().push(edge);
    }

    fn add_sides(&mut self, sides: &Sides, pairing: &Pairing) {
        // A rule's end may be in another trace.
        let is_end_wanted =
            sides.ends.is_empty() || sides.ends.iter().any(|class| class.is_selected());
        for (side, classes) in [(Side::Begin, &sides.begins), (Side::End, &sides.ends)] {
            for &class in classes {
                let edge = Edge {
                    side,
                    kind: pairing.kind,
                    discipline: pairing.discipline,
                    keys: KeyReader::new(class, &pairing.keys),
                    number: if pairing.discipline == Discipline::Interrupt {
                        Member::integer(class, PAYLOAD, INTERRUPT_NUMBERS)
                    } else {
                        Member::default()
                    },
                    naming: (pairing.naming)(class, &pairing.keys),
                    is_wanted: is_end_wanted && class.is_selected(),
                    condition: Condition::Always,
                };
                self.add(class, edge);
            }
        }
    }

    fn add_rule(&mut self, trace: &TraceInfo, index: usize, rule: &SpanRule) {
        let matching = |pattern: &String| {
            let pattern = Patterns::new([pattern]);
            trace
                .classes()
                .filter(|class| pattern.chooses(class.name()))
                .collect()
        };
        let sides = Sides {
            begins: matching(&rule.begin),
            ends: matching(&rule.end),
        };
        let shared = shared_fields(&sides.all());
        let names = sides.all().into_iter().map(Class::name);
        let readings = Readings::new(names);
        let naming = |class: Class, keys: &KeyFields| {
            let reading = readings.side_of(class.name());
            let stem = reading
                .as_ref()
                .map_or(class.name(), |(_, reading)| &reading.stem);
            match &rule.name {
                Some(field) => Naming::by_field(stem, class, field),
                None => Naming::inferred(stem, class, keys, false),
            }
        };
        let pairing = Pairing {
            kind: self.kind(KindName::Rule(index)),
            discipline: Discipline::Free,
            keys: match &rule.keys {
                Some(names) => KeyFields::stated(names.clone(), &shared),
                None if sides.begins.is_empty() || sides.ends.is_empty() => KeyFields::default(),
                None => KeyFields::inferred(&shared),
            },
            naming: &naming,
        };
        self.add_sides(&sides, &pairing);
    }

    fn add_suggested(&mut self, trace: &TraceInfo) {
        let syscalls = syscalls::find(trace);
        let readings = Readings::new(trace.classes().map(Class::name));
        let mut pairs: HashMap<Reading, Sides> = HashMap::default();
        for class in trace.classes() {
            if let Some((side, stem)) = side_of_tracing_span(class) {
                self.add_tracing_span(class, side, stem);
            } else if let Some(syscall) = syscalls.get(&class.key()) {
                self.add_syscall(class, syscall);
            } else if let Some((stage, side)) = Stage::of(class) {
                self.add_block_request(class, stage, side);
            } else if short_name(class.name()) == "tracing_mark_write" {
                self.add_marker(class);
            } else if let Some((side, reading)) = readings.side_of(class.name()) {
                let sides = pairs.entry(reading).or_default();
                match side {
                    Side::Begin => sides.begins.push(class),
                    Side::End => sides.ends.push(class),
                    Side::Within | Side::Cancel => {}
                }
            }
        }
        for (reading, sides) in pairs {
            if !sides.begins.is_empty() && !sides.ends.is_empty() {
                self.add_pair(Tracer::of(trace), reading, &sides);
            }
        }
    }

    fn add_pair(&mut self, tracer: Tracer, reading: Reading, sides: &Sides) {
        let shared = shared_fields(&sides.all());
        let stem = reading.stem.clone();
        let short_stem = short_name(&stem);
        let is_kernel_interrupt = INTERRUPTS.iter().any(|start| short_stem.starts_with(start));
        let is_function = FUNCTIONS.contains(&short_stem);

        let (discipline, keys) = if is_function {
            let is_shared = |name: &&str| shared.iter().any(|field| field.name() == *name);
            let key = ["depth", "addr", "callee", "func", "name"]
                .into_iter()
                .find(is_shared);
            (Discipline::Nested, KeyFields::of_a_thing(key))
        } else if short_stem == "isr" || (tracer.is_kernel() && is_kernel_interrupt) {
            (Discipline::Interrupt, KeyFields::default())
        } else {
            (Discipline::Free, KeyFields::inferred(&shared))
        };
        let naming = |class: Class, keys: &KeyFields| match short_stem {
            "softirq" | "irq_softirq" => Naming::by_field(&stem, class, "vec").after_stem(),
            _ if discipline == Discipline::Interrupt => {
                Naming::inferred(&stem, class, keys, false).after_stem()
            }
            _ => Naming::inferred(&stem, class, keys, is_function),
        };
        let pairing = Pairing {
            kind: self.kind(KindName::Suggested(reading)),
            discipline,
            keys,
            naming: &naming,
        };
        self.add_sides(sides, &pairing);
    }

    /// Adds one side of a span of the `tracing` layer, which may declare the other only when that first happens.
    fn add_tracing_span(&mut self, class: Class, side: Side, stem: &str) {
        let keys = KeyFields::inferred(&shared_fields(&[class]));
        let edge = Edge {
            side,
            kind: self.kind(KindName::TracingSpan(stem.to_owned())),
            discipline: Discipline::Free,
            keys: KeyReader::new(class, &keys),
            number: Member::default(),
            naming: Naming::by_stem(stem),
            is_wanted: class.is_selected(),
            condition: Condition::Always,
        };
        self.add(class, edge);
    }

    fn add_syscall(&mut self, class: Class, syscall: &Syscall) {
        let call = syscall.call.map(|name| {
            let next = self.calls.len();
            *self.calls.entry(name.to_owned()).or_insert(next)
        });
        let edge = Edge {
            side: syscall.side,
            kind: self.kind(KindName::Syscalls(syscall.family)),
            discipline: Discipline::Syscall(call),
            keys: KeyReader::default(),
            number: match syscall.family {
                syscalls::Family::Raw => Member::integer(class, PAYLOAD, &["id"]),
                syscalls::Family::Named => Member::default(),
            },
            naming: match syscall.family {
                syscalls::Family::Raw => Naming::by_field(&syscall.stem, class, "id"),
                syscalls::Family::Named => Naming::by_stem(&syscall.stem),
            },
            is_wanted: syscall.is_wanted,
            condition: Condition::Always,
        };
        self.add(class, edge);
    }

    fn add_block_request(&mut self, class: Class, stage: &Stage, side: Side) {
        if stage.ends(class.trace()).next().is_none() {
            return;
        }
        let edge = Edge {
            side,
            kind: self.kind(KindName::BlockRequests(stage.stem)),
            discipline: Discipline::BlockRequest,
            keys: KeyReader::new(class, &KeyFields::of_a_thing(stage.keys.iter().copied())),
            number: Member::default(),
            naming: Naming::by_stem(stage.stem),
            is_wanted: class.is_selected() && stage.ends(class.trace()).any(Class::is_selected),
            condition: if side == Side::Begin {
                Condition::IsNonzero(Member::stated(class, block::SECTOR_COUNT))
            } else {
                Condition::Always
            },
        };
        self.add(class, edge);
    }

    /// Adds the edges of Android's markers, whose field `event` says which of them each is.
    fn add_marker(&mut self, class: Class) {
        let letter_field = Member::text(class, PAYLOAD, &["event"]);
        if !letter_field.exists() {
            return;
        }
        let async_keys = KeyFields::of_a_thing(["pid", "func", "data"]);
        let letters = [
            ("B", Side::Begin, Discipline::Nested),
            ("E", Side::End, Discipline::Nested),
            ("S", Side::Begin, Discipline::Async),
            ("F", Side::End, Discipline::Async),
        ];
        for (letter, side, discipline) in letters {
            let is_async = discipline == Discipline::Async;
            let edge = Edge {
                side,
                kind: self.kind(KindName::Markers { is_async }),
                discipline,
                keys: if is_async {
                    KeyReader::new(class, &async_keys)
                } else {
                    KeyReader::default()
                },
                number: Member::default(),
                naming: Naming::by_field(class.name(), class, "func"),
                is_wanted: class.is_selected(),
                condition: Condition::Equals(letter_field.clone(), letter),
            };
            self.add(class, edge);
        }
    }
}

/// The side that `class` is of a span of the `tracing` layer, and the name of that span.
fn side_of_tracing_span(class: Class<'_>) -> Option<(Side, &str)> {
    let (stem, word) = class.name().rsplit_once('_')?;
    let side = match word {
        "begin" => Side::Begin,
        "end" => Side::End,
        "record" => Side::Within,
        _ => return None,
    };
    has_span_id(class).then_some((side, stem))
}
