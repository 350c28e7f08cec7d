//! The options for reading: which events, which times, which clock, and how to treat damage.

mod debug_info;
mod decoding;
mod selection;

use std::path::PathBuf;

pub use self::debug_info::DebugInfo;
pub(crate) use self::decoding::Decoding;
pub(crate) use self::selection::Selection;

/// How cycles become nanoseconds, for a clock that does not run at 1 GHz.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// Exactly, and then rounded down.
    #[default]
    Exact,
    /// Through floating point, as babeltrace2 does: for output that must equal its text.
    Babeltrace,
}

/// How to read a trace. [`Trace::options`](crate::Trace::options) gives the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) selection: Selection,
    pub(crate) debug_info: Option<DebugInfo>,
    pub(crate) range: TimeRange,
    pub(crate) decoding: Decoding,
    pub(crate) follow: bool,
    pub(crate) from_start: bool,
    pub(crate) clock: Option<String>,
    pub(crate) rounding: Rounding,
    pub(crate) clock_offsets: Vec<ClockOffset>,
    pub(crate) forces_correlation: bool,
    pub(crate) stays_on_one_thread: bool,
}

/// An amount to add to the times of some traces.
#[derive(Clone, Debug)]
pub(crate) struct ClockOffset {
    /// The offset applies to the traces at or below this path. Without a path, it applies to all.
    pub input: Option<PathBuf>,
    pub nanoseconds: i128,
}

impl Options {
    /// Reads only what happens at or after `time`, in nanoseconds. Whole packets before it are skipped.
    pub fn begin(mut self, time: i128) -> Self {
        self.range.begin = Some(time);
        self
    }

    /// Reads only what happens at or before `time`, in nanoseconds. Whole packets after it are skipped.
    pub fn end(mut self, time: i128) -> Self {
        self.range.end = Some(time);
        self
    }

    /// Waits for more at the end of each file, and takes in new files, traces and metadata as they appear.
    ///
    /// A file cannot say that it is idle, so events are in time order only among those that have been written.
    pub fn follow(self, follow: bool) -> Self {
        Self { follow, ..self }
    }

    /// Whether [`follow`](Self::follow) is set.
    pub fn is_following(&self) -> bool {
        self.follow
    }

    /// Reads a live session from its beginning, and not from now.
    pub fn from_start(self, from_start: bool) -> Self {
        Self { from_start, ..self }
    }

    /// Gives times on the clock called `name`, and orders by them.
    ///
    /// By default, a stream has the time of its own clock. If that has sync points, it has the time of the clock that
    /// the first `map` leads to, and so on through the first map of each parent.
    pub fn clock(self, name: impl Into<String>) -> Self {
        Self {
            clock: Some(name.into()),
            ..self
        }
    }

    /// Adds `nanoseconds` to the times of every trace. Each clock moves by whole cycles, rounded down.
    pub fn clock_offset(mut self, nanoseconds: i128) -> Self {
        self.clock_offsets.push(ClockOffset {
            input: None,
            nanoseconds,
        });
        self
    }

    /// Adds `nanoseconds` to the times of the traces at or below `input`, to line them up with the others.
    ///
    /// That implies [`force_correlate`](Self::force_correlate). An `input` that has no trace is an error.
    pub fn clock_offset_of(mut self, input: impl Into<PathBuf>, nanoseconds: i128) -> Self {
        self.clock_offsets.push(ClockOffset {
            input: Some(input.into()),
            nanoseconds,
        });
        self
    }

    /// Takes every clock to count from the Unix epoch, so that all traces merge in time order.
    ///
    /// By default, traces of different [`ClockGroup`](crate::ClockGroup)s come one after another.
    pub fn force_correlate(self, forces_correlation: bool) -> Self {
        Self {
            forces_correlation,
            ..self
        }
    }

    /// Sets whether other threads may read, frame and filter a large recording ahead of the caller. By default they may.
    ///
    /// The messages are the same either way. Turn it off if the process forks while it reads, or keeps all cores busy.
    pub fn read_ahead(self, read_ahead: bool) -> Self {
        Self {
            stays_on_one_thread: !read_ahead,
            ..self
        }
    }

    /// Sets how cycles become nanoseconds.
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }
}

/// The times to read, with both ends included.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimeRange {
    pub begin: Option<i128>,
    pub end: Option<i128>,
}

impl TimeRange {
    /// Whether the range leaves out any time.
    pub fn is_bounded(&self) -> bool {
        self.begin.is_some() || self.end.is_some()
    }

    /// The times that lie in both ranges.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            begin: self.begin.into_iter().chain(other.begin).max(),
            end: self.end.into_iter().chain(other.end).min(),
        }
    }

    #[inline]
    pub fn begins_after(&self, time: i128) -> bool {
        self.begin.is_some_and(|begin| begin > time)
    }

    #[inline]
    pub fn ends_before(&self, time: i128) -> bool {
        self.end.is_some_and(|end| end < time)
    }

    #[inline]
    pub fn covers(&self, time: i128) -> bool {
        !self.begins_after(time) && !self.ends_before(time)
    }
}

#[cfg(test)]
mod tests {
    use super::Options;

    #[test]
    fn a_range_includes_both_of_its_ends() {
        let range = Options::default().begin(10).end(20).range;
        let covered = [9, 10, 20, 21].map(|time| range.covers(time));
        assert_eq!(covered, [false, true, true, false]);
    }
}
