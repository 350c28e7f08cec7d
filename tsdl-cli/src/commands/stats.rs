//! `tsdl stats`

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::{self, Write};

use indicatif::{HumanBytes, HumanCount};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tsdl_formats::wording::{NANOSECONDS, as_seconds, counted, harmless_name};
use tsdl_formats::{DenseMap, Labels};
use tsdl_trace::{ClockGroup, Event, Lost, Message, Rounding, Stream, Trace};

use crate::args::Selection;
use crate::console::Console;
use crate::{input, reading, times};

#[derive(Default)]
struct Tally {
    classes: DenseMap<(String, u64)>,
    streams: DenseMap<StreamTally>,
}

struct StreamTally {
    stream: Stream,
    events: u64,
    packets: u64,
    /// The earliest and the latest time of an event.
    span: (i128, i128),
    /// The group of the clock that tells those times.
    clock_group: Option<ClockGroup>,
    /// Events and packets.
    lost: [u64; 2],
    has_uncounted_losses: bool,
}

impl Tally {
    #[inline]
    fn stream(&mut self, stream: &Stream) -> &mut StreamTally {
        let new = || StreamTally {
            stream: stream.clone(),
            events: 0,
            packets: 0,
            span: (i128::MAX, i128::MIN),
            clock_group: None,
            lost: [0; 2],
            has_uncounted_losses: false,
        };
        self.streams.get(stream.index(), new)
    }

    #[inline(always)]
    fn event(&mut self, event: &Event) {
        self.classes
            .get(event.class_key(), || (event.class().name().to_owned(), 0))
            .1 += 1;
        let stream = self.stream(event.stream());
        stream.events += 1;
        if let Some(time) = event.time() {
            if stream.clock_group.is_none() {
                stream.clock_group = event
                    .moment()
                    .map(|moment| event.trace().clock_group(moment.clock));
            }
            stream.span = (stream.span.0.min(time), stream.span.1.max(time));
        }
    }

    #[inline(always)]
    fn add(&mut self, message: &Message) {
        match message {
            Message::Event(event) => self.event(event),
            Message::PacketBegin(packet, _) => self.stream(packet.stream()).packets += 1,
            Message::Loss(loss) => {
                let stream = self.stream(&loss.stream);
                let lost = &mut stream.lost[usize::from(loss.kind == Lost::Packets)];
                *lost = lost.saturating_add(loss.count.unwrap_or(0));
                stream.has_uncounted_losses |= loss.count.is_none();
            }
            _ => {}
        }
    }
}

pub fn run(selection: &Selection, console: &Console) -> anyhow::Result<()> {
    let trace = input::open_selection(selection, Rounding::Exact, console)?;
    let (mut classes, mut streams) = (BTreeMap::<String, u64>::new(), Vec::new());
    for tally in reading::in_parallel(&trace, console, Tally::add) {
        tally
            .classes
            .into_values()
            .for_each(|(name, count)| *classes.entry(name).or_default() += count);
        streams.extend(tally.streams.into_values());
    }
    streams.sort_by_key(|tally| {
        (
            tally.stream.trace().index(),
            tally.stream.class().id,
            tally.stream.id(),
            tally.stream.index(),
        )
    });
    let total = classes.values().sum();
    let tables = [
        summary(
            &trace,
            &streams,
            total,
            &times::zone(selection.clock_gmt),
            console.counts().0 > 0,
        ),
        class_table(classes, total),
        stream_table(&trace, &streams, total),
    ];
    io::stdout().write_all(tables.join("\n").as_bytes())?;
    if total == 0 {
        input::explain_silence(selection, trace, console)
    } else {
        Ok(())
    }
}

fn summary(
    trace: &Trace,
    streams: &[StreamTally],
    total: u64,
    zone: &TimeZone,
    is_damaged: bool,
) -> String {
    let size = trace
        .size()
        .map(|size| format!(", {}", HumanBytes(size)))
        .unwrap_or_default();
    let packets = counted(streams.iter().map(|tally| tally.packets).sum(), "packet");
    let mut text = format!(
        "Events  {} in {} and {packets}{size}\n",
        HumanCount(total),
        counted(streams.len() as u64, "stream")
    );
    let mut groups = BTreeMap::<ClockGroup, Vec<&StreamTally>>::new();
    for tally in streams {
        if let Some(group) = tally.clock_group {
            groups.entry(group).or_default().push(tally);
        }
    }
    let labels = Labels::new(trace);
    for group in groups.values() {
        if groups.len() > 1 {
            let names =
                BTreeSet::from_iter(group.iter().map(|tally| labels.trace(tally.stream.trace())));
            _ = writeln!(
                text,
                "Clock   of {}",
                harmless_name(&Vec::from_iter(names).join(", "))
            );
        }
        text += &describe_span(group, zone);
    }
    text + &describe_losses(trace, streams, is_damaged)
}

/// The times and the rate of streams whose clocks are related.
fn describe_span(streams: &[&StreamTally], zone: &TimeZone) -> String {
    let first = streams.iter().map(|tally| tally.span.0).min().unwrap_or(0);
    let last = streams.iter().map(|tally| tally.span.1).max().unwrap_or(0);
    // A clock that reads less than a year counts from a boot.
    let is_date = first > 86_400 * 365 * NANOSECONDS;
    let show = |time| match Timestamp::from_nanosecond(time) {
        Ok(stamp) if is_date => stamp
            .to_zoned_datetime(zone.clone())
            .strftime("%F %T%.9f %Z")
            .to_string(),
        _ => format!("{} s", as_seconds(time)),
    };
    let mut text = format!(
        "First   {}\nLast    {}\nSpan    {} s\n",
        show(first),
        show(last),
        as_seconds(last - first)
    );
    let events: u64 = streams.iter().map(|tally| tally.events).sum();
    match events as f64 * 1e9 / (last - first) as f64 {
        rate if rate < 100.0 => _ = writeln!(text, "Rate    {rate:.2} events/s"),
        rate if rate.is_finite() => {
            _ = writeln!(text, "Rate    {} events/s", HumanCount(rate.round() as u64))
        }
        _ => {}
    }
    text
}

fn describe_losses(trace: &Trace, streams: &[StreamTally], is_damaged: bool) -> String {
    let lost = |index: usize| {
        streams
            .iter()
            .fold(0, |sum: u64, tally| sum.saturating_add(tally.lost[index]))
    };
    let mut parts = Vec::new();
    let has_uncounted_losses = streams.iter().any(|tally| tally.has_uncounted_losses);
    if lost(0) > 0 || lost(1) > 0 || has_uncounted_losses {
        parts.push(format!(
            "{} and {}",
            counted(lost(0), "event"),
            counted(lost(1), "packet")
        ));
    }
    if has_uncounted_losses {
        parts.push("maybe events before the first packets".to_owned());
    }
    // A ring buffer has overwritten these, or they are in other chunks of the recording.
    let first_numbers = trace
        .streams()
        .iter()
        .filter_map(|source| Some(source.first_packet()?.sequence?.value));
    let earlier_packets = first_numbers.fold(0, u64::saturating_add);
    if earlier_packets > 0 {
        parts.push(format!(
            "{} from before those that are here",
            counted(earlier_packets, "packet")
        ));
    }
    if is_damaged {
        parts.push("what the errors name".to_owned());
    }
    let all = if parts.is_empty() {
        "nothing".to_owned()
    } else {
        parts.join(", and ")
    };
    format!("Lost    {all}\n")
}

fn share(count: u64, total: u64) -> String {
    format!("{:.1}%", 100.0 * count as f64 / total.max(1) as f64)
}

fn class_table(classes: BTreeMap<String, u64>, total: u64) -> String {
    let mut classes: Vec<_> = classes.into_iter().collect();
    classes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    table(
        ["Event", "Count", "Share"],
        classes
            .into_iter()
            .map(|(name, count)| [name, HumanCount(count).to_string(), share(count, total)]),
    )
}

fn stream_table(trace: &Trace, streams: &[StreamTally], total: u64) -> String {
    let (labels, has_several) = (
        Labels::new(trace),
        streams
            .iter()
            .any(|tally| tally.stream.trace().index() != streams[0].stream.trace().index()),
    );
    let rows = streams.iter().map(|tally| {
        let prefix = if has_several {
            labels.trace(tally.stream.trace()) + "/"
        } else {
            String::new()
        };
        let [events, packets, lost_events, lost_packets] =
            [tally.events, tally.packets, tally.lost[0], tally.lost[1]]
                .map(|count| HumanCount(count).to_string());
        let lost_events = if tally.has_uncounted_losses {
            lost_events + "+"
        } else {
            lost_events
        };
        [
            prefix + Labels::stream(&tally.stream),
            events,
            share(tally.events, total),
            packets,
            lost_events,
            lost_packets,
        ]
    });
    table(
        [
            "Stream",
            "Events",
            "Share",
            "Packets",
            "Lost events",
            "Lost packets",
        ],
        rows,
    )
}

/// A name on the left of each row, and numbers to the right of it.
fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = std::iter::once(heading.map(str::to_owned))
        .chain(rows.map(|row| row.map(|cell| harmless_name(&cell))))
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(80)
    });
    let mut text = String::new();
    for row in rows {
        _ = write!(text, "{:1$}", row[0], widths[0]);
        row.iter()
            .zip(widths)
            .skip(1)
            .for_each(|(cell, width)| _ = write!(text, "  {cell:>width$}"));
        text.push('\n');
    }
    text
}
