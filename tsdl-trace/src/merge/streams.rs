//! Merges streams in time order, and waits for those that have nothing yet.
//!
//! A stream that has not ended is in one of four states:
//!
//! - **ready:** the key of its next message is in the tournament;
//! - **unready:** it must be asked for its next message before any other message is released;
//! - **dormant:** it had nothing, and the others need not wait for it, so it is only asked now and then;
//! - **parked:** its clock is of another group, whose turn comes when the tournament has run dry.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::lane::{Head, Lane};
use super::rank::Rank;
use super::read_ahead::Pool;
use super::supplier::{IDLE_TIME_SHARE, Supplier};
use super::tournament::{EARLIEST_TIME, Key, Tournament};
use crate::classes::correlation::ClockGroup;
use crate::classes::info::TraceInfo;
use crate::events::batch::Reach;
use crate::events::event::Event;
use crate::events::message::Message;
use crate::report::error::Error;
use crate::report::warning::Warning;
use crate::stream::StreamReader;

/// The pause between looks at sources that have nothing starts at the shortest, and doubles up to the longest.
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// A place that no stream has. The bounds check of the lanes rejects it, which spares each event a second test.
const NO_LEADER: usize = usize::MAX;

/// Why no message came.
pub enum Halt {
    /// The deadline has passed.
    Pending,
    /// All streams have ended, and no more can appear.
    End,
}

/// The clock group whose streams are in the tournament.
struct Turn {
    group: ClockGroup,
    /// The name of one of those streams, for the warning about unrelated clocks.
    stream_name: String,
}

/// The state of merging. Streams are referred to by their place, which is their index in `lanes`.
pub struct Merge {
    /// The streams by rank, so that their places decide ties.
    lanes: Vec<Lane>,
    tournament: Tournament,
    /// The place of the stream that comes next, while no other may have something earlier. Else [`NO_LEADER`].
    leader: usize,
    /// Whether there are several streams, or may be. A stream that is alone keeps its key until its batch has ended.
    has_rivals: bool,
    /// The places of the unready streams. The last is asked first.
    unready: Vec<usize>,
    /// The places of the dormant streams.
    dormant: Vec<usize>,
    /// When the dormant streams had last been asked.
    last_wake: Instant,
    /// How long it took to ask them.
    wake_duration: Duration,
    turn: Option<Turn>,
    /// The places of the parked streams.
    parked: BTreeMap<ClockGroup, Vec<usize>>,
    /// Whether the user has been told that there are several clock groups.
    pub has_explained_groups: bool,
    suppliers: Vec<Box<dyn Supplier>>,
    /// Whether a supplier knows of a stream that the others must wait for.
    is_held_back: bool,
    /// Whether the rank of a stream has changed since the streams were put in order.
    needs_sorting: bool,
    /// Messages that belong to no stream. The last comes first.
    pub notices: Vec<Result<Message, Error>>,
    /// The time of the last message that left its stream unready. A message that has no time is merged at this one.
    latest_time: i128,
    /// How long to sleep the next time that nothing is ready.
    pause: Duration,
    /// How much to read of the streams of each trace.
    reach_of: Box<dyn Fn(&TraceInfo) -> Reach>,
}

impl Merge {
    pub fn new(readers: Vec<StreamReader>, suppliers: Vec<Box<dyn Supplier>>) -> Self {
        Self::reaching(readers, suppliers, |_| Reach::Selected)
    }

    /// A merge that reads as much of each trace as `reach_of` says.
    pub fn reaching(
        readers: Vec<StreamReader>,
        suppliers: Vec<Box<dyn Supplier>>,
        reach_of: impl Fn(&TraceInfo) -> Reach + 'static,
    ) -> Self {
        let mut merge = Self {
            lanes: Vec::new(),
            tournament: Tournament::new(0),
            leader: NO_LEADER,
            has_rivals: readers.len() > 1 || !suppliers.is_empty(),
            unready: Vec::new(),
            dormant: Vec::new(),
            last_wake: Instant::now(),
            wake_duration: Duration::ZERO,
            turn: None,
            parked: BTreeMap::new(),
            has_explained_groups: false,
            suppliers,
            is_held_back: false,
            needs_sorting: false,
            notices: Vec::new(),
            latest_time: EARLIEST_TIME,
            pause: SHORTEST_PAUSE,
            reach_of: Box::new(reach_of),
        };
        merge.rebuild(readers);
        merge
    }

    /// Has the threads of `pool` read the streams, which must all be recorded.
    pub fn read_ahead(&mut self, pool: &Rc<Pool>) {
        let lanes = self.lanes.drain(..);
        self.lanes = lanes.map(|lane| lane.read_ahead(pool)).collect();
    }

    /// The next event, if it is ready and nothing else comes first. Nearly all events take this path.
    #[inline(always)]
    pub fn next_event(&mut self) -> Option<Event> {
        let leader = self.leader;
        let lane = self.lanes.get_mut(leader)?;
        let event = lane.take_event()?;
        if self.has_rivals {
            let next_time = lane.time_after(&event);
            match next_time.and_then(|time| self.tournament.advance(leader, time)) {
                Some(winner) => self.leader = winner,
                None => self.make_leader_unready(),
            }
        }
        Some(event)
    }

    /// The next message, if one comes by `deadline`.
    #[inline(never)]
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<Result<Message, Error>, Halt> {
        loop {
            self.leader = NO_LEADER;
            let can_release = self.poll_streams();
            if let Some(notice) = self.notices.pop() {
                return Ok(notice);
            }
            if can_release && let Some(winner) = self.tournament.winner() {
                if let Some(message) = self.take_winner(winner) {
                    return Ok(message);
                }
            } else if can_release && !self.parked.is_empty() {
                self.turn_to_next_group();
            } else {
                self.wait_for_more(deadline)?;
            }
        }
    }

    /// Takes the event or the message that has the key `winner`.
    fn take_winner(&mut self, winner: Key) -> Option<Result<Message, Error>> {
        self.leader = winner.place;
        // An inactivity is no sign that events are about to come.
        if !winner.is_inactivity {
            self.pause = SHORTEST_PAUSE;
        }
        if let Some(event) = self.next_event() {
            return Some(Ok(Message::Event(event)));
        }
        self.make_leader_unready();
        self.lanes[winner.place].take_message()
    }

    /// Notes that the leader's message has been taken, and that its next is not known.
    ///
    /// The stream is only asked later: by then the caller may have let go of its buffer, and a live stream may have to
    /// be waited for.
    #[cold]
    #[inline(never)]
    fn make_leader_unready(&mut self) {
        let place = self.leader;
        self.leader = NO_LEADER;
        if let Some(key) = self.tournament.get(place) {
            self.latest_time = key.time;
        }
        self.tournament.clear(place);
        self.unready.push(place);
    }

    /// Looks for new streams while no message can be released, and sleeps for a while if there is no news.
    fn wait_for_more(&mut self, deadline: Option<Instant>) -> Result<(), Halt> {
        let has_new_streams = self.ask_suppliers(true);
        if has_new_streams || !self.notices.is_empty() {
            return Ok(());
        }
        if self.unready.is_empty() && self.dormant.is_empty() && self.suppliers.is_empty() {
            return Err(Halt::End);
        }
        let time_left = match deadline {
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        };
        if time_left.is_zero() {
            return Err(Halt::Pending);
        }
        std::thread::sleep(self.pause.min(time_left));
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        Ok(())
    }

    /// Gives the first of the parked clock groups its turn.
    fn turn_to_next_group(&mut self) {
        let Some((group, places)) = self.parked.pop_first() else {
            return;
        };
        let stream_name = self.lanes[places[0]].identity().name().to_owned();
        if let Some(earlier) = self.turn.take() {
            self.notices.push(Ok(Message::OtherClock));
            if !self.has_explained_groups {
                self.has_explained_groups = true;
                let warning = Warning::UnrelatedClocks(earlier.stream_name, stream_name.clone());
                self.notices.push(Ok(warning.into()));
            }
        }
        self.turn = Some(Turn { group, stream_name });
        self.latest_time = EARLIEST_TIME;
        self.unready.extend(places);
    }

    /// Asks the unready streams, and the dormant ones if they are due. Says whether a message can be released.
    fn poll_streams(&mut self) -> bool {
        if !self.is_time_to_wake() {
            return self.poll_unready();
        }
        let start = Instant::now();
        self.unready.append(&mut self.dormant);
        let can_release = self.poll_unready();
        self.last_wake = Instant::now();
        self.wake_duration = self.last_wake - start;
        can_release
    }

    fn is_time_to_wake(&self) -> bool {
        if self.dormant.is_empty() {
            return false;
        }
        let is_idle = self.unready.is_empty() && self.tournament.is_empty();
        let shortest_rest = if is_idle {
            Duration::ZERO
        } else {
            LONGEST_PAUSE
        };
        let rest_for_share = self.wake_duration * (IDLE_TIME_SHARE - 1);
        self.last_wake.elapsed() >= shortest_rest.max(rest_for_share)
    }

    /// Asks the unready streams until one blocks. Says whether a message can be released.
    fn poll_unready(&mut self) -> bool {
        loop {
            while let Some(place) = self.unready.pop() {
                let blocks = self.poll_stream(place);
                if blocks {
                    self.unready.push(place);
                    return false;
                }
            }
            if self.needs_sorting {
                self.needs_sorting = false;
                self.rebuild(Vec::new());
                continue;
            }
            // What a stream has just been told may mean that others have appeared, with earlier events.
            let has_new_streams = self.ask_suppliers(false);
            if !has_new_streams {
                return !self.is_held_back;
            }
        }
    }

    /// Asks the stream at `place` what it has next, and moves it to the state that follows. Says whether it blocks.
    fn poll_stream(&mut self, place: usize) -> bool {
        let lane = &mut self.lanes[place];
        let had_final_rank = Rank::is_final(lane.identity());
        let head = lane.poll();
        self.needs_sorting |= Rank::is_final(lane.identity()) != had_final_rank;

        let current_group = self.turn.as_ref().map(|turn| turn.group);
        let other_group = lane
            .clock_group
            .filter(|&group| Some(group) != current_group);
        match (head, other_group) {
            (Head::Done, _) => {}
            (Head::Pending { blocks: false }, _) => self.dormant.push(place),
            (_, Some(group)) => self.parked.entry(group).or_default().push(place),
            (Head::Pending { blocks: true }, None) => return true,
            (
                Head::Ready {
                    time,
                    is_inactivity,
                },
                None,
            ) => {
                self.tournament.set(Key {
                    time: time.unwrap_or(self.latest_time),
                    is_inactivity,
                    place,
                });
            }
        }
        false
    }

    /// Takes in what the suppliers have, and says whether that includes new streams.
    fn ask_suppliers(&mut self, is_idle: bool) -> bool {
        let mut new_readers = Vec::new();
        let mut notices = Vec::new();
        self.suppliers
            .retain_mut(|supplier| supplier.supply(is_idle, &mut new_readers, &mut notices));
        self.notices.splice(..0, notices.into_iter().rev());
        self.is_held_back = self.suppliers.iter().any(|supplier| supplier.holds_back());
        if new_readers.is_empty() {
            return false;
        }
        self.rebuild(new_readers);
        true
    }

    /// Adds `new_readers`, drops the streams that have ended, and gives all their places again. A stream that is not
    /// ready becomes unready.
    fn rebuild(&mut self, new_readers: Vec<StreamReader>) {
        let mut entrants = self.take_unfinished_streams();
        for mut reader in new_readers {
            reader.widen(&self.reach_of);
            let lane = Lane::new(reader);
            entrants.push(Entrant { lane, key: None });
        }
        entrants.sort_by_cached_key(|entrant| Rank::of(entrant.lane.identity()));

        self.tournament = Tournament::new(entrants.len());
        for (place, Entrant { lane, key }) in entrants.into_iter().enumerate() {
            self.lanes.push(lane);
            match key {
                Some(key) => self.tournament.set(Key { place, ..key }),
                None => self.unready.push(place),
            }
        }
        self.unready.reverse();
    }

    /// Takes all streams out of their places, and gives those that have not ended.
    fn take_unfinished_streams(&mut self) -> Vec<Entrant> {
        let mut is_waiting = vec![false; self.lanes.len()];
        let unready = self.unready.drain(..);
        let dormant = self.dormant.drain(..);
        let parked = std::mem::take(&mut self.parked).into_values().flatten();
        for place in unready.chain(dormant).chain(parked) {
            is_waiting[place] = true;
        }

        let mut entrants = Vec::new();
        for (place, lane) in self.lanes.drain(..).enumerate() {
            let key = self.tournament.get(place);
            if is_waiting[place] || key.is_some() {
                entrants.push(Entrant { lane, key });
            }
        }
        entrants
    }
}

/// A stream on its way to a new place, with the key that it had at the old one.
struct Entrant {
    lane: Lane,
    key: Option<Key>,
}
