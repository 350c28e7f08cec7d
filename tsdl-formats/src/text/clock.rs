//! An event's time, and the time since the one before, as babeltrace2 prints them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tsdl_trace::Moment;

use crate::render::{Literal, TextBuffer};
use crate::wording::NANOSECONDS;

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

pub struct ClockText {
    style: TimeStyle,
    /// The start of the second that was last shown, and its text.
    second: Option<(i128, Literal)>,
}

impl ClockText {
    pub fn new(style: TimeStyle) -> Self {
        Self {
            style,
            second: None,
        }
    }

    #[inline(always)]
    pub fn time(&mut self, moment: Moment, buffer: &mut TextBuffer) {
        match &self.second {
            Some((start, text)) if (0..NANOSECONDS).contains(&(moment.time - start)) => {
                buffer.literal(text);
                buffer.nanoseconds((moment.time - start) as u32);
            }
            _ => self.time_in_new_second(moment, buffer),
        }
    }

    #[inline(never)]
    fn time_in_new_second(&mut self, moment: Moment, buffer: &mut TextBuffer) {
        let second = moment.time.div_euclid(NANOSECONDS);
        let text = match (&self.style, Timestamp::from_nanosecond(moment.time)) {
            (TimeStyle::Cycles, _) => return padded(moment.cycles, 20, buffer),
            _ if moment.time < 0 => return buffer.text(&crate::wording::as_seconds(moment.time)),
            (TimeStyle::Civil { zone, has_date }, Ok(stamp)) => zone
                .to_datetime(stamp)
                .strftime(if *has_date { "%F %T" } else { "%T" })
                .to_string(),
            _ => second.to_string(),
        };
        self.second = Some((second * NANOSECONDS, Literal::new(text)));
        self.time(moment, buffer);
    }

    /// The step from `previous`, in brackets. Time that steps back has a minus.
    #[inline(always)]
    pub fn delta(&self, moment: Moment, previous: Option<Moment>, buffer: &mut TextBuffer) {
        match previous.map(|previous| moment.time - previous.time) {
            Some(step @ 0..NANOSECONDS) if !matches!(self.style, TimeStyle::Cycles) => {
                buffer.put(*b"(+0 ", 3);
                buffer.nanoseconds(step as u32);
                buffer.fixed(b") ");
            }
            _ => self.any_delta(moment, previous, buffer),
        }
    }

    #[inline(never)]
    fn any_delta(&self, moment: Moment, previous: Option<Moment>, buffer: &mut TextBuffer) {
        let is_cycles = matches!(self.style, TimeStyle::Cycles);
        let Some(previous) = previous else {
            return buffer.text(if is_cycles {
                "(+????????????) "
            } else {
                "(+?.?????????) "
            });
        };
        let step = if is_cycles {
            i128::from(moment.cycles) - i128::from(previous.cycles)
        } else {
            moment.time - previous.time
        };
        buffer.fixed(if step < 0 { b"(-" } else { b"(+" });
        match u64::try_from(step.unsigned_abs()) {
            Ok(step) if is_cycles => padded(step, 12, buffer),
            Ok(step) => {
                buffer.unsigned(step / NANOSECONDS as u64);
                buffer.nanoseconds((step % NANOSECONDS as u64) as u32);
            }
            Err(_) => buffer.text(&crate::wording::as_seconds(step.abs())),
        }
        buffer.fixed(b") ");
    }
}

fn padded(value: u64, width: usize, buffer: &mut TextBuffer) {
    buffer.put(
        [b'0'; 20],
        width.saturating_sub(value.checked_ilog10().unwrap_or(0) as usize + 1),
    );
    buffer.unsigned(value);
}
