//! Which clocks can be compared with each other, and the offsets that line up the others.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tsdl_metadata::model::{Metadata, Timebase, Uuid};
use tsdl_runtime::internal::NANOSECONDS;

use crate::options::{ClockOffset, Options};

/// A set of clocks that count from the same origin, so that their times can be compared.
///
/// As in babeltrace2, all clocks that count from the Unix epoch are one group, and so are those with the same UUID. Any
/// other clock is a group of its own. Groups are read one after another, in the order in which they compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClockGroup {
    /// The position of the input that first had it.
    input: usize,
    serial: usize,
}

/// Where a trace comes from.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The position of its input among all.
    pub input: usize,
    /// Its place below the folder that was opened. A live trace has none.
    pub place: Option<String>,
    /// What the options add to its times, in nanoseconds.
    pub clock_offset: i128,
}

/// What a clock counts from.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Origin {
    Epoch,
    Named(Uuid),
    /// The traces of a live session come from one host at one time.
    LiveSession {
        input: usize,
    },
    Own {
        trace: usize,
        clock: String,
    },
}

/// The clock options of one opened input, and the groups that its clocks have formed so far.
#[derive(Debug)]
pub struct Correlation {
    offsets: Vec<ClockOffset>,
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
        let is_forced =
            options.forces_correlation || offsets.iter().any(|offset| offset.input.is_some());
        Self {
            offsets,
            is_forced,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The sum of the offsets for a trace that goes by any of these `names`.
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
        let groups = &mut self.state().groups;
        let input = provenance.input;
        let group_of = |clock: &tsdl_metadata::model::ClockClass| {
            let origin = match clock.uuid {
                _ if metadata.counts_from_epoch(clock) => Origin::Epoch,
                _ if provenance.place.is_none() => Origin::LiveSession { input },
                Some(uuid) => Origin::Named(uuid),
                None => Origin::Own {
                    trace,
                    clock: clock.name.clone(),
                },
            };
            let serial = groups.len();
            *groups.entry(origin).or_insert(ClockGroup { input, serial })
        };
        metadata.clocks.iter().map(group_of).collect()
    }
}

fn is_within(name: &Path, input: &Path) -> bool {
    match (fs::canonicalize(name), fs::canonicalize(input)) {
        (Ok(name), Ok(input)) => name.starts_with(input),
        _ => name == input,
    }
}

fn shifted(timebase: Timebase, nanoseconds: i128) -> Timebase {
    let second = i128::from(NANOSECONDS);
    let (seconds, cycles) = timebase.offset();
    let seconds =
        (seconds + nanoseconds.div_euclid(second)).clamp(i64::MIN.into(), (i64::MAX - 1).into());
    let more_cycles = nanoseconds.rem_euclid(second) * i128::from(timebase.frequency()) / second;
    Timebase::new(
        timebase.frequency(),
        seconds as i64,
        i128::from(cycles) + more_cycles,
    )
}
