//! The walk through a stream's packets and events, and past its damage.
//!
//! The scanner does no input. It is shown a window of the stream and says when it needs a later one, so slices, files,
//! pipes and network streams all recover from damage in the same way.
//!
//! This module has the state and the path that runs for each event. The modules below it have the steps between
//! states. Such a step gives `None` if it has only changed the state, and has nothing to report.

mod damage;
mod displacement;
mod doubts;
mod events;
mod habits;
mod limit;
mod looks;
mod packets;
mod preamble;
mod readings;
mod resync;
mod short_text;
#[cfg(test)]
mod tests;
mod zeros;

use self::habits::Habits;
pub use self::limit::Limit;
use super::Window;
use crate::framing::{Framer, Progress};
use crate::packet::{Fault, PacketInfo, ReadError};
use crate::value::Cursor;

/// What comes next in a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// A packet begins: see [`Scanner::packet`].
    PacketBegin,
    /// At least one event is ready: call [`Scanner::event`] on [`Scanner::content`] until it gives no more.
    Events,
    /// The packet ends.
    PacketEnd,
    /// Something cannot be read.
    Damage(ReadError),
    /// The scanner needs a window that starts at or before [`Scanner::origin`] and reaches further.
    Starved,
    /// The stream ends.
    End,
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// A packet starts at the origin.
    Packet,
    /// An event, or the end of the content, is at the position.
    Events,
    /// The packet's end is to be reported.
    Closing,
    /// The packet's end is to be reported, and then the stream's.
    ClosingLast,
    /// The error counts, unless only zeros follow: those are unused buffer.
    Zeros(ReadError),
    /// The packet's size cannot be trusted after the error. Its end is to be reported, and the next searched for.
    Leaving(ReadError),
    /// The end of the error's damage is being searched for.
    Search(ReadError),
    /// The stream has ended.
    Done,
}

/// What a place in a stream holds.
enum Verdict<T> {
    Sound(T),
    Damaged(Fault),
    /// More bytes are needed to tell.
    Unknown,
}

/// The state of reading one stream.
#[derive(Clone, Debug)]
pub struct Scanner {
    state: State,
    /// The stream offset from which positions count. Within a packet, it is aligned as the packet's start is.
    origin: u64,
    /// How far reading has come, in bits from the origin.
    position: u64,
    /// How far [`Self::event`] may frame.
    limit: Limit,
    /// The position up to which events are known to have lost nothing to a tail of zeros.
    checked_for_tail: u64,
    /// The position up to which the zeros after an event are known to be no hole.
    checked_for_holes: u64,
    /// The stream offset up to which no event is short console text.
    checked_for_text: u64,
    clock: u64,
    in_packet: bool,
    packet_offset: u64,
    packet: PacketInfo,
    resync: bool,
    /// How many bytes before the origin a search may start: a packet that has lost bytes ends before it says.
    slack: u64,
    /// Whether an event has been given, so that the clock tells the time of the next.
    has_time: bool,
    /// Whether an event has ended within a byte.
    has_bit_fields: bool,
    /// What the events so far were like. It is only kept while every event is doubted.
    habits: Habits,
    /// The stream offset of the event that the last search has found.
    believed_offset: Option<u64>,
    /// How many bytes from the position on must be in view before they are weighed again.
    awaited_bytes: usize,
    /// Whether a search that is under way has stopped within junk.
    is_in_junk: bool,
    /// The length that the stream had when it last fell silent.
    pause_offset: Option<u64>,
}

impl Scanner {
    /// A scanner at the packet that starts at byte `offset`, with the stream's clock at `clock`.
    pub fn new(offset: u64, clock: u64) -> Self {
        Self {
            state: State::Packet,
            origin: offset,
            position: 0,
            limit: Limit::at(0),
            checked_for_tail: 0,
            checked_for_holes: 0,
            checked_for_text: 0,
            clock,
            in_packet: false,
            packet_offset: offset,
            packet: PacketInfo::default(),
            resync: false,
            slack: 0,
            has_time: false,
            has_bit_fields: false,
            habits: Habits::NONE,
            believed_offset: None,
            awaited_bytes: 0,
            is_in_junk: false,
            pause_offset: None,
        }
    }

    /// Sets whether to search for a place to go on after damage, where none is known.
    pub fn set_resync(&mut self, resync: bool) {
        self.resync = resync;
    }

    /// Notes that the stream has fallen silent after `len` bytes. What waits for later bytes to bear it out is then
    /// judged without them.
    pub fn note_pause(&mut self, len: u64) {
        self.pause_offset = Some(len);
    }

    /// Whether the scanner, which is starved, has seen bytes that are no whole event or packet yet. Gives their offset.
    pub fn unfinished_offset(&self, window: &Window) -> Option<u64> {
        let start = self.origin + self.position.div_ceil(8);
        let has_data = window.from(start).iter().any(|&byte| byte != 0);
        let promises_more = self.in_packet
            && self.packet.content_size.is_some()
            && self.content_end() > Some(self.position);
        match self.state {
            State::Packet | State::Events => (has_data || promises_more).then(|| self.offset()),
            State::Search(error) => Some(error.offset),
            State::Closing
            | State::ClosingLast
            | State::Zeros(_)
            | State::Leaving(_)
            | State::Done => None,
        }
    }

    /// The first stream offset that the scanner still needs.
    pub fn origin(&self) -> u64 {
        self.origin - self.slack
    }

    /// The stream's clock.
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// Sets the stream's clock, between packets. A packet of another stream must leave it as it was.
    pub fn set_clock(&mut self, clock: u64) {
        self.clock = clock;
    }

    /// The latest packet.
    pub fn packet(&self) -> &PacketInfo {
        &self.packet
    }

    /// The stream offset of the latest packet.
    #[inline]
    pub fn packet_offset(&self) -> u64 {
        self.packet_offset
    }

    /// The bytes of the header and context, right after [`Item::PacketBegin`].
    pub fn preamble<'a>(&self, window: &Window<'a>) -> &'a [u8] {
        window
            .from(self.packet_offset)
            .get(..self.packet.events_start.div_ceil(8) as usize)
            .unwrap_or_default()
    }

    /// The bytes that the positions in frames refer to, after [`Item::Events`].
    pub fn content<'a>(&self, window: &Window<'a>) -> &'a [u8] {
        let bytes = window.from(self.origin);
        let mut len = self.limit.position.div_ceil(8);
        if self.limit.watches_for_text() {
            len += Limit::LOOKAHEAD_BYTES;
        }
        bytes.get(..len as usize).unwrap_or(bytes)
    }

    /// Leaves the rest of the current packet unread.
    pub fn skip_packet(&mut self) {
        self.state = State::Closing;
        self.limit.position = 0;
    }

    /// Takes in a later state of the open packet, whose writer has added events since it was first seen.
    pub fn update_packet(&mut self, packet: PacketInfo) {
        self.packet = packet;
    }

    /// Frames the next event, if nothing else comes first. This is the hot path: all else is for [`Self::advance`].
    #[inline(always)]
    pub fn event<T>(
        &mut self,
        content: &[u8],
        frame: impl FnOnce(&mut Cursor, &mut Progress) -> Result<T, Fault>,
    ) -> Option<T> {
        if self.position >= self.limit.position {
            return None;
        }
        let mut cursor = Cursor::new(content, self.position);
        let mut progress = Progress::new(self.clock);
        let frame = frame(&mut cursor, &mut progress).ok()?;
        if cursor.position() > self.limit.position || cursor.position() == self.position {
            return None;
        }
        if self.limit.is_before_suspect_bytes(&cursor) && cursor.position() > self.checked_for_holes
        {
            return None;
        }
        self.position = cursor.position();
        self.clock = progress.clock;
        Some(frame)
    }

    /// Has `frame` move past any number of whole events, none of which may end after the position of the limit that
    /// it is given, or [before suspect bytes](Limit::is_before_suspect_bytes).
    /// `bytes` start as [`Self::content`] does, and may go on after it.
    #[inline]
    pub fn events(&mut self, bytes: &[u8], frame: impl FnOnce(&mut Cursor, &mut Progress, Limit)) {
        let mut cursor = Cursor::new(bytes, self.position);
        let mut progress = Progress::new(self.clock);
        frame(&mut cursor, &mut progress, self.limit);
        self.position = cursor.position();
        self.clock = progress.clock;
    }

    /// Finds out what comes next.
    pub fn advance(&mut self, window: &Window, framer: &mut dyn Framer) -> Item {
        self.limit.position = 0;
        loop {
            let item = match self.state {
                State::Packet => self.begin_packet(window, framer),
                State::Events => self.find_event(window, framer),
                State::Closing => Some(self.end_packet()),
                State::ClosingLast => Some(self.end_last_packet()),
                State::Leaving(error) => Some(self.leave_packet(error)),
                State::Zeros(error) => self.pass_zeros(window, error),
                State::Search(error) => self.pass_damage(window, framer, error),
                State::Done => Some(Item::End),
            };
            match item {
                Some(Item::Starved) => {
                    // A step that found the window full may decide otherwise once there is room.
                    let tries_again = self.can_make_room(window, framer);
                    self.release_passed_bytes(framer);
                    if !tries_again {
                        return Item::Starved;
                    }
                }
                Some(item) => return item,
                None => {}
            }
        }
    }

    /// The stream offset of the byte that holds the position.
    fn offset(&self) -> u64 {
        self.origin + self.position / 8
    }

    /// An error at the position, of which it is not known yet how much it makes the scanner skip.
    fn error_here(&self, fault: Fault) -> ReadError {
        ReadError::new(self.offset(), fault, None)
    }

    /// The whole bytes before the position that the origin can pass, and stay aligned.
    fn passed_bytes(&self, framer: &dyn Framer) -> u64 {
        let alignment = u64::from(framer.format().alignment);
        self.position / 8 / alignment * alignment
    }

    /// Whether the window is full, but holds bytes that the scanner has passed.
    fn can_make_room(&self, window: &Window, framer: &dyn Framer) -> bool {
        window.is_full_from(self.origin) && self.passed_bytes(framer) > 0
    }

    fn release_passed_bytes(&mut self, framer: &dyn Framer) {
        let passed = self.passed_bytes(framer);
        self.origin += passed;
        self.position -= passed * 8;
        self.checked_for_tail = self.checked_for_tail.saturating_sub(passed * 8);
        self.checked_for_holes = self.checked_for_holes.saturating_sub(passed * 8);
    }

    /// Why no later window will reach the position `wanted`, which this one does not. `None` if one may.
    fn shortage(&self, window: &Window, wanted: u64) -> Option<Fault> {
        match window.end {
            Some(end) if window.ends_before(self.origin, wanted) => Some(Fault::Cut(end)),
            _ if window.is_full_from(self.origin) => Some(Fault::TooLarge),
            _ => None,
        }
    }
}
