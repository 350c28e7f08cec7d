//! Which measures and fields of unknown meaning tell one span from another, judged on the first events of their kind.
//!
//! A number that both sides have may be that of a request, which the end repeats, or a heap's size, which it does not.
//! One end cannot show which: if it agrees with no begin, its own may lie before the start of the trace.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::words::Side;
use crate::threads::{CpuIndex, ThreadIndex};

/// How many events of a kind are judged.
const MAX_EVENTS: usize = 4096;

/// Keys may fail once in so many spans and still identify, since a trace may lack events without saying so.
const SPANS_PER_FAILURE: usize = 256;

/// What a field has turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// An end repeats the value of its begin, so they must agree.
    Identifies,
    /// The sample did not need the field. A begin that agrees in it is preferred.
    Unneeded,
    /// It changes within a span, so it is not compared.
    Varies,
}

/// The thread of an event, or else its CPU.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Thread(ThreadIndex),
    Cpu(CpuIndex),
}

/// A begin or an end.
pub struct Sighting {
    pub side: Side,
    pub place: Place,
    /// How many gaps have come before it.
    pub gap_count: u64,
    /// The hash of the fields that must agree by their names, if there are any.
    pub required: Option<u64>,
    /// The hash of each field of unknown meaning, and then of each measure.
    pub fields: Vec<u64>,
}

impl Sighting {
    /// The hash of the required fields and of the `fields` with these indices.
    fn value(&self, fields: &[usize]) -> u64 {
        let hashes = fields.iter().map(|&field| self.fields.get(field));
        hashes.fold(self.required.unwrap_or_default(), |value, hash| {
            FixedState::default().hash_one((value, hash))
        })
    }
}

/// The first events of one kind of span.
#[derive(Default)]
pub struct Sample {
    sightings: Vec<Sighting>,
}

/// How well some fields pair the events of a sample.
#[derive(Clone, Copy, Default)]
struct Score {
    /// How many values of the fields the events have.
    values: usize,
    begins: usize,
    /// How many values the begins have.
    begun_values: usize,
    /// How many ends have the value of an open begin.
    agreements: usize,
    /// How many values those have.
    agreed_values: usize,
    /// How many ends have none.
    misses: usize,
    /// How many ends in the second half have none. The start of the trace explains few of those.
    late_misses: usize,
    /// How many ends have none, though their value has made a span before and their thread has an open begin.
    contradictions: usize,
}

/// How a measure fares if each end takes the latest begin of its thread.
#[derive(Default)]
struct Nesting {
    /// How many ends then differ from their begin.
    mismatches: usize,
    /// How many ends call for another begin: they differ while the thread has more, or it has none yet again.
    objections: usize,
}

/// What has become of one value.
#[derive(Default)]
struct History {
    open: usize,
    has_begun: bool,
    /// How many gaps had come before its last agreement.
    agreed_after: Option<u64>,
}

impl Sample {
    pub fn is_full(&self) -> bool {
        self.sightings.len() >= MAX_EVENTS
    }

    pub fn add(&mut self, sighting: Sighting) {
        self.sightings.push(sighting);
    }

    /// The verdict on each field of unknown meaning, and then on each measure.
    ///
    /// The fields that tell most spans apart are tried first.
    pub fn judge(&self, unknown_count: usize, measure_count: usize) -> Vec<Verdict> {
        let count = unknown_count + measure_count;
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by_cached_key(|&field| Reverse(self.score(&[field]).agreed_values));

        let mut verdicts = vec![Verdict::Unneeded; count];
        let mut chosen = Vec::new();
        let mut best = self.score(&chosen);
        for field in order {
            let score = self.score(&[&chosen[..], &[field]].concat());
            verdicts[field] = if !score.is_credible_beside(best) {
                Verdict::Varies
            } else if field < unknown_count {
                self.judge_unknown(&chosen, best, score)
            } else {
                self.judge_measure(field, &chosen, best, score)
            };
            if verdicts[field] == Verdict::Identifies {
                chosen.push(field);
                best = score;
            }
        }
        verdicts
    }

    /// The verdict on a field of unknown meaning that gives `score`, where the `chosen` fields alone give `best`.
    fn judge_unknown(&self, chosen: &[usize], best: Score, score: Score) -> Verdict {
        let has_required = self.sightings.iter().any(|event| event.required.is_some());
        let has_keys = has_required || !chosen.is_empty();
        let are_keys_enough = has_keys && best.begins > 1 && best.begun_values == best.begins;
        if has_keys && score.late_misses > best.late_misses {
            Verdict::Varies
        } else if score.values > best.values && !are_keys_enough {
            Verdict::Identifies
        } else {
            Verdict::Unneeded
        }
    }

    /// The verdict on a `measure` that gives `score`, where the `chosen` fields alone give `best`.
    ///
    /// Sizes often agree by chance, and a short read differs from its begin. So nesting must fail before one identifies.
    fn judge_measure(
        &self,
        measure: usize,
        chosen: &[usize],
        best: Score,
        score: Score,
    ) -> Verdict {
        // Half the misses of a value that changes are late, and few of those that the start of the trace explains.
        let tolerance = score.misses / 3 + score.agreements / SPANS_PER_FAILURE;
        if score.late_misses > best.late_misses + tolerance || score.values == best.values {
            return Verdict::Varies;
        }
        let nesting = self.nest(measure, chosen);
        let added_misses = score.misses.saturating_sub(best.misses);
        if nesting.objections > 2 * added_misses {
            Verdict::Identifies
        } else if nesting.mismatches == 0 {
            Verdict::Unneeded
        } else {
            Verdict::Varies
        }
    }

    /// Gives each end the latest begin of its thread that agrees in the `chosen` fields, and compares their `measure`.
    fn nest(&self, measure: usize, chosen: &[usize]) -> Nesting {
        let mut nesting = Nesting::default();
        let mut stacks: HashMap<_, Vec<u64>> = HashMap::default();
        // The start of the trace, or a gap, explains one end with no begin on each thread.
        let mut excused = HashSet::default();
        for event in &self.sightings {
            let place = (event.place, event.gap_count);
            let stack = stacks.entry((place, event.value(chosen))).or_default();
            let value = event.value(&[measure]);
            if event.side == Side::Begin {
                stack.push(value);
                continue;
            }
            match stack.pop() {
                Some(begun) if begun == value => {}
                Some(_) => {
                    nesting.mismatches += 1;
                    nesting.objections += usize::from(!stack.is_empty());
                }
                None => {
                    let is_first = excused.insert(place);
                    nesting.objections += usize::from(!is_first);
                }
            }
        }
        nesting
    }

    /// Pairs the events by the required fields and by the `fields` with these indices.
    fn score(&self, fields: &[usize]) -> Score {
        let mut score = Score::default();
        let mut histories: HashMap<u64, History> = HashMap::default();
        let mut depths: HashMap<Place, usize> = HashMap::default();
        for (index, event) in self.sightings.iter().enumerate() {
            let history = histories.entry(event.value(fields)).or_default();
            let depth = depths.entry(event.place).or_default();
            if event.side == Side::Begin {
                score.begins += 1;
                score.begun_values += usize::from(!history.has_begun);
                history.has_begun = true;
                history.open += 1;
                *depth += 1;
                continue;
            }
            if history.open > 0 {
                score.agreements += 1;
                score.agreed_values += usize::from(history.agreed_after.is_none());
                history.agreed_after = Some(event.gap_count);
                history.open -= 1;
            } else {
                let has_made_span = history.agreed_after == Some(event.gap_count);
                score.contradictions += usize::from(has_made_span && *depth > 0);
                score.misses += 1;
                score.late_misses += usize::from(2 * index >= self.sightings.len());
            }
            *depth = depth.saturating_sub(1);
        }
        score.values = histories.len();
        score
    }
}

impl Score {
    /// Whether these agreements are more than chance, where fewer fields have given `other`.
    fn is_credible_beside(self, other: Self) -> bool {
        let tolerance = 1 + self.agreements / SPANS_PER_FAILURE;
        3 * self.agreements > other.agreements
            && self.contradictions <= other.contradictions + tolerance
    }
}
