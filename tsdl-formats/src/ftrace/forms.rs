//! The payloads that are not `key=value`, or whose values may hold anything.

use std::sync::LazyLock;

use foldhash::HashMap;

/// Events, and a form of their payload. `{name}` is text and `{#name}` a whole number. The first form that fits counts.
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

/// The longest payload that is held against a form, and the most places that are tried in it.
const MAX_PAYLOAD_BYTES: usize = 4096;
const MAX_ATTEMPTS: u32 = 256;

enum Part {
    Literal(&'static str),
    Text(&'static str),
    Number(&'static str),
    /// `{=name:X}`: a field that holds just this text.
    Constant(&'static str, &'static str),
}

fn parts(form: &'static str) -> Vec<Part> {
    let pieces = form
        .split(['{', '}'])
        .enumerate()
        .filter(|(_, piece)| !piece.is_empty());
    let part = |(index, piece): (usize, &'static str)| match (
        piece.strip_prefix('#'),
        piece
            .strip_prefix('=')
            .and_then(|rest| rest.split_once(':')),
    ) {
        _ if index % 2 == 0 => Part::Literal(piece),
        (Some(name), _) => Part::Number(name),
        (_, Some((name, text))) => Part::Constant(name, text),
        _ => Part::Text(piece),
    };
    pieces.map(part).collect()
}

static BY_EVENT: LazyLock<HashMap<&str, Vec<Vec<Part>>>> = LazyLock::new(|| {
    let mut forms = HashMap::<_, Vec<_>>::default();
    FORMS.iter().for_each(|(events, form)| {
        events
            .split(' ')
            .for_each(|event| forms.entry(event).or_default().push(parts(form)))
    });
    forms
});

/// A field that a form has found: its name, its text, and whether the form calls it a number.
pub type Found<'a> = (&'a str, &'a str, bool);

/// Fills `fields` from the first form of `event` that fits `payload`, and says whether one does.
pub fn read<'a>(event: &str, payload: &'a str, fields: &mut Vec<Found<'a>>) -> bool {
    // Each `clk_*_complete` has the payload of its twin.
    let Some(forms) = BY_EVENT.get(event.strip_suffix("_complete").unwrap_or(event)) else {
        return false;
    };
    payload.len() <= MAX_PAYLOAD_BYTES
        && forms
            .iter()
            .any(|form| fits(form, payload, fields, &mut { MAX_ATTEMPTS }))
}

fn fits<'a>(form: &[Part], text: &'a str, fields: &mut Vec<Found<'a>>, attempts: &mut u32) -> bool {
    let Some((part, later)) = form.split_first() else {
        return text.is_empty();
    };
    let mut take = |name, len: usize, is_number, attempts: &mut u32| {
        fields.push((name, &text[..len], is_number));
        fits(later, &text[len..], fields, attempts) || fields.pop().is_none()
    };
    match (part, later.first()) {
        (Part::Literal(literal), _) => text
            .strip_prefix(literal)
            .is_some_and(|rest| fits(later, rest, fields, attempts)),
        (Part::Constant(name, constant), _) => {
            text.starts_with(constant) && take(*name, constant.len(), false, attempts)
        }
        (Part::Number(name), _) => {
            let sign = usize::from(text.starts_with('-'));
            let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
            digits > 0 && take(*name, sign + digits, true, attempts)
        }
        (Part::Text(name), Some(Part::Literal(next))) => {
            let mut ends = (0..text.len()).filter(|&end| {
                text.as_bytes()[end] == next.as_bytes()[0]
                    && text.as_bytes()[end..].starts_with(next.as_bytes())
            });
            ends.any(|end| {
                *attempts = attempts.saturating_sub(1);
                *attempts > 0 && take(*name, end, false, attempts)
            })
        }
        (Part::Text(name), _) => take(*name, text.len(), false, attempts),
    }
}
