//! Which clocks can be compared with each other, and the offsets that line up the others.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tsdl_metadata::model::{ClockClass, Identity, Metadata, Timebase, Uuid};
use tsdl_runtime::internal::NANOSECONDS;

use crate::options::{ClockOffset, Options};

/// A set of clocks that count from the same origin, so that their times can be compared.
///
/// As in babeltrace2, all clocks that count from the Unix epoch are one group, and so are those with the same UUID,
/// identity or named origin. Any other clock is a group of its own. Groups are read one after another, in the order in which they compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClockGroup {
    /// The position of the input that first had a clock of the group.
    input: usize,
    /// How many groups were formed before this one.
    serial: usize,
}

/// Where a trace comes from.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The position of the trace's input among all inputs.
    pub input: usize,
    /// The trace's place below the folder that was opened. A live trace has none.
    pub place: Option<String>,
    /// What the options add to the trace's times, in nanoseconds.
    pub clock_offset: i128,
}

/// What a clock counts from. Clocks with the same origin form a group.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Origin {
    /// The Unix epoch.
    Epoch,
    /// Whatever all clocks with this UUID count from.
    Uuid(Uuid),
    /// The origin that CTF 2 gives this identity.
    Named(Identity),
    /// Whatever all clocks with this identity count from.
    OfClock(Identity),
    /// The traces of a live session come from one host at one time.
    LiveSession { input: usize },
    /// Nothing is known of the origin, so the clock is related only to itself.
    Own { trace: usize, clock: String },
}

impl Origin {
    /// The origin of `clock`, which `metadata` declares for the trace with the index `trace`.
    fn of(clock: &ClockClass, metadata: &Metadata, trace: usize, provenance: &Provenance) -> Self {
        let is_live = provenance.place.is_none();
        if metadata.counts_from_epoch(clock) {
            Self::Epoch
        } else if let Some(origin) = &clock.origin {
            Self::Named(origin.clone())
        } else if is_live {
            Self::LiveSession {
                input: provenance.input,
            }
        } else if let Some(uuid) = clock.uuid {
            Self::Uuid(uuid)
        } else if clock.annotations.identity.is_unique() {
            Self::OfClock(clock.annotations.identity.clone())
        } else {
            Self::Own {
                trace,
                clock: clock.name.clone(),
            }
        }
    }
}

/// The clock options of one opened input, and the groups that its clocks have formed so far.
#[derive(Debug)]
pub struct Correlation {
    offsets: Vec<ClockOffset>,
    /// Whether every clock is taken to count from the Unix epoch.
    is_forced: bool,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    groups: HashMap<Origin, ClockGroup>,
    /// The inputs of the offsets that have applied to a trace.
    matched_inputs: HashSet<PathBuf>,
}

impl Correlation {
    pub fn new(options: &Options) -> Self {
        let offsets = options.clock_offsets.clone();
        let lines_up_an_input = offsets.iter().any(|offset| offset.input.is_some());
        Self {
            offsets,
            is_forced: options.forces_correlation || lines_up_an_input,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The sum of the offsets for a trace that goes by any of these `names`, in nanoseconds.
    ///
    /// The offsets that apply no longer count as [unmatched](Self::unmatched_input).
    pub fn offset_for(&self, names: &[&Path]) -> i128 {
        let mut total = 0i128;
        for offset in &self.offsets {
            if let Some(input) = &offset.input {
                if !names.iter().any(|name| is_within(name, input)) {
                    continue;
                }
                self.state().matched_inputs.insert(input.clone());
            }
            total = total.saturating_add(offset.nanoseconds);
        }
        total
    }

    /// The input of an offset that has applied to no trace.
    pub fn unmatched_input(&self) -> Option<&Path> {
        let mut inputs = self
            .offsets
            .iter()
            .filter_map(|offset| offset.input.as_deref());
        inputs.find(|input| !self.state().matched_inputs.contains(*input))
    }

    /// Changes the clocks of a trace as the options say.
    pub fn adjust(&self, metadata: &mut Metadata, provenance: &Provenance) {
        for clock in &mut metadata.clocks {
            clock.absolute |= self.is_forced;
            if provenance.clock_offset != 0 {
                clock.timebase = shifted(clock.timebase, provenance.clock_offset);
            }
        }
    }

    /// The group of each clock of the trace with the index `trace`.
    pub fn groups(
        &self,
        metadata: &Metadata,
        trace: usize,
        provenance: &Provenance,
    ) -> Vec<ClockGroup> {
        let mut state = self.state();
        let mut groups = Vec::new();
        for clock in &metadata.clocks {
            let origin = Origin::of(clock, metadata, trace, provenance);
            let new_group = ClockGroup {
                input: provenance.input,
                serial: state.groups.len(),
            };
            groups.push(*state.groups.entry(origin).or_insert(new_group));
        }
        groups
    }
}

/// Whether `name` is at or below `input`. Names that are no files, such as URLs, must be equal.
fn is_within(name: &Path, input: &Path) -> bool {
    match (fs::canonicalize(name), fs::canonicalize(input)) {
        (Ok(name), Ok(input)) => name.starts_with(input),
        _ => name == input,
    }
}

/// `timebase` with `nanoseconds` added to its offset, rounded down to whole cycles.
fn shifted(timebase: Timebase, nanoseconds: i128) -> Timebase {
    let second = i128::from(NANOSECONDS);
    let frequency = timebase.frequency();
    let more_seconds = nanoseconds.div_euclid(second);
    let more_cycles = nanoseconds.rem_euclid(second) * i128::from(frequency) / second;

    let (seconds, cycles) = timebase.offset();
    // The cycles may carry one more second, which must still fit.
    let seconds = (seconds + more_seconds).clamp(i64::MIN.into(), (i64::MAX - 1).into());
    Timebase::new(frequency, seconds as i64, i128::from(cycles) + more_cycles)
}
