//! A tournament tree, which tells the stream that has the earliest message.
//!
//! Each stream has a place, and a leaf at that place holds the key of its next message. Replaying the matches of one
//! leaf takes a few comparisons and no branch that depends on them, which matters because the next stream is as good
//! as random.
//!
//! A time has 98 bits, and a match is much faster in one word. The tree therefore holds **codes**, whose times count
//! from the start of a window of days or years. The window moves when the earliest key lies outside it.

use std::hint::select_unpredictable;

/// The order of a stream's next message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub time: i128,
    /// An inactivity comes after the other messages of its time.
    pub is_inactivity: bool,
    pub place: usize,
}

/// A time before any other. No time is as much as 2^66 seconds from its origin: the seconds and the cycles of a clock's
/// offset, and the clock's value, each have 64 bits, and a cycle takes at most a second.
pub const EARLIEST_TIME: i128 = -(1 << 96);

/// A key in one word that compares alike. From the highest bits down, it holds the time within the window, the bit for
/// an inactivity, and the place.
type Code = u64;

/// The code of a stream that has nothing ready.
const NOTHING: Code = Code::MAX;

/// The code of any key that lies after the window.
const DISTANT: Code = Code::MAX - 1;

/// A complete binary tree in which each node holds the least code below it.
pub struct Tournament {
    /// The nodes, in pairs of rivals: node `n` is in pair `n / 2`, whose winner is node `n / 2`. The finalists are
    /// nodes 2 and 3, and the second half of the nodes are the leaves. Pair 0 is not used.
    pairs: Vec<[Code; 2]>,
    window_start: i128,
    /// The length of the window in nanoseconds. It leaves the highest codes free.
    window_len: u64,
    /// The key at each place whose code is [`DISTANT`].
    distant_keys: Vec<Option<Key>>,
}

impl Tournament {
    /// A tree for so many `places`, none of which has anything ready.
    pub fn new(places: usize) -> Self {
        let leaves = places.next_power_of_two().max(2);
        Self {
            pairs: vec![[NOTHING; 2]; leaves],
            window_start: EARLIEST_TIME,
            window_len: Code::MAX / (2 * leaves as u64),
            distant_keys: vec![None; places],
        }
    }

    /// The key of the stream at `place`, if it has anything ready.
    pub fn get(&self, place: usize) -> Option<Key> {
        match self.pairs.as_flattened()[self.leaves() + place] {
            NOTHING => None,
            DISTANT => self.distant_keys[place],
            code => Some(self.key_of(code)),
        }
    }

    /// Gives a stream its next key.
    pub fn set(&mut self, key: Key) {
        if key.time < self.window_start {
            self.move_window_to(key.time);
        }
        let code = self.code_of(key).unwrap_or_else(|| {
            self.distant_keys[key.place] = Some(key);
            DISTANT
        });
        self.replay(key.place, code);
    }

    /// Notes that the stream at `place` has nothing ready.
    pub fn clear(&mut self, place: usize) {
        self.replay(place, NOTHING);
    }

    /// Gives the stream at `place` an event at `time`, and gives the winner's place.
    ///
    /// It does nothing if that time lies outside the window. [`set`](Self::set) must then be called.
    #[inline(always)]
    pub fn advance(&mut self, place: usize, time: i128) -> Option<usize> {
        let code = self.code_of(Key {
            time,
            is_inactivity: false,
            place,
        })?;
        let winner = self.replay(place, code);
        Some(self.place_of(winner))
    }

    /// Whether no stream has anything ready.
    pub fn is_empty(&self) -> bool {
        self.least_code() == NOTHING
    }

    /// The least key of all, unless no stream has anything ready.
    pub fn winner(&mut self) -> Option<Key> {
        match self.least_code() {
            NOTHING => None,
            DISTANT => {
                let least = self.keys().min()?;
                self.move_window_to(least.time);
                Some(least)
            }
            code => Some(self.key_of(code)),
        }
    }

    /// The number of leaves, which is a power of two.
    #[inline(always)]
    fn leaves(&self) -> usize {
        self.pairs.len()
    }

    fn least_code(&self) -> Code {
        let [left, right] = self.pairs[1];
        left.min(right)
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        (0..self.distant_keys.len()).filter_map(|place| self.get(place))
    }

    /// Puts `earliest`, which no key is before, well within the window: time may step back again.
    #[cold]
    fn move_window_to(&mut self, earliest: i128) {
        let keys: Vec<Key> = self.keys().collect();
        self.window_start = earliest - i128::from(self.window_len / 4);
        for key in keys {
            self.set(key);
        }
    }

    /// The code of `key`, if it lies within the window.
    #[inline(always)]
    fn code_of(&self, key: Key) -> Option<Code> {
        let time = u64::try_from(key.time - self.window_start).ok()?;
        (time < self.window_len).then(|| {
            let order = 2 * time + u64::from(key.is_inactivity);
            order * self.leaves() as u64 + key.place as u64
        })
    }

    fn key_of(&self, code: Code) -> Key {
        let order = code >> self.leaves().trailing_zeros();
        Key {
            time: self.window_start + i128::from(order / 2),
            is_inactivity: order % 2 == 1,
            place: self.place_of(code),
        }
    }

    #[inline(always)]
    fn place_of(&self, code: Code) -> usize {
        code as usize & (self.leaves() - 1)
    }

    /// Gives the leaf at `place` its `code`, and gives the least code of all.
    #[inline(always)]
    fn replay(&mut self, place: usize, code: Code) -> Code {
        let mut node = self.leaves() + place;
        let mut winner = code;
        loop {
            let pair = &mut self.pairs[node / 2];
            let rival = pair[(node ^ 1) % 2];
            pair[node % 2] = winner;
            winner = select_unpredictable(rival < winner, rival, winner);
            node /= 2;
            if node == 1 {
                return winner;
            }
        }
    }
}
