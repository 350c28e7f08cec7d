//! Events on their way to another thread.

use std::rc::Rc;

use crate::events::batch::Batch;
use crate::events::event::Event;

/// A bundle expects about so many events, of which each of its batches gets a share as its first capacity.
const EXPECTED_EVENTS: usize = 1024;
const MIN_BATCH_CAPACITY: usize = 8;

/// Events in the order in which they were added. Unlike an [`Event`], a bundle can be sent to another thread.
///
/// It shares the bytes of the events, and copies no packet.
#[derive(Default)]
pub struct Bundle {
    /// For each batch that events came from, a batch with the same view and only those events.
    batches: Vec<Batch>,
    order: Vec<Place>,
}

/// Where a bundle keeps an event.
struct Place {
    /// The index of the batch in the bundle.
    batch: usize,
    /// The index of the event in that batch.
    index: usize,
}

impl Bundle {
    /// Adds an event.
    #[inline(always)]
    pub fn push(&mut self, event: &Event) {
        self.push_without_thread(event);
        if let Some(thread) = event.thread() {
            self.batches[event.batch.place_in_bundle.get()].set_last_thread(thread);
        }
    }

    /// Adds an event, and leaves out its thread. Counting references to that from two cores is slow.
    #[inline(always)]
    pub fn push_without_thread(&mut self, event: &Event) {
        let original = &*event.batch;
        let hinted = self.batches.get(original.place_in_bundle.get());
        let has_batch = hinted.is_some_and(|batch| batch.view.content.is(&original.view.content));
        if !has_batch {
            self.add_batch(event);
        }
        let batch = original.place_in_bundle.get();
        let events = &mut self.batches[batch].events;
        self.order.push(Place {
            batch,
            index: events.len(),
        });
        events.push(*event.framed());
    }

    /// Adds an empty batch with the view of `event`.
    #[inline(never)]
    fn add_batch(&mut self, event: &Event) {
        let original = &*event.batch;
        original.place_in_bundle.set(self.batches.len());
        // With many streams, a bundle takes few events from each.
        let share = EXPECTED_EVENTS / (self.batches.len() + 1);
        let events_left = original.events.len() - event.index;
        let events = Vec::with_capacity(events_left.min(share).max(MIN_BATCH_CAPACITY));
        self.batches.push(Batch::new(original.view.clone(), events));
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

    /// The event at `index`, for this thread. To read them all, [`into_events`](Self::into_events) is faster.
    pub fn get(&self, index: usize) -> Option<Event> {
        let place = self.order.get(index)?;
        let batch = &self.batches[place.batch];
        let alone = Batch::new(batch.view.clone(), vec![batch.events[place.index]]);
        if let Some(thread) = batch.thread(place.index) {
            alone.set_thread(0, thread);
        }
        Some(Event {
            batch: Rc::new(alone),
            index: 0,
        })
    }

    /// The events, for this thread.
    pub fn into_events(self) -> impl Iterator<Item = Event> {
        let batches: Vec<_> = self.batches.into_iter().map(Rc::new).collect();
        self.order.into_iter().map(move |place| Event {
            batch: Rc::clone(&batches[place.batch]),
            index: place.index,
        })
    }
}
