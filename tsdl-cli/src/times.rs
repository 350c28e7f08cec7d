//! Times on the command line and in messages.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Context;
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

fn seconds(text: &str) -> Option<i128> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_valid = whole.len() <= 20
        && fraction.len() <= 9
        && !whole.is_empty()
        && [whole, fraction]
            .concat()
            .bytes()
            .all(|byte| byte.is_ascii_digit());
    format!("{whole}{fraction:0<9}")
        .parse::<i128>()
        .ok()
        .filter(|_| is_valid)
        .map(|value| sign * value)
}

impl FromStr for TimeArgument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A time that is copied from the output has brackets.
        let text = text.trim().trim_start_matches('[').trim_end_matches(']');
        let with_zone = || {
            text.replace(" UTC", "Z")
                .parse()
                .ok()
                .map(Timestamp::as_nanosecond)
        };
        // The parser would ignore an offset.
        let of_day = |time: &str| {
            time.parse()
                .ok()
                .filter(|_| !time.contains(['+', '-', '[']))
        };
        let civil = || match text.split_once([' ', 'T']) {
            Some((date, time)) => Some(Self::Civil(Some(date.parse().ok()?), of_day(time)?)),
            None if text.contains(':') => Some(Self::Civil(None, of_day(text)?)),
            None => Some(Self::Civil(Some(text.parse().ok()?), Time::midnight())),
        };
        seconds(text)
            .or_else(with_zone)
            .map(Self::Exact)
            .or_else(civil)
            .ok_or("expected [YYYY-MM-DD ]HH:MM[:SS[.NANO]], or [-]SECONDS[.NANO]")
    }
}

impl TimeArgument {
    /// Nanoseconds from the origin. `start` gives the time at which the trace starts, if that is needed.
    pub fn resolve(
        self,
        zone: &TimeZone,
        start: impl FnOnce() -> anyhow::Result<i128>,
    ) -> anyhow::Result<i128> {
        let (date, time) = match self {
            Self::Exact(time) => return Ok(time),
            Self::Civil(Some(date), time) => (date, time),
            Self::Civil(None, time) => {
                let start = Timestamp::from_nanosecond(start()?)
                    .context("the trace's times are no dates: give the time in seconds")?;
                (zone.to_datetime(start).date(), time)
            }
        };
        Ok(zone.to_timestamp(date.to_datetime(time))?.as_nanosecond())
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
        Self::parse(text, seconds).ok_or("expected [INPUT=][-]SECONDS[.NANO]")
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
        i64::try_from(nanoseconds / NANOSECONDS)
            .ok()
            .map(|_| Self { input, nanoseconds })
    }
}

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
                time.resolve(&TimeZone::UTC, || Ok(86_405 * NANOSECONDS))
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
