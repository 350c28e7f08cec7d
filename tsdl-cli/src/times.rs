//! Times on the command line.

use std::path::PathBuf;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use tsdl_formats::wording::NANOSECONDS;

/// The value of `--begin` or `--end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeArgument {
    /// Nanoseconds from the origin.
    Exact(i128),
    /// Without a date, it is on the day on which the trace starts.
    Civil(Option<Date>, Time),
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

/// A date and a time with their offset from UTC, as nanoseconds from the Unix epoch.
fn parse_with_zone(text: &str) -> Option<i128> {
    let timestamp: Timestamp = text.replace(" UTC", "Z").parse().ok()?;
    Some(timestamp.as_nanosecond())
}

/// A date, a time of day, or both.
fn parse_civil(text: &str) -> Option<TimeArgument> {
    let (date, time) = match text.split_once([' ', 'T']) {
        Some((date, time)) => (Some(date.parse().ok()?), parse_time_of_day(time)?),
        None if text.contains(':') => (None, parse_time_of_day(text)?),
        None => (Some(text.parse().ok()?), Time::midnight()),
    };
    Some(TimeArgument::Civil(date, time))
}

fn parse_time_of_day(text: &str) -> Option<Time> {
    // The parser would accept an offset or a zone, and ignore it.
    if text.contains(['+', '-', '[']) {
        return None;
    }
    text.parse().ok()
}

impl FromStr for TimeArgument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A time that is copied from the output has brackets.
        let text = text.trim().trim_start_matches('[').trim_end_matches(']');
        if let Some(time) = parse_seconds(text).or_else(|| parse_with_zone(text)) {
            return Ok(Self::Exact(time));
        }
        parse_civil(text).ok_or("expected [YYYY-MM-DD ]HH:MM[:SS[.NANO]], or [-]SECONDS[.NANO]")
    }
}

impl TimeArgument {
    /// Nanoseconds from the origin. `first_day` gives the day on which the trace starts, if that is needed.
    pub fn resolve(
        self,
        zone: &TimeZone,
        first_day: impl FnOnce() -> anyhow::Result<Date>,
    ) -> anyhow::Result<i128> {
        let civil = match self {
            Self::Exact(time) => return Ok(time),
            Self::Civil(Some(date), time) => date.to_datetime(time),
            Self::Civil(None, time) => first_day()?.to_datetime(time),
        };
        Ok(zone.to_timestamp(civil)?.as_nanosecond())
    }
}

/// The value of `--clock-offset` or `--clock-offset-ns`.
#[derive(Clone, Debug)]
pub struct OffsetArgument {
    /// Without one, it is for every input.
    pub input: Option<PathBuf>,
    pub nanoseconds: i128,
}

impl OffsetArgument {
    pub fn in_seconds(text: &str) -> Result<Self, &'static str> {
        Self::parse(text, parse_seconds).ok_or("expected [INPUT=][-]SECONDS[.NANO]")
    }

    pub fn in_nanoseconds(text: &str) -> Result<Self, &'static str> {
        Self::parse(text, |amount| amount.parse::<i64>().ok().map(i128::from))
            .ok_or("expected [INPUT=][-]NANOSECONDS")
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

/// The zone in which times of day are read and shown.
pub fn zone(is_gmt: bool) -> TimeZone {
    if is_gmt {
        TimeZone::UTC
    } else {
        TimeZone::system()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_resolves() {
        let resolve = |text: &str| {
            text.parse::<TimeArgument>().ok().map(|time| {
                time.resolve(&TimeZone::UTC, || Ok(jiff::civil::date(1970, 1, 2)))
                    .unwrap()
            })
        };
        assert_eq!(resolve("12.5"), Some(12_500_000_000));
        assert_eq!(resolve("-0.000000001"), Some(-1));
        assert_eq!(resolve("[00:01:00.25]"), Some(86_460_250_000_000));
        assert_eq!(resolve("1970-01-03 00:01"), Some(172_860 * NANOSECONDS));
        assert_eq!(resolve("1970-01-02"), Some(86_400 * NANOSECONDS));
        assert_eq!(resolve("1970-01-01 00:00:01.5 UTC"), Some(1_500_000_000));
        assert_eq!(resolve("1970-01-01T02:00:01+02:00"), Some(NANOSECONDS));
        assert!(
            ["02:00+02:00", "", "1.0000000001", "noon", "25:00", "1e9"]
                .iter()
                .all(|text| resolve(text).is_none())
        );
    }
}
