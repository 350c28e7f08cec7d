//! Counts, times, losses and names as people read them.
//!
//! ```
//! use tsdl_formats::wording::{as_seconds, counted, harmless_name};
//!
//! assert_eq!(counted(1024, "event"), "1,024 events");
//! assert_eq!(as_seconds(-1_500_000_000), "-1.500000000");
//! assert_eq!(harmless_name("two\nlines"), r"two\nlines");
//! ```

use tsdl_trace::{Loss, Lost};

/// Nanoseconds in a second.
pub const NANOSECONDS: i128 = 1_000_000_000;

/// `text` with its control characters written out, apart from line ends and tabs, so that a terminal obeys none.
pub fn harmless(text: &str) -> String {
    escape(text, |character| {
        character.is_control() && !matches!(character, '\n' | '\t')
    })
}

/// A name from a trace, on one line and with nothing that a terminal obeys.
pub fn harmless_name(name: &str) -> String {
    escape(name, char::is_control)
}

fn escape(text: &str, is_harmful: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_harmful(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// `count` with commas between its thousands.
pub fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

/// `count` and its noun, as in "1 event" and "1,024 events".
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// Nanoseconds as seconds with nine decimals.
pub fn as_seconds(time: i128) -> String {
    let sign = if time < 0 { "-" } else { "" };
    format!(
        "{sign}{}.{:09}",
        (time / NANOSECONDS).abs(),
        (time % NANOSECONDS).abs()
    )
}

/// A sentence that names the stream, and says what the tracer discarded and when.
pub fn describe_loss(loss: &Loss) -> String {
    format!("{}: {}", loss.stream.name(), describe_discard(loss))
}

/// A sentence that says what the tracer discarded and when.
pub(crate) fn describe_discard(loss: &Loss) -> String {
    let noun = match loss.kind {
        Lost::Events => "event",
        Lost::Packets => "packet",
    };
    let what = match loss.count {
        Some(count) => format!("discarded {}", counted(count, noun)),
        None => format!("may have discarded {noun}s"),
    };
    let when = match loss.range {
        Some([from, to]) => format!(
            " between {} s and {} s",
            as_seconds(from.time),
            as_seconds(to.time)
        ),
        None => String::new(),
    };
    format!("the tracer {what}{when}")
}
