//! Streams merged in time order.
//!
//! A tournament tree holds each stream's next time. Replaying one leaf takes a few comparisons and no branch that
//! depends on them, which matters because the next stream is as good as random.
//!
//! Only the streams of one clock group are in the tree. Those of other groups are parked until it has run dry.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::classes::correlation::ClockGroup;
use crate::events::event::Event;
use crate::events::message::Message;
use crate::report::error::Error;
use crate::report::warning::Warning;
use crate::stream::{Head, StreamReader};

/// The shortest and the longest pause between looks at a source that has nothing.
const PAUSES: (Duration, Duration) = (Duration::from_micros(500), Duration::from_millis(50));

/// Looking at idle streams takes at most one part in so many of the time, however many there are.
pub const IDLE_TIME_SHARE: u32 = 4;

/// Something that brings new streams: a relay's session, or a folder that is followed.
pub trait Supplier: Send {
    /// Adds the streams that have appeared and the messages about them, and says whether more may.
    ///
    /// Unless the merge `is_idle`, it need only look if it has reason to.
    fn supply(
        &mut self,
        is_idle: bool,
        streams: &mut Vec<StreamReader>,
        messages: &mut Vec<Result<Message, Error>>,
    ) -> bool;

    /// Whether it knows of a stream that cannot be read yet, for which the others must wait.
    fn holds_back(&self) -> bool {
        false
    }
}

/// A time above 30 bits that order ties: one for inactivity, which comes last, and the stream's place.
type Key = i128;

const PLACE_BITS: u32 = 29;
/// It is above every key, and the difference of any two still fits.
const NOTHING: Key = Key::MAX / 2;

/// Times are at most 2^64 cycles of a second each, from 2^63 seconds away.
const EARLIEST: i128 = -(1 << 96);

#[inline(always)]
fn key(time: i128, is_inactivity: bool, place: usize) -> Key {
    time << (PLACE_BITS + 1) | i128::from(is_inactivity) << PLACE_BITS | place as i128
}

#[inline(always)]
fn place(key: Key) -> usize {
    key as usize & ((1 << PLACE_BITS) - 1)
}

/// The lesser key, with no branch. The compiler would take one for `min`, even if told that it is unpredictable.
#[inline(always)]
fn least(a: Key, b: Key) -> Key {
    let difference = a.wrapping_sub(b);
    b.wrapping_add(difference & difference >> 127)
}

/// Why no message came.
pub enum Halt {
    Pending,
    End,
}

pub struct Merge {
    /// In the order that decides ties.
    readers: Vec<StreamReader>,
    /// Its nodes in pairs of rivals. The finalists are nodes 2 and 3, and the second half are the leaves.
    tree: Vec<[Key; 2]>,
    /// The readers that have nothing ready. While one blocks, nothing is released.
    unready: Vec<usize>,
    /// Those that have nothing and do not block.
    dormant: Vec<usize>,
    /// When the dormant readers had last been asked, and how long that took.
    last_wake: Instant,
    wake_duration: Duration,
    /// The clock group whose turn it is, and the name of one of its streams.
    clock_group: Option<(ClockGroup, String)>,
    /// The readers of the other groups.
    parked: BTreeMap<ClockGroup, Vec<usize>>,
    /// Whether the user has been told that there are several groups.
    pub has_explained_groups: bool,
    suppliers: Vec<Box<dyn Supplier>>,
    is_held_back: bool,
    /// Whether a reader's rank has changed since they were put in order.
    needs_sorting: bool,
    /// The place of the stream that comes next, while no other may have something earlier. Else there is no such place.
    leader: usize,
    /// Messages that belong to no stream, last first.
    pub notices: Vec<Result<Message, Error>>,
    /// The time of the last message that went the slow way, which every stream's last event does.
    time: i128,
    pause: Duration,
}

impl Merge {
    pub fn new(readers: Vec<StreamReader>, suppliers: Vec<Box<dyn Supplier>>) -> Self {
        let mut merge = Self {
            readers: Vec::new(),
            tree: vec![[NOTHING; 2]; 2],
            unready: Vec::new(),
            dormant: Vec::new(),
            last_wake: Instant::now(),
            wake_duration: Duration::ZERO,
            clock_group: None,
            parked: BTreeMap::new(),
            has_explained_groups: false,
            suppliers,
            is_held_back: false,
            needs_sorting: false,
            leader: usize::MAX,
            notices: Vec::new(),
            time: EARLIEST,
            pause: PAUSES.0,
        };
        merge.add(readers);
        merge
    }

    /// Takes in more streams, drops those that are done, and orders all again.
    fn add(&mut self, fresh: Vec<StreamReader>) {
        let leaves = self.tree.as_flattened()[self.tree.len()..].to_vec();
        let mut is_waiting = vec![false; leaves.len()];
        let parked = std::mem::take(&mut self.parked).into_values().flatten();
        for place in self
            .unready
            .drain(..)
            .chain(self.dormant.drain(..))
            .chain(parked)
        {
            is_waiting[place] = true;
        }
        let old = self
            .readers
            .drain(..)
            .zip(leaves)
            .zip(is_waiting)
            .filter(|((_, key), is_waiting)| *is_waiting || *key != NOTHING);
        let mut all: Vec<_> = old
            .map(|(pair, _)| pair)
            .chain(fresh.into_iter().map(|reader| (reader, NOTHING)))
            .collect();
        all.sort_by_cached_key(|(reader, _)| reader.rank());
        self.tree = vec![[NOTHING; 2]; all.len().next_power_of_two().max(2)];
        for (place, (reader, key)) in all.into_iter().enumerate() {
            self.readers.push(reader);
            if key == NOTHING {
                self.unready.push(place);
            } else {
                self.set(place, key >> PLACE_BITS << PLACE_BITS | place as i128);
            }
        }
        self.unready.reverse();
    }

    /// Gives a stream its next key, and gives the least of all.
    #[inline(always)]
    fn set(&mut self, place: usize, mut key: Key) -> Key {
        let mut node = self.tree.len() + place;
        loop {
            let pair = &mut self.tree[node / 2];
            let rival = pair[(node ^ 1) % 2];
            pair[node % 2] = key;
            (key, node) = (least(rival, key), node / 2);
            if node == 1 {
                return key;
            }
        }
    }

    fn winner(&self) -> Key {
        self.tree[1][0].min(self.tree[1][1])
    }

    /// The next event, if it is ready and nothing else comes first.
    #[inline(always)]
    pub fn next_event(&mut self) -> Option<Event> {
        let leader = self.leader;
        let (event, next_time) = self.readers.get_mut(leader)?.take_event()?;
        match next_time {
            Some(time) => self.leader = place(self.set(leader, key(time, false, leader))),
            None => self.retire(),
        }
        Some(event)
    }

    /// Notes that a stream's head has been taken. It is asked for the next only later, when the caller has let go of
    /// this one, and because a live stream may have to be waited for.
    #[inline(never)]
    fn retire(&mut self) {
        let winner = self.winner();
        (self.time, self.leader) = (winner >> (PLACE_BITS + 1), usize::MAX);
        self.set(place(winner), NOTHING);
        self.unready.push(place(winner));
    }

    /// The next message, if one comes by `deadline`.
    #[inline(never)]
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<Result<Message, Error>, Halt> {
        loop {
            self.leader = usize::MAX;
            let is_blocked = !self.refresh();
            if let Some(notice) = self.notices.pop() {
                return Ok(notice);
            }
            let winner = self.winner();
            if !is_blocked && winner != NOTHING {
                self.leader = place(winner);
                // A beacon is no sign that events are about to come.
                if winner >> PLACE_BITS & 1 == 0 {
                    self.pause = PAUSES.0;
                }
                if let Some(event) = self.next_event() {
                    return Ok(Ok(Message::Event(event)));
                }
                self.retire();
                if let Some(message) = self.readers[place(winner)].take_message() {
                    return Ok(message);
                }
            } else if !is_blocked && !self.parked.is_empty() {
                self.turn_to_next_group();
            } else if !self.ask_suppliers(true) && self.notices.is_empty() {
                if self.unready.is_empty() && self.dormant.is_empty() && self.suppliers.is_empty() {
                    return Err(Halt::End);
                }
                let left = deadline.map_or(self.pause, |deadline| {
                    deadline.saturating_duration_since(Instant::now())
                });
                if left.is_zero() {
                    return Err(Halt::Pending);
                }
                std::thread::sleep(self.pause.min(left));
                self.pause = (self.pause * 2).min(PAUSES.1);
            }
        }
    }

    /// Gives the first of the parked clock groups its turn.
    fn turn_to_next_group(&mut self) {
        let Some((group, places)) = self.parked.pop_first() else {
            return;
        };
        let name = self.readers[places[0]].describe();
        if let Some((_, earlier_name)) = self.clock_group.replace((group, name.clone())) {
            self.notices.push(Ok(Message::OtherClock));
            if !self.has_explained_groups {
                self.has_explained_groups = true;
                self.notices
                    .push(Ok(Warning::UnrelatedClocks(earlier_name, name).into()));
            }
        }
        self.time = EARLIEST;
        self.unready.extend(places);
    }

    /// Asks the streams that have nothing ready, and says whether none blocks.
    fn refresh(&mut self) -> bool {
        if !self.is_time_to_wake() {
            return self.poll_unready();
        }
        let start = Instant::now();
        self.unready.append(&mut self.dormant);
        let is_free = self.poll_unready();
        self.last_wake = Instant::now();
        self.wake_duration = self.last_wake - start;
        is_free
    }

    fn is_time_to_wake(&self) -> bool {
        if self.dormant.is_empty() {
            return false;
        }
        let is_idle = self.unready.is_empty() && self.winner() == NOTHING;
        let least_rest = if is_idle { Duration::ZERO } else { PAUSES.1 };
        self.last_wake.elapsed() >= least_rest.max(self.wake_duration * (IDLE_TIME_SHARE - 1))
    }

    /// Asks the unready streams, and says whether none blocks.
    fn poll_unready(&mut self) -> bool {
        loop {
            while let Some(&place) = self.unready.last() {
                let reader = &mut self.readers[place];
                let had_final_rank = reader.has_final_rank();
                let head = reader.poll();
                self.needs_sorting |= reader.has_final_rank() != had_final_rank;
                let current_group = self.clock_group.as_ref().map(|(group, _)| *group);
                let other_group = reader
                    .clock_group
                    .filter(|&group| Some(group) != current_group);
                match (head, other_group) {
                    (Head::Done, _) => {}
                    (Head::Pending { blocks: false }, _) => self.dormant.push(place),
                    (_, Some(group)) => self.parked.entry(group).or_default().push(place),
                    (Head::Pending { blocks: true }, None) => return false,
                    (
                        Head::Ready {
                            time,
                            is_inactivity,
                        },
                        None,
                    ) => {
                        self.set(place, key(time.unwrap_or(self.time), is_inactivity, place));
                    }
                }
                self.unready.pop();
            }
            if std::mem::take(&mut self.needs_sorting) {
                self.add(Vec::new());
            // What a stream has just been told may mean that others have appeared, with earlier events.
            } else if !self.ask_suppliers(false) {
                return !self.is_held_back;
            }
        }
    }

    /// Whether there are new streams.
    fn ask_suppliers(&mut self, is_idle: bool) -> bool {
        let (mut fresh, mut notices) = (Vec::new(), Vec::new());
        self.suppliers
            .retain_mut(|supplier| supplier.supply(is_idle, &mut fresh, &mut notices));
        self.notices.splice(..0, notices.into_iter().rev());
        self.is_held_back = self.suppliers.iter().any(|supplier| supplier.holds_back());
        let has_more = !fresh.is_empty();
        if has_more {
            self.add(fresh);
        }
        has_more
    }
}
