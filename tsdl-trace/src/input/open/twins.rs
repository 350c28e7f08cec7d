//! Finding stream files that have the same bytes, where packets carry no id that would show one to be a copy.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::look::{self, FirstEvent, first_event};
use crate::classes::info::TraceInfo;
use crate::report::warning::Warning;
use crate::stream::{HEADER_READ_SIZE, Part};

/// A warning for each of the recorded `parts` that has the events of an earlier one.
pub fn find(trace: &Arc<TraceInfo>, parts: Vec<&Part>) -> Vec<Warning> {
    // Each test costs more than the one before, and is only made on parts that still look alike.
    let mut groups = vec![parts];
    groups = refine(groups, |part| Some((part.size()?, part.first?.begin)));
    groups = refine(groups, |part| digest(part, HEADER_READ_SIZE as u64));
    groups = refine(groups, |part| digest(part, u64::MAX));
    let mut warnings = Vec::new();
    for group in groups {
        let original = group[0];
        // Idle CPUs may well have the same empty packets.
        if matches!(first_event(trace, original), FirstEvent::None) {
            continue;
        }
        for copy in &group[1..] {
            warnings.push(Warning::SameBytes(original.name.clone(), copy.name.clone()));
        }
    }
    warnings
}

/// Splits each of the `groups` by `key`, and keeps the groups that still have several parts, in their order.
fn refine<Key: Eq + Hash>(
    groups: Vec<Vec<&Part>>,
    key: impl Fn(&Part) -> Option<Key>,
) -> Vec<Vec<&Part>> {
    let mut refined = Vec::<Vec<&Part>>::new();
    for group in groups {
        let mut indexes = HashMap::new();
        for part in group {
            let Some(key) = key(part) else {
                continue;
            };
            let index = *indexes.entry(key).or_insert(refined.len());
            if index == refined.len() {
                refined.push(Vec::new());
            }
            refined[index].push(part);
        }
    }
    refined.retain(|group| group.len() > 1);
    refined
}

/// A hash of the first `len` bytes of `part`. A part that cannot be read has none, and says so when its turn comes.
fn digest(part: &Part, len: u64) -> Option<u64> {
    look::digest(part, 0..len.min(part.range.end)).ok()
}
