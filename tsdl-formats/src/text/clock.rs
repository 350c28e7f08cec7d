//! An event's time, and the time since the one before, as babeltrace2 prints them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tsdl_trace::Moment;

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
pub struct ClockText {
    style: TimeStyle,
    second: Option<Second>,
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
        }
    }

    #[inline(always)]
    fn shows_cycles(&self) -> bool {
        matches!(self.style, TimeStyle::Cycles)
    }

    #[inline(always)]
    pub fn time(&mut self, moment: Moment, buffer: &mut TextBuffer) {
        if let Some(second) = &self.second
            && let fraction @ 0..NANOSECONDS = moment.time - second.start
        {
            buffer.literal(&second.text);
            buffer.nanoseconds(fraction as u32);
        } else {
            self.time_in_new_second(moment, buffer);
        }
    }

    #[inline(never)]
    fn time_in_new_second(&mut self, moment: Moment, buffer: &mut TextBuffer) {
        if self.shows_cycles() {
            return write_padded(moment.cycles, 20, buffer);
        }
        if moment.time < 0 {
            return buffer.text(&as_seconds(moment.time));
        }
        let seconds = moment.time / NANOSECONDS;
        let text = if let TimeStyle::Civil { zone, has_date } = &self.style
            && let Ok(stamp) = Timestamp::from_nanosecond(moment.time)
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
        self.time(moment, buffer);
    }

    /// Appends the step from `previous`, in brackets. Time that steps back has a minus.
    #[inline(always)]
    pub fn delta(&self, moment: Moment, previous: Option<Moment>, buffer: &mut TextBuffer) {
        if let Some(previous) = previous
            && let step @ 0..NANOSECONDS = moment.time - previous.time
            && !self.shows_cycles()
        {
            // Four bytes are one store, where three would be two.
            buffer.put(*b"(+0 ", 3);
            buffer.nanoseconds(step as u32);
            buffer.fixed(b") ");
        } else {
            self.rare_delta(moment, previous, buffer);
        }
    }

    /// Appends a step that is in cycles, unknown, negative, or at least a second.
    #[inline(never)]
    fn rare_delta(&self, moment: Moment, previous: Option<Moment>, buffer: &mut TextBuffer) {
        buffer.fixed(b"(");
        self.step(moment, previous, buffer);
        buffer.fixed(b") ");
    }

    /// Appends the step from `previous`, with its sign and no brackets.
    pub fn step(&self, moment: Moment, previous: Option<Moment>, buffer: &mut TextBuffer) {
        match previous {
            None if self.shows_cycles() => buffer.text("+????????????"),
            None => buffer.text("+?.?????????"),
            Some(previous) if self.shows_cycles() => {
                buffer.fixed(if moment.cycles < previous.cycles {
                    b"-"
                } else {
                    b"+"
                });
                write_padded(moment.cycles.abs_diff(previous.cycles), 12, buffer);
            }
            Some(previous) => {
                let step = moment.time - previous.time;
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
