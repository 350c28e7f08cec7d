//! The range of time that `--begin` and `--end` select.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use tsdl_formats::wording::as_seconds;
use tsdl_trace::{ClockGroup, Message, Moment, Trace};

use crate::args::Selection;
use crate::console::{Console, WrongCall};
use crate::interrupt;
use crate::times::{self, TimeArgument};

fn has_range(selection: &Selection) -> bool {
    selection.begin.is_some() || selection.end.is_some()
}

/// Limits `trace` to the range of `selection`.
pub fn apply(selection: &Selection, trace: Trace) -> anyhow::Result<Trace> {
    if !has_range(selection) {
        return Ok(trace);
    }
    let zone = times::zone(selection.clock_gmt);
    let resolve = |time: TimeArgument| time.resolve(&zone, || first_day(&trace, &zone));
    let begin = selection.begin.map(resolve).transpose()?;
    let end = selection.end.map(resolve).transpose()?;
    if let (Some(begin), Some(end)) = (begin, end)
        && begin > end
    {
        bail!(WrongCall::new(
            "`--begin` is after `--end`\n  = help: for a range over midnight, give the dates too"
        ));
    }
    Ok(trace.between(begin, end)?)
}

/// The day on which `trace` starts, which gives a time of day its date. A trace that is still to come starts today.
///
/// Unrelated clocks each have a start of their own, and none is the first. They must therefore agree on the day.
fn first_day(trace: &Trace, zone: &TimeZone) -> anyhow::Result<Date> {
    let mut days = BTreeSet::new();
    for start in starts(trace).into_values() {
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

/// The time of the first packet or event in each group of clocks, if `trace` is recorded.
fn starts(trace: &Trace) -> BTreeMap<ClockGroup, i128> {
    let mut starts = BTreeMap::new();
    if trace.size().is_none() {
        return starts;
    }
    for source in trace.streams() {
        if let Some(first) = source.messages().flatten().find_map(moment_of) {
            let group = source.stream().trace().clock_group(first.clock);
            let start = starts.entry(group).or_insert(first.time);
            *start = first.time.min(*start);
        }
    }
    starts
}

fn moment_of(message: Message) -> Option<Moment> {
    match message {
        Message::Event(event) => event.moment(),
        Message::PacketBegin(_, moment) => moment.map(|moment| *moment),
        _ => None,
    }
}

/// Warns that a time range, if one was given, has selected no event of a recorded trace.
pub fn explain_silence(
    selection: &Selection,
    trace: Trace,
    console: &Console,
) -> anyhow::Result<()> {
    if !has_range(selection) || trace.size().is_none() || interrupt::is_interrupted() {
        return Ok(());
    }
    let whole = trace.between(None, None)?;
    match whole.events().flatten().find_map(|event| event.time()) {
        Some(first) => console.warning(format_args!(
            "no event lies in the time range\n  = help: the trace starts at {} s, and seconds count from its clock's \
             origin; `tsdl stats` shows its span",
            as_seconds(first)
        )),
        None => console.warning("no event lies in the time range, or outside it"),
    }
    Ok(())
}
