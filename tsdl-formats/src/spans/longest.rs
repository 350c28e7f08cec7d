//! The longest spans.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tsdl_analysis::Span;

/// Keeps the longest of the spans that it is given. One that never ends has no length, and is not among them.
pub struct Longest {
    limit: usize,
    /// By their durations, and then in the order in which they came.
    kept: BTreeMap<(Reverse<u64>, u64), Span>,
    count: u64,
}

impl Longest {
    /// Keeps up to `limit` spans.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            kept: BTreeMap::new(),
            count: 0,
        }
    }

    /// Keeps `span`, if it is among the longest so far.
    pub fn add(&mut self, span: &Span) {
        let Some(duration) = span.duration else {
            return;
        };
        self.count += 1;
        let rank = (Reverse(duration), self.count);
        if self.kept.len() == self.limit {
            if self
                .kept
                .last_key_value()
                .is_none_or(|(last, _)| *last < rank)
            {
                return;
            }
            self.kept.pop_last();
        }
        self.kept.insert(rank, span.clone());
    }

    /// The spans, with the longest first.
    pub fn into_spans(self) -> Vec<Span> {
        self.kept.into_values().collect()
    }
}
