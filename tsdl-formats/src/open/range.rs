//! The range of time that a request selects.

use std::collections::BTreeSet;

use anyhow::{Context, bail};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use tsdl_trace::Trace;

use super::Request;
use super::error::WrongCall;
use super::time::Time;

/// Limits `trace` to the range of `request`.
pub fn apply(request: &Request, mut trace: Trace) -> anyhow::Result<Trace> {
    if request.stream_intersection {
        trace = trace.within_stream_intersection()?;
    }
    if request.begin.is_none() && request.end.is_none() {
        return Ok(trace);
    }
    let zone = request.zone();
    let begin = request.begin.map(|time| resolve(time, None, &trace, &zone));
    let begin = begin.transpose()?;
    let end = request.end.map(|time| resolve(time, begin, &trace, &zone));
    let end = end.transpose()?;
    if let (Some(begin), Some(end)) = (begin, end)
        && begin > end
    {
        bail!(WrongCall::new(
            "`--begin` is after `--end`\n  = help: for a range over midnight, give the dates too"
        ));
    }
    Ok(trace.between(begin, end)?)
}

/// `time` in nanoseconds from the origin. A relative one counts from `base`, or else from the first event.
fn resolve(time: Time, base: Option<i128>, trace: &Trace, zone: &TimeZone) -> anyhow::Result<i128> {
    let civil = match (time, base) {
        (Time::Exact(time), _) => return Ok(time),
        (Time::After(delay), Some(base)) => return Ok(base.saturating_add(delay)),
        (Time::After(delay), None) => return Ok(first_time(trace)?.saturating_add(delay)),
        (Time::Civil(civil), _) => civil,
        (Time::OfDay(time), _) => first_day(trace, zone)?.to_datetime(time),
    };
    Ok(zone.to_timestamp(civil)?.as_nanosecond())
}

/// The time of the first event of `trace`, whether or not that is selected.
fn first_time(trace: &Trace) -> anyhow::Result<i128> {
    if trace.size().is_none() {
        bail!(WrongCall::new(
            "a relative time counts from the first event, which is only known in a recorded trace\n  \
             = help: give `--begin` as a time of day, or in seconds from the clock's origin"
        ));
    }
    match trace.first_event_times()[..] {
        // With no event to select, any range is right.
        [] => Ok(0),
        [time] => Ok(time),
        _ => bail!(WrongCall::new(
            "a relative time counts from the first event, and none is the first: the inputs have unrelated clocks\n  \
             = help: read them one at a time, or line them up with `--clock-offset INPUT=SECONDS`"
        )),
    }
}

/// The day on which `trace` starts, which gives a time of day its date. A trace that is still to come starts today.
///
/// Unrelated clocks each have a start of their own, and none is the first. They must therefore agree on the day.
fn first_day(trace: &Trace, zone: &TimeZone) -> anyhow::Result<Date> {
    let mut days = BTreeSet::new();
    for start in trace.start_times() {
        let start = Timestamp::from_nanosecond(start)
            .context("the trace's times are no dates: give the time in seconds")?;
        days.insert(zone.to_datetime(start).date());
    }
    match (days.first(), days.last()) {
        (Some(first), Some(last)) if first != last => bail!(WrongCall::new(format!(
            "a time of day needs a date here: the inputs have unrelated clocks, of which one starts on {first} and \
             another on {last}\n  = help: give the date too, as in \"{last} HH:MM:SS\""
        ))),
        (Some(&day), _) => Ok(day),
        (None, _) => Ok(zone.to_datetime(Timestamp::now()).date()),
    }
}
