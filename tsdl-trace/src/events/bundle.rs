//! Events on their way to another thread.

use std::rc::Rc;
use std::sync::Arc;

use crate::events::batch::Batch;
use crate::events::event::Event;
use crate::events::thread::Thread;

/// Events in the order in which they were added. Unlike an [`Event`], a bundle can be sent to another thread.
///
/// It shares the bytes of the events, and copies no packet.
#[derive(Default)]
pub struct Bundle {
    /// A copy of each batch that events came from.
    batches: Vec<Batch>,
    order: Vec<Place>,
    /// The thread of each event, up to the last that has one.
    threads: Vec<Option<Arc<Thread>>>,
}

/// Where a bundle keeps an event. Narrow indexes halve what must cross to the other core.
struct Place {
    /// The index of the batch in the bundle.
    batch: u32,
    /// The index of the event in that batch.
    index: u32,
}

impl Bundle {
    /// Adds an event.
    #[inline(always)]
    pub fn push(&mut self, event: &Event) {
        let original = &*event.batch;
        let hinted = self.batches.get(original.place_in_bundle.get());
        if !hinted.is_some_and(|batch| Arc::ptr_eq(&batch.events, &original.events)) {
            self.add_batch(original);
        }
        if let Some(thread) = event.thread() {
            self.add_thread(thread);
        }
        self.order.push(Place {
            batch: original.place_in_bundle.get() as u32,
            index: event.index as u32,
        });
    }

    #[inline(never)]
    fn add_batch(&mut self, original: &Batch) {
        original.place_in_bundle.set(self.batches.len());
        let events = Arc::clone(&original.events);
        self.batches.push(Batch::new(original.view.clone(), events));
    }

    /// Notes the thread of the event that is added next.
    #[inline(never)]
    fn add_thread(&mut self, thread: &Arc<Thread>) {
        self.threads.resize(self.order.len(), None);
        self.threads.push(Some(Arc::clone(thread)));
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
        let batch = &self.batches[place.batch as usize];
        let framed = batch.events[place.index as usize];
        let alone = Batch::new(batch.view.clone(), Arc::new([framed]));
        if let Some(Some(thread)) = self.threads.get(index) {
            alone.set_thread(0, thread);
        }
        Some(Event {
            batch: Rc::new(alone),
            index: 0,
        })
    }

    /// The events, for this thread.
    pub fn into_events(self) -> impl Iterator<Item = Event> {
        for (place, thread) in self.order.iter().zip(&self.threads) {
            if let Some(thread) = thread {
                self.batches[place.batch as usize].set_thread(place.index as usize, thread);
            }
        }
        let batches: Vec<_> = self.batches.into_iter().map(Rc::new).collect();
        self.order.into_iter().map(move |place| Event {
            batch: Rc::clone(&batches[place.batch as usize]),
            index: place.index as usize,
        })
    }
}
