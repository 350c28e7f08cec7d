//! Weighing all the ways to read the next bytes of a stream that has no packets to go by.
//!
//! That bytes frame as an event proves little: with a hundred classes and an id of one byte, any letter is an id. So a
//! *reading* is a row of events with gaps between them, where a gap is console text, zeros or junk. Each event adds
//! [evidence](super::habits) to its reading, and each gap takes some away. The best reading from each byte is found
//! once, from the last byte back. An event is believed if the readings that have it are far better than all others.

mod evidence;
mod pieces;
mod places;
mod resumption;
mod text;
mod ways;

use self::ways::{Gap, Way};
use super::habits::Habits;
use super::looks::Looks;
use crate::framing::Framer;
use crate::packet::console::leading_text;
use crate::value::Cursor;

/// How many bytes are weighed at once. Each takes 24 bytes of the stack.
pub(super) const SPAN: usize = 384;

/// It takes so many events with no junk between them to make a run.
const MIN_RUN_EVENTS: usize = 4;

/// What lies before the bytes that are weighed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Before {
    /// The stream's start.
    Nothing,
    /// An event that is believed, or text.
    Boundary,
    /// Junk, which may go on.
    Junk,
}

/// The bytes to weigh, and what is known of the stream before them.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    /// The bytes of the span, and any after it that its events may need.
    pub bytes: &'a [u8],
    pub before: Before,
    /// The stream's clock, and whether an event has set it.
    pub clock: u64,
    pub has_time: bool,
    pub habits: Habits,
    /// Whether an event may start at the first byte.
    pub allows_first_byte: bool,
    /// Whether to look for events after junk too. Without that, far fewer bytes are tried.
    pub looks_past_junk: bool,
}

/// What is framed at one byte.
#[derive(Clone, Copy)]
enum Place {
    /// No reading reaches the byte.
    Untried,
    NoEvent,
    /// An event that reaches past the bytes.
    Cut,
    Event(Candidate),
}

#[derive(Clone, Copy)]
struct Candidate {
    cycles: u64,
    end: u32,
    /// The size in bytes, as far as it fits.
    len: u8,
    looks: Looks,
    text_cost: u8,
    /// The best way on from the event, whose evidence includes that of the event itself.
    best: Way,
}

/// All readings of some bytes.
pub(super) struct Readings<'a> {
    question: Question<'a>,
    places: [Place; SPAN],
    /// The end of the span, or that of the bytes if they are fewer.
    len: usize,
    timestamp_bits: u32,
    /// Whether any event has moved the clock with a wide timestamp. If none has, text is the only clue to their places.
    has_wide_timestamp: bool,
    /// Whether the stream's habits have been learnt. Until then, no step of time counts against an event.
    knows_habits: bool,
    /// Whether more bytes could change the outcome.
    pub wants_more: bool,
    /// Whether an event ends within a byte. Readings cannot follow such a stream.
    pub has_bit_fields: bool,
}

impl<'a> Readings<'a> {
    pub fn weigh(question: Question<'a>, framer: &mut dyn Framer) -> Self {
        let mut readings = Self {
            question,
            places: [Place::Untried; SPAN],
            len: question.bytes.len().min(SPAN),
            timestamp_bits: framer.format().timestamp_bits,
            has_wide_timestamp: false,
            knows_habits: false,
            wants_more: false,
            has_bit_fields: false,
        };
        readings.frame_places(framer);
        readings.find_best_ways(framer);
        readings.learn_habits();
        readings.find_best_ways(framer);
        readings
    }

    /// Whether no junk comes soon after the byte `start`. Other bytes can spell a few events in a row, but hardly many.
    fn starts_run(&self, start: usize) -> bool {
        let next = |event: &Candidate| self.event_at(usize::from(event.best.next));
        let mut run = core::iter::successors(self.event_at(start), next).take(MIN_RUN_EVENTS);
        run.all(|event| event.best.gap != Gap::Junk)
    }

    fn event_at(&self, start: usize) -> Option<Candidate> {
        match self.places.get(start)? {
            Place::Event(event) => Some(*event),
            Place::Untried | Place::NoEvent | Place::Cut => None,
        }
    }

    /// Whether the best reading after `way` has the event at `start`.
    fn leads_to(&self, way: Way, start: usize) -> bool {
        let mut next = usize::from(way.next);
        while next < start
            && let Some(event) = self.event_at(next)
        {
            next = usize::from(event.best.next);
        }
        next == start
    }

    /// The text from the byte `start` on, within the span.
    fn text_at(&self, start: usize) -> &'a [u8] {
        leading_text(self.question.bytes.get(start..self.len).unwrap_or_default())
    }

    /// How many zeros there are from the byte `start` on, if they are enough for a hole or reach the end.
    fn zeros_at(&self, start: usize) -> usize {
        let rest = self.question.bytes.get(start..self.len).unwrap_or_default();
        let count = rest.iter().take_while(|&&byte| byte == 0).count();
        if count >= Cursor::ZERO_BYTES || count == rest.len() {
            count
        } else {
            0
        }
    }
}
