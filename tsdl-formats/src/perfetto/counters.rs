//! The events that set counters: clock rates, CPU frequencies and Android's markers.

use tsdl_analysis::{Member, PAYLOAD, short_name};
use tsdl_trace::{Class, Event, Value};

use super::schema::track_event;
use super::wire::Fields;

/// An event that sets one of a family of counters.
struct Family {
    /// The event's name, without its provider.
    event: &'static str,
    /// The start of each counter's name.
    title: &'static str,
    /// The names of the field that says which counter is set.
    subject: &'static [&'static str],
    value: &'static [&'static str],
}

impl Family {
    const fn clock_rate(event: &'static str) -> Self {
        Self {
            event,
            title: "rate ",
            subject: &["clk_name", "name"],
            value: &["rate", "state"],
        }
    }

    const fn cpu_frequency(event: &'static str) -> Self {
        Self {
            event,
            title: "frequency of CPU ",
            subject: &["cpu_id"],
            value: &["state"],
        }
    }
}

const MARKER: &str = "tracing_mark_write";

static FAMILIES: [Family; 6] = [
    Family::clock_rate("clock_set_rate"),
    Family::clock_rate("clk_set_rate"),
    Family::clock_rate("power_clock_set_rate"),
    Family::cpu_frequency("cpu_frequency"),
    Family::cpu_frequency("power_cpu_frequency"),
    Family {
        event: MARKER,
        title: "",
        subject: &["func"],
        value: &["data"],
    },
];

/// The fields in which the events of one class set a counter.
pub struct CounterFields {
    title: &'static str,
    subject: Member,
    value: Member,
    /// For a marker, the field that says whether it is a counter at all.
    letter: Member,
    pid: Member,
}

/// A new value of a counter.
pub struct Sample {
    pub name: String,
    /// The process that the counter belongs to.
    pub pid: Option<i64>,
    value: Number,
}

enum Number {
    Integer(i64),
    Float(f64),
}

impl CounterFields {
    pub fn of(class: Class) -> Option<Self> {
        let family = FAMILIES
            .iter()
            .find(|family| family.event == short_name(class.name()))?;
        let of_marker = |name| match family.event {
            MARKER => Member::any(class, PAYLOAD, &[name]),
            _ => Member::default(),
        };
        Some(Self {
            title: family.title,
            subject: Member::any(class, PAYLOAD, family.subject),
            value: Member::any(class, PAYLOAD, family.value),
            letter: of_marker("event"),
            pid: of_marker("pid"),
        })
    }

    /// The value that `event` gives a counter, if it is a finite number.
    pub fn sample(&self, event: &Event) -> Option<Sample> {
        if self.letter.exists() && self.letter.bytes(event) != Some(b"C") {
            return None;
        }
        let subject = match self.subject.bytes(event) {
            Some(text) => String::from_utf8_lossy(text).into_owned(),
            None => self.subject.number(event)?.to_string(),
        };
        Some(Sample {
            name: format!("{}{subject}", self.title),
            pid: self.pid.number(event),
            value: Number::of(self.value.value(event)?)?,
        })
    }
}

impl Number {
    fn of(value: Value) -> Option<Self> {
        if let Some(integer) = value.as_i64() {
            return Some(Self::Integer(integer));
        }
        let float = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
        float.is_finite().then_some(Self::Float(float))
    }
}

impl Sample {
    /// Adds the value to the fields of a track event.
    pub fn write(&self, fields: &mut Fields) {
        match self.value {
            Number::Integer(value) => fields.signed(track_event::COUNTER_VALUE, value),
            Number::Float(value) => fields.double(track_event::DOUBLE_COUNTER_VALUE, value),
        }
    }
}
