//! The count, total and percentiles of any number of durations, in bounded memory.

use foldhash::HashMap;

/// How many different durations are kept exactly.
const MAX_EXACT: usize = 1 << 14;

/// How many leading bits of a duration are kept beyond that, which is within 0.1%.
const COARSE_BITS: u32 = 11;

/// The durations of some spans, in nanoseconds.
#[derive(Clone, Debug, Default)]
pub struct Durations {
    /// How often each duration has come.
    counts: HashMap<u64, u64>,
    is_coarse: bool,
    count: u64,
    unfinished_count: u64,
    total: u128,
    longest: Option<u64>,
}

impl Durations {
    /// Adds the duration of a span, or notes that it has none.
    pub fn add(&mut self, duration: Option<u64>) {
        let Some(duration) = duration else {
            self.unfinished_count += 1;
            return;
        };
        self.count += 1;
        self.total += u128::from(duration);
        self.longest = self.longest.max(Some(duration));
        let kept = if self.is_coarse {
            coarse(duration)
        } else {
            duration
        };
        *self.counts.entry(kept).or_default() += 1;
        if !self.is_coarse && self.counts.len() > MAX_EXACT {
            self.is_coarse = true;
            for (duration, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(coarse(duration)).or_default() += count;
            }
        }
    }

    /// How many spans have a duration.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many spans have none.
    pub fn unfinished_count(&self) -> u64 {
        self.unfinished_count
    }

    /// The sum of the durations.
    pub fn total(&self) -> u128 {
        self.total
    }

    /// The longest duration.
    pub fn longest(&self) -> Option<u64> {
        self.longest
    }

    /// The shortest duration that at least `percent` of all do not exceed.
    ///
    /// Beyond 16,384 different durations, it is rounded down by less than 0.1%.
    pub fn percentile(&self, percent: u8) -> Option<u64> {
        let rank = (u128::from(self.count) * u128::from(percent)).div_ceil(100);
        let mut counts: Vec<_> = self.counts.iter().collect();
        counts.sort_unstable();
        let mut passed = 0;
        for (&duration, &count) in counts {
            passed += u128::from(count);
            if passed >= rank {
                return Some(duration);
            }
        }
        None
    }
}

/// `duration` with only its leading bits.
fn coarse(duration: u64) -> u64 {
    let dropped_bits = (u64::BITS - duration.leading_zeros()).saturating_sub(COARSE_BITS);
    duration >> dropped_bits << dropped_bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_exact_for_few_durations_and_close_for_many() {
        let mut durations = Durations::default();
        for duration in 1..=1000 {
            durations.add(Some(duration * 1001));
        }
        assert_eq!(
            [50, 99].map(|percent| durations.percentile(percent)),
            [Some(500_500), Some(990_990)]
        );

        for duration in 1001..=200_000 {
            durations.add(Some(duration * 1001));
        }
        let median = durations.percentile(50).unwrap();
        assert!((100_000_000..=100_100_000).contains(&median), "{median}");
        assert_eq!(durations.longest(), Some(200_200_000));
        assert!(durations.counts.len() <= MAX_EXACT);
    }
}
