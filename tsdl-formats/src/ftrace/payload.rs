//! A payload as named values.

use super::forms::{self, Found};

/// The name for a line that has none, as the function tracer's.
pub const UNNAMED: &str = "function";

const MARKER: &str = "tracing_mark_write";

/// The most fields, and the most elements of an array, that a payload is split into. One with more is kept whole.
const MAX_FIELDS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum {
    /// With whether it is written in hexadecimal.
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
    text.len() <= 128
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A decimal or `0x` number of up to 64 bits. A long one with leading zeros is a mask in hexadecimal, and stays text.
pub fn integer(text: &str) -> Option<(i128, bool)> {
    let (is_negative, digits) = text
        .strip_prefix('-')
        .map_or((false, text), |digits| (true, digits));
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
            .map(|value| (value.into(), true));
    }
    let is_mask = digits.len() >= 8 && digits.starts_with('0');
    let value = i128::from(digits.parse::<u64>().ok().filter(|_| !is_mask)?);
    Some(if is_negative { -value } else { value })
        .filter(|&value| value >= i64::MIN.into())
        .map(|value| (value, false))
}

/// An [`integer`], which a unit in brackets may follow. Any other word makes the value text.
pub fn quantity(text: &str) -> Option<(i128, bool)> {
    integer(split_unit(text).0)
}

/// A value without the unit in brackets that follows it, and that unit or nothing.
pub fn split_unit(text: &str) -> (&str, &str) {
    let parts = text
        .strip_suffix(']')
        .and_then(|text| text.split_once(" ["));
    parts
        .filter(|(_, unit)| is_word(unit))
        .unwrap_or((text, ""))
}

fn field<'a>(key: &'a str, text: &'a str) -> Field<'a> {
    let mut field = Field {
        key,
        text,
        datum: Datum::Text,
    };
    // The kernel pads a CPU's number with zeros. Elsewhere they may mean octal, or a mask.
    let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
        && !key.ends_with("cpu")
        && key != "cpu_id";
    if let Some((value, is_hex)) =
        quantity(text).filter(|_| !is_padded && !key.ends_with("comm") && !key.ends_with("name"))
    {
        field.datum = Datum::Integer(value, is_hex);
    } else if text.starts_with('{')
        && text.ends_with('}')
        && elements(text)
            .all(|element| integer(element).is_some_and(|(value, _)| value <= i64::MAX.into()))
    {
        field.datum = Some(elements(text).count())
            .filter(|&count| count <= MAX_FIELDS)
            .map_or(Datum::Text, Datum::List);
    }
    field
}

/// Splits `key=value` pairs, and says whether the payload is such. A word without `=` goes on with the value before it.
fn pairs<'a>(payload: &'a str, fields: &mut Vec<Field<'a>>) -> bool {
    let mut open: Option<(&str, usize, usize)> = None;
    let mut close = |open: Option<(&'a str, usize, usize)>| {
        let Some((key, start, end)) = open else {
            return true;
        };
        // This is a sentence that names a key twice.
        if fields
            .iter()
            .any(|earlier| earlier.key == key && earlier.text.contains(' '))
        {
            return false;
        }
        fields.push(field(key, &payload[start..end]));
        fields.len() <= MAX_FIELDS
    };
    for word in payload
        .split_ascii_whitespace()
        .filter(|word| *word != "==>")
    {
        let start = word.as_ptr().addr() - payload.as_ptr().addr();
        match (
            word.bytes()
                .position(|byte| byte == b'=')
                .filter(|&equals| is_word(&word[..equals])),
            open,
        ) {
            (Some(equals), _)
                if close(open.replace((
                    &word[..equals],
                    start + equals + 1,
                    start + word.len(),
                ))) => {}
            (None, Some((key, value, _))) => open = Some((key, value, start + word.len())),
            _ => return false,
        }
    }
    close(open)
}

/// Splits payloads, and keeps its memory for the next.
#[derive(Default)]
pub struct Splitter<'a> {
    pub fields: Vec<Field<'a>>,
    found: Vec<Found<'a>>,
}

impl<'a> Splitter<'a> {
    /// Fills the fields from the payload of `event`, and gives the event's real name: a message may wrap another event.
    pub fn split(&mut self, event: &'a str, payload: &'a str) -> &'a str {
        let may_have_origin = is_message(event) && event != MARKER;
        let (event, message) = match may_have_origin.then(|| payload.split_once(':')).flatten() {
            // trace-cmd shows a marker as a `print` by the kernel's function.
            Some((MARKER, rest)) if event == "print" => (MARKER, rest.trim_start()),
            Some((origin, rest)) if !origin.contains(' ') => (event, rest.trim_start()),
            _ => (event, payload),
        };
        let raw = message
            .strip_prefix("[FAILED TO PARSE]")
            .map_or(message, str::trim_start);
        if (!is_message(event) || event == MARKER) && self.known(event, raw, !is_message(event)) {
            return event;
        }
        match message
            .split_once(": ")
            .filter(|(name, _)| is_message(event) && is_word(name))
        {
            Some((name, rest)) if self.known(name, rest.trim_start(), true) => name,
            _ => self.whole(event, if event == MARKER { message } else { payload }),
        }
    }

    fn known(&mut self, event: &str, payload: &'a str, may_be_pairs: bool) -> bool {
        self.fields.clear();
        self.found.clear();
        if !forms::read(event, payload, &mut self.found) {
            return may_be_pairs && pairs(payload, &mut self.fields);
        }
        let typed = |&(key, text, is_number): &Found<'a>| {
            if is_number {
                field(key, text)
            } else {
                Field {
                    key,
                    text,
                    datum: Datum::Text,
                }
            }
        };
        self.fields.extend(self.found.iter().map(typed));
        true
    }

    /// Keeps a payload as one text.
    pub fn whole(&mut self, event: &'a str, payload: &'a str) -> &'a str {
        self.fields.clear();
        self.fields.push(Field {
            key: if event == MARKER { "string" } else { "text" },
            text: payload,
            datum: Datum::Text,
        });
        event
    }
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
