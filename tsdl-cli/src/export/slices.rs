//! What an event class means on a timeline, going by its name and its fields.

use tsdl_trace::Class;
use tsdl_trace::model::{Field, Scope};

/// The words that open a slice, each with those that close it.
const PAIRS: [(&str, &[&str]); 4] =
    [("entry", &["exit"]), ("enter", &["exit", "leave"]), ("begin", &["end"]), ("start", &["end", "stop"])];

/// The fields that may name a thread, a process, a task or a CPU: in a context, in order of preference.
pub const THREAD: &[&str] = &["vtid", "tid", "perf_tid", "thread_id", "pthread_id", "thread", "pid"];
pub const PROCESS: &[&str] = &["vpid", "tgid", "perf_pid", "pid"];
pub const TASK: &[&str] = &["procname", "task"];
pub const CPU: &[&str] = &["cpu_id", "cpu", "perf_cpu"];

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// It opens a slice of this name.
    Begin(String),
    End(String),
    /// It ends one task's time on a CPU, and begins another's.
    Switch,
    /// It sets a counter of this kind: the fields that say which one, and its value.
    Counter(&'static str, &'static str, &'static str),
    /// An Android marker, whose fields say what it is.
    Marker,
    Instant,
}

/// The name without its one word that `is_edge`.
fn without(name: &str, is_edge: impl Fn(&str) -> bool) -> Option<String> {
    let words: Vec<_> = name.split_inclusive(['_', ':', '.', '-', ' ']).collect();
    let index =
        words.iter().rposition(|word| is_edge(&word.trim_end_matches(['_', ':', '.', '-', ' ']).to_lowercase()))?;
    let rest = [&words[..index], &words[index + 1..]].concat().concat();
    Some(rest.trim_end_matches(['_', ':', '.', '-', ' ']).to_owned())
}

fn opens(name: &str) -> Option<(String, &'static [&'static str])> {
    PAIRS.iter().find_map(|(word, closers)| Some((without(name, |candidate| candidate == *word)?, *closers)))
}

/// The meaning of `class`. Half of a pair only counts if `names`, those of all classes, has the other half.
pub fn meaning<'n>(class: Class, mut names: impl Iterator<Item = &'n str>) -> Meaning {
    let has = |field: &str| {
        class
            .scope(Scope::Payload)
            .and_then(|payload| payload.member(field))
            .is_some_and(|member: &Field| member.children().next().is_none())
    };
    let (name, short) = (class.name(), class.name().rsplit(':').next().unwrap_or(""));
    let counters = [
        ("clock_set_rate", "rate", "clk_name", "rate"),
        ("clk_set_rate", "rate", "clk_name", "rate"),
        ("clk_set_rate", "rate", "name", "rate"),
        ("power_clock_set_rate", "rate", "name", "state"),
        ("cpu_frequency", "frequency of CPU", "cpu_id", "state"),
        ("power_cpu_frequency", "frequency of CPU", "cpu_id", "state"),
    ];
    let closes = |opener: &str, closer: &str| {
        opens(opener)
            .filter(|(slice, closers)| without(closer, |word| closers.contains(&word)).as_ref() == Some(slice))
            .map(|(slice, _)| slice)
    };
    if let Some((_, kind, which, value)) =
        counters.into_iter().find(|(event, _, which, value)| short == *event && has(which) && has(value))
    {
        Meaning::Counter(kind, which, value)
    } else if short == "sched_switch" && has("next_comm") && (has("next_pid") || has("next_tid")) {
        Meaning::Switch
    } else if name == "tracing_mark_write" && has("event") {
        Meaning::Marker
    } else {
        let may_pair = opens(name).is_some()
            || without(name, |word| PAIRS.iter().any(|(_, closers)| closers.contains(&word))).is_some();
        let paired =
            |other: &str| closes(name, other).map(Meaning::Begin).or_else(|| closes(other, name).map(Meaning::End));
        may_pair.then(|| names.find_map(paired)).flatten().unwrap_or(Meaning::Instant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edge_may_be_any_word_of_a_name() {
        let slices = ["syscall_entry_read", "ros2:callback_start", "irq_handler_entry", "restart"]
            .map(|name| opens(name).map(|(slice, _)| slice));
        assert_eq!(
            slices,
            [Some("syscall_read".to_owned()), Some("ros2:callback".to_owned()), Some("irq_handler".to_owned()), None]
        );
    }
}
