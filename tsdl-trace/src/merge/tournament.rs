//! A tournament tree, which tells the stream that has the earliest message.
//!
//! Each stream has a place, and a leaf at that place holds the key of its next message. Replaying the matches of one
//! leaf takes a few comparisons and no branch that depends on them, which matters because the next stream is as good
//! as random.

/// The order of a stream's next message, packed so that one subtraction compares it.
///
/// From the highest bits down, it holds the time, a bit that puts an inactivity after the other messages of that time,
/// and the stream's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(i128);

const PLACE_BITS: u32 = 29;
const PLACE_MASK: usize = (1 << PLACE_BITS) - 1;
const INACTIVITY_SHIFT: u32 = PLACE_BITS;
const TIME_SHIFT: u32 = PLACE_BITS + 1;

/// A time before any other that still fits a key. No time is as much as 2^66 seconds from its origin: the seconds and
/// the cycles of a clock's offset, and the clock's value, each have 64 bits, and a cycle takes at most a second.
pub const EARLIEST_TIME: i128 = -(1 << 96);

impl Key {
    /// The key of a stream that has nothing ready. It is above every other, and its difference from any still fits.
    pub const NOTHING: Self = Self(i128::MAX / 2);

    #[inline(always)]
    pub fn new(time: i128, is_inactivity: bool, place: usize) -> Self {
        Self((time << TIME_SHIFT) | (i128::from(is_inactivity) << INACTIVITY_SHIFT) | place as i128)
    }

    pub fn time(self) -> i128 {
        self.0 >> TIME_SHIFT
    }

    pub fn is_inactivity(self) -> bool {
        (self.0 >> INACTIVITY_SHIFT) & 1 == 1
    }

    #[inline(always)]
    pub fn place(self) -> usize {
        self.0 as usize & PLACE_MASK
    }

    /// The lesser of two keys, with no branch. The compiler would take one for `min`, even if told that it is
    /// unpredictable.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        let difference = self.0.wrapping_sub(other.0);
        // The sign fills the mask: it is all ones if `self` is less, and else zero.
        let mask = difference >> (i128::BITS - 1);
        Self(other.0.wrapping_add(difference & mask))
    }
}

/// A complete binary tree in which each node holds the least key below it.
pub struct Tournament {
    /// The nodes, in pairs of rivals: node `n` is in pair `n / 2`, whose winner is node `n / 2`. The finalists are
    /// nodes 2 and 3, and the second half of the nodes are the leaves. Pair 0 is not used.
    pairs: Vec<[Key; 2]>,
}

impl Tournament {
    /// A tree for so many `places`, none of which has anything ready.
    pub fn new(places: usize) -> Self {
        Self {
            pairs: vec![[Key::NOTHING; 2]; places.next_power_of_two().max(2)],
        }
    }

    /// The key of the stream at `place`.
    pub fn get(&self, place: usize) -> Key {
        self.pairs.as_flattened()[self.pairs.len() + place]
    }

    /// Gives the stream at `place` its next key, and gives the least key of all.
    #[inline(always)]
    pub fn set(&mut self, place: usize, key: Key) -> Key {
        let mut node = self.pairs.len() + place;
        let mut winner = key;
        loop {
            let pair = &mut self.pairs[node / 2];
            let rival = pair[(node ^ 1) % 2];
            pair[node % 2] = winner;
            winner = rival.lesser(winner);
            node /= 2;
            if node == 1 {
                return winner;
            }
        }
    }

    /// The least key of all, unless no stream has anything ready.
    pub fn winner(&self) -> Option<Key> {
        let [left, right] = self.pairs[1];
        let least = left.min(right);
        (least != Key::NOTHING).then_some(least)
    }
}
