//! The walk through a stream's packets and events, and past its damage.
//!
//! The scanner does no input. It is shown a window of the stream and says when it needs a later one, so slices, files,
//! pipes and network streams all recover from damage in the same way.

use super::resync::{LOOKAHEAD_OVERLAP, Verdict};
use super::zeros::{Bytes, ZeroTail};
use super::{Cursor, Fault, Framer, Progress, ReadError, Window};
use crate::packet::PacketInfo;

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
    /// The packet's end is to be reported, and then perhaps the stream's.
    Closing {
        last: bool,
    },
    /// This is damage, unless only zeros follow: those are unused buffer.
    Zeros(ReadError),
    /// The packet's size cannot be trusted after this damage. Its end is to be reported, and the next searched for.
    Leaving(ReadError),
    /// The end of this damage is being searched for.
    Search(ReadError),
    Done,
}

/// The state of reading one stream.
#[derive(Clone, Debug)]
pub struct Scanner {
    state: State,
    /// The stream offset from which positions count. Within a packet, it is aligned as the packet's start is.
    pub(super) origin: u64,
    pub(super) position: u64,
    /// The position up to which [`Self::event`] may frame.
    limit: u64,
    pub(super) clock: u64,
    pub(super) in_packet: bool,
    packet_offset: u64,
    packet: PacketInfo,
    resync: bool,
    /// How many bytes before the origin a search may start: a packet that has lost bytes ends before it says.
    slack: u64,
}

impl Scanner {
    /// A scanner at the packet that starts at byte `offset`, with the stream's clock at `clock`.
    pub fn new(offset: u64, clock: u64) -> Self {
        Self {
            state: State::Packet,
            origin: offset,
            position: 0,
            limit: 0,
            clock,
            in_packet: false,
            packet_offset: offset,
            packet: PacketInfo::default(),
            resync: false,
            slack: 0,
        }
    }

    /// Sets whether to search for a place to go on after damage, where none is known.
    pub fn set_resync(&mut self, resync: bool) {
        self.resync = resync;
    }

    /// The first stream offset that the scanner still needs.
    pub fn origin(&self) -> u64 {
        self.origin - self.slack
    }

    /// The stream's clock.
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// The latest packet.
    pub fn packet(&self) -> &PacketInfo {
        &self.packet
    }

    /// The stream offset of the latest packet.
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
        window
            .from(self.origin)
            .get(..self.limit.div_ceil(8) as usize)
            .unwrap_or_default()
    }

    /// Leaves the rest of the current packet unread.
    pub fn skip_packet(&mut self) {
        (self.state, self.limit) = (State::Closing { last: false }, 0);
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
        if self.position >= self.limit {
            return None;
        }
        let (mut cursor, mut progress) = (
            Cursor::new(content, self.position),
            Progress::new(self.clock),
        );
        let frame = frame(&mut cursor, &mut progress).ok()?;
        if cursor.position() > self.limit || cursor.position() == self.position {
            return None;
        }
        (self.position, self.clock) = (cursor.position(), progress.clock);
        Some(frame)
    }

    /// Has `frame` move past any number of whole events, none of which may end after the position that it is given.
    /// `bytes` start as [`Self::content`] does, and may go on after it.
    #[inline]
    pub fn events(&mut self, bytes: &[u8], frame: impl FnOnce(&mut Cursor, &mut Progress, u64)) {
        let (mut cursor, mut progress) =
            (Cursor::new(bytes, self.position), Progress::new(self.clock));
        frame(&mut cursor, &mut progress, self.limit);
        (self.position, self.clock) = (cursor.position(), progress.clock);
    }

    /// Finds out what comes next.
    pub fn advance(&mut self, window: &Window, framer: &mut dyn Framer) -> Item {
        self.limit = 0;
        loop {
            let item = match self.state {
                State::Packet => self.begin_packet(window, framer),
                State::Events => self.find_event(window, framer),
                State::Closing { last } => Some(self.end_packet(last)),
                State::Leaving(error) => Some(self.leave_packet(error)),
                State::Zeros(error) => self.pass_zeros(window, error),
                State::Search(error) => Some(self.pass_damage(window, framer, error)),
                State::Done => Some(Item::End),
            };
            match item {
                Some(Item::Starved)
                    if self.can_release(framer) && window.is_full_from(self.origin) =>
                {
                    self.release(framer);
                }
                Some(Item::Starved) => {
                    self.release(framer);
                    return Item::Starved;
                }
                Some(item) => return item,
                None => {}
            }
        }
    }

    /// The whole bytes before the position that the origin can pass, and stay aligned.
    fn passed_bytes(&self, framer: &dyn Framer) -> u64 {
        self.position / 8 / u64::from(framer.format().alignment)
            * u64::from(framer.format().alignment)
    }

    fn can_release(&self, framer: &dyn Framer) -> bool {
        self.passed_bytes(framer) > 0
    }

    fn release(&mut self, framer: &dyn Framer) {
        let passed = self.passed_bytes(framer);
        self.origin += passed;
        self.position -= passed * 8;
    }

    /// Frames the packet at the origin, and gives it with the clock after it.
    pub(super) fn try_packet(
        &self,
        window: &Window,
        framer: &mut dyn Framer,
    ) -> Verdict<(PacketInfo, u64)> {
        let (mut cursor, mut progress) = (
            Cursor::new(window.from(self.origin), 0),
            Progress::new(self.clock),
        );
        let mut info = PacketInfo::default();
        let framed = framer
            .packet(&mut cursor, &mut progress, &mut info)
            .and_then(|()| cursor.try_stay());
        match framed.and_then(|()| info.complete(cursor.position(), progress.clock)) {
            Ok(()) => Verdict::Sound((info, progress.clock)),
            Err(Fault::Overrun) => self.shortage(window, cursor.position()),
            Err(fault) => Verdict::Damaged(fault),
        }
    }

    /// What it means that the window ends before bit `wanted`.
    pub(super) fn shortage<T>(&self, window: &Window, wanted: u64) -> Verdict<T> {
        match window.end {
            Some(end) if window.ends_before(self.origin, wanted) => {
                Verdict::Damaged(Fault::Cut(end))
            }
            _ if window.is_full_from(self.origin) => Verdict::Damaged(Fault::TooLarge),
            _ => Verdict::Unknown,
        }
    }

    fn begin_packet(&mut self, window: &Window, framer: &mut dyn Framer) -> Option<Item> {
        if let Some(end) = window.end.filter(|&end| end <= self.origin) {
            self.state = State::Done;
            let lost_padding = ReadError {
                offset: self.packet_offset,
                fault: Fault::Cut(end),
                skipped: Some(0),
            };
            return (end < self.origin).then_some(Item::Damage(lost_padding));
        }
        if window.from(self.origin).is_empty() {
            return Some(Item::Starved);
        }
        let slack = core::mem::take(&mut self.slack);
        (self.packet, self.clock) = match self.try_packet(window, framer) {
            Verdict::Sound(packet) => packet,
            Verdict::Unknown => {
                self.slack = if window.is_full_from(self.origin - slack) {
                    0
                } else {
                    slack
                };
                return Some(Item::Starved);
            }
            Verdict::Damaged(fault)
                if slack > 0 && window.from(self.origin).iter().any(|&byte| byte != 0) =>
            {
                self.state = State::Search(ReadError {
                    offset: self.origin,
                    fault,
                    skipped: None,
                });
                self.origin -= slack;
                return None;
            }
            Verdict::Damaged(fault) => {
                self.state = State::Zeros(ReadError {
                    offset: self.origin,
                    fault,
                    skipped: None,
                });
                return None;
            }
        };
        self.packet_offset = self.origin;
        if let Some(fault) = self.packet.unreadable {
            self.end_packet(false);
            let skipped = self.packet.size_in_bytes();
            return Some(Item::Damage(ReadError {
                offset: self.packet_offset,
                fault,
                skipped,
            }));
        }
        (self.state, self.in_packet, self.position) =
            (State::Events, true, self.packet.events_start);
        Some(Item::PacketBegin)
    }

    /// The position at which the current packet says that its content ends.
    pub(super) fn content_end(&self) -> Option<u64> {
        let bits = self.packet.content_bits().filter(|_| self.in_packet)?;
        Some(bits.saturating_sub((self.origin - self.packet_offset) * 8))
    }

    fn find_event(&mut self, window: &Window, framer: &mut dyn Framer) -> Option<Item> {
        let content_end = self.content_end();
        if content_end.map_or(window.ends_before(self.origin, self.position + 1), |end| {
            self.position >= end
        }) {
            return Some(self.end_content(window, framer));
        }
        let bytes = window.from(self.origin);
        let limit = content_end.unwrap_or(u64::MAX).min(bytes.len() as u64 * 8);
        let mut cursor = Cursor::new(&bytes[..limit.div_ceil(8) as usize], self.position);
        let framed = if self.position < limit {
            framer
                .event(&mut cursor, &mut Progress::new(self.clock))
                .map(drop)
        } else {
            cursor.skip(1);
            Err(Fault::Overrun)
        };
        let fault = match framed {
            _ if content_end.is_some_and(|end| cursor.position() > end) => Fault::Overrun,
            _ if cursor.position() > limit => {
                if self.can_release(framer) && window.is_full_from(self.origin) {
                    return Some(Item::Starved);
                }
                match self.shortage::<()>(window, cursor.position()) {
                    Verdict::Damaged(fault) => fault,
                    _ => return Some(Item::Starved),
                }
            }
            Ok(()) if cursor.position() == self.position => Fault::EmptyEvent,
            Ok(()) => {
                let is_open = content_end != Some(limit)
                    && !window.ends_before(self.origin, limit + 1)
                    && !window.is_full_from(self.origin);
                let zeros = ZeroTail::find(cursor.bytes(), self.position, is_open, framer);
                match self.judge_event(&zeros, cursor.position(), framer) {
                    Bytes::Data => {
                        // The hot path stops before the zeros, unless they have proved to be events.
                        let is_among_zeros = self.position >= zeros.start;
                        self.limit = if is_among_zeros {
                            limit
                        } else {
                            zeros.start.clamp(cursor.position(), limit)
                        };
                        return Some(Item::Events);
                    }
                    Bytes::Undecided => return Some(Item::Starved),
                    Bytes::Zeros => Fault::Zeroed,
                }
            }
            Err(fault) => fault,
        };
        let error = ReadError {
            offset: self.origin + self.position / 8,
            fault,
            skipped: None,
        };
        // The last event's bits may end within a byte. Packet and file sizes cannot tell, but a content size can.
        let spare_bits = |end: u64| self.position + 8 > end;
        let stream_end = window.end.map(|end| end.saturating_sub(self.origin) * 8);
        if self.packet.content_size.is_some() && self.can_search(framer) {
            self.state = State::Leaving(error);
            None
        } else if self.packet.content_size.is_some()
            || (content_end.is_some() && matches!(fault, Fault::Cut(_)))
        {
            Some(self.report(window, error))
        } else if content_end.or(stream_end).is_some_and(spare_bits) {
            Some(self.end_packet(false))
        } else {
            self.state = State::Zeros(error);
            None
        }
    }

    /// Whether the event from the position to `end` was really recorded.
    fn judge_event(&self, zeros: &ZeroTail, end: u64, framer: &mut dyn Framer) -> Bytes {
        // Where a packet has lost part of its content, an event that reaches into the zeros may have lost values.
        let reaches_into_zeros = self.position < zeros.start && zeros.start < end;
        if reaches_into_zeros
            && self.packet.content_size.is_some()
            && zeros.judge(end, self.clock, framer) == Bytes::Zeros
        {
            return Bytes::Zeros;
        }
        zeros.judge(self.position, self.clock, framer)
    }

    fn can_search(&self, framer: &dyn Framer) -> bool {
        self.resync && framer.format().has_magic
    }

    /// Ends a packet whose events were all sound.
    fn end_content(&mut self, window: &Window, framer: &dyn Framer) -> Item {
        let Some(size) = self
            .packet
            .size_in_bytes()
            .filter(|_| self.can_search(framer))
        else {
            return self.end_packet(false);
        };
        let next = self.packet_offset.saturating_add(size);
        if let Some(end) = window.end.filter(|&end| end < next) {
            let offset = self.origin + self.position / 8;
            return self.leave_packet(ReadError {
                offset,
                fault: Fault::Cut(end),
                skipped: None,
            });
        }
        let kept = next.saturating_sub(self.origin.max(self.packet_offset + 1));
        self.slack = kept.min(LOOKAHEAD_OVERLAP).min(window.capacity as u64 / 4);
        self.end_packet(false)
    }

    fn leave_packet(&mut self, error: ReadError) -> Item {
        self.origin = (self.origin + (self.position / 8).saturating_sub(LOOKAHEAD_OVERLAP))
            .max(self.packet_offset + 1);
        (self.state, self.in_packet, self.position) = (State::Search(error), false, 0);
        Item::PacketEnd
    }

    fn end_packet(&mut self, last: bool) -> Item {
        (self.state, self.in_packet, self.position) = (State::Done, false, 0);
        if let Some(size) = self.packet.size_in_bytes().filter(|_| !last) {
            (self.state, self.origin) = (State::Packet, self.packet_offset.saturating_add(size));
        }
        Item::PacketEnd
    }

    /// Ends the stream, after its packet if one is open.
    fn stop(&mut self) {
        self.state = if self.in_packet {
            State::Closing { last: true }
        } else {
            State::Done
        };
    }

    fn pass_zeros(&mut self, window: &Window, error: ReadError) -> Option<Item> {
        let (bytes, content_end) = (window.from(self.origin), self.content_end());
        let len = content_end
            .map_or(u64::MAX, |end| end / 8)
            .min(bytes.len() as u64);
        let tail = bytes
            .get(self.position.div_ceil(8) as usize..len as usize)
            .unwrap_or_default();
        if tail.iter().any(|&byte| byte != 0) {
            if !self.resync || content_end.is_some() {
                return Some(self.report(window, error));
            }
            self.state = State::Search(error);
            self.step();
        } else if content_end == Some(len * 8) {
            self.state = State::Closing { last: false };
        } else if window.ends_before(self.origin, len * 8 + 1) {
            if content_end.is_some() {
                return Some(self.report(window, error));
            }
            self.stop();
        } else {
            // An event after the zeros may start with some of them.
            let kept = if self.resync {
                LOOKAHEAD_OVERLAP.min(window.capacity as u64 / 2)
            } else {
                0
            };
            self.position = self.position.max(len.saturating_sub(kept) * 8);
            return Some(Item::Starved);
        }
        None
    }

    /// Reports damage, and goes on at the next packet if its place is known.
    fn report(&mut self, window: &Window, mut error: ReadError) -> Item {
        let packet_end = self
            .content_end()
            .map(|end| self.origin.saturating_add(end.div_ceil(8)));
        match (window.end, packet_end) {
            (Some(end), _)
                if packet_end
                    .map_or(matches!(error.fault, Fault::Cut(_)), |packet| end < packet) =>
            {
                error.skipped = Some(end.saturating_sub(error.offset));
                self.stop();
            }
            (_, Some(packet_end)) => {
                error.skipped = Some(packet_end - error.offset);
                self.state = State::Closing { last: false };
            }
            _ => self.stop(),
        }
        Item::Damage(error)
    }

    fn pass_damage(&mut self, window: &Window, framer: &mut dyn Framer, error: ReadError) -> Item {
        match self.search(window, framer) {
            Verdict::Unknown => return Item::Starved,
            Verdict::Sound(()) => {
                self.state = if self.in_packet {
                    State::Events
                } else {
                    State::Packet
                }
            }
            Verdict::Damaged(_) => self.stop(),
        }
        let reached = (self.origin + self.position / 8).min(window.end.unwrap_or(u64::MAX));
        Item::Damage(ReadError {
            skipped: Some(reached.saturating_sub(error.offset)),
            ..error
        })
    }
}
