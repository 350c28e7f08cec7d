//! An event's time, and the time since the one before, as babeltrace2 prints them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::render::{Literal, TextBuffer};
use crate::wording::{NANOSECONDS, as_seconds};

/// How an event's time is shown.
#[derive(Clone, Debug, Default)]
pub enum TimeStyle {
    /// As the value of its clock.
    Cycles,
    /// As seconds from the clock's origin.
    #[default]
    Seconds,
    /// As a time of day. A time that is no date, being negative or too large, is shown in seconds.
    Civil {
        /// The time zone.
        zone: TimeZone,
        /// Whether the date stands before it.
        has_date: bool,
    },
}

/// A writer of times in one style. The text of the current second is kept, since most events share it.
///
/// Its methods take a time and its cycles apart. A `Moment` would be copied through memory, which stalls the processor.
pub struct ClockText {
    style: TimeStyle,
    second: Option<Second>,
    pub previous: Option<Previous>,
}

/// The event from which the next step counts.
#[derive(Clone, Copy)]
pub struct Previous {
    pub time: i128,
    pub cycles: u64,
}

/// The second that was last shown.
struct Second {
    /// Its start, in nanoseconds.
    start: i128,
    text: Literal,
}

impl ClockText {
    pub fn new(style: TimeStyle) -> Self {
        Self {
            style,
            second: None,
            previous: None,
        }
    }

    #[inline(always)]
    fn shows_cycles(&self) -> bool {
        matches!(self.style, TimeStyle::Cycles)
    }

    #[inline(always)]
    pub fn time(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        if let Some(second) = &self.second
            && let fraction @ 0..NANOSECONDS = time - second.start
        {
            buffer.literal(&second.text);
            buffer.nanoseconds(fraction as u32);
        } else {
            self.time_in_new_second(time, cycles, buffer);
        }
    }

    #[inline(never)]
    fn time_in_new_second(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        if self.shows_cycles() {
            return write_padded(cycles, 20, buffer);
        }
        if time < 0 {
            return buffer.text(&as_seconds(time));
        }
        let seconds = time / NANOSECONDS;
        let text = if let TimeStyle::Civil { zone, has_date } = &self.style
            && let Ok(stamp) = Timestamp::from_nanosecond(time)
        {
            let format = if *has_date { "%F %T" } else { "%T" };
            zone.to_datetime(stamp).strftime(format).to_string()
        } else {
            seconds.to_string()
        };
        self.second = Some(Second {
            start: seconds * NANOSECONDS,
            text: Literal::new(text),
        });
        self.time(time, cycles, buffer);
    }

    /// Appends the step from the previous event, in brackets. Time that steps back has a minus.
    #[inline(always)]
    pub fn delta(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        if let Some(previous) = &self.previous
            && let step @ 0..NANOSECONDS = time - previous.time
            && !self.shows_cycles()
        {
            // Four bytes are one store, where three would be two.
            buffer.put(*b"(+0 ", 3);
            buffer.nanoseconds(step as u32);
            buffer.fixed(b") ");
            self.previous = Some(Previous { time, cycles });
        } else {
            self.rare_delta(time, cycles, buffer);
        }
    }

    /// Appends a step that is in cycles, unknown, negative, or at least a second.
    #[inline(never)]
    fn rare_delta(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        buffer.fixed(b"(");
        self.step(time, cycles, buffer);
        buffer.fixed(b") ");
    }

    /// Appends the step from the previous event, with its sign and no brackets.
    pub fn step(&mut self, time: i128, cycles: u64, buffer: &mut TextBuffer) {
        match self.previous.replace(Previous { time, cycles }) {
            None if self.shows_cycles() => buffer.text("+????????????"),
            None => buffer.text("+?.?????????"),
            Some(previous) if self.shows_cycles() => {
                buffer.fixed(if cycles < previous.cycles { b"-" } else { b"+" });
                write_padded(cycles.abs_diff(previous.cycles), 12, buffer);
            }
            Some(previous) => {
                let step = time - previous.time;
                buffer.fixed(if step < 0 { b"-" } else { b"+" });
                write_seconds(step.abs(), buffer);
            }
        }
    }
}

fn write_seconds(nanoseconds: i128, buffer: &mut TextBuffer) {
    let Ok(nanoseconds) = u64::try_from(nanoseconds) else {
        return buffer.text(&as_seconds(nanoseconds));
    };
    buffer.unsigned(nanoseconds / NANOSECONDS as u64);
    buffer.nanoseconds((nanoseconds % NANOSECONDS as u64) as u32);
}

/// Appends `value` after as many zeros as fill `width`, which is at most 20.
fn write_padded(value: u64, width: usize, buffer: &mut TextBuffer) {
    let digit_count = value.checked_ilog10().unwrap_or(0) as usize + 1;
    buffer.put([b'0'; 20], width.saturating_sub(digit_count));
    buffer.unsigned(value);
}
