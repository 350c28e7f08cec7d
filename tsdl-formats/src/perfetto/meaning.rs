//! What an event class means on a timeline, going by its name and its fields.

use foldhash::HashSet;
use tsdl_trace::Class;
use tsdl_trace::model::Scope;

use super::timeline::Name;

/// A word that opens a slice, and one that closes it.
const PAIRS: [[&str; 2]; 6] = [
    ["entry", "exit"],
    ["enter", "exit"],
    ["enter", "leave"],
    ["begin", "end"],
    ["start", "end"],
    ["start", "stop"],
];

/// The end of an event's name, the kind of counter that it sets, and the fields that say which one and its value.
const COUNTERS: [[&str; 4]; 6] = [
    ["clock_set_rate", "rate", "clk_name", "rate"],
    ["clk_set_rate", "rate", "clk_name", "rate"],
    ["clk_set_rate", "rate", "name", "rate"],
    ["power_clock_set_rate", "rate", "name", "state"],
    ["cpu_frequency", "frequency of CPU", "cpu_id", "state"],
    ["power_cpu_frequency", "frequency of CPU", "cpu_id", "state"],
];

const SEPARATORS: [char; 5] = ['_', ':', '.', '-', ' '];

pub enum Meaning {
    /// It opens a slice of this name.
    Begin(Name),
    End(Name),
    /// It ends one task's time on a CPU, and begins another's.
    Switch,
    /// It sets a counter of this kind: the fields that say which one, and its value.
    Counter(&'static str, &'static str, &'static str),
    /// An Android marker, whose fields say what it is.
    Marker,
    Instant,
}

impl Meaning {
    /// Half of a pair only counts if `edges` has the other half.
    pub fn of(class: Class, edges: &Edges) -> Self {
        let member = |name| class.scope(Scope::Payload)?.member(name);
        let has = |name| member(name).is_some_and(|member| member.children().next().is_none());
        let (name, short) = (class.name(), class.name().rsplit(':').next().unwrap_or(""));
        let is_set = |&[event, _, which, value]: &[&'static str; 4]| {
            short == event && has(which) && has(value)
        };
        if let Some([_, kind, which, value]) = COUNTERS.into_iter().find(is_set) {
            Self::Counter(kind, which, value)
        } else if short == "sched_switch"
            && has("next_comm")
            && (has("next_pid") || has("next_tid"))
        {
            Self::Switch
        } else if name == "tracing_mark_write" && has("event") {
            Self::Marker
        } else {
            let edge = |side| edges.slice(name, side).map(|slice| Name::new(&slice));
            edge(0)
                .map(Self::Begin)
                .or_else(|| edge(1).map(Self::End))
                .unwrap_or(Self::Instant)
        }
    }
}

/// The names of a trace's event classes that have one of the words in [`PAIRS`]: that word, and the name without it.
pub struct Edges(HashSet<(&'static str, String)>);

impl Edges {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        Self(names.flat_map(edges).collect())
    }

    /// The slice of which `name` is the beginning, for `side` 0, or else the end.
    fn slice(&self, name: &str, side: usize) -> Option<String> {
        let is_paired = |(word, slice): &(&str, String)| {
            PAIRS.iter().any(|pair| {
                pair[side] == *word && self.0.contains(&(pair[1 - side], slice.clone()))
            })
        };
        edges(name).find(is_paired).map(|(_, slice)| slice)
    }
}

/// Each word of `name` that opens or closes a slice, last first, with the rest of the name.
fn edges(name: &str) -> impl Iterator<Item = (&'static str, String)> {
    let words = name.split_inclusive(SEPARATORS).rev().take(16);
    let with_ends = words.scan(name.len(), |end, word| {
        Some((word, std::mem::replace(end, *end - word.len())))
    });
    with_ends.filter_map(move |(word, end)| {
        let edge = PAIRS
            .as_flattened()
            .iter()
            .find(|edge| edge.eq_ignore_ascii_case(word.trim_end_matches(SEPARATORS)))?;
        Some((
            *edge,
            [&name[..end - word.len()], &name[end..]]
                .concat()
                .trim_end_matches(SEPARATORS)
                .to_owned(),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edge_may_be_any_word_of_a_name_that_has_a_partner() {
        let names = [
            "syscall_entry_read",
            "syscall_exit_read",
            "ros2:job_start",
            "ros2:job_END",
            "lone_begin",
            "restart",
        ];
        let edges = Edges::new(names.into_iter());
        let slices = names.map(|name| {
            [0, 1]
                .map(|side| edges.slice(name, side).unwrap_or_default())
                .join("/")
        });
        assert_eq!(
            slices,
            [
                "syscall_read/",
                "/syscall_read",
                "ros2:job/",
                "/ros2:job",
                "/",
                "/"
            ]
        );
    }
}
