//! One line: `COMM-PID (TGID) [CPU] FLAGS TIME: EVENT: PAYLOAD`.

use std::str::FromStr;

use super::payload::UNNAMED;

/// How far into a line the dash after the task's name is looked for.
const MAX_TASK_BYTES: usize = 256;

/// The parts of an event's line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EventLine<'a> {
    pub task: &'a str,
    pub pid: u32,
    /// `Some(None)` if the column is there, and the kernel did not know.
    pub tgid: Option<Option<u32>>,
    pub cpu: u32,
    pub flags: &'a str,
    /// Nanoseconds, or a bare counter.
    pub time: u64,
    pub name: &'a str,
    pub payload: &'a str,
}

/// A line that says that a CPU has lost events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LossLine {
    pub cpu: u32,
    pub count: Option<u64>,
}

/// The part of a line that is still to be read. Each method takes something off its front.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    /// Takes ASCII characters for as long as `accept` does.
    #[inline]
    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let len = self
            .rest
            .bytes()
            .take_while(|&byte| byte.is_ascii() && accept(byte))
            .count();
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    #[inline]
    fn skip_blanks(&mut self) -> &'a str {
        self.take_while(|byte| byte == b' ' || byte == b'\t')
    }

    /// Takes blanks, of which there must be at least one.
    #[inline]
    fn expect_blanks(&mut self) -> Option<()> {
        let blanks = self.skip_blanks();
        (!blanks.is_empty()).then_some(())
    }

    #[inline]
    fn expect(&mut self, mark: char) -> Option<()> {
        self.rest = self.rest.strip_prefix(mark)?;
        Some(())
    }

    #[inline]
    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.take_while(|byte| byte.is_ascii_digit()).parse().ok()
    }

    /// Takes `SECONDS.FRACTION:` or `COUNTER:`, or else nothing at all.
    fn time(&mut self) -> Option<u64> {
        let mut cursor = *self;
        let mut time: u64 = cursor.number()?;
        if cursor.rest.starts_with('.') {
            cursor.expect('.')?;
            let digits = cursor.take_while(|byte| byte.is_ascii_digit());
            let missing_digits = 9_usize.checked_sub(digits.len())?;
            let fraction = digits.parse::<u64>().ok()? * 10_u64.pow(missing_digits as u32);
            time = time.checked_mul(1_000_000_000)?.checked_add(fraction)?;
        }
        cursor.expect(':')?;
        *self = cursor;
        Some(time)
    }

    /// Takes `EVENT:`, and gives that name. The function tracer prints no name, and a system call no colon.
    fn event_name(&mut self) -> &'a str {
        let mut cursor = *self;
        let name = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if !name.is_empty()
            && let Some(payload) = cursor.rest.strip_prefix(':')
        {
            self.rest = payload.trim_start();
            return name;
        }
        if name.starts_with("sys_")
            && (cursor.rest.starts_with('(') || cursor.rest.starts_with(" ->"))
        {
            self.rest = cursor.rest.trim_start();
            return name;
        }
        UNNAMED
    }
}

/// The event on a trimmed line. A task's name may hold dashes, spaces and digits, so each dash is tried in turn.
pub fn event(line: &str) -> Option<EventLine<'_>> {
    line.bytes()
        .take(MAX_TASK_BYTES)
        .enumerate()
        .filter(|&(_, byte)| byte == b'-')
        .find_map(|(dash, _)| after_task(&line[..dash], &line[dash + 1..]))
}

/// The event of `task`, if `rest` is what follows a task's name and its dash.
fn after_task<'a>(task: &'a str, rest: &'a str) -> Option<EventLine<'a>> {
    let mut cursor = Cursor { rest };
    let pid = cursor.number()?;
    cursor.expect_blanks()?;

    let mut tgid = None;
    if cursor.rest.starts_with('(') {
        cursor.expect('(')?;
        let column = cursor.take_while(|byte| matches!(byte, b' ' | b'-' | b'0'..=b'9'));
        tgid = Some(column.trim().parse().ok());
        cursor.expect(')')?;
        cursor.skip_blanks();
    }

    // The latency form has no brackets around the CPU, and always has flags, with no space before them.
    let cpu;
    let mut time_without_flags = None;
    if cursor.rest.starts_with('[') {
        cursor.expect('[')?;
        cpu = cursor.number()?;
        cursor.expect(']')?;
        cursor.skip_blanks();
        time_without_flags = cursor.time();
    } else {
        cpu = cursor.number()?;
    }
    let mut flags = "";
    let time = match time_without_flags {
        Some(time) => time,
        None => {
            flags = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
            cursor.expect_blanks()?;
            cursor.time()?
        }
    };
    cursor.skip_blanks();

    // trace-cmd can show the time since the previous event.
    if cursor.rest.starts_with("(+") {
        let (_delta, rest) = cursor.rest.split_once(')')?;
        cursor.rest = rest.trim_start();
    }
    let name = cursor.event_name();
    Some(EventLine {
        task,
        pid,
        tgid,
        cpu,
        flags,
        time,
        name,
        payload: cursor.rest,
    })
}

/// The loss in `CPU:2 [LOST 5 EVENTS]` or `CPU:2 [5 EVENTS DROPPED]`. Either may lack its count.
pub fn loss(line: &str) -> Option<LossLine> {
    let (cpu, words) = line
        .strip_prefix("CPU:")?
        .strip_suffix(']')?
        .split_once(" [")?;
    let count = words
        .strip_prefix("LOST")
        .and_then(|rest| rest.strip_suffix("EVENTS"))
        .or_else(|| words.strip_suffix("EVENTS DROPPED"))?;
    Some(LossLine {
        cpu: cpu.trim().parse().ok()?,
        count: count.trim().parse().ok(),
    })
}

/// How many events were overwritten before the first, by the header `# entries-in-buffer/entries-written: 12/500`.
pub fn overwritten(line: &str) -> Option<u64> {
    let rest = line.strip_prefix("# entries-in-buffer/entries-written: ")?;
    let mut cursor = Cursor { rest };
    let kept: u64 = cursor.number()?;
    cursor.expect('/')?;
    let written: u64 = cursor.number()?;
    (written > kept).then(|| written - kept)
}

/// Whether a trimmed line is blank, or says something about the file.
pub fn is_header(line: &str) -> bool {
    line.is_empty()
        || line == "TRACE:"
        || line.starts_with('#')
        || line.starts_with("version = ")
        || line.starts_with("cpus=")
        || (line.starts_with("CPU ") && line.ends_with(" is empty"))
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
    ) -> EventLine<'static> {
        EventLine {
            task,
            pid,
            tgid: None,
            cpu,
            flags,
            time,
            name: "tick",
            payload: "a",
        }
    }

    #[test]
    fn every_prefix_gives_task_cpu_and_time() {
        assert_eq!(
            event("my worker-2-71 [003] 12.000005: tick: a"),
            Some(tick("my worker-2", 71, 3, "", 12_000_005_000))
        );
        assert_eq!(
            event("<idle>-0 (-----) [002] d..3 1.000000009: tick: a"),
            Some(EventLine {
                tgid: Some(None),
                ..tick("<idle>", 0, 2, "d..3", 1_000_000_009)
            })
        );
        assert_eq!(
            event("a:b-7\t(  611) [010] ...1. 42: (+13) tick:   a"),
            Some(EventLine {
                tgid: Some(Some(611)),
                ..tick("a:b", 7, 10, "...1.", 42)
            })
        );
        assert_eq!(
            event("ls-4734    2d..3. 5.5: tick: a"),
            Some(tick("ls", 4734, 2, "d..3.", 5_500_000_000))
        );
    }

    #[test]
    fn losses_may_lack_their_count() {
        for (line, count) in [
            ("CPU:2 [LOST 5 EVENTS]", Some(5)),
            ("CPU:2 [5 EVENTS DROPPED]", Some(5)),
            ("CPU:2 [LOST EVENTS]", None),
            ("CPU:2 [EVENTS DROPPED]", None),
        ] {
            assert_eq!(loss(line), Some(LossLine { cpu: 2, count }));
        }
    }
}
