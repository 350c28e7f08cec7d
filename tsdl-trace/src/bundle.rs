//! Events on their way to another thread.

use std::rc::Rc;
use std::sync::Arc;

use crate::batch::Batch;
use crate::event::Event;

/// Events in the order in which they were added. Unlike them, it can be sent to another thread. It copies no packet.
#[derive(Default)]
pub struct Bundle {
    batches: Vec<Batch>,
    /// For each event, the index of its batch and its own in that.
    order: Vec<(usize, usize)>,
}

impl Bundle {
    /// Adds an event.
    #[inline]
    pub fn push(&mut self, event: &Event) {
        let Batch { view, place_in_bundle: place, .. } = &*event.batch;
        let is_its_own = |Batch { view: kept, .. }: &Batch| {
            Arc::ptr_eq(&kept.buffer, &view.buffer) && kept.start == view.start && kept.packet.is(&view.packet)
        };
        if !self.batches.get(place.get()).is_some_and(is_its_own) {
            place.set(self.batches.len());
            self.batches.push(Batch::new(view.clone(), Vec::with_capacity(event.batch.events.len() - event.index)));
        }
        let events = &mut self.batches[place.get()].events;
        self.order.push((place.get(), events.len()));
        events.push(*event.framed());
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// The events, for this thread.
    pub fn into_events(self) -> impl Iterator<Item = Event> {
        let batches = Vec::from_iter(self.batches.into_iter().map(Rc::new));
        self.order.into_iter().map(move |(batch, index)| Event { batch: Rc::clone(&batches[batch]), index })
    }
}
