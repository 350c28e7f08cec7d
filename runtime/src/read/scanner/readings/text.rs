//! Whether bytes that frame as an event are console text, in a stream that is not known to have any damage.

use super::ways::{Gap, JUNK_COST, Way};
use super::{Candidate, MIN_RUN_EVENTS, Place, Readings, SPAN};
use crate::packet::console::SUSPECT_TEXT_BYTES;

/// By how much text must lead an event to be an error in a stream that is not known to have any.
const TEXT_MARGIN: i32 = 3;

/// By how much a short text must lead where events follow each other to the end of the span, as those of a sound stream do.
const UNBROKEN_TEXT_MARGIN: i32 = 10;

impl Readings<'_> {
    /// Whether the first bytes are text, though they frame as an event.
    pub fn starts_with_text(&self) -> bool {
        let as_text = self.best_way(self.first_fork(), |way| way.gap == Gap::Text);
        let as_event = self.best_way(self.first_fork(), |way| way.gap == Gap::None);
        // If the event leads to junk, the stream is damaged either way, and no sound one can be refused by mistake.
        let margin = if self.soon_fails_to_frame() {
            -JUNK_COST
        } else if usize::from(as_text.next) < SUSPECT_TEXT_BYTES && self.is_unbroken() {
            UNBROKEN_TEXT_MARGIN
        } else {
            TEXT_MARGIN
        };
        let leads = as_text.evidence >= as_event.evidence.saturating_add(margin);
        let adds_damage = self.is_unbroken() && self.has_junk_after(as_text);
        as_text.gap == Gap::Text && leads && !adds_damage && !self.is_unbroken_apart_from(as_text)
    }

    /// Whether the best reading after `way` has junk between two of its events.
    fn has_junk_after(&self, way: Way) -> bool {
        let event_after = |way: Way| self.event_at(usize::from(way.next));
        let mut events = core::iter::successors(event_after(way), |event| event_after(event.best));
        events.any(|event| event.best.gap == Gap::Junk && event_after(event.best).is_some())
    }

    /// Whether the events from the first byte on end in junk before they make a run.
    fn soon_fails_to_frame(&self) -> bool {
        let next = |event: &Candidate| self.event_at(event.end as usize);
        let mut run = core::iter::successors(self.event_at(0), next).take(MIN_RUN_EVENTS);
        let before_gap = run.find(|event| event.best.gap != Gap::None);
        before_gap.is_some_and(|event| {
            let next_place = self.places.get(event.end as usize);
            event.best.gap == Gap::Junk && matches!(next_place, Some(Place::NoEvent))
        })
    }

    /// Whether events follow each other from the first byte to the end of the span.
    fn is_unbroken(&self) -> bool {
        let next = |event: &Candidate| self.event_at(event.end as usize);
        let last = core::iter::successors(self.event_at(0), next).last();
        last.is_some_and(|last| last.end as usize >= self.len)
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
}
