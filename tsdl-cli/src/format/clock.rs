//! An event's time, and the time since the one before, as babeltrace2 prints them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tsdl_trace::Moment;

use super::{Literal, Sheet};
use crate::times::NANOSECONDS;

#[derive(Clone)]
pub enum TimeStyle {
    Cycles,
    Seconds,
    /// A time that is no date, being negative or too large, is shown in seconds.
    Civil {
        zone: TimeZone,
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
    pub fn time(&mut self, moment: Moment, sheet: &mut Sheet) {
        match &self.second {
            Some((start, text)) if (0..NANOSECONDS).contains(&(moment.time - start)) => {
                sheet.literal(text);
                sheet.nanoseconds((moment.time - start) as u32);
            }
            _ => self.time_in_new_second(moment, sheet),
        }
    }

    #[inline(never)]
    fn time_in_new_second(&mut self, moment: Moment, sheet: &mut Sheet) {
        let second = moment.time.div_euclid(NANOSECONDS);
        let text = match (&self.style, Timestamp::from_nanosecond(moment.time)) {
            (TimeStyle::Cycles, _) => return padded(moment.cycles, 20, sheet),
            _ if moment.time < 0 => return sheet.text(&crate::times::as_seconds(moment.time)),
            (TimeStyle::Civil { zone, has_date }, Ok(stamp)) => zone
                .to_datetime(stamp)
                .strftime(if *has_date { "%F %T" } else { "%T" })
                .to_string(),
            _ => second.to_string(),
        };
        self.second = Some((second * NANOSECONDS, Literal::new(text)));
        self.time(moment, sheet);
    }

    /// The step from `previous`, in brackets. Time that steps back has a minus.
    #[inline(always)]
    pub fn delta(&self, moment: Moment, previous: Option<Moment>, sheet: &mut Sheet) {
        match previous.map(|previous| moment.time - previous.time) {
            Some(step @ 0..NANOSECONDS) if !matches!(self.style, TimeStyle::Cycles) => {
                sheet.put(*b"(+0 ", 3);
                sheet.nanoseconds(step as u32);
                sheet.fixed(b") ");
            }
            _ => self.any_delta(moment, previous, sheet),
        }
    }

    #[inline(never)]
    fn any_delta(&self, moment: Moment, previous: Option<Moment>, sheet: &mut Sheet) {
        let is_cycles = matches!(self.style, TimeStyle::Cycles);
        let Some(previous) = previous else {
            return sheet.text(if is_cycles {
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
        sheet.fixed(if step < 0 { b"(-" } else { b"(+" });
        match u64::try_from(step.unsigned_abs()) {
            Ok(step) if is_cycles => padded(step, 12, sheet),
            Ok(step) => {
                sheet.unsigned(step / NANOSECONDS as u64);
                sheet.nanoseconds((step % NANOSECONDS as u64) as u32);
            }
            Err(_) => sheet.text(&crate::times::as_seconds(step.abs())),
        }
        sheet.fixed(b") ");
    }
}

fn padded(value: u64, width: usize, sheet: &mut Sheet) {
    sheet.put(
        [b'0'; 20],
        width.saturating_sub(value.checked_ilog10().unwrap_or(0) as usize + 1),
    );
    sheet.unsigned(value);
}
