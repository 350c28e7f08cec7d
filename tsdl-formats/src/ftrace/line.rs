//! The columns of an event's line, such as `COMM-PID (TGID) [CPU] FLAGS TIME: EVENT: PAYLOAD`.

use super::cursor::Cursor;
use super::field::Style;

/// The name for a line that has none, as the function tracer's.
pub const UNNAMED: &str = "function";

/// The names of the events of a function graph. Each line of the kernel's own graph starts out as an entry.
pub const GRAPH_ENTRY: &str = "funcgraph_entry";
pub const GRAPH_EXIT: &str = "funcgraph_exit";

/// What the kernel shows for a task whose name it does not know.
pub const UNKNOWN_TASK: &str = "<...>";

/// How far into a line the dash after the task's name is looked for.
const MAX_TASK_BYTES: usize = 256;

/// The longest name that the kernel keeps of a task.
const MAX_COMM_BYTES: usize = 15;

/// The width to which trace-cmd pads the name of an event.
const PADDED_NAME_BYTES: usize = 20;

/// The decimal places of a nanosecond in each unit of time.
const SECOND_PLACES: u32 = 9;
const MILLISECOND_PLACES: u32 = 6;
pub const MICROSECOND_PLACES: u32 = 3;

/// The parts of an event's line, whose texts are borrowed or owned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EventLine<Text> {
    /// The name of the buffer instance. That of the main buffer is empty.
    pub instance: Text,
    pub task: Text,
    /// `None` in a function graph that has no column for the task.
    pub pid: Option<u32>,
    /// `Some(None)` if the column is there, and the kernel did not know.
    pub tgid: Option<Option<u32>>,
    pub cpu: u32,
    pub flags: Text,
    /// Nanoseconds, or a bare counter.
    pub time: u64,
    pub name: Text,
    pub payload: Text,
    pub style: Style,
}

impl EventLine<String> {
    /// Becomes a copy of `line`, in the memory that it has.
    pub fn copy_from(&mut self, line: &EventLine<&str>) {
        line.instance.clone_into(&mut self.instance);
        line.task.clone_into(&mut self.task);
        line.flags.clone_into(&mut self.flags);
        line.name.clone_into(&mut self.name);
        line.payload.clone_into(&mut self.payload);
        self.pid = line.pid;
        self.tgid = line.tgid;
        self.cpu = line.cpu;
        self.time = line.time;
        self.style = line.style;
    }

    pub fn borrowed(&self) -> EventLine<&str> {
        EventLine {
            instance: &self.instance,
            task: &self.task,
            pid: self.pid,
            tgid: self.tgid,
            cpu: self.cpu,
            flags: &self.flags,
            time: self.time,
            name: &self.name,
            payload: &self.payload,
            style: self.style,
        }
    }
}

/// The event on a trimmed line.
#[inline]
pub fn event(line: &str) -> Option<EventLine<&str>> {
    graph_event(line)
        .or_else(|| usual_event(line))
        .or_else(|| verbose_event(line))
}

/// A task's name may hold dashes, spaces and digits, so each dash is tried in turn.
#[inline]
fn usual_event(line: &str) -> Option<EventLine<&str>> {
    line.bytes()
        .take(MAX_TASK_BYTES)
        .enumerate()
        .filter(|&(_, byte)| byte == b'-')
        .find_map(|(dash, _)| after_task(&line[..dash], &line[dash + 1..]))
}

/// The event of `task`, if `rest` is what follows a task's name and its dash.
#[inline]
fn after_task<'a>(task: &'a str, rest: &'a str) -> Option<EventLine<&'a str>> {
    let mut cursor = Cursor { rest };
    let pid = cursor.number()?;
    cursor.expect_blanks()?;

    let mut tgid = None;
    if cursor.skip("(") {
        let column = cursor.take_while(|byte| matches!(byte, b' ' | b'-' | b'0'..=b'9'));
        tgid = Some(column.trim_ascii().parse().ok());
        cursor.expect(")")?;
        cursor.skip_blanks();
    }

    // The latency form has no brackets around the CPU, and always has flags, with no space before them.
    let cpu;
    let mut time_without_flags = None;
    if cursor.skip("[") {
        cpu = cursor.number()?;
        cursor.expect("]")?;
        cursor.skip_blanks();
        time_without_flags = take_time(&mut cursor);
    } else {
        cpu = cursor.number()?;
    }
    let mut flags = "";
    let time = match time_without_flags {
        Some(time) => time,
        None => {
            flags = cursor.take_while(is_flag);
            cursor.expect_blanks()?;
            take_time(&mut cursor)?
        }
    };
    cursor.skip_blanks();

    // trace-cmd can show the time since the previous event.
    if cursor.skip("(+") {
        let (_delta, rest) = cursor.rest.split_once(')')?;
        cursor.rest = rest.trim_start();
    }
    let (name, payload) = name_and_payload(cursor.rest);
    let (instance, task) = instance_and_task(task);
    Some(EventLine {
        instance,
        task,
        pid: Some(pid),
        tgid,
        cpu,
        flags,
        time,
        name,
        payload,
        style: style(cursor.rest, name, payload),
    })
}

/// The style of the `payload` in `text`. trace-cmd pads a name to a fixed width, and a raw field has one more blank.
#[inline]
fn style(text: &str, name: &str, payload: &str) -> Style {
    let formatted_offset = name.len().max(PADDED_NAME_BYTES) + ": ".len();
    if text.len() - payload.len() == formatted_offset + 1 {
        Style::Raw
    } else {
        Style::Formatted
    }
}

fn is_flag(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'.'
}

/// Takes `SECONDS.FRACTION:`, `COUNTER:` or the latency form's `MICROSECONDSus+:`, or else nothing at all.
#[inline]
fn take_time(rest: &mut Cursor) -> Option<u64> {
    let mut cursor = *rest;
    let mut time = cursor.number()?;
    if cursor.rest.starts_with('.') {
        time = cursor.with_fraction(time, SECOND_PLACES)?;
    } else if cursor.skip("us") {
        time = time.checked_mul(1000)?;
        cursor.take_while(is_delay_mark);
    }
    cursor.expect(":")?;
    *rest = cursor;
    Some(time)
}

/// Whether `byte` is one of the marks by which the kernel grades a delay. A blank is the lowest grade.
pub fn is_delay_mark(byte: u8) -> bool {
    b" +!#*@$".contains(&byte)
}

/// Splits `EVENT: PAYLOAD`. The function tracer prints no name, and a system call no colon.
#[inline]
pub fn name_and_payload(text: &str) -> (&str, &str) {
    let mut cursor = Cursor { rest: text };
    let name = cursor
        .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'));
    if !name.is_empty() && cursor.skip(":") && !starts_with_pid_and_priority(text) {
        return (name, cursor.rest.trim_ascii_start());
    }
    let is_call = cursor.rest.starts_with('(') || cursor.rest.starts_with(" ->");
    if is_call && name.starts_with("sys_") {
        return (name, cursor.rest.trim_ascii_start());
    }
    (UNNAMED, text)
}

/// Whether `text` starts with `PID:PRIORITY:`, as a line of the wakeup tracers does.
#[inline]
fn starts_with_pid_and_priority(text: &str) -> bool {
    let mut cursor = Cursor { rest: text };
    if cursor.number::<u32>().is_none() || !cursor.skip(":") {
        return false;
    }
    cursor.skip_blanks();
    cursor.skip("-");
    cursor.number::<u32>().is_some() && cursor.skip(":")
}

/// Splits off the `INSTANCE:` that trace-cmd puts before the column of tasks. A task's own name may have a colon too.
#[inline]
fn instance_and_task(text: &str) -> (&str, &str) {
    let Some(colon) = text.bytes().position(|byte| byte == b':') else {
        return ("", text);
    };
    let (instance, task) = (&text[..colon], &text[colon + 1..]);
    let is_padded =
        task.starts_with("  ") || (task.starts_with(' ') && text.len() > MAX_COMM_BYTES);
    if is_padded && !instance.contains(' ') {
        (instance, task.trim_ascii_start())
    } else {
        ("", text)
    }
}

/// A line of the kernel's function graph: `TIME | CPU) COMM-PID | FLAGS | PAYLOAD`, where the task and the flags are
/// optional. The payload is then as in trace-cmd's graph.
#[inline]
fn graph_event(line: &str) -> Option<EventLine<&str>> {
    let mut cursor = Cursor { rest: line };
    let whole = cursor.number()?;
    let places = if cursor.skip(" us") {
        MICROSECOND_PLACES
    } else {
        SECOND_PLACES
    };
    let time = cursor.with_fraction(whole, places)?;
    cursor.skip_blanks();
    cursor.expect("|")?;
    cursor.skip_blanks();
    let cpu = cursor.number()?;
    cursor.expect(")")?;

    let mut event = EventLine {
        task: UNKNOWN_TASK,
        cpu,
        time,
        name: GRAPH_ENTRY,
        payload: cursor.rest,
        ..EventLine::default()
    };
    if let Some((column, rest)) = event.payload.split_once('|')
        && let Some((task, pid)) = task_and_pid(column)
    {
        event.task = task;
        event.pid = Some(pid);
        event.payload = rest;
    }
    if let Some((column, rest)) = event.payload.split_once('|')
        && let flags = column.trim()
        && !flags.is_empty()
        && flags.bytes().all(is_flag)
    {
        event.flags = flags;
        event.payload = rest;
    }
    Some(event)
}

/// Splits a padded `COMM-PID`.
pub fn task_and_pid(column: &str) -> Option<(&str, u32)> {
    let (task, pid) = column.trim().rsplit_once('-')?;
    Some((task, pid.parse().ok()?))
}

/// A line of the verbose latency form: `COMM PID CPU FLAGS PREEMPTION INDEX [CLOCK] TIMEms (+DELTAms): EVENT: PAYLOAD`.
#[cold]
fn verbose_event(line: &str) -> Option<EventLine<&str>> {
    let (columns, rest) = line.split_once("ms (+")?;
    let (_delta, rest) = rest.split_once("ms): ")?;
    let (columns, time) = columns.rsplit_once("] ")?;
    let mut cursor = Cursor { rest: time };
    let whole = cursor.number()?;
    let time = cursor.with_fraction(whole, MILLISECOND_PLACES)?;

    let mut task = columns;
    let mut words = [""; 6];
    for word in words.iter_mut().rev() {
        (task, *word) = task.trim_end().rsplit_once(' ')?;
    }
    let [pid, cpu, ..] = words;
    let (name, payload) = name_and_payload(rest.trim_start());
    Some(EventLine {
        task: task.trim_end(),
        pid: Some(pid.parse().ok()?),
        cpu: cpu.parse().ok()?,
        time,
        name,
        payload,
        ..EventLine::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tick(
        task: &'static str,
        pid: u32,
        cpu: u32,
        flags: &'static str,
        time: u64,
    ) -> EventLine<&'static str> {
        EventLine {
            task,
            pid: Some(pid),
            cpu,
            flags,
            time,
            name: "tick",
            payload: "a",
            ..EventLine::default()
        }
    }

    #[test]
    fn every_prefix_gives_task_cpu_and_time() {
        for (line, wanted) in [
            (
                "my worker-2-71 [003] 12.000005: tick: a",
                tick("my worker-2", 71, 3, "", 12_000_005_000),
            ),
            (
                "<idle>-0 (-----) [002] d..3 1.000000009: tick: a",
                EventLine {
                    tgid: Some(None),
                    ..tick("<idle>", 0, 2, "d..3", 1_000_000_009)
                },
            ),
            (
                "a: b-7\t(  611) [010] ...1. 42: (+13) tick:   a",
                EventLine {
                    tgid: Some(Some(611)),
                    ..tick("a: b", 7, 10, "...1.", 42)
                },
            ),
            (
                "ls-4734    2d..3. 5.5: tick: a",
                tick("ls", 4734, 2, "d..3.", 5_500_000_000),
            ),
            (
                "ls-4    12d..3  259us!: tick: a",
                tick("ls", 4, 12, "d..3", 259_000),
            ),
            (
                "ls-4     0....    7us : tick: a",
                tick("ls", 4, 0, "....", 7000),
            ),
            (
                "a b    4   1 1 00000001 00000007 [3d8a1b2c] 2.050ms (+0.002ms): tick: a",
                tick("a b", 4, 1, "", 2_050_000),
            ),
            (
                "net:     ls-4 [001] 9: tick: a",
                EventLine {
                    instance: "net",
                    ..tick("ls", 4, 1, "", 9)
                },
            ),
        ] {
            assert_eq!(event(line), Some(wanted), "{line}");
        }
    }
}
