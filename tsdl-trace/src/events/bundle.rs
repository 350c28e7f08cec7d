//! Events on their way to another thread.

use std::rc::Rc;

use crate::events::batch::Batch;
use crate::events::event::Event;

/// Events in the order in which they were added. Unlike them, it can be sent to another thread. It copies no packet.
#[derive(Default)]
pub struct Bundle {
    batches: Vec<Batch>,
    /// For each event, the index of its batch and its own in that.
    order: Vec<(usize, usize)>,
}

impl Bundle {
    /// Adds an event.
    #[inline(always)]
    pub fn push(&mut self, event: &Event) {
        let Batch {
            view,
            place_in_bundle: place,
            ..
        } = &*event.batch;
        if !self
            .batches
            .get(place.get())
            .is_some_and(|kept| kept.view.content.is(&view.content))
        {
            self.add_batch(event);
        }
        let events = &mut self.batches[place.get()].events;
        self.order.push((place.get(), events.len()));
        events.push(*event.framed());
    }

    #[inline(never)]
    fn add_batch(&mut self, event: &Event) {
        event.batch.place_in_bundle.set(self.batches.len());
        // With many streams, a bundle takes few events from each.
        let room = (event.batch.events.len() - event.index)
            .min(1024 / (self.batches.len() + 1))
            .max(8);
        self.batches.push(Batch::new(
            event.batch.view.clone(),
            Vec::with_capacity(room),
        ));
    }

    /// The number of events.
    #[inline]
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
        self.order.into_iter().map(move |(batch, index)| Event {
            batch: Rc::clone(&batches[batch]),
            index,
        })
    }
}
