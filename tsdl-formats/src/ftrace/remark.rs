//! The lines that are no events, and say something about them.

use super::cursor::Cursor;
use super::line::task_and_pid;

/// What stands before a dump of the buffer in the kernel's log.
pub const DUMP_HEADING: &str = "Dumping ftrace buffer";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remark<'a> {
    /// A CPU has lost events here.
    Loss {
        instance: &'a str,
        cpu: u32,
        count: Option<u64>,
    },
    /// The events that follow are the first of this CPU that were not overwritten.
    BufferStarted { cpu: u32 },
    /// The header's count of the entries in the file, and of those that were ever written.
    Entries {
        kept: u64,
        written: u64,
        cpu_count: Option<u32>,
    },
    /// In a function graph, a CPU goes from one task to another.
    Switch {
        cpu: u32,
        previous: Task<&'a str>,
        next: Task<&'a str>,
    },
    /// A line of a function graph that lacks the time or the CPU.
    BareGraph,
    /// An event that lacks the task, the CPU and the time.
    BareEvent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task<Name> {
    pub name: Name,
    pub pid: u32,
}

/// What a trimmed line that is no event says.
pub fn remark(line: &str) -> Option<Remark<'_>> {
    loss(line)
        .or_else(|| buffer_started(line))
        .or_else(|| entries(line))
        .or_else(|| switch(line))
}

/// `CPU:2 [LOST 5 EVENTS]` or `CPU:2 [5 EVENTS DROPPED]`. Either may lack its count, and follow an `INSTANCE:`.
fn loss(line: &str) -> Option<Remark<'_>> {
    let (instance, rest) = line.strip_suffix(']')?.split_once("CPU:")?;
    let instance = match instance.trim_end() {
        "" => "",
        prefix => prefix.strip_suffix(':')?,
    };
    let (cpu, words) = rest.split_once(" [")?;
    let count = words
        .strip_prefix("LOST")
        .and_then(|rest| rest.strip_suffix("EVENTS"))
        .or_else(|| words.strip_suffix("EVENTS DROPPED"))?;
    Some(Remark::Loss {
        instance,
        cpu: cpu.trim().parse().ok()?,
        count: count.trim().parse().ok(),
    })
}

/// `##### CPU 2 buffer started ####`.
fn buffer_started(line: &str) -> Option<Remark<'_>> {
    let mut cursor = Cursor { rest: line };
    cursor.expect("##### CPU ")?;
    let cpu = cursor.number()?;
    cursor.expect(" buffer started")?;
    Some(Remark::BufferStarted { cpu })
}

/// `# entries-in-buffer/entries-written: 12/500   #P:4`.
fn entries(line: &str) -> Option<Remark<'_>> {
    let mut cursor = Cursor { rest: line };
    cursor.expect("# entries-in-buffer/entries-written: ")?;
    let kept = cursor.number()?;
    cursor.expect("/")?;
    let written = cursor.number()?;
    cursor.skip_blanks();
    let cpu_count = cursor.expect("#P:").and_then(|()| cursor.number());
    Some(Remark::Entries {
        kept,
        written,
        cpu_count,
    })
}

/// `0)  bash-12  =>  sshd-34`.
fn switch(line: &str) -> Option<Remark<'_>> {
    let mut cursor = Cursor { rest: line };
    let cpu = cursor.number()?;
    cursor.expect(")")?;
    let (previous, next) = cursor.rest.split_once(" => ")?;
    let task = |column| task_and_pid(column).map(|(name, pid)| Task { name, pid });
    Some(Remark::Switch {
        cpu,
        previous: task(previous)?,
        next: task(next)?,
    })
}

/// What a trimmed line lacks, if it shows an event without the columns that place it.
pub fn bare_line(line: &str) -> Option<Remark<'_>> {
    let (_, last_column) = line
        .rsplit_once('|')
        .or(line.split_once(") "))
        .unwrap_or(("", line));
    let call = last_column.trim_start();
    if call.ends_with("() {") || call.contains("();") || (call.starts_with('}') && call != line) {
        return Some(Remark::BareGraph);
    }
    let mut words = line.split(' ');
    let is_call = words.nth(1).is_some_and(|word| word.starts_with("<-"));
    is_call.then_some(Remark::BareEvent)
}

/// Whether a trimmed line is a row of dashes.
pub fn is_rule(line: &str) -> bool {
    line.len() > 8 && line.bytes().all(|byte| byte == b'-')
}

/// Whether a trimmed line is blank, or a heading that says nothing that is needed.
pub fn is_header(line: &str) -> bool {
    line.is_empty()
        || line.ends_with("TRACE:")
        || line.starts_with('#')
        || line.starts_with("version = ")
        || line.starts_with("cpus=")
        || line.starts_with("capturing trace...")
        || (line.starts_with("CPU ") && line.ends_with(" is empty"))
        || is_rule(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_may_lack_their_count() {
        for (line, instance, count) in [
            ("CPU:2 [LOST 5 EVENTS]", "", Some(5)),
            ("net: CPU:2 [5 EVENTS DROPPED]", "net", Some(5)),
            ("CPU:2 [LOST EVENTS]", "", None),
            ("CPU:2 [EVENTS DROPPED]", "", None),
        ] {
            assert_eq!(
                remark(line),
                Some(Remark::Loss {
                    instance,
                    cpu: 2,
                    count
                })
            );
        }
    }
}
