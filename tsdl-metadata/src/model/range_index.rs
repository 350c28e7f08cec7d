//! Finding the labels or the options that have a value, in a time that does not grow with their number.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use super::ValueRange;

/// So many sets are searched one by one, which is as fast as a table.
const MAX_UNINDEXED_SETS: usize = 4;

/// How many entries a table may have for each range. Only ranges that overlap many others need more.
const ENTRIES_FOR_A_RANGE: usize = 16;

/// A label or an option: something that has a set of values.
pub(crate) trait ValueSet {
    fn ranges(&self) -> &[ValueRange];
}

/// An index of a list of value sets, which is made when it is first needed.
///
/// It holds nothing that the list does not. So all indexes are equal, and a clone starts empty.
#[derive(Default)]
pub(crate) struct RangeIndex(OnceLock<Option<Box<Table>>>);

impl RangeIndex {
    /// The `sets` that have `value`, in their order. They must be the same in each call.
    #[inline]
    pub(crate) fn holders<'a, S: ValueSet>(
        &'a self,
        sets: &'a [S],
        value: i128,
    ) -> impl Iterator<Item = &'a S> {
        let (listed, unlisted) = match self.table(sets) {
            Some(table) => (table.holders(value), &[][..]),
            None => (&[][..], sets),
        };
        let has_value = move |set: &&S| set.ranges().iter().any(|range| range.contains(value));
        let listed = listed.iter().filter_map(|&index| sets.get(index as usize));
        listed.chain(unlisted.iter().filter(has_value))
    }

    /// The index of the first of the `sets` that has `word`, whose sign is extended to 64 bits.
    #[inline]
    pub(crate) fn first_holder(&self, sets: &[impl ValueSet], word: u64) -> Option<usize> {
        match self.table(sets) {
            Some(table) => Some(*table.holders(table.value_of(word)).first()? as usize),
            None => sets
                .iter()
                .position(|set| set.ranges().iter().any(|range| range.contains_word(word))),
        }
    }

    #[inline]
    fn table(&self, sets: &[impl ValueSet]) -> Option<&Table> {
        if sets.len() <= MAX_UNINDEXED_SETS {
            return None;
        }
        self.0.get_or_init(|| Table::new(sets)).as_deref()
    }
}

impl Clone for RangeIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for RangeIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for RangeIndex {}

impl Hash for RangeIndex {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for RangeIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RangeIndex")
    }
}

/// The values, cut into pieces within which all belong to the same sets.
struct Table {
    lowest: i128,
    /// The first value of each piece. The last piece lies above all ranges.
    starts: Vec<i128>,
    /// For each piece, where its sets start in `holders`. One more entry ends those of the last piece.
    offsets: Vec<u32>,
    holders: Vec<u32>,
    /// The values from the lowest on lie in buckets of `1 << bucket_bits`. Where they are few, each has its own.
    bucket_bits: u32,
    /// The piece at which each bucket starts. It spares the search, or most of it. The last entry is the last piece.
    first_pieces: Vec<u32>,
}

impl Table {
    /// `None` if the sets are empty, or overlap so much that the table would be out of proportion.
    fn new(sets: &[impl ValueSet]) -> Option<Box<Self>> {
        let ranges = sets.iter().flat_map(ValueSet::ranges);
        let mut starts: Vec<_> = ranges.flat_map(|it| [it.low, it.high + 1]).collect();
        let max_entries = (starts.len() / 2 * ENTRIES_FOR_A_RANGE).min(u32::MAX as usize);
        starts.sort_unstable();
        starts.dedup();
        let (lowest, end) = (*starts.first()?, *starts.last()?);
        let piece_of = |value| starts.partition_point(|&start| start <= value) as u32 - 1;

        let mut entries = Vec::new();
        for (index, set) in (0u32..).zip(sets) {
            for range in set.ranges() {
                let pieces = piece_of(range.low)..=piece_of(range.high);
                entries.extend(pieces.map(|piece| (piece, index)));
                if entries.len() > max_entries {
                    return None;
                }
            }
        }
        entries.sort_unstable();
        entries.dedup();
        let offset_of = |piece| entries.partition_point(|entry| entry.0 < piece) as u32;
        let bucket_bits = u128::BITS - (end.abs_diff(lowest) / max_entries as u128).leading_zeros();
        let bucket_starts = (0..=((end - lowest) >> bucket_bits) + 1)
            .map(|bucket| lowest + (bucket << bucket_bits));
        Some(Box::new(Self {
            lowest,
            bucket_bits,
            offsets: (0..=starts.len() as u32).map(offset_of).collect(),
            holders: entries.iter().map(|entry| entry.1).collect(),
            first_pieces: bucket_starts.map(piece_of).collect(),
            starts,
        }))
    }

    /// The value of `word`. If no range is negative, a word with its highest bit set is in none as a signed value.
    #[inline]
    fn value_of(&self, word: u64) -> i128 {
        if self.lowest < 0 {
            word.cast_signed().into()
        } else {
            word.into()
        }
    }

    /// The indices of the sets that have `value`.
    #[inline]
    fn holders(&self, value: i128) -> &[u32] {
        // A value below the lowest wraps around to a bucket that does not exist.
        let bucket = value.wrapping_sub(self.lowest).cast_unsigned() >> self.bucket_bits;
        let from_bucket = usize::try_from(bucket)
            .ok()
            .and_then(|bucket| self.first_pieces.get(bucket..));
        let Some(&[first, last, ..]) = from_bucket else {
            return &[];
        };
        let mut piece = first as usize;
        if self.bucket_bits > 0 {
            let later_starts = &self.starts[piece + 1..=last as usize];
            piece += later_starts.partition_point(|&start| start <= value);
        }
        &self.holders[self.offsets[piece] as usize..self.offsets[piece + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl ValueSet for Vec<ValueRange> {
        fn ranges(&self) -> &[ValueRange] {
            self
        }
    }

    #[test]
    fn the_index_agrees_with_a_search_of_every_set() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let lowest =
                [0, -300, i64::MIN.into(), i128::from(u64::MAX) - 2_000][seed as usize % 4];
            let longest = [0, 3, 900][seed as usize % 3];
            let mut sets = vec![Vec::new(); random.usize(..60)];
            for set in &mut sets {
                for _ in 0..random.usize(..3) {
                    let low = lowest + random.i128(0..1_000);
                    let high = low + random.i128(0..=longest);
                    set.push(ValueRange { low, high });
                }
            }
            let index = RangeIndex::default();
            for value in (lowest..lowest + 2_000).step_by(3) {
                let has_value = |set: &Vec<ValueRange>| set.iter().any(|it| it.contains(value));
                let expected = sets.iter().filter(|set| has_value(set));
                assert!(index.holders(&sets, value).eq(expected), "seed {seed}");
                let first = index.first_holder(&sets, value as u64);
                assert_eq!(first, sets.iter().position(has_value), "seed {seed}");
            }
            assert_eq!(index.holders(&sets, i128::MIN).count(), 0);
            assert_eq!(index.holders(&sets, i128::MAX).count(), 0);
        }
    }
}
