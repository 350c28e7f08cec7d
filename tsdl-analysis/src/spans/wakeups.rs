//! The time from a thread's wakeup until it runs.

use std::sync::Arc;

use foldhash::HashMap;
use tsdl_trace::ThreadSelection;

use super::boundary::Occasion;
use super::doubts::Origin;
use super::pairing::Pairing;
use super::span::{Change, Lane, Span, SpanId};
use crate::threads::{Action, ThreadIndex, Threads};

/// The wakeup of a thread that has not run since.
struct Wakeup {
    id: SpanId,
    thread: ThreadIndex,
    time: i128,
    waker: Option<ThreadIndex>,
    origin: Origin,
    is_in_range: bool,
    /// Whether the options select either of its events so far, whatever their threads.
    is_selected: bool,
}

pub struct Wakeups {
    waiting: HashMap<ThreadIndex, Wakeup>,
    /// The threads whose wakeups are wanted. The events themselves belong to other threads.
    selection: ThreadSelection,
}

impl Wakeups {
    pub fn new(selection: ThreadSelection) -> Self {
        Self {
            waiting: HashMap::default(),
            selection,
        }
    }

    pub fn apply(&mut self, action: Action, occasion: &Occasion, pairing: &mut Pairing) {
        match action {
            Action::Wake(thread) => self.wake(thread, occasion, pairing),
            Action::Switch { previous, next, .. } => {
                // It turns out that this thread was running when it was woken, and so never waited.
                if let Some(previous) = previous {
                    self.waiting.remove(&previous);
                }
                if let Some(mut wakeup) = next.and_then(|next| self.waiting.remove(&next)) {
                    wakeup.is_selected |= occasion.event.is_selected();
                    let is_in_doubt = pairing.doubts.is_in_doubt(wakeup.origin, occasion.step);
                    let duration = u64::try_from(occasion.time - wakeup.time).ok();
                    self.report(
                        &wakeup,
                        duration.filter(|_| !is_in_doubt),
                        occasion.threads,
                        pairing,
                    );
                }
            }
            Action::Exit(_) => {}
        }
    }

    /// Reports the wakeups whose threads have not been seen to run.
    pub fn abandon_all(&mut self, threads: &Threads, pairing: &mut Pairing) {
        let mut wakeups: Vec<_> = std::mem::take(&mut self.waiting).into_values().collect();
        wakeups.sort_unstable_by_key(|wakeup| wakeup.id.serial);
        for wakeup in wakeups {
            self.report(&wakeup, None, threads, pairing);
        }
    }

    fn wake(&mut self, thread: ThreadIndex, occasion: &Occasion, pairing: &mut Pairing) {
        let Occasion { event, step, .. } = *occasion;
        // The kernel tells of one wakeup twice, with `sched_waking` and `sched_wakeup`. The wait begins at the first.
        if let Some(earlier) = self.waiting.get_mut(&thread)
            && !pairing.doubts.has_gap_since(earlier.origin)
        {
            earlier.is_selected |= event.is_selected();
            return;
        }
        let wakeup = Wakeup {
            id: pairing.next_id(Lane::Thread(thread)),
            thread,
            time: occasion.time,
            waker: step.thread,
            origin: pairing.doubts.origin(event, step, None),
            is_in_range: occasion.is_in_range,
            is_selected: event.is_selected(),
        };
        if let Some(earlier) = self.waiting.insert(thread, wakeup) {
            self.report(&earlier, None, occasion.threads, pairing);
        }
    }

    fn report(
        &self,
        wakeup: &Wakeup,
        duration: Option<u64>,
        threads: &Threads,
        pairing: &mut Pairing,
    ) {
        let thread = threads.thread(wakeup.thread);
        if !wakeup.is_in_range || !wakeup.is_selected || !self.selection.includes(Some(thread)) {
            return;
        }
        pairing.changes.push(Change::Over {
            id: wakeup.id,
            is_async: true,
            span: Span {
                name: thread
                    .name
                    .clone()
                    .unwrap_or_else(|| thread.to_string().into()),
                start: wakeup.time,
                duration,
                thread: Some(Arc::clone(thread)),
                waker: wakeup.waker.map(|waker| Arc::clone(threads.thread(waker))),
            },
        });
    }
}
