//! A payload as named values.

use super::field::{Datum, Field, Fields, Style, is_word};
use super::line::UNNAMED;
use super::{calls, known, pairs};

/// The event for what a program writes to `trace_marker`.
const MARKER: &str = "tracing_mark_write";

/// What stands for the name of the function that has printed a message, if the kernel hides its addresses.
const HIDDEN_FUNCTION: &str = "0";

/// What each frame of a stack starts with.
pub const FRAME_MARK: &str = "=>";

/// What a synthetic event prints for a field that is a stack.
const STACK_VALUE: &str = "STACK:";

/// What trace-cmd puts before fields that it can only show as they are stored.
const FAILURE_NOTE: &str = "[FAILED TO PARSE]";

/// The name of an event, in two parts so that it needs no memory of its own.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub prefix: &'static str,
    pub stem: &'a str,
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(stem: &'a str) -> Self {
        Self { prefix: "", stem }
    }
}

/// The events of the tracers that print no name. The first whose form fits counts.
const UNNAMED_EVENTS: [&str; 6] = [
    UNNAMED,
    "wakeup",
    "context_switch",
    "hwlat",
    "timerlat",
    "osnoise",
];

/// Whether the payload of this event is whatever a program printed.
#[inline]
pub fn is_message(event: &str) -> bool {
    matches!(
        event,
        "bprint" | "bputs" | "print" | MARKER | HIDDEN_FUNCTION
    )
}

/// Whether the frames of a stack follow the line that has this payload.
#[inline]
pub fn has_stack(payload: &str) -> bool {
    stack_event(payload).is_some() || payload.ends_with(STACK_VALUE)
}

#[inline]
fn stack_event(payload: &str) -> Option<&'static str> {
    match payload {
        "<stack trace>" | "<stack trace >" => Some("kernel_stack"),
        "<user stack trace>" => Some("user_stack"),
        _ => None,
    }
}

/// The frames in the text of a field that holds a stack.
pub fn frames(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter_map(|line| line.strip_prefix(FRAME_MARK))
        .map(str::trim_start)
}

/// Fills `fields` from the payload of `event`, and gives the event's real name: a message may wrap another event.
#[inline]
pub fn split<'a>(
    event: &'a str,
    payload: &'a str,
    style: Style,
    fields: &mut Fields<'a>,
) -> Name<'a> {
    if is_message(event) {
        return split_message(event, payload, fields).into();
    }
    if payload.starts_with('<')
        && let Some(name) = payload.lines().next().and_then(stack_event)
    {
        fields.push(Field {
            key: "frames",
            text: payload,
            datum: Datum::Frames,
        });
        return name.into();
    }
    if event == UNNAMED {
        return split_unnamed(payload, fields).into();
    }
    if event.starts_with("sys_")
        && let Some(name) = split_system_call(event, payload, fields)
    {
        return name;
    }
    fields.clear();
    if split_named(event, payload, style, fields).is_none() {
        keep_whole(event, payload, fields);
    }
    event.into()
}

/// Makes the payload of `event` one field of text.
pub fn keep_whole<'a>(event: &str, payload: &'a str, fields: &mut Fields<'a>) {
    let key = if event == MARKER { "string" } else { "text" };
    fields.clear();
    fields.push(Field::text(key, payload));
}

#[inline]
fn split_named<'a>(
    event: &str,
    payload: &'a str,
    style: Style,
    fields: &mut Fields<'a>,
) -> Option<()> {
    if payload.is_empty() {
        return Some(());
    }
    let may_be_probe = payload.starts_with('(') && known::event(event).is_none();
    if may_be_probe && calls::split_probe(payload, fields).is_some() {
        return Some(());
    }
    fields.clear();
    let prefix = split_form_or_pairs(event, payload, style, fields)?;
    if !prefix.is_empty() {
        fields.insert(0, Field::text("prefix", prefix));
    }
    if let Some(last) = fields.last_mut()
        && last.text.starts_with(STACK_VALUE)
    {
        last.datum = Datum::Frames;
    }
    Some(())
}

/// Splits by a form of `event` or else into pairs, and gives the text before those.
#[inline]
fn split_form_or_pairs<'a>(
    event: &str,
    payload: &'a str,
    style: Style,
    fields: &mut Fields<'a>,
) -> Option<&'a str> {
    let (payload, style) = match payload.strip_prefix(FAILURE_NOTE) {
        Some(stored_fields) => (stored_fields.trim_start(), Style::Raw),
        None => (payload, style),
    };
    let Some(known) = known::event(event) else {
        return pairs::split(payload, &[], style, fields);
    };
    if known
        .forms
        .iter()
        .any(|form| form.split(payload, style, fields))
    {
        return Some("");
    }
    pairs::split(payload, &known.keys, style, fields)
}

/// Splits by a form of `event`, and says whether one fits.
fn split_by_form<'a>(event: &str, payload: &'a str, fields: &mut Fields<'a>) -> bool {
    let forms = known::event(event).map_or(&[][..], |known| &known.forms);
    forms
        .iter()
        .any(|form| form.split(payload, Style::Formatted, fields))
}

fn split_unnamed<'a>(payload: &'a str, fields: &mut Fields<'a>) -> &'static str {
    for event in UNNAMED_EVENTS {
        if split_by_form(event, payload, fields) {
            return event;
        }
    }
    keep_whole(UNNAMED, payload, fields);
    UNNAMED
}

/// Splits a system call's entry or exit. The kernel names both `sys_read`, and here they get trace-cmd's names.
fn split_system_call<'a>(
    event: &'a str,
    payload: &'a str,
    fields: &mut Fields<'a>,
) -> Option<Name<'a>> {
    let stem = event.strip_prefix("sys_")?;
    if stem == "enter" {
        calls::split_raw_entry(payload, fields)?;
    } else if stem.starts_with("enter_") {
        calls::split_arguments(payload, fields)?;
    } else if stem.starts_with("exit_") && payload.starts_with("0x") {
        calls::split_return(payload, fields)?;
    } else if let Some(value) = payload.strip_prefix("-> ") {
        calls::split_return(value, fields)?;
        return Some(Name {
            prefix: "sys_exit_",
            stem,
        });
    } else {
        let arguments = payload.strip_prefix('(')?.strip_suffix(')')?;
        if calls::split_arguments(arguments, fields).is_none() {
            // A probe may be named after a system call, and then has its place in the brackets.
            arguments
                .contains(": ")
                .then(|| keep_whole(event, arguments, fields))?;
        }
        return Some(Name {
            prefix: "sys_enter_",
            stem,
        });
    }
    Some(event.into())
}

/// Splits what a program or the kernel's code has printed, before which may stand the function that did.
fn split_message<'a>(event: &'a str, payload: &'a str, fields: &mut Fields<'a>) -> &'a str {
    if matches!(event, MARKER | HIDDEN_FUNCTION) {
        return split_marker(payload, fields);
    }
    let message = match payload.split_once(':') {
        // trace-cmd shows a marker as a `print` by the kernel's function.
        Some((MARKER | HIDDEN_FUNCTION, rest)) if event == "print" => {
            return split_marker(rest.trim_start(), fields);
        }
        Some((function, rest)) if !function.contains([' ', '|']) => rest.trim_start(),
        _ => payload,
    };
    if event == "print" && split_by_form(MARKER, message, fields) {
        return MARKER;
    }
    split_wrapped_event(message, fields).unwrap_or_else(|| {
        keep_whole(event, payload, fields);
        event
    })
}

fn split_marker<'a>(message: &'a str, fields: &mut Fields<'a>) -> &'a str {
    let marker = message
        .strip_prefix(FAILURE_NOTE)
        .map_or(message, str::trim_start);
    if split_by_form(MARKER, marker, fields) {
        return MARKER;
    }
    split_wrapped_event(message, fields).unwrap_or_else(|| {
        keep_whole(MARKER, message, fields);
        MARKER
    })
}

/// Splits a message of the form `EVENT: PAIRS`, and gives the name of that event.
fn split_wrapped_event<'a>(message: &'a str, fields: &mut Fields<'a>) -> Option<&'a str> {
    let (event, payload) = message
        .split_once(": ")
        .filter(|(event, _)| is_word(event))?;
    let prefix = split_form_or_pairs(event, payload.trim_start(), Style::Formatted, fields)?;
    prefix.is_empty().then_some(event)
}

#[cfg(test)]
mod tests {
    use super::super::line::name_and_payload;
    use super::*;

    /// Asserts what each `EVENT: PAYLOAD` is split into.
    #[track_caller]
    fn assert_splits(cases: &[(&str, &str)]) {
        for &(text, wanted) in cases {
            let (event, payload) = name_and_payload(text);
            let mut fields = Fields::new();
            let name = split(event, payload, Style::Formatted, &mut fields);
            let mut shown = format!("{}{}", name.prefix, name.stem);
            for Field { key, text, datum } in fields {
                shown += &match datum {
                    Datum::Decimal(value) => format!(" {key}={value}"),
                    Datum::Negative(value) => format!(" {key}={value}"),
                    Datum::Hexadecimal(value) => format!(" {key}={value:#x}"),
                    Datum::Octal(value) => format!(" {key}={value:#o}"),
                    Datum::Float => format!(" {key}={text}f"),
                    Datum::Text | Datum::Unread => format!(" {key}={text:?}"),
                    Datum::Integers | Datum::Words | Datum::Frames => format!(" {key}=<{text}>"),
                };
            }
            assert_eq!(shown, wanted);
        }
    }

    #[test]
    fn pairs_take_in_the_words_after_them() {
        assert_splits(&[
            (
                "x: comm=Jit thread pool f=1=2 cpu=007 mask=00000002 p=0xff delay=0 [ns] n=-3 e= n=4",
                r#"x comm="Jit thread pool" f="1=2" cpu=7 mask="00000002" p=0xff delay=0 n=-3 e="" n=4"#,
            ),
            (
                "x: mode=0644 v=-1.25 t=1581527483.343962693",
                r#"x mode="0644" v=-1.25f t="1581527483.343962693""#,
            ),
            ("x: a=1 failed with a=2", r#"x text="a=1 failed with a=2""#),
            ("x: dev 8,13 ino=5", r#"x prefix="dev 8,13" ino=5"#),
        ]);
    }

    #[test]
    fn pairs_have_many_separators() {
        assert_splits(&[
            (
                "x: a=0, b=1,c=2; high-prec=true",
                r#"x a=0 b=1 c=2 high-prec="true""#,
            ),
            (
                "x: cpus=00,0f n=4 [timeout=250] (a=1 b=2)",
                r#"x cpus="00,0f" n=4 timeout=250 a=1 b=2"#,
            ),
            (
                r#"x: path="a b=c" n="5" l={1 2}"#,
                r#"x path="a b=c" n="5" l=<{1 2}>"#,
            ),
            ("x: dev = (7,0), ino = 121", r#"x dev="(7,0)" ino=121"#),
        ]);
    }

    #[test]
    fn the_kernels_formats_give_each_base() {
        assert_splits(&[
            (
                "task_newtask: pid=42 clone_flags=1200000",
                "task_newtask pid=42 clone_flags=0x1200000",
            ),
            (
                "task_newtask: [FAILED TO PARSE] clone_flags=17",
                r#"task_newtask clone_flags="17""#,
            ),
            (
                "workqueue_queue_work: work struct=0000000011223344 cpu=1",
                "workqueue_queue_work work struct=0x11223344 cpu=1",
            ),
            ("kfree: ptr=(nil)", "kfree ptr=0x0"),
        ]);
    }

    #[test]
    fn calls_have_typed_arguments() {
        assert_splits(&[
            (
                "sys_read(fd: 3, count: 40)",
                "sys_enter_read fd=0x3 count=0x40",
            ),
            (
                "sys_read(unsigned int fd: 3, char * buf: a0)",
                "sys_enter_read fd=0x3 buf=0xa0",
            ),
            (
                "sys_enter_read: fd: 0x00000003, count: 0x00000040",
                "sys_enter_read fd=0x3 count=0x40",
            ),
            ("sys_getpid()", "sys_enter_getpid"),
            ("sys_exit(error_code: 0)", "sys_enter_exit error_code=0x0"),
            (
                "sys_exit_group(error_code: 0)",
                "sys_enter_exit_group error_code=0x0",
            ),
            ("sys_open -> 0xfffffffffffffffe", "sys_exit_open ret=-2"),
            ("sys_exit_read: 0x10", "sys_exit_read ret=16"),
            ("sys_enter: NR 1 (1, 7ffc)", "sys_enter id=1 args=<1, 7ffc>"),
            ("sys_exit: NR 1 = -11", "sys_exit id=1 ret=-11"),
            (
                r#"p: (f+0x0/0x17 [ext4]) n=0x3 s="a""#,
                r#"p location="f+0x0/0x17 [ext4]" n=0x3 s="a""#,
            ),
            (
                "r: (g+0x5/0x8 <- f) ret=0x3",
                r#"r location="f" caller="g+0x5/0x8" ret=0x3"#,
            ),
            (
                "sys_sync: (ksys_sync+0x0/0x9)",
                r#"sys_sync location="ksys_sync+0x0/0x9""#,
            ),
        ]);
    }

    #[test]
    fn the_tracers_lines_get_names() {
        assert_splits(&[
            (
                "sys_close <-fastpath",
                r#"function func="sys_close" parent="fastpath""#,
            ),
            ("function:    f <-- g", r#"function func="f" parent="g""#),
            (
                "0:120:R   + [003]  2389: 94:R sleep",
                r#"wakeup prev_pid=0 prev_prio=120 prev_state="R" next_cpu=3 next_pid=2389 next_prio=94 next_state="R" next_comm="sleep""#,
            ),
            (
                "#1     context    irq timer_latency       932 ns",
                r#"timerlat seqnum=1 context="irq" timer_latency=932"#,
            ),
        ]);
    }

    #[test]
    fn forms_find_their_fields() {
        assert_splits(&[
            (
                "sched_switch: in:imuxsock:236 [120] R+ ==> a b:9 [-1]",
                r#"sched_switch prev_comm="in:imuxsock" prev_pid=236 prev_prio=120 prev_state="R+" next_comm="a b" next_pid=9 next_prio=-1"#,
            ),
            (
                "clock_set_rate: uart state=48000 cpu_id=1",
                r#"clock_set_rate clk_name="uart" rate=48000 cpu_id=1"#,
            ),
            (
                "clk_set_duty_cycle_complete: pwm 1/4",
                r#"clk_set_duty_cycle_complete clk_name="pwm" num=1 den=4"#,
            ),
            (
                "print: tracing_mark_write: C|5|a|b|7",
                r#"tracing_mark_write event="C" pid=5 func="a|b" data=7"#,
            ),
            (
                "0: B|41|draw",
                r#"tracing_mark_write event="B" pid=41 func="draw""#,
            ),
        ]);
    }

    #[test]
    fn messages_may_wrap_events() {
        assert_splits(&[
            ("bputs: 0xffff0000080feeb8s: mine: a=1", "mine a=1"),
            (
                "bprint: probe: note: all is well",
                r#"bprint text="probe: note: all is well""#,
            ),
        ]);
    }
}
