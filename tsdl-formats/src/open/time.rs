//! Times and clock offsets as people write them.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::{SignedDuration, Timestamp, civil};

use crate::wording::NANOSECONDS;

/// The begin or the end of a range of time.
///
/// It parses from `[-]SECONDS[.NANO]`, `[YYYY-MM-DD ]HH:MM[:SS[.NANO]]`, a date, an RFC 3339 time, or `+` and a
/// duration such as `0.5s`, `10ms` or `1m30s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Time {
    /// Nanoseconds from the clock's origin.
    Exact(i128),
    /// Nanoseconds after the first event or, for the end of a range that has a begin, after that.
    After(i128),
    /// A date with its time of day.
    Civil(civil::DateTime),
    /// A time of the day on which the trace starts.
    OfDay(civil::Time),
}

/// Text that is no time or offset. Its message names the forms that are.
#[derive(Clone, Copy, Debug)]
pub struct InvalidTime {
    expected: &'static str,
}

impl fmt::Display for InvalidTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}", self.expected)
    }
}

impl std::error::Error for InvalidTime {}

impl FromStr for Time {
    type Err = InvalidTime;

    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        // A time that is copied from the output has brackets.
        let text = text.trim().trim_start_matches('[').trim_end_matches(']');
        let time = match text.strip_prefix('+') {
            Some(duration) => parse_duration(duration).map(Self::After),
            None => parse_seconds(text)
                .or_else(|| parse_with_zone(text))
                .map(Self::Exact)
                .or_else(|| parse_civil(text)),
        };
        time.ok_or(InvalidTime {
            expected: "[YYYY-MM-DD ]HH:MM[:SS[.NANO]], [-]SECONDS[.NANO], or +DURATION such as +0.5s or +10ms",
        })
    }
}

/// Both ends of a range of time. It parses from `BEGIN,END` or `[BEGIN,END]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeRange {
    /// The first time in the range.
    pub begin: Time,
    /// The last time in the range.
    pub end: Time,
}

impl FromStr for TimeRange {
    type Err = InvalidTime;

    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        let (begin, end) = text.split_once(',').ok_or(InvalidTime {
            expected: "BEGIN,END",
        })?;
        // Each time drops the bracket beside it.
        Ok(Self {
            begin: begin.parse()?,
            end: end.parse()?,
        })
    }
}

/// `[-]SECONDS[.NANO]` as nanoseconds.
fn parse_seconds(text: &str) -> Option<i128> {
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, text),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if !(1..=20).contains(&whole.len()) || fraction.len() > 9 {
        return None;
    }
    let nanoseconds = format!("{whole}{fraction:0<9}");
    if !nanoseconds.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(sign * nanoseconds.parse::<i128>().ok()?)
}

/// A duration that is not negative, as nanoseconds. A number with no unit counts seconds.
fn parse_duration(text: &str) -> Option<i128> {
    let with_units = || Some(text.parse::<SignedDuration>().ok()?.as_nanos());
    let nanoseconds = parse_seconds(text).or_else(with_units)?;
    (nanoseconds >= 0).then_some(nanoseconds)
}

/// A date and a time with their offset from UTC, as nanoseconds from the Unix epoch.
fn parse_with_zone(text: &str) -> Option<i128> {
    let timestamp: Timestamp = text.replace(" UTC", "Z").parse().ok()?;
    Some(timestamp.as_nanosecond())
}

/// A date, a time of day, or both.
fn parse_civil(text: &str) -> Option<Time> {
    let (date, time) = match text.split_once([' ', 'T']) {
        Some((date, time)) => (date, parse_time_of_day(time)?),
        None if text.contains(':') => return parse_time_of_day(text).map(Time::OfDay),
        None => (text, civil::Time::midnight()),
    };
    let date: civil::Date = date.parse().ok()?;
    Some(Time::Civil(date.to_datetime(time)))
}

fn parse_time_of_day(text: &str) -> Option<civil::Time> {
    // The parser would accept an offset or a zone, and ignore it.
    if text.contains(['+', '-', '[']) {
        return None;
    }
    text.parse().ok()
}

/// An amount to add to the times of one input, or of all.
#[derive(Clone, Debug)]
pub struct ClockOffset {
    /// The input. Without one, the offset is for every input.
    pub input: Option<PathBuf>,
    /// The amount.
    pub nanoseconds: i128,
}

impl ClockOffset {
    /// Parses `[INPUT=][-]SECONDS[.NANO]`.
    ///
    /// # Errors
    /// If `text` has another form.
    pub fn in_seconds(text: &str) -> Result<Self, InvalidTime> {
        Self::parse(text, parse_seconds).ok_or(InvalidTime {
            expected: "[INPUT=][-]SECONDS[.NANO]",
        })
    }

    /// Parses `[INPUT=][-]NANOSECONDS`.
    ///
    /// # Errors
    /// If `text` has another form.
    pub fn in_nanoseconds(text: &str) -> Result<Self, InvalidTime> {
        Self::parse(text, |amount| amount.parse::<i64>().ok().map(i128::from)).ok_or(InvalidTime {
            expected: "[INPUT=][-]NANOSECONDS",
        })
    }

    fn parse(text: &str, parse_amount: impl Fn(&str) -> Option<i128>) -> Option<Self> {
        let (input, amount) = match text.rsplit_once('=') {
            Some(("", _)) => return None,
            Some((input, amount)) => (Some(input.into()), amount),
            None => (None, text),
        };
        let nanoseconds = parse_amount(amount.strip_prefix('+').unwrap_or(amount))?;
        let has_valid_seconds = i64::try_from(nanoseconds / NANOSECONDS).is_ok();
        has_valid_seconds.then_some(Self { input, nanoseconds })
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    #[test]
    fn every_form_parses() {
        let forms = [
            ("12.5", Time::Exact(12_500_000_000)),
            ("-0.000000001", Time::Exact(-1)),
            ("1970-01-01 00:00:01.5 UTC", Time::Exact(1_500_000_000)),
            ("1970-01-01T02:00:01+02:00", Time::Exact(NANOSECONDS)),
            ("[00:01:00.25]", Time::OfDay(time(0, 1, 0, 250_000_000))),
            (
                "1970-01-03 00:01",
                Time::Civil(date(1970, 1, 3).at(0, 1, 0, 0)),
            ),
            ("1970-01-02", Time::Civil(date(1970, 1, 2).at(0, 0, 0, 0))),
            ("+2", Time::After(2 * NANOSECONDS)),
            ("+0.5s", Time::After(500_000_000)),
            ("+10ms", Time::After(10_000_000)),
            ("+1.5us", Time::After(1500)),
            ("+7µs", Time::After(7000)),
            ("+3ns", Time::After(3)),
            ("+1m30s", Time::After(90 * NANOSECONDS)),
        ];
        for (text, time) in forms {
            assert_eq!(text.parse().ok(), Some(time), "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        let others = [
            "02:00+02:00",
            "",
            "1.0000000001",
            "noon",
            "25:00",
            "1e9",
            "+",
            "+-1s",
            "+1 parsec",
            "10ms",
        ];
        for text in others {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }
}
