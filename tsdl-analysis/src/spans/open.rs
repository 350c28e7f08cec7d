//! The spans that have begun and not ended, found by their lane or by their keys.

use std::collections::BTreeMap;
use std::iter;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use foldhash::HashMap;
use slab::Slab;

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

/// Where a span is kept while it is open.
#[derive(Clone, Copy)]
pub struct Slot(usize);

/// An open span, between its neighbours of the same kind and lane. Any of those can end first, at the same cost.
struct Link {
    span: OpenSpan,
    earlier: Option<Slot>,
    later: Option<Slot>,
}

#[derive(Default)]
pub struct OpenSpans {
    links: Slab<Link>,
    /// The span of each kind that has begun last on each lane.
    latest: HashMap<(Kind, Lane), Slot>,
    /// Each span by its key, its lane and its serial number, once for each hash that it has.
    by_key: BTreeMap<(Key, Lane, u64), Slot>,
}

impl OpenSpans {
    #[inline]
    pub fn insert(&mut self, span: OpenSpan) {
        let slot = Slot(self.links.vacant_key());
        for entry in index_entries(&span) {
            self.by_key.insert(entry, slot);
        }
        let earlier = self.latest.insert((span.kind, span.id.lane), slot);
        if let Some(earlier) = earlier {
            self.links[earlier.0].later = Some(slot);
        }
        self.links.insert(Link {
            span,
            earlier,
            later: None,
        });
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) -> OpenSpan {
        let Link {
            span,
            earlier,
            later,
        } = self.links.remove(slot.0);
        for entry in index_entries(&span) {
            self.by_key.remove(&entry);
        }
        if let Some(earlier) = earlier {
            self.links[earlier.0].later = later;
        }
        let row = (span.kind, span.id.lane);
        match (earlier, later) {
            (_, Some(later)) => self.links[later.0].earlier = earlier,
            (Some(earlier), None) => _ = self.latest.insert(row, earlier),
            (None, None) => _ = self.latest.remove(&row),
        }
        span
    }

    /// The span of `kind` that has begun last on `lane`.
    #[inline]
    pub fn latest(&self, kind: Kind, lane: Lane) -> Option<Slot> {
        self.latest.get(&(kind, lane)).copied()
    }

    /// The span in `slot`, and then the earlier ones of its kind and lane.
    pub fn back_from(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        iter::successors(Some(slot), |slot| self.links[slot.0].earlier)
    }

    /// The span with `key` that has begun last on `lane`.
    pub fn latest_with(&self, key: Key, lane: Lane) -> Option<Slot> {
        let (&(found_key, found_lane, _), &slot) =
            self.by_key.range(..=(key, lane, u64::MAX)).next_back()?;
        (found_key == key && found_lane == lane).then_some(slot)
    }

    /// The spans with `key` on all lanes.
    pub fn all_with(&self, key: Key) -> impl Iterator<Item = Slot> {
        let first = (key, Lane::Thread(ThreadIndex(0)), 0);
        let last = (key, Lane::Interrupts(CpuIndex(usize::MAX)), u64::MAX);
        self.by_key.range(first..=last).rev().map(|(_, &slot)| slot)
    }

    /// Takes all spans, in the order in which they began.
    pub fn take_all(&mut self) -> Vec<OpenSpan> {
        let links = std::mem::take(self).links.into_iter();
        let mut spans: Vec<_> = links.map(|(_, link)| link.span).collect();
        spans.sort_unstable_by_key(|span| span.id.serial);
        spans
    }
}

impl Index<Slot> for OpenSpans {
    type Output = OpenSpan;

    #[inline]
    fn index(&self, slot: Slot) -> &OpenSpan {
        &self.links[slot.0].span
    }
}

impl IndexMut<Slot> for OpenSpans {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut OpenSpan {
        &mut self.links[slot.0].span
    }
}

#[inline]
fn index_entries(span: &OpenSpan) -> impl Iterator<Item = (Key, Lane, u64)> {
    let OpenSpan { kind, host, id, .. } = *span;
    let hashes = span.keys.iter();
    hashes.map(move |hash| (Key { hash, kind, host }, id.lane, id.serial))
}
