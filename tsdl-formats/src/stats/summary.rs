//! The lines at the top of a report: totals, the span of each group of clocks, and losses.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tsdl_trace::ClockGroup;

use super::Statistics;
use super::tally::StreamTally;
use crate::labels::Labels;
use crate::wording::{NANOSECONDS, as_seconds, counted, grouped, harmless_name};

/// A clock that reads less than this counts from a boot, and its times are no dates.
const YEAR: i128 = 365 * 86_400 * NANOSECONDS;

pub fn describe(statistics: &Statistics, zone: &TimeZone, is_damaged: bool) -> String {
    let mut groups = BTreeMap::<ClockGroup, Vec<&StreamTally>>::new();
    for tally in &statistics.streams {
        if let Some(group) = tally.clock_group {
            groups.entry(group).or_default().push(tally);
        }
    }
    let labels = Labels::new(statistics.trace);

    let mut text = format!("Events  {}\n", describe_totals(statistics));
    for streams in groups.values() {
        if groups.len() > 1 {
            text += &format!("Clock   of {}\n", trace_names(streams, &labels));
        }
        text += &describe_span(streams, zone);
    }
    text + &format!("Lost    {}\n", describe_losses(statistics, is_damaged))
}

fn describe_totals(statistics: &Statistics) -> String {
    let events = grouped(statistics.event_count());
    let streams = counted(statistics.streams.len() as u64, "stream");
    let packet_count = statistics.streams.iter().map(|tally| tally.packets).sum();
    let packets = counted(packet_count, "packet");
    match statistics.trace.size() {
        Some(size) => format!(
            "{events} in {streams} and {packets}, {}",
            describe_size(size)
        ),
        None => format!("{events} in {streams} and {packets}"),
    }
}

/// A number of bytes in the largest binary unit that it fills.
fn describe_size(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes.checked_ilog(1024) {
        None | Some(0) => format!("{bytes} B"),
        Some(power) => {
            let amount = bytes as f64 / 1024_u64.pow(power) as f64;
            format!("{amount:.2} {}", UNITS[power as usize])
        }
    }
}

fn trace_names(streams: &[&StreamTally], labels: &Labels) -> String {
    let names: BTreeSet<String> = streams
        .iter()
        .map(|tally| labels.trace(tally.stream.trace()))
        .collect();
    harmless_name(&Vec::from_iter(names).join(", "))
}

/// The times and the rate of streams whose clocks are related.
fn describe_span(streams: &[&StreamTally], zone: &TimeZone) -> String {
    let first = streams
        .iter()
        .map(|tally| tally.earliest)
        .min()
        .unwrap_or(0);
    let last = streams.iter().map(|tally| tally.latest).max().unwrap_or(0);
    let show = |time| match Timestamp::from_nanosecond(time) {
        Ok(stamp) if first > YEAR => stamp
            .to_zoned_datetime(zone.clone())
            .strftime("%F %T%.9f %Z")
            .to_string(),
        _ => format!("{} s", as_seconds(time)),
    };
    let span = last - first;
    let mut text = format!(
        "First   {}\nLast    {}\nSpan    {} s\n",
        show(first),
        show(last),
        as_seconds(span)
    );
    if span > 0 {
        let events: u64 = streams.iter().map(|tally| tally.events).sum();
        let rate = events as f64 * 1e9 / span as f64;
        let rate = if rate < 100.0 {
            format!("{rate:.2}")
        } else {
            grouped(rate.round() as u64)
        };
        text += &format!("Rate    {rate} events/s\n");
    }
    text
}

fn describe_losses(statistics: &Statistics, is_damaged: bool) -> String {
    let streams = || statistics.streams.iter();
    let lost_events = saturating_sum(streams().map(|tally| tally.lost_events));
    let lost_packets = saturating_sum(streams().map(|tally| tally.lost_packets));
    let has_uncounted_losses = streams().any(|tally| tally.has_uncounted_losses);
    // A ring buffer has overwritten the packets before each stream's first, or they are in other chunks.
    let first_packets = statistics
        .trace
        .streams()
        .iter()
        .filter_map(|source| source.first_packet());
    let earlier_packets =
        saturating_sum(first_packets.filter_map(|packet| Some(packet.sequence?.value)));

    let mut parts = Vec::new();
    if lost_events > 0 || lost_packets > 0 || has_uncounted_losses {
        let events = counted(lost_events, "event");
        let packets = counted(lost_packets, "packet");
        parts.push(format!("{events} and {packets}"));
    }
    if has_uncounted_losses {
        parts.push("maybe events before the first packets".to_owned());
    }
    if earlier_packets > 0 {
        let packets = counted(earlier_packets, "packet");
        parts.push(format!("{packets} from before those that are here"));
    }
    if is_damaged {
        parts.push("what the errors name".to_owned());
    }
    if parts.is_empty() {
        return "nothing".to_owned();
    }
    parts.join(", and ")
}

/// A damaged counter can have any value, so a sum of counters can overflow.
fn saturating_sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_has_the_largest_unit_that_it_fills() {
        assert_eq!(
            [0, 1023, 1024, 3 << 19, u64::MAX].map(describe_size),
            ["0 B", "1023 B", "1.00 KiB", "1.50 MiB", "16.00 EiB"]
        );
    }
}
