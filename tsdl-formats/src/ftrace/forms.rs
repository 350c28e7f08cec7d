//! The payloads that are not `key=value`, or whose values may hold anything.

use std::sync::LazyLock;

use foldhash::HashMap;

/// The names of events, and a form of their payload. The first form that fits counts.
///
/// In a form, `{name}` is a field of text, `{#name}` a whole number, and `{=name:X}` a field that holds just `X`.
const FORMS: &[(&str, &str)] = &[
    (
        "sched_switch",
        "prev_comm={prev_comm} prev_pid={#prev_pid} prev_prio={#prev_prio} prev_state={prev_state} ==> next_comm={next_comm} next_pid={#next_pid} next_prio={#next_prio}",
    ),
    (
        "sched_switch",
        "{prev_comm}:{#prev_pid} [{#prev_prio}] {prev_state} ==> {next_comm}:{#next_pid} [{#next_prio}]",
    ),
    (
        "sched_wakeup sched_wakeup_new sched_waking",
        "{comm}:{#pid} [{#prio}] success={#success} CPU:{#target_cpu}",
    ),
    (
        "sched_wakeup sched_wakeup_new sched_waking",
        "{comm}:{#pid} [{#prio}] CPU:{#target_cpu}",
    ),
    (
        "softirq_entry softirq_exit softirq_raise",
        "vec={#vec} [action={action}]",
    ),
    (
        "clock_enable clock_disable",
        "name={clk_name} state={#state} cpu_id={#cpu_id}",
    ),
    (
        "clock_enable clock_disable",
        "{clk_name} state={#state} cpu_id={#cpu_id}",
    ),
    (
        "clock_set_rate",
        "name={clk_name} state={#rate} cpu_id={#cpu_id}",
    ),
    (
        "clock_set_rate",
        "{clk_name} state={#rate} cpu_id={#cpu_id}",
    ),
    (
        "clk_enable clk_disable clk_prepare clk_unprepare",
        "name={clk_name}",
    ),
    (
        "clk_enable clk_disable clk_prepare clk_unprepare",
        "{clk_name}",
    ),
    (
        "clk_set_rate clk_set_min_rate clk_set_max_rate",
        "name={clk_name} rate={#rate}",
    ),
    (
        "clk_set_rate clk_set_min_rate clk_set_max_rate",
        "{clk_name} {#rate}",
    ),
    ("clk_set_parent", "name={clk_name} pname={parent}"),
    ("clk_set_parent", "{clk_name} {parent}"),
    ("clk_set_phase", "name={clk_name} phase={#phase}"),
    ("clk_set_phase", "{clk_name} {#phase}"),
    (
        "clk_set_duty_cycle",
        "name={clk_name} num={#num} den={#den}",
    ),
    ("clk_set_duty_cycle", "{clk_name} {#num}/{#den}"),
    ("clk_set_rate_range", "{clk_name} min {#min} max {#max}"),
    (
        "clk_rate_request_start clk_rate_request_done",
        "{clk_name} min {#min} max {#max}, parent {parent} ({#parent_rate})",
    ),
    ("tracing_mark_write", "{=event:B}|{#pid}|{func}"),
    ("tracing_mark_write", "{=event:C}|{#pid}|{func}|{#data}"),
    ("tracing_mark_write", "{=event:C}|{#pid}|{func}|{data}"),
    ("tracing_mark_write", "{=event:S}|{#pid}|{func}|{#data}"),
    ("tracing_mark_write", "{=event:F}|{#pid}|{func}|{#data}"),
    ("tracing_mark_write", "{=event:E}|{#pid}|{func}"),
    ("tracing_mark_write", "{=event:E}|{#pid}"),
    ("tracing_mark_write", "{=event:E}"),
];

/// The longest payload that is held against a form.
const MAX_PAYLOAD_BYTES: usize = 4096;

/// The most ends of text fields that are tried for one form. Without a limit, the search could take polynomial time.
const MAX_ATTEMPTS: u32 = 256;

/// A piece of a form.
#[derive(Clone, Copy)]
enum Part {
    Literal(&'static str),
    Text {
        key: &'static str,
    },
    Number {
        key: &'static str,
    },
    Constant {
        key: &'static str,
        text: &'static str,
    },
}

impl Part {
    /// The part for what stands between braces.
    fn field(inner: &'static str) -> Self {
        if let Some(key) = inner.strip_prefix('#') {
            Self::Number { key }
        } else if let Some((key, text)) = inner
            .strip_prefix('=')
            .and_then(|rest| rest.split_once(':'))
        {
            Self::Constant { key, text }
        } else {
            Self::Text { key: inner }
        }
    }
}

fn parse_form(form: &'static str) -> Vec<Part> {
    let mut parts = Vec::new();
    for (index, piece) in form.split(['{', '}']).enumerate() {
        let is_between_braces = index % 2 == 1;
        if is_between_braces {
            parts.push(Part::field(piece));
        } else if !piece.is_empty() {
            parts.push(Part::Literal(piece));
        }
    }
    parts
}

static FORMS_BY_EVENT: LazyLock<HashMap<&str, Vec<Vec<Part>>>> = LazyLock::new(|| {
    let mut forms = HashMap::<_, Vec<_>>::default();
    for (events, form) in FORMS {
        for event in events.split(' ') {
            forms.entry(event).or_default().push(parse_form(form));
        }
    }
    forms
});

/// A field that a form has found.
pub struct Found<'a> {
    pub key: &'a str,
    pub text: &'a str,
    /// Whether the form calls it a number.
    pub is_number: bool,
}

/// Fills `fields` from the first form of `event` that fits `payload`, and says whether one does.
pub fn read<'a>(event: &str, payload: &'a str, fields: &mut Vec<Found<'a>>) -> bool {
    // Each `clk_*_complete` has the payload of its twin.
    let event = event.strip_suffix("_complete").unwrap_or(event);
    let Some(forms) = FORMS_BY_EVENT.get(event) else {
        return false;
    };
    if payload.len() > MAX_PAYLOAD_BYTES {
        return false;
    }
    forms.iter().any(|form| {
        let mut matcher = Matcher {
            fields,
            attempts_left: MAX_ATTEMPTS,
        };
        matcher.fits(form, payload)
    })
}

/// A search with backtracking. A method that says no leaves `fields` as it found them.
struct Matcher<'a, 'f> {
    fields: &'f mut Vec<Found<'a>>,
    attempts_left: u32,
}

impl<'a> Matcher<'a, '_> {
    /// Whether `form` fits all of `text`.
    fn fits(&mut self, form: &[Part], text: &'a str) -> bool {
        let Some((&part, later)) = form.split_first() else {
            return text.is_empty();
        };
        let found = |key, len: usize, is_number| Found {
            key,
            text: &text[..len],
            is_number,
        };
        match part {
            Part::Literal(literal) => text
                .strip_prefix(literal)
                .is_some_and(|rest| self.fits(later, rest)),
            Part::Constant {
                key,
                text: constant,
            } => {
                text.starts_with(constant)
                    && self.fits_after(found(key, constant.len(), false), later, text)
            }
            Part::Number { key } => {
                let sign_len = usize::from(text.starts_with('-'));
                let digit_count = text[sign_len..]
                    .bytes()
                    .take_while(u8::is_ascii_digit)
                    .count();
                digit_count > 0
                    && self.fits_after(found(key, sign_len + digit_count, true), later, text)
            }
            Part::Text { key } => {
                let Some(Part::Literal(next)) = later.first() else {
                    return self.fits_after(found(key, text.len(), false), later, text);
                };
                for end in occurrences(text.as_bytes(), next.as_bytes()) {
                    self.attempts_left = self.attempts_left.saturating_sub(1);
                    if self.attempts_left == 0 {
                        return false;
                    }
                    if self.fits_after(found(key, end, false), later, text) {
                        return true;
                    }
                }
                false
            }
        }
    }

    /// Whether `later` fits what follows `field`, with which `text` starts.
    fn fits_after(&mut self, field: Found<'a>, later: &[Part], text: &'a str) -> bool {
        let rest = &text[field.text.len()..];
        self.fields.push(field);
        let fits = self.fits(later, rest);
        if !fits {
            self.fields.pop();
        }
        fits
    }
}

/// Each offset of `literal`, which is not empty, in `text`. Testing the first byte saves most calls to compare.
#[inline]
fn occurrences(text: &[u8], literal: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len())
        .filter(|&offset| text[offset] == literal[0] && text[offset..].starts_with(literal))
}
