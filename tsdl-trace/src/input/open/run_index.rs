//! Finding the few runs that a file may belong to, where many boards or runs have files with one stream id.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::look::{digest, headers};
use super::runs::content;
use crate::classes::info::TraceInfo;
use crate::stream::Part;

/// What the index knows of a file.
#[derive(Default)]
pub struct Summary {
    /// A hash of each whole packet, in order.
    digests: Vec<u64>,
    /// The time that the last packet reaches.
    end: Option<u64>,
}

impl Summary {
    /// The summary of `part`, as far as that can be read. It reports any error itself, when its turn comes.
    pub fn of(trace: &Arc<TraceInfo>, part: &Part) -> Self {
        let mut summary = Self::default();
        let mut headers = headers(trace, part);
        while let Ok(Some(header)) = headers.next() {
            summary.end = header.info.end.max(header.info.begin);
            let packet = content(part, &header);
            if packet.size() == header.info.content_bits().map(|bits| bits / 8) {
                summary.digests.extend(digest(part, packet.range).ok());
            }
        }
        summary
    }
}

/// The runs, by the packets of their furthest files.
#[derive(Default)]
pub struct RunIndex {
    /// The time that each run reaches.
    ends: Vec<Option<u64>>,
    by_end: BTreeSet<(Option<u64>, usize)>,
    by_any_packet: HashMap<u64, Vec<usize>>,
    by_last_packet: HashMap<u64, Vec<usize>>,
    /// The runs that have no whole packet to be found by.
    unindexed: Vec<usize>,
}

impl RunIndex {
    /// The number of runs.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Notes the furthest file of the run `number`, which is either known or the next.
    pub fn set(&mut self, number: usize, summary: Summary) {
        if number == self.len() {
            self.ends.push(None);
        }
        self.by_end.remove(&(self.ends[number], number));
        self.ends[number] = summary.end;
        self.by_end.insert((summary.end, number));
        match summary.digests.last() {
            Some(&last) => self.by_last_packet.entry(last).or_default().push(number),
            None => self.unindexed.push(number),
        }
        for digest in summary.digests {
            self.by_any_packet.entry(digest).or_default().push(number);
        }
    }

    /// The runs that a file may repeat or overlap, and then the one that it is likeliest to follow.
    pub fn candidates(&self, summary: &Summary) -> Vec<usize> {
        let Some(last) = summary.digests.last() else {
            return (0..self.len()).collect();
        };
        let mut sharing = BTreeSet::from_iter(&self.unindexed);
        sharing.extend(self.by_any_packet.get(last).into_iter().flatten());
        for digest in &summary.digests {
            sharing.extend(self.by_last_packet.get(digest).into_iter().flatten());
        }
        let first_to_end = self.by_end.first().map(|(_, number)| number);
        sharing.into_iter().chain(first_to_end).copied().collect()
    }
}
