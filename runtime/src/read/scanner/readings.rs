//! Weighing all the ways to read the next bytes of a stream that has no packets to go by.
//!
//! That bytes frame as an event proves little: with a hundred classes and an id of one byte, any letter is an id. So a
//! *reading* is a row of events with gaps between them, where a gap is console text, zeros or junk. Each event adds
//! [evidence](super::habits) to its reading, and each gap takes some away. The best reading from each byte is found
//! once, from the last byte back. An event is believed if the readings that have it are far better than all others.

mod resumption;

use super::habits::{Habits, STEP_BACK_EVIDENCE, is_long_step, keeps_rhythm, step_between};
use super::zeros::{FramedEvent, has_wide_timestamp, is_unlikely_event};
use crate::framing::{Framer, Progress};
use crate::packet::Fault;
use crate::packet::console::{MIN_TEXT_BYTES, is_text, leading_text};
use crate::value::Cursor;

/// How many bytes are weighed at once. Each takes 24 bytes of the stack.
pub(super) const SPAN: usize = 384;

/// What it takes from a reading, in bits, that it has a gap of each kind.
const LINE_COST: i32 = 6;
const PROMPT_COST: i32 = 8;
const UNFINISHED_TEXT_COST: i32 = 12;
const ZEROS_COST: i32 = 8;
const CUT_COST: i32 = 6;
const JUNK_COST: i32 = 16;
/// Junk is to be expected at the start, where a capture may have joined the stream within an event.
const JOIN_COST: i32 = 5;

/// What is left of a joined event is short, so junk at the start costs a bit more for each so many bytes.
const JOINED_BYTES_PER_BIT: usize = 24;

/// What it takes from an event that its timestamp reads as text, and what more if all of it reads as a line.
const TEXT_HEADER_COST: i32 = 7;
const TEXT_EVENT_COST: i32 = 7;

/// It takes so many events with no junk between them to make a run.
const MIN_RUN_EVENTS: usize = 4;

/// By how much text must lead an event to be an error in a stream that is not known to have any.
const TEXT_MARGIN: i32 = 3;

/// What it is worth that an event has the class of the next, where the stream's habits say less.
const REPEATED_CLASS_EVIDENCE: i32 = 5;

/// What it is worth, before the stream's habits are known, that a long step is as long as the next.
const REPEATED_STEP_EVIDENCE: i32 = 9;

/// What it is worth, before the stream's habits are known, that a step leaves the lowest byte of the time as it was.
const OUT_OF_STEP_EVIDENCE: i32 = -4;

/// Before the stream's habits are known, a step counts in full only up to this evidence.
const FULL_FIRST_STEP_EVIDENCE: i32 = 6;

/// The first events of the best reading are those in question, so they say nothing about the stream's habits.
const EVENTS_IN_QUESTION: usize = 2;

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
    class: u8,
    text_cost: u8,
    /// The best way on from the event, whose evidence includes that of the event itself.
    best: Way,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    Text,
    Zeros,
    Junk,
}

/// A gap, and the best reading after it.
#[derive(Clone, Copy)]
struct Way {
    evidence: i32,
    gap: Gap,
    /// The byte after the gap, which is at most [`SPAN`].
    next: u16,
}

impl Way {
    fn new(evidence: i32, gap: Gap, next: usize) -> Self {
        Self {
            evidence,
            gap,
            next: next.min(SPAN) as u16,
        }
    }

    fn or_better(self, other: Self) -> Self {
        if other.evidence > self.evidence {
            other
        } else {
            self
        }
    }
}

/// A byte from which several ways go on.
#[derive(Clone, Copy)]
struct Fork {
    start: usize,
    /// The time of the last event before it, if there is one.
    earlier: Option<u64>,
    before: Before,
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

    /// Whether the first bytes are text, though they frame as an event.
    pub fn starts_with_text(&self) -> bool {
        let as_text = self.best_way(self.first_fork(), |way| way.gap == Gap::Text);
        let as_event = self.best_way(self.first_fork(), |way| way.gap == Gap::None);
        // If the event leads to junk, the stream is damaged either way, and no sound one can be refused by mistake.
        let margin = if self.soon_fails_to_frame() {
            -JUNK_COST
        } else {
            TEXT_MARGIN
        };
        let leads = as_text.evidence >= as_event.evidence.saturating_add(margin);
        as_text.gap == Gap::Text && leads && !self.is_unbroken_apart_from(as_text)
    }

    /// Whether the events from the first byte on end in junk before they make a run.
    fn soon_fails_to_frame(&self) -> bool {
        let next = |event: &Candidate| self.event_at(event.end as usize);
        let mut run = core::iter::successors(self.event_at(0), next).take(MIN_RUN_EVENTS);
        run.any(|event| {
            let next_place = self.places.get(event.end as usize);
            event.best.gap == Gap::Junk && matches!(next_place, Some(Place::NoEvent))
        })
    }

    /// Whether no junk comes soon after the byte `start`. Other bytes can spell a few events in a row, but hardly many.
    fn starts_run(&self, start: usize) -> bool {
        let next = |event: &Candidate| self.event_at(usize::from(event.best.next));
        let mut run = core::iter::successors(self.event_at(start), next).take(MIN_RUN_EVENTS);
        run.all(|event| event.best.gap != Gap::Junk)
    }

    /// Whether events follow each other from the first byte to the span's end, and the reading after `rival` never
    /// joins them. That reading is then of the same events out of step, as equal events allow.
    fn is_unbroken_apart_from(&self, rival: Way) -> bool {
        let mut start = 0;
        while let Some(event) = self.event_at(start) {
            if self.leads_to(rival, start) {
                return false;
            }
            start = event.end as usize;
        }
        start >= SPAN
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

    /// Frames an event at each byte that a reading can reach.
    fn frame_places(&mut self, framer: &mut dyn Framer) {
        let mut is_reached = [self.question.looks_past_junk; SPAN];
        self.mark_reached(0, &mut is_reached);
        for start in 0..self.len {
            if !is_reached[start] {
                continue;
            }
            self.places[start] = self.frame(start, framer);
            if let Some(event) = self.event_at(start) {
                self.mark_reached(event.end as usize, &mut is_reached);
            }
        }
    }

    /// Marks the byte `start`, and those to which a gap of text or zeros leads from there.
    fn mark_reached(&self, start: usize, is_reached: &mut [bool; SPAN]) {
        let gap_len = self.text_at(start).len().max(self.zeros_at(start));
        for flag in is_reached.iter_mut().skip(start).take(gap_len + 1) {
            *flag = true;
        }
    }

    fn frame(&mut self, start: usize, framer: &mut dyn Framer) -> Place {
        let bytes = self.question.bytes;
        // Zeros would not move a clock that has not started, and so would pass for events.
        let clock = self.question.clock.max(u64::from(!self.question.has_time));
        let mut cursor = Cursor::new(bytes, start as u64 * 8);
        let mut progress = Progress::new(clock);
        let framed = framer.event(&mut cursor, &mut progress);
        if cursor.try_stay().is_err() || matches!(framed, Err(Fault::Overrun)) {
            self.wants_more = true;
            return Place::Cut;
        }
        let event = FramedEvent {
            start: start as u64 * 8,
            end: cursor.position(),
            clock_before: clock,
            clock_after: progress.clock,
        };
        let Ok(frame) = framed else {
            return Place::NoEvent;
        };
        if event.end == event.start || is_unlikely_event(bytes, event, framer) {
            return Place::NoEvent;
        }
        self.has_bit_fields |= !event.end.is_multiple_of(8);
        let end = event.end.div_ceil(8) as usize;
        // Without a wide timestamp, events may well be nothing but characters.
        let is_timed = has_wide_timestamp(framer) && progress.clock != clock;
        self.has_wide_timestamp |= is_timed;
        Place::Event(Candidate {
            cycles: progress.clock,
            end: end as u32,
            len: u8::try_from(end - start).unwrap_or(u8::MAX),
            class: frame.class as u8,
            text_cost: if is_timed {
                text_cost(&bytes[start..], end - start) as u8
            } else {
                0
            },
            best: Way::new(0, Gap::None, end),
        })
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

    /// Finds the best way on from each event, from the last one back.
    fn find_best_ways(&mut self, framer: &mut dyn Framer) {
        // For each byte, the start of the best reading among all that start there or later.
        let mut best_from = [SPAN as u16; SPAN + 2];
        for start in (0..self.len).rev() {
            best_from[start] = best_from[start + 1];
            let Some(mut event) = self.event_at(start) else {
                continue;
            };
            let end = event.end as usize;
            // If the event has lost bytes, the next one starts within it.
            let after_junk = usize::from(best_from[start + 1]);
            let evidence = self.evidence_at(after_junk, Some(event.cycles));
            let mut best = Way::new(evidence.unwrap_or(0) - JUNK_COST, Gap::Junk, after_junk);
            if end < self.len {
                let split_cost = self.split_text_cost(start, end);
                self.each_clean_way(end, Some(event.cycles), |mut way| {
                    if way.gap == Gap::Text {
                        way.evidence -= split_cost;
                    }
                    best = best.or_better(way);
                });
            } else if let Some(evidence) = self.evidence_past_span(event, framer) {
                best = best.or_better(Way::new(evidence, Gap::None, end));
            }
            best.evidence += self.own_evidence(event, best);
            event.best = best;
            self.places[start] = Place::Event(event);
            if best.evidence > self.worth(usize::from(best_from[start])) {
                best_from[start] = start as u16;
            }
        }
    }

    /// What it takes from text after the event from `start` to `end` that the event itself ends with characters.
    fn split_text_cost(&self, start: usize, end: usize) -> i32 {
        let last_bytes = self.question.bytes[start..end].iter().rev();
        let characters = last_bytes
            .take(MIN_TEXT_BYTES)
            .take_while(|byte| (b' '..=b'~').contains(byte));
        2 * characters.count() as i32
    }

    /// The evidence of the best reading from the event at `start`, or 0 past the last event.
    fn worth(&self, start: usize) -> i32 {
        self.event_at(start).map_or(0, |event| event.best.evidence)
    }

    /// The evidence of what follows an event that ends with the span or after it. `None` if that is junk.
    fn evidence_past_span(&mut self, event: Candidate, framer: &mut dyn Framer) -> Option<i32> {
        let end = event.end as usize;
        match self.frame(end, framer) {
            Place::Event(next) => Some(self.step_evidence(Some(event.cycles), next)),
            Place::Cut if end == self.question.bytes.len() => Some(0),
            Place::Cut => Some(-CUT_COST),
            Place::Untried | Place::NoEvent => {
                let rest = &self.question.bytes[end..];
                (is_text(rest) || rest.starts_with(&[0; 4])).then_some(-LINE_COST)
            }
        }
    }

    /// What `event` adds to the reading that goes on from it by `way`.
    fn own_evidence(&self, event: Candidate, way: Way) -> i32 {
        let mut class_evidence = self.question.habits.class_evidence(event.class);
        let next = self.event_at(usize::from(way.next));
        if way.gap != Gap::Junk && next.is_some_and(|next| next.class == event.class) {
            class_evidence = class_evidence.max(REPEATED_CLASS_EVIDENCE);
        }
        // To frame at all is worth little, but at first it is all there is to find a slow stream's events by.
        let framing_evidence = if self.knows_habits { 1 } else { 3 };
        framing_evidence + class_evidence - i32::from(event.text_cost)
    }

    /// The evidence of the step to `event` from one at the time `earlier`, if there is one.
    fn step_evidence(&self, earlier: Option<u64>, event: Candidate) -> i32 {
        let Some(earlier) = earlier else {
            return 0;
        };
        let step = step_between(earlier, event.cycles, self.timestamp_bits);
        let habits = &self.question.habits;
        let evidence = habits.step_evidence(step, self.timestamp_bits);
        if self.knows_habits || evidence <= STEP_BACK_EVIDENCE {
            evidence
        } else if step != 0 && step.is_multiple_of(256) {
            // Events that are read out of step have an id or a byte of a payload where the time's lowest byte belongs.
            OUT_OF_STEP_EVIDENCE
        } else if is_long_step(step, self.timestamp_bits) && self.is_repeated_after(event, step) {
            REPEATED_STEP_EVIDENCE
        } else {
            // Events of one size can also be read a byte early, and only their longer steps tell that reading apart.
            let excess = (evidence - FULL_FIRST_STEP_EVIDENCE).max(0);
            evidence.clamp(0, FULL_FIRST_STEP_EVIDENCE) + excess / 2
        }
    }

    /// Whether the best reading goes on from `event` with about the same `step`.
    fn is_repeated_after(&self, event: Candidate, step: u64) -> bool {
        self.event_at(usize::from(event.best.next))
            .map(|next| step_between(event.cycles, next.cycles, self.timestamp_bits))
            .is_some_and(|next_step| keeps_rhythm(next_step, step))
    }

    /// The evidence of going on at the byte `start`, after an event at the time `earlier`. `None` if nothing can.
    fn evidence_at(&self, start: usize, earlier: Option<u64>) -> Option<i32> {
        if start >= self.len {
            return Some(0);
        }
        match self.places[start] {
            Place::Event(event) => Some(self.step_evidence(earlier, event) + event.best.evidence),
            Place::Cut => Some(-CUT_COST),
            Place::Untried | Place::NoEvent => None,
        }
    }

    /// Calls `visit` with each way on from the byte `start` that has no junk.
    fn each_clean_way(&self, start: usize, earlier: Option<u64>, mut visit: impl FnMut(Way)) {
        let mut visit_gap = |gap: Gap, len: usize, cost: i32| {
            if let Some(evidence) = self.evidence_at(start + len, earlier) {
                visit(Way::new(evidence - cost, gap, start + len));
            }
        };
        visit_gap(Gap::None, 0, 0);
        // The next event's timestamp may start with characters or zeros, so the gap may end at any of them.
        let text = self.text_at(start);
        for len in 1..=text.len() {
            let cost = if start + len == SPAN {
                LINE_COST
            } else {
                text_gap_cost(&text[..len])
            };
            visit_gap(Gap::Text, len, cost);
        }
        for len in 1..=self.zeros_at(start) {
            let is_unused_buffer = start + len == self.len;
            visit_gap(
                Gap::Zeros,
                len,
                if is_unused_buffer { 0 } else { ZEROS_COST },
            );
        }
    }

    /// The first byte, as a place from which ways go on.
    fn first_fork(&self) -> Fork {
        let question = &self.question;
        let starts_with_gap =
            is_text(self.text_at(0)) || self.zeros_at(0) >= 2 * Cursor::ZERO_BYTES;
        Fork {
            start: 0,
            earlier: question.has_time.then_some(question.clock),
            before: match question.before {
                Before::Nothing if starts_with_gap => Before::Boundary,
                before => before,
            },
        }
    }

    /// The best of the ways on from `fork` that are `allowed`.
    fn best_way(&self, fork: Fork, allowed: impl Fn(Way) -> bool) -> Way {
        let mut best = Way::new(i32::MIN, Gap::Junk, SPAN);
        let mut visit = |way: Way| {
            let is_possible = way.next > 0 || self.question.allows_first_byte;
            if is_possible && way.evidence > best.evidence && allowed(way) {
                best = way;
            }
        };
        let mut first_after_junk = fork.start;
        if fork.before != Before::Junk {
            self.each_clean_way(fork.start, fork.earlier, &mut visit);
            first_after_junk += 1;
        }
        for next in first_after_junk.min(self.len)..=self.len {
            if let Some(evidence) = self.evidence_at(next, fork.earlier) {
                let cost = match fork.before {
                    Before::Nothing => JOIN_COST + (next / JOINED_BYTES_PER_BIT) as i32,
                    Before::Boundary => JUNK_COST,
                    Before::Junk => 0,
                };
                visit(Way::new(evidence - cost, Gap::Junk, next));
            }
        }
        best
    }

    /// Adds what the best reading so far shows to the stream's habits.
    ///
    /// Junk must not vouch for itself. So events with junk on both sides do not count, nor does a class that comes once.
    fn learn_habits(&mut self) {
        let mut way = self.best_way(self.first_fork(), |_| true);
        let mut habits = self.question.habits;
        let mut seen = Habits::NONE;
        let mut is_after_junk = way.gap == Gap::Junk && self.question.before != Before::Nothing;
        let mut earlier = None;
        let mut count = 0;
        while let Some(event) = self.event_at(usize::from(way.next)) {
            count += 1;
            if seen.has_class(event.class) {
                habits.note_class(event.class);
            }
            seen.note_class(event.class);
            if count > EVENTS_IN_QUESTION
                && let Some(earlier) = earlier
            {
                let step = step_between(earlier, event.cycles, self.timestamp_bits);
                habits.note_step(step, self.timestamp_bits);
            }
            earlier = Some(event.cycles);
            way = event.best;
            if way.gap == Gap::Junk {
                if is_after_junk {
                    habits = self.question.habits;
                }
                self.question.habits = habits;
                is_after_junk = true;
                earlier = None;
            }
        }
        self.question.habits = habits;
        self.knows_habits = true;
    }
}

/// What it takes from a reading that `text` is a gap in it.
fn text_gap_cost(text: &[u8]) -> i32 {
    // Each character of a short text makes it less likely to be chance.
    let missing_characters = MIN_TEXT_BYTES.saturating_sub(text.len());
    ending_cost(text) + missing_characters as i32
}

/// What it takes from a reading that a gap of `text` ends as it does.
fn ending_cost(text: &[u8]) -> i32 {
    match text {
        [.., b'\n'] => LINE_COST,
        [.., b' ' | b'\r'] | [.., b'[' | b'0'..=b'9', b'm' | b'J' | b'K'] => PROMPT_COST,
        _ => UNFINISHED_TEXT_COST,
    }
}

/// What it takes from the event of `len` bytes at the start of `bytes` that it looks like text.
fn text_cost(bytes: &[u8], len: usize) -> i32 {
    let seen = (len + MIN_TEXT_BYTES).min(SPAN).min(bytes.len());
    let text = leading_text(&bytes[..seen]);
    let ends_line = text.len() >= len && text_gap_cost(&text[..len]) <= PROMPT_COST;
    let is_within_text = text.len() == len + MIN_TEXT_BYTES;
    if text.len() < MIN_TEXT_BYTES && !text.starts_with(b"\r\n") {
        0
    } else if ends_line || is_within_text {
        TEXT_HEADER_COST + TEXT_EVENT_COST
    } else {
        TEXT_HEADER_COST
    }
}
