//! The spans that have begun and not ended, found by their lane or by their keys.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::doubts::Origin;
use super::edges::{Discipline, Kind};
use super::keys::Keys;
use super::span::{Lane, SpanId};
use crate::threads::{CpuIndex, HostIndex, ThreadIndex};

/// A span that has begun.
pub struct OpenSpan {
    pub id: SpanId,
    pub kind: Kind,
    pub discipline: Discipline,
    pub host: HostIndex,
    pub keys: Keys,
    /// The number of its system call or interrupt.
    pub number: Option<i64>,
    pub name: Arc<str>,
    pub start: i128,
    pub thread: Option<ThreadIndex>,
    pub origin: Origin,
    /// Whether it is reported if the options select either of its events.
    pub is_wanted: bool,
    pub is_begin_selected: bool,
    /// Whether an end that may have been its own has gone to another span.
    pub is_ambiguous: bool,
}

/// A hash of keys, and where it has that meaning.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub hash: u64,
    pub kind: Kind,
    pub host: HostIndex,
}

#[derive(Default)]
pub struct OpenSpans {
    /// The spans of each kind on each lane, by their serial numbers.
    stacks: HashMap<(Kind, Lane), BTreeMap<u64, OpenSpan>>,
    /// The key, the lane and the serial number of each span, once for each hash that it has.
    by_key: BTreeSet<(Key, Lane, u64)>,
}

impl OpenSpans {
    pub fn insert(&mut self, span: OpenSpan) {
        self.by_key.extend(index_entries(&span));
        let stack = self.stacks.entry((span.kind, span.id.lane)).or_default();
        stack.insert(span.id.serial, span);
    }

    pub fn remove(&mut self, kind: Kind, id: SpanId) -> Option<OpenSpan> {
        let span = self.stacks.get_mut(&(kind, id.lane))?.remove(&id.serial)?;
        for entry in index_entries(&span) {
            self.by_key.remove(&entry);
        }
        Some(span)
    }

    pub fn get(&self, kind: Kind, id: SpanId) -> Option<&OpenSpan> {
        self.stacks.get(&(kind, id.lane))?.get(&id.serial)
    }

    /// The span of `kind` that has begun last on `lane`.
    pub fn latest(&mut self, kind: Kind, lane: Lane) -> Option<&mut OpenSpan> {
        let stack = self.stacks.get_mut(&(kind, lane))?;
        Some(stack.last_entry()?.into_mut())
    }

    /// The span with `key` that has begun last on `lane`.
    pub fn latest_with(&self, key: Key, lane: Lane) -> Option<SpanId> {
        let mut entries = self.by_key.range((key, lane, 0)..=(key, lane, u64::MAX));
        let &(_, lane, serial) = entries.next_back()?;
        Some(SpanId { serial, lane })
    }

    /// The spans with `key` on all lanes.
    pub fn all_with(&self, key: Key) -> impl Iterator<Item = SpanId> {
        let first = (key, Lane::Thread(ThreadIndex(0)), 0);
        let last = (key, Lane::Interrupts(CpuIndex(usize::MAX)), u64::MAX);
        let entries = self.by_key.range(first..=last).rev();
        entries.map(|&(_, lane, serial)| SpanId { serial, lane })
    }

    /// Takes all spans, in the order in which they began.
    pub fn take_all(&mut self) -> Vec<OpenSpan> {
        let stacks = std::mem::take(self).stacks.into_values();
        let mut spans: Vec<_> = stacks.flat_map(BTreeMap::into_values).collect();
        spans.sort_unstable_by_key(|span| span.id.serial);
        spans
    }
}

fn index_entries(span: &OpenSpan) -> impl Iterator<Item = (Key, Lane, u64)> {
    let OpenSpan { kind, host, id, .. } = *span;
    let hashes = span.keys.iter();
    hashes.map(move |hash| (Key { hash, kind, host }, id.lane, id.serial))
}
