//! The tables of a report: a row for each event name, and a row for each stream.

use std::cmp::Reverse;

use super::Statistics;
use crate::labels::Labels;
use crate::wording::{grouped, harmless_name};

/// The widest that a column is padded, so that one long name does not widen every row.
const MAX_WIDTH: usize = 80;

/// The event names, with the commonest first.
pub fn event_names(statistics: &Statistics) -> String {
    let total = statistics.event_count();
    let mut counts: Vec<_> = statistics.counts_by_name.iter().collect();
    counts.sort_by_key(|&(_, &count)| Reverse(count));

    let mut rows = vec![["Event", "Count", "Share"].map(str::to_owned)];
    for (name, &count) in counts {
        rows.push([harmless_name(name), grouped(count), share(count, total)]);
    }
    align(&rows)
}

pub fn streams(statistics: &Statistics) -> String {
    let total = statistics.event_count();
    let labels = Labels::new(statistics.trace);
    let has_several_traces = statistics
        .streams
        .windows(2)
        .any(|pair| pair[0].stream.trace().index() != pair[1].stream.trace().index());

    let heading = [
        "Stream",
        "Events",
        "Share",
        "Packets",
        "Lost events",
        "Lost packets",
    ];
    let mut rows = vec![heading.map(str::to_owned)];
    for tally in &statistics.streams {
        let mut name = Labels::stream(&tally.stream).to_owned();
        if has_several_traces {
            name = format!("{}/{name}", labels.trace(tally.stream.trace()));
        }
        let mut lost_events = grouped(tally.lost_events);
        if tally.has_uncounted_losses {
            lost_events.push('+');
        }
        rows.push([
            harmless_name(&name),
            grouped(tally.events),
            share(tally.events, total),
            grouped(tally.packets),
            lost_events,
            grouped(tally.lost_packets),
        ]);
    }
    align(&rows)
}

fn share(count: u64, total: u64) -> String {
    format!("{:.1}%", 100.0 * count as f64 / total.max(1) as f64)
}

/// The rows as lines, with the first column aligned to the left and the others to the right.
pub fn align<const N: usize>(rows: &[[String; N]]) -> String {
    let mut widths = [0; N];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, MAX_WIDTH);
        }
    }
    let mut text = String::new();
    for row in rows {
        for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
            if column == 0 {
                text += &format!("{cell:<width$}");
            } else {
                text += &format!("  {cell:>width$}");
            }
        }
        text.push('\n');
    }
    text
}
