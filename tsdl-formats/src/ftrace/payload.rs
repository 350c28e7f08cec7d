//! A payload as named values.

use std::ops::Range;

use super::document::offset_in;
use super::forms::{self, Found};

/// The name for a line that has none, as the function tracer's.
pub const UNNAMED: &str = "function";

/// The event for what a program writes to `trace_marker`.
const MARKER: &str = "tracing_mark_write";

/// The most fields, and the most elements of an array, that a payload is split into. One with more is kept whole.
const MAX_FIELDS: usize = 128;

/// The longest key, unit, or name of an event within a message.
const MAX_WORD_BYTES: usize = 128;

/// What a value can be read as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum {
    /// A number, and whether it is written in hexadecimal.
    Integer(i128, bool),
    Text,
    /// So many values between braces.
    List(usize),
}

/// A value as it is written, and what it can be read as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field<'a> {
    pub key: &'a str,
    pub text: &'a str,
    pub datum: Datum,
}

/// The values of a list.
pub fn elements(list: &str) -> impl Iterator<Item = &str> {
    list.trim_matches(['{', '}']).split_ascii_whitespace()
}

/// Whether the payload of this event is whatever a program printed.
pub fn is_message(event: &str) -> bool {
    matches!(event, "bprint" | "bputs" | "print" | MARKER)
}

fn is_word(text: &str) -> bool {
    text.len() <= MAX_WORD_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A decimal or `0x` number of up to 64 bits, and whether it is the latter.
///
/// A long one with leading zeros is a mask in hexadecimal, and stays text.
pub fn integer(text: &str) -> Option<(i128, bool)> {
    if let Some(digits) = text.strip_prefix("0x") {
        // The parser would accept a sign.
        if digits.starts_with('+') {
            return None;
        }
        let value = u64::from_str_radix(digits, 16).ok()?;
        return Some((value.into(), true));
    }
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, text),
    };
    let is_mask = digits.len() >= 8 && digits.starts_with('0');
    if is_mask {
        return None;
    }
    let value = sign * i128::from(digits.parse::<u64>().ok()?);
    (value >= i64::MIN.into()).then_some((value, false))
}

/// An [`integer`], which a unit in brackets may follow. Any other word makes the value text.
pub fn quantity(text: &str) -> Option<(i128, bool)> {
    let (number, _unit) = split_unit(text);
    integer(number)
}

/// A value without the unit in brackets that follows it, and that unit or nothing.
pub fn split_unit(text: &str) -> (&str, &str) {
    match text
        .strip_suffix(']')
        .and_then(|text| text.split_once(" ["))
    {
        Some((value, unit)) if is_word(unit) => (value, unit),
        _ => (text, ""),
    }
}

impl<'a> Field<'a> {
    /// A field that is read as whatever it looks like.
    fn inferred(key: &'a str, text: &'a str) -> Self {
        let datum = if may_be_number(key, text)
            && let Some((value, is_hexadecimal)) = quantity(text)
        {
            Datum::Integer(value, is_hexadecimal)
        } else if let Some(len) = list_len(text) {
            Datum::List(len)
        } else {
            Datum::Text
        };
        Self { key, text, datum }
    }

    /// A field that is text, whatever it looks like.
    fn verbatim(key: &'a str, text: &'a str) -> Self {
        Self {
            key,
            text,
            datum: Datum::Text,
        }
    }
}

fn may_be_number(key: &str, text: &str) -> bool {
    let is_name = key.ends_with("comm") || key.ends_with("name");
    // The kernel pads a CPU's number with zeros. Elsewhere they may mean octal, or a mask.
    let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_cpu = key.ends_with("cpu") || key == "cpu_id";
    !is_name && (!is_padded || is_cpu)
}

/// The number of values in `text`, if it is a list of signed integers between braces that is not too long.
fn list_len(text: &str) -> Option<usize> {
    if !text.starts_with('{') || !text.ends_with('}') {
        return None;
    }
    let mut len = 0;
    for element in elements(text) {
        let (value, _) = integer(element)?;
        if value > i64::MAX.into() || len == MAX_FIELDS {
            return None;
        }
        len += 1;
    }
    Some(len)
}

/// A `key=value` pair whose value may still go on.
struct OpenPair<'a> {
    key: &'a str,
    /// The place of the value in the payload.
    value: Range<usize>,
}

/// Splits `key=value` pairs, or gives `None` if the payload is not such. A word without `=` goes on with the value
/// before it.
fn split_pairs<'a>(payload: &'a str, fields: &mut Vec<Field<'a>>) -> Option<()> {
    let mut close = |pair: Option<OpenPair<'a>>| {
        let Some(OpenPair { key, value }) = pair else {
            return Some(());
        };
        // A key that comes again after several words is part of a sentence.
        let is_sentence = fields
            .iter()
            .any(|earlier| earlier.key == key && earlier.text.contains(' '));
        if is_sentence || fields.len() == MAX_FIELDS {
            return None;
        }
        fields.push(Field::inferred(key, &payload[value]));
        Some(())
    };
    let mut open = None;
    for word in payload
        .split_ascii_whitespace()
        .filter(|word| *word != "==>")
    {
        let start = offset_in(payload, word);
        let end = start + word.len();
        if let Some(key) = key_of(word) {
            close(open)?;
            let value = start + key.len() + 1..end;
            open = Some(OpenPair { key, value });
        } else {
            open.as_mut()?.value.end = end;
        }
    }
    close(open)
}

/// The key of a `word` that starts with `key=`.
#[inline]
fn key_of(word: &str) -> Option<&str> {
    let equals = word.bytes().position(|byte| byte == b'=')?;
    let key = &word[..equals];
    is_word(key).then_some(key)
}

/// A splitter of payloads, which keeps its memory for the next.
#[derive(Default)]
pub struct Splitter<'a> {
    /// The fields of the latest payload.
    pub fields: Vec<Field<'a>>,
    found: Vec<Found<'a>>,
}

impl<'a> Splitter<'a> {
    /// Fills the fields from the payload of `event`, and gives the event's real name: a message may wrap another event.
    pub fn split(&mut self, event: &'a str, payload: &'a str) -> &'a str {
        if event == MARKER {
            return self.split_marker(payload);
        }
        if is_message(event) {
            return self.split_message(event, payload);
        }
        let is_split = self.split_event(event, without_failure_note(payload));
        if !is_split {
            self.keep_whole(event, payload);
        }
        event
    }

    /// Splits what the kernel's code has printed, before which may stand the name of the function that did.
    fn split_message(&mut self, event: &'a str, payload: &'a str) -> &'a str {
        let message = match payload.split_once(':') {
            // trace-cmd shows a marker as a `print` by the kernel's function.
            Some((MARKER, rest)) if event == "print" => {
                return self.split_marker(rest.trim_start());
            }
            Some((function, rest)) if !function.contains(' ') => rest.trim_start(),
            _ => payload,
        };
        self.split_wrapped_event(message).unwrap_or_else(|| {
            self.keep_whole(event, payload);
            event
        })
    }

    fn split_marker(&mut self, message: &'a str) -> &'a str {
        let has_form = self.split_by_form(MARKER, without_failure_note(message));
        if has_form {
            return MARKER;
        }
        self.split_wrapped_event(message).unwrap_or_else(|| {
            self.keep_whole(MARKER, message);
            MARKER
        })
    }

    /// Splits a message of the form `EVENT: PAYLOAD`, and gives the name of that event.
    fn split_wrapped_event(&mut self, message: &'a str) -> Option<&'a str> {
        let (event, payload) = message
            .split_once(": ")
            .filter(|(event, _)| is_word(event))?;
        self.split_event(event, payload.trim_start())
            .then_some(event)
    }

    /// Splits by a form of `event` or else into pairs, and says whether either fits.
    fn split_event(&mut self, event: &str, payload: &'a str) -> bool {
        self.split_by_form(event, payload) || split_pairs(payload, &mut self.fields).is_some()
    }

    /// Splits by a form of `event`, and says whether one fits. If none does, there are no fields.
    fn split_by_form(&mut self, event: &str, payload: &'a str) -> bool {
        self.fields.clear();
        self.found.clear();
        let fits = forms::read(event, payload, &mut self.found);
        for found in &self.found {
            self.fields.push(if found.is_number {
                Field::inferred(found.key, found.text)
            } else {
                Field::verbatim(found.key, found.text)
            });
        }
        fits
    }

    /// Makes the payload of `event` one field of text.
    pub fn keep_whole(&mut self, event: &str, payload: &'a str) {
        let key = if event == MARKER { "string" } else { "text" };
        self.fields.clear();
        self.fields.push(Field::verbatim(key, payload));
    }
}

/// `payload` without the note that trace-cmd puts before fields that it can only show raw.
fn without_failure_note(payload: &str) -> &str {
    payload
        .strip_prefix("[FAILED TO PARSE]")
        .map_or(payload, str::trim_start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(event: &'static str, payload: &'static str) -> String {
        let mut splitter = Splitter::default();
        let name = splitter.split(event, payload);
        let show = |field: &Field| {
            if let Datum::Integer(value, _) = field.datum {
                format!(" {}={value}", field.key)
            } else {
                format!(" {}={:?}", field.key, field.text)
            }
        };
        name.to_owned() + &splitter.fields.iter().map(show).collect::<String>()
    }

    #[test]
    fn pairs_take_in_the_words_after_them() {
        let payload =
            "comm=Jit thread pool f=1=2 cpu=007 mask=00000002 p=0xff delay=0 [ns] n=-3 e= n=4";
        assert_eq!(
            split("x", payload),
            r#"x comm="Jit thread pool" f="1=2" cpu=7 mask="00000002" p=255 delay=0 n=-3 e="" n=4"#
        );
        assert_eq!(split("x", "mode=0644"), r#"x mode="0644""#);
        assert_eq!(
            split("x", "a=1 failed with a=2"),
            r#"x text="a=1 failed with a=2""#
        );
        assert_eq!(split("x", "dev 8,13 ino=5"), r#"x text="dev 8,13 ino=5""#);
    }

    #[test]
    fn forms_find_their_fields() {
        let switch = r#"sched_switch prev_comm="in:imuxsock" prev_pid=236 prev_prio=120 prev_state="R+" next_comm="a b" next_pid=9 next_prio=-1"#;
        assert_eq!(
            split("sched_switch", "in:imuxsock:236 [120] R+ ==> a b:9 [-1]"),
            switch
        );
        assert_eq!(
            split("clock_set_rate", "uart state=48000 cpu_id=1"),
            r#"clock_set_rate clk_name="uart" rate=48000 cpu_id=1"#
        );
        assert_eq!(
            split("clk_set_duty_cycle_complete", "pwm 1/4"),
            r#"clk_set_duty_cycle_complete clk_name="pwm" num=1 den=4"#
        );
        assert_eq!(
            split("print", "tracing_mark_write: C|5|a|b|7"),
            r#"tracing_mark_write event="C" pid=5 func="a|b" data=7"#
        );
    }

    #[test]
    fn messages_may_wrap_events() {
        assert_eq!(split("bputs", "0xffff0000080feeb8s: mine: a=1"), "mine a=1");
        assert_eq!(
            split("bprint", "probe: note: all is well"),
            r#"bprint text="probe: note: all is well""#
        );
    }
}
