//! One line: `COMM-PID (TGID) [CPU] FLAGS TIME: EVENT: PAYLOAD`.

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

/// Takes off the front of `text` the ASCII characters that `accept` does.
#[inline]
fn span<'a>(text: &mut &'a str, accept: impl Fn(u8) -> bool) -> &'a str {
    let span;
    (span, *text) = text.split_at(
        text.bytes()
            .take_while(|&byte| byte.is_ascii() && accept(byte))
            .count(),
    );
    span
}

#[inline]
fn blanks(text: &mut &str) -> bool {
    !span(text, |byte| byte == b' ' || byte == b'\t').is_empty()
}

#[inline]
fn number<T: std::str::FromStr>(text: &mut &str) -> Option<T> {
    span(text, |byte| byte.is_ascii_digit()).parse().ok()
}

#[inline]
fn mark(text: &mut &str, mark: char) -> Option<()> {
    text.strip_prefix(mark).map(|rest| *text = rest)
}

/// Takes `SECONDS.FRACTION:` or `COUNTER:`.
fn time(text: &mut &str) -> Option<u64> {
    let mut rest = *text;
    let mut time: u64 = number(&mut rest)?;
    if mark(&mut rest, '.').is_some() {
        let digits = span(&mut rest, |byte| byte.is_ascii_digit());
        let fraction =
            digits.parse::<u64>().ok()? * 10u64.pow(9usize.checked_sub(digits.len())? as u32);
        time = time.checked_mul(1_000_000_000)?.checked_add(fraction)?;
    }
    mark(&mut rest, ':')?;
    *text = rest;
    Some(time)
}

/// The line after a task's name and its dash.
fn after_task<'a>(task: &'a str, mut rest: &'a str) -> Option<EventLine<'a>> {
    let text = &mut rest;
    let pid = number(text).filter(|_| blanks(text))?;
    let tgid = mark(text, '(').map(|()| {
        span(text, |byte| {
            byte == b' ' || byte == b'-' || byte.is_ascii_digit()
        })
        .trim()
        .parse()
        .ok()
    });
    if tgid.is_some() {
        mark(text, ')')?;
        blanks(text);
    }
    // The latency form has no brackets, and no space before the flags.
    let is_bracketed = mark(text, '[').is_some();
    let cpu = number(text)?;
    if is_bracketed {
        mark(text, ']')?;
        blanks(text);
    }
    let (flags, time) = match is_bracketed.then(|| time(text)).flatten() {
        Some(time) => ("", time),
        None => (
            span(text, |byte| byte.is_ascii_alphanumeric() || byte == b'.'),
            blanks(text).then(|| time(text))??,
        ),
    };
    blanks(text);
    if text.starts_with("(+") {
        *text = text.split_once(')')?.1.trim_start();
    }
    // The function tracer prints no event name, and system calls no colon after theirs.
    let whole = *text;
    let name = span(text, |byte| {
        byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
    });
    let (name, payload) = match mark(text, ':').filter(|()| !name.is_empty()) {
        Some(()) => (name, text.trim_start()),
        None if name.starts_with("sys_") && (text.starts_with('(') || text.starts_with(" ->")) => {
            (name, text.trim_start())
        }
        None => (super::payload::UNNAMED, whole),
    };
    Some(EventLine {
        task,
        pid,
        tgid,
        cpu,
        flags,
        time,
        name,
        payload,
    })
}

/// The event on a trimmed line. A task's name may hold dashes, spaces and digits, so each dash is tried in turn.
pub fn event(line: &str) -> Option<EventLine<'_>> {
    line.bytes()
        .take(256)
        .enumerate()
        .filter(|&(_, byte)| byte == b'-')
        .find_map(|(dash, _)| after_task(&line[..dash], &line[dash + 1..]))
}

/// The CPU and the count in `CPU:2 [LOST 5 EVENTS]` or `CPU:2 [5 EVENTS DROPPED]`.
pub fn loss(line: &str) -> Option<(u32, Option<u64>)> {
    let (cpu, what) = line
        .strip_prefix("CPU:")?
        .strip_suffix(']')?
        .split_once(" [")?;
    let count = what
        .strip_prefix("LOST")
        .and_then(|rest| rest.strip_suffix("EVENTS"))
        .or_else(|| what.strip_suffix("EVENTS DROPPED"))?;
    Some((cpu.trim().parse().ok()?, count.trim().parse().ok()))
}

/// How many events were overwritten before the first, by the header `# entries-in-buffer/entries-written: 12/500`.
pub fn overwritten(line: &str) -> Option<u64> {
    let text = &mut line.strip_prefix("# entries-in-buffer/entries-written: ")?;
    let kept = number(text)?;
    mark(text, '/')?;
    number::<u64>(text)?
        .checked_sub(kept)
        .filter(|&count| count > 0)
}

/// Whether a trimmed line is blank, or says something about the file.
pub fn is_header(line: &str) -> bool {
    line.is_empty()
        || line == "TRACE:"
        || ["#", "version = ", "cpus="]
            .iter()
            .any(|start| line.starts_with(start))
        || (line.starts_with("CPU ") && line.ends_with(" is empty"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_gives_task_cpu_and_time() {
        let cases = [
            (
                "my worker-2-71 [003] 12.000005: tick: a",
                ("my worker-2", 71, None, 3, "", 12_000_005_000),
            ),
            (
                "<idle>-0 (-----) [002] d..3 1.000000009: tick: a",
                ("<idle>", 0, Some(None), 2, "d..3", 1_000_000_009),
            ),
            (
                "a:b-7\t(  611) [010] ...1. 42: (+13) tick:   a",
                ("a:b", 7, Some(Some(611)), 10, "...1.", 42),
            ),
            (
                "ls-4734    2d..3. 5.5: tick: a",
                ("ls", 4734, None, 2, "d..3.", 5_500_000_000),
            ),
        ];
        for (text, expected) in cases {
            let line = event(text).unwrap();
            assert_eq!(
                (
                    (
                        line.task, line.pid, line.tgid, line.cpu, line.flags, line.time
                    ),
                    line.name,
                    line.payload
                ),
                (expected, "tick", "a")
            );
        }
    }

    #[test]
    fn losses_may_lack_their_count() {
        let lines = [
            "CPU:2 [LOST 5 EVENTS]",
            "CPU:2 [5 EVENTS DROPPED]",
            "CPU:2 [LOST EVENTS]",
            "CPU:2 [EVENTS DROPPED]",
        ];
        assert_eq!(
            lines.map(loss),
            [
                Some((2, Some(5))),
                Some((2, Some(5))),
                Some((2, None)),
                Some((2, None))
            ]
        );
    }
}
