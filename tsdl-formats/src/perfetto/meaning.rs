//! What an event class means on a timeline, going by its name and its fields.

use foldhash::HashSet;
use tsdl_trace::Class;
use tsdl_trace::model::Scope;

use super::timeline::Name;

/// Each word that begins a slice, with one that ends it.
const PAIRS: [[&str; 2]; 6] = [
    ["entry", "exit"],
    ["enter", "exit"],
    ["enter", "leave"],
    ["begin", "end"],
    ["start", "end"],
    ["start", "stop"],
];

/// What stands between the words of an event's name.
const SEPARATORS: [char; 5] = ['_', ':', '.', '-', ' '];

/// How many words of a name, from its end, are looked at. Each that is an edge costs a copy of the name.
const MAX_WORDS: usize = 16;

/// An event that sets one of a family of counters.
pub struct Counter {
    /// The event's name, without its provider.
    event: &'static str,
    /// The start of each counter's name.
    pub title: &'static str,
    /// The field that says which counter is set.
    pub subject_field: &'static str,
    pub value_field: &'static str,
}

impl Counter {
    const fn clock_rate(
        event: &'static str,
        subject_field: &'static str,
        value_field: &'static str,
    ) -> Self {
        Self {
            event,
            title: "rate",
            subject_field,
            value_field,
        }
    }

    const fn cpu_frequency(event: &'static str) -> Self {
        Self {
            event,
            title: "frequency of CPU",
            subject_field: "cpu_id",
            value_field: "state",
        }
    }
}

static COUNTERS: [Counter; 6] = [
    Counter::clock_rate("clock_set_rate", "clk_name", "rate"),
    Counter::clock_rate("clk_set_rate", "clk_name", "rate"),
    Counter::clock_rate("clk_set_rate", "name", "rate"),
    Counter::clock_rate("power_clock_set_rate", "name", "state"),
    Counter::cpu_frequency("cpu_frequency"),
    Counter::cpu_frequency("power_cpu_frequency"),
];

/// What an event does on a timeline.
pub enum Meaning {
    /// It begins a slice of this name.
    Begin(Name),
    /// It ends the slice of this name.
    End(Name),
    /// It ends one task's time on a CPU, and begins another's.
    Switch,
    Counter(&'static Counter),
    /// It is an Android marker, whose fields say what it does.
    Marker,
    Instant,
}

impl Meaning {
    /// The meaning of `class`. Half of a pair only counts if `edges` has the other half.
    pub fn of(class: Class, edges: &EdgeNames) -> Self {
        let has_scalar = |name| {
            let member = class
                .scope(Scope::Payload)
                .and_then(|payload| payload.member(name));
            member.is_some_and(|member| member.children().next().is_none())
        };
        let name = class.name();
        let short_name = name.rsplit_once(':').map_or(name, |(_provider, rest)| rest);
        let counter = COUNTERS.iter().find(|counter| {
            counter.event == short_name
                && has_scalar(counter.subject_field)
                && has_scalar(counter.value_field)
        });
        let is_switch = short_name == "sched_switch"
            && has_scalar("next_comm")
            && (has_scalar("next_pid") || has_scalar("next_tid"));

        if let Some(counter) = counter {
            Self::Counter(counter)
        } else if is_switch {
            Self::Switch
        } else if name == "tracing_mark_write" && has_scalar("event") {
            Self::Marker
        } else if let Some(slice) = edges.slice(name, Edge::Begin) {
            Self::Begin(Name::new(&slice))
        } else if let Some(slice) = edges.slice(name, Edge::End) {
            Self::End(Name::new(&slice))
        } else {
            Self::Instant
        }
    }
}

/// One of the two ends of a slice.
#[derive(Clone, Copy)]
pub enum Edge {
    Begin,
    End,
}

/// An event's name, split into a word from [`PAIRS`] and the rest.
#[derive(PartialEq, Eq, Hash)]
struct EdgeName {
    word: &'static str,
    slice: String,
}

/// Every way in which a name of a trace's event classes can be read as the edge of a slice.
#[derive(Default)]
pub struct EdgeNames(HashSet<EdgeName>);

impl EdgeNames {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        Self(names.flat_map(readings).collect())
    }

    /// The slice of which `name` is this `edge`, if another event class is its other edge.
    fn slice(&self, name: &str, edge: Edge) -> Option<String> {
        for reading in readings(name) {
            for [begin, end] in PAIRS {
                let (own_word, other_word) = match edge {
                    Edge::Begin => (begin, end),
                    Edge::End => (end, begin),
                };
                let partner = EdgeName {
                    word: other_word,
                    slice: reading.slice.clone(),
                };
                if own_word == reading.word && self.0.contains(&partner) {
                    return Some(reading.slice);
                }
            }
        }
        None
    }
}

/// A reading of `name` for each of its words that begins or ends a slice, with the last word first.
fn readings(name: &str) -> Vec<EdgeName> {
    let mut readings = Vec::new();
    let mut end = name.len();
    for piece in name.split_inclusive(SEPARATORS).rev().take(MAX_WORDS) {
        let start = end - piece.len();
        let written = piece.trim_end_matches(SEPARATORS);
        let mut words = PAIRS.as_flattened().iter();
        if let Some(word) = words.find(|word| word.eq_ignore_ascii_case(written)) {
            let rest = [&name[..start], &name[end..]].concat();
            readings.push(EdgeName {
                word,
                slice: rest.trim_end_matches(SEPARATORS).to_owned(),
            });
        }
        end = start;
    }
    readings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edge_may_be_any_word_of_a_name_that_has_a_partner() {
        let cases = [
            ("syscall_entry_read", Some("syscall_read"), None),
            ("syscall_exit_read", None, Some("syscall_read")),
            ("ros2:job_start", Some("ros2:job"), None),
            ("ros2:job_END", None, Some("ros2:job")),
            ("lone_begin", None, None),
            ("restart", None, None),
        ];
        let edges = EdgeNames::new(cases.iter().map(|&(name, ..)| name));
        for (name, begins, ends) in cases {
            assert_eq!(edges.slice(name, Edge::Begin).as_deref(), begins, "{name}");
            assert_eq!(edges.slice(name, Edge::End).as_deref(), ends, "{name}");
        }
    }
}
