//! What the kernel's log, or the quoting in a mail, puts before each line.

use super::cursor::Cursor;
use super::field::is_word;

/// `line` without the `>` marks of a mail's quotation. A task that is called `> x` has padding before its name.
#[inline]
pub fn unquoted(line: &str) -> &str {
    let mut rest = line;
    while rest.starts_with('>') {
        let after_marks = rest.trim_start_matches('>');
        if !after_marks.is_empty() && !after_marks.starts_with([' ', '\t']) {
            break;
        }
        rest = after_marks.strip_prefix(' ').unwrap_or(after_marks);
    }
    rest
}

/// The message on a line of the kernel's log, as dmesg, a console or syslog shows it. `None` for any other line.
#[inline]
pub fn kernel_message(line: &str) -> Option<&str> {
    // Nearly every event's line starts with padding.
    if line.starts_with("  ") {
        return None;
    }
    let mut cursor = Cursor { rest: line };
    let mut has_prefix = false;
    for after_prefix in [
        after_syslog_prefix,
        after_facility_and_level,
        after_iso_time,
        after_record_header,
    ] {
        if let Some(message) = after_prefix(cursor.rest) {
            cursor.rest = message;
            has_prefix = true;
        }
    }
    let mut level = cursor;
    if level.skip("<")
        && level.number::<u8>().is_some()
        && level.skip(">")
        && !level.rest.starts_with('-')
    {
        cursor = level;
        has_prefix = true;
    }
    // The time, and perhaps the caller, stand in brackets. A task's name in brackets has a dash after it.
    while cursor.rest.starts_with('[')
        && let Some((stamp, rest)) = cursor.rest.split_once(']')
        && stamp.ends_with(|c: char| c.is_ascii_digit())
        && !rest.starts_with('-')
    {
        cursor.rest = rest;
        has_prefix = true;
    }
    has_prefix.then_some(cursor.rest)
}

/// What follows `DATE HOST kernel: `.
fn after_syslog_prefix(line: &str) -> Option<&str> {
    let colon = memchr::memchr(b':', line.as_bytes())?;
    // The first colon is in the time of day. That of an event's line follows a CPU's number, in brackets or not.
    let is_time_of_day = matches!(
        line.as_bytes()[colon..],
        [_, b'0'..=b'5', b'0'..=b'9', b':', ..]
    );
    if !is_time_of_day {
        return None;
    }
    let (prefix, message) = line.split_once(" kernel: ")?;
    (!prefix.contains(": ")).then_some(message)
}

/// What follows the `kern  :emerg : ` of `dmesg --decode`.
fn after_facility_and_level(line: &str) -> Option<&str> {
    let (level, rest) = line.strip_prefix("kern  :")?.split_once(": ")?;
    is_word(level.trim_end()).then_some(rest)
}

/// What follows the `2027-01-04T10:00:00,123456+00:00` of `dmesg --time-format iso`.
fn after_iso_time(line: &str) -> Option<&str> {
    let mut cursor = Cursor { rest: line };
    for mark in ["-", "-", "T", ":", ":", ","] {
        cursor.number::<u32>()?;
        cursor.expect(mark)?;
    }
    cursor.take_while(|byte| byte != b' ');
    Some(cursor.rest)
}

/// What follows the `LEVEL,NUMBER,TIME,FLAGS;` of a record in `/dev/kmsg`.
fn after_record_header(line: &str) -> Option<&str> {
    let mut cursor = Cursor { rest: line };
    for _ in 0..3 {
        cursor.number::<u64>()?;
        cursor.expect(",")?;
    }
    let (_flags, message) = cursor.rest.split_once(';')?;
    Some(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_prefix_of_the_kernels_log_comes_off() {
        for prefix in [
            "[   52.100020]",
            "<0>[52.1][ T123]",
            "kern  :emerg : [ 52.1]",
            "kern  :warn  : 2027-01-04T10:00:00,123456+00:00",
            "0,123,52100020,-,caller=T1;",
            "[Mon Jan  4 10:00:00 2027]",
            "Jan  4 10:00:00 box kernel: [ 52.1]",
            "2027-01-04T10:00:00.1+00:00 box kernel: ",
        ] {
            assert_eq!(kernel_message(&format!("{prefix} a-1")), Some(" a-1"));
        }
        for line in [
            "<7952>-7952 [000] 1.0: e: a",
            "<12>-12 [000] 1.0: e: a",
            "[a1]-5 [000] 1.0: e: kernel: a",
        ] {
            assert_eq!(kernel_message(line), None);
        }
    }
}
