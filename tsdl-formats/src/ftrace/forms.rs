//! The payloads that are not `key=value`, or whose values may hold anything.

use super::cursor::Cursor;
use super::field::{Field, Fields, Notation, Style};

/// The names of events, and a form of their payload. The first form that fits counts, and those of `forms.txt` follow.
///
/// | In a form | Stands for |
/// |---|---|
/// | `{name}` | Any text |
/// | `{%name}` | A word of text |
/// | `{%name:hex}` | A word, which may be empty, in a notation of `notations.txt` |
/// | `{#name}` | A decimal number |
/// | `{=name:X}` | A field that holds just `X` |
/// | `{}` | Any number of blanks |
pub const FORMS: &[(&str, &str)] = &[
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
        "sched_wakeup sched_wakeup_new sched_waking",
        "comm={comm} pid={#pid} prio={#prio} target_cpu={#target_cpu}",
    ),
    (
        "sched_wakeup sched_wakeup_new sched_waking",
        "{comm}:{#pid} [{#prio}]<CANT FIND FIELD success> CPU:{#target_cpu}",
    ),
    ("console", "{text}"),
    (
        BLOCK_REQUESTS,
        "{%dev} {%rwbs} {#bytes} ({cmd}) {#sector} + {#nr_sector} [{comm}]",
    ),
    (
        BLOCK_REQUESTS,
        "{%dev} {%rwbs} {#bytes} ({cmd}) {#sector} + {#nr_sector} {%ioprio} [{comm}]",
    ),
    (
        BLOCK_RESULTS,
        "{%dev} {%rwbs} ({cmd}) {#sector} + {#nr_sector} [{#error}]",
    ),
    (
        BLOCK_RESULTS,
        "{%dev} {%rwbs} ({cmd}) {#sector} + {#nr_sector} {%ioprio} [{#error}]",
    ),
    (
        "block_bio_queue block_bio_bounce block_bio_backmerge block_bio_frontmerge block_getrq block_sleeprq",
        "{%dev} {%rwbs} {#sector} + {#nr_sector} [{comm}]",
    ),
    (
        "block_bio_complete",
        "{%dev} {%rwbs} {#sector} + {#nr_sector} [{#error}]",
    ),
    (
        "block_bio_remap",
        "{%dev} {%rwbs} {#sector} + {#nr_sector} <- ({old_dev}) {#old_sector}",
    ),
    (
        "block_rq_remap",
        "{%dev} {%rwbs} {#sector} + {#nr_sector} <- ({old_dev}) {#old_sector} {#nr_bios}",
    ),
    (
        "block_split",
        "{%dev} {%rwbs} {#sector} / {#new_sector} [{comm}]",
    ),
    (
        "block_dirty_buffer block_touch_buffer",
        "{%dev} sector={#sector} size={#size}",
    ),
    ("block_plug", "[{comm}]"),
    ("block_unplug", "[{comm}] {#nr_rq}"),
    (
        WORK_RUNS,
        "work struct {%work_struct:hex}: function {function}",
    ),
    (
        "workqueue_activate_work",
        "work struct {%work_struct:hex} function={function}",
    ),
    (
        "workqueue_activate_work workqueue_execute_end",
        "work struct {%work_struct:hex}",
    ),
    (
        "napi_poll",
        "napi poll on napi struct {%napi:hex} for device {dev_name} work {#work} budget {#budget}",
    ),
    ("ipi_raise", "target_mask={%target_mask} ({reason})"),
    ("ipi_entry ipi_exit", "({reason})"),
    (
        "mm_filemap_add_to_page_cache mm_filemap_delete_from_page_cache",
        "dev {%dev} ino {%ino:hex} page={%page:hex} pfn={%pfn:told} ofs={#ofs}",
    ),
    (
        "mm_filemap_add_to_page_cache mm_filemap_delete_from_page_cache",
        "dev {%dev} ino {%ino:hex} pfn={%pfn:told} ofs={#ofs}",
    ),
    ("sys_exit", "NR {#id} = {#ret}"),
    ("function", "{%func} <-- {parent}"),
    (
        "function",
        "{%func} <-{%parent} (repeats: {#repeats}, last_ts:{}{last_ts})",
    ),
    ("function", "{func} <-{parent}"),
    ("function", "{%func}"),
    ("funcgraph_entry", "--> {func} ({#depth})"),
    ("funcgraph_exit", "<-- {func} ({#depth}) {text}"),
    (
        "wakeup",
        "{#prev_pid}:{}{#prev_prio}:{%prev_state}{}+ [{#next_cpu}]{}{#next_pid}:{}{#next_prio}:{%next_state} {next_comm}",
    ),
    (
        "context_switch",
        "{#prev_pid}:{}{#prev_prio}:{%prev_state} ==> [{#next_cpu}]{}{#next_pid}:{}{#next_prio}:{%next_state} {next_comm}",
    ),
    (
        "hwlat",
        "#{#seqnum}{}inner/outer(us):{}{#inner_us}/{#outer_us}{}ts:{%ts} count:{#count}",
    ),
    (
        "hwlat",
        "#{#seqnum}{}inner/outer(us):{}{#inner_us}/{#outer_us}{}ts:{%ts} count:{#count} nmi-total:{#nmi_total} nmi-count:{#nmi_count}",
    ),
    (
        "timerlat",
        "#{#seqnum}{}context{}{%context} timer_latency{}{#timer_latency} ns",
    ),
    (
        "osnoise",
        "{#runtime_us} {}{#noise_us} {}{#available_percent} {}{#max_noise_us} {}{#hw_count} {}{#nmi_count} {}{#irq_count} {}{#softirq_count} {}{#thread_count}",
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
        "clk_enable clk_disable clk_prepare clk_unprepare clk_enable_complete clk_disable_complete clk_prepare_complete clk_unprepare_complete",
        "name={clk_name}",
    ),
    (
        "clk_enable clk_disable clk_prepare clk_unprepare clk_enable_complete clk_disable_complete clk_prepare_complete clk_unprepare_complete",
        "{clk_name}",
    ),
    (
        "clk_set_rate clk_set_min_rate clk_set_max_rate clk_set_rate_complete",
        "name={clk_name} rate={#rate}",
    ),
    (
        "clk_set_rate clk_set_min_rate clk_set_max_rate clk_set_rate_complete",
        "{clk_name} {#rate}",
    ),
    (
        "clk_set_parent clk_set_parent_complete",
        "name={clk_name} pname={parent}",
    ),
    (
        "clk_set_parent clk_set_parent_complete",
        "{clk_name} {parent}",
    ),
    (
        "clk_set_phase clk_set_phase_complete",
        "name={clk_name} phase={#phase}",
    ),
    (
        "clk_set_phase clk_set_phase_complete",
        "{clk_name} {#phase}",
    ),
    (
        "clk_set_duty_cycle clk_set_duty_cycle_complete",
        "name={clk_name} num={#num} den={#den}",
    ),
    (
        "clk_set_duty_cycle clk_set_duty_cycle_complete",
        "{clk_name} {#num}/{#den}",
    ),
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

const BLOCK_REQUESTS: &str =
    "block_rq_insert block_rq_issue block_rq_merge block_io_start block_io_done";
const BLOCK_RESULTS: &str = "block_rq_complete block_rq_error block_rq_requeue";
const WORK_RUNS: &str = "workqueue_execute_start workqueue_execute_end sched_kthread_work_execute_start sched_kthread_work_execute_end";

/// The longest payload that is held against a form.
const MAX_PAYLOAD_BYTES: usize = 4096;

/// The most ends of text fields that are tried for one form. Without a limit, the search could take polynomial time.
const MAX_ATTEMPTS: u32 = 256;

/// A piece of a form.
#[derive(Clone, Copy)]
enum Part {
    Literal(&'static str),
    Blanks,
    Text {
        key: &'static str,
    },
    Word {
        key: &'static str,
        /// `None` for text that is not empty.
        notation: Option<Notation>,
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
        if inner.is_empty() {
            Self::Blanks
        } else if let Some(key) = inner.strip_prefix('#') {
            Self::Number { key }
        } else if let Some(word) = inner.strip_prefix('%') {
            let (key, notation) = match word.split_once(':') {
                Some((key, name)) => (key, Some(Notation::named(name))),
                None => (word, None),
            };
            Self::Word { key, notation }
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

pub struct Form(Vec<Part>);

impl Form {
    pub fn parse(form: &'static str) -> Self {
        let mut parts = Vec::new();
        for (index, piece) in form.split(['{', '}']).enumerate() {
            let is_between_braces = index % 2 == 1;
            if is_between_braces {
                parts.push(Part::field(piece));
            } else if !piece.is_empty() {
                parts.push(Part::Literal(piece));
            }
        }
        Self(parts)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.0.iter().any(|&part| match part {
            Part::Literal(_) | Part::Blanks => false,
            Part::Text { key }
            | Part::Word { key, .. }
            | Part::Number { key }
            | Part::Constant { key, .. } => key == name,
        })
    }

    /// Appends the fields of `payload` if the form fits it, and says whether it does.
    #[inline]
    pub fn split<'a>(&self, payload: &'a str, style: Style, fields: &mut Fields<'a>) -> bool {
        let mut matcher = Matcher {
            fields,
            style,
            attempts_left: MAX_ATTEMPTS,
        };
        payload.len() <= MAX_PAYLOAD_BYTES && matcher.fits(&self.0, payload)
    }
}

/// A search with backtracking.
struct Matcher<'a, 'f> {
    fields: &'f mut Fields<'a>,
    style: Style,
    attempts_left: u32,
}

impl<'a> Matcher<'a, '_> {
    /// Whether `form` fits all of `text`. If not, the fields are as they were.
    fn fits(&mut self, form: &[Part], text: &'a str) -> bool {
        let field_count = self.fields.len();
        let fits = self.take_parts(form, Cursor { rest: text }).is_some();
        if !fits {
            self.fields.truncate(field_count);
        }
        fits
    }

    #[inline]
    fn take_parts(&mut self, form: &[Part], mut cursor: Cursor<'a>) -> Option<()> {
        for (index, &part) in form.iter().enumerate() {
            match part {
                Part::Literal(literal) => cursor.expect(literal)?,
                Part::Blanks => _ = cursor.skip_blanks(),
                Part::Constant { key, text } => {
                    cursor.expect(text)?;
                    self.fields.push(Field::text(key, text));
                }
                Part::Word { key, notation } => {
                    let word = take_word(&mut cursor, form.get(index + 1))?;
                    self.fields.push(match notation {
                        Some(notation) => Field::new(key, word, notation.in_style(self.style)),
                        None if word.is_empty() => return None,
                        None => Field::text(key, word),
                    });
                }
                Part::Number { key } => {
                    let number = take_number(&mut cursor)?;
                    self.fields.push(Field::new(key, number, Notation::Decimal));
                }
                Part::Text { key } => return self.take_text(key, &form[index + 1..], cursor.rest),
            }
        }
        cursor.rest.is_empty().then_some(())
    }

    /// Takes the shortest field of text after which `later` fits the rest of `text`.
    #[inline]
    fn take_text(&mut self, key: &'a str, later: &[Part], text: &'a str) -> Option<()> {
        let index = self.fields.len();
        self.fields.push(Field::text(key, text));
        let [Part::Literal(next), later @ ..] = later else {
            return Some(());
        };
        for end in occurrences(text.as_bytes(), next.as_bytes()) {
            self.attempts_left = self.attempts_left.checked_sub(1)?;
            if self.fits(later, &text[end + next.len()..]) {
                self.fields[index].text = &text[..end];
                return Some(());
            }
        }
        None
    }
}

/// Takes all up to a blank, apart from the punctuation with which the `next` part starts.
#[inline]
fn take_word<'a>(cursor: &mut Cursor<'a>, next: Option<&Part>) -> Option<&'a str> {
    let start = cursor.rest;
    let mut word = cursor.take_while(|byte| byte != b' ');
    if let Some(Part::Literal(literal)) = next
        && !literal.starts_with(' ')
    {
        word = word.strip_suffix(literal.split(' ').next()?)?;
        cursor.rest = &start[word.len()..];
    }
    Some(word)
}

/// Takes digits, which a minus may precede and a fraction may follow.
#[inline]
fn take_number<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let start = cursor.rest;
    cursor.skip("-");
    let digits = cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
    (!digits.is_empty()).then(|| &start[..start.len() - cursor.rest.len()])
}

/// Each offset of `literal`, which is not empty, in `text`. Testing the first byte saves most calls to compare.
#[inline]
fn occurrences(text: &[u8], literal: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len())
        .filter(|&offset| text[offset] == literal[0] && text[offset..].starts_with(literal))
}
