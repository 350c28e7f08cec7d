//! Shows the merged messages to whoever can tell their threads, and holds back those that are not selected.
//!
//! This crate does not know what events mean. `tsdl-analysis` has the [`ThreadTracker`].

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::{Halt, Merge};
use crate::classes::info::TraceInfo;
use crate::events::batch::Reach;
use crate::events::event::Event;
use crate::events::message::Message;
use crate::events::thread::{Thread, ThreadSelection};
use crate::options::TimeRange;
use crate::report::error::Error;
use crate::stream::StreamSource;

/// Tells the thread of each event from the messages before it, in merged order.
pub trait ThreadTracker {
    /// A tracker for one reading, which may read ahead in the `recorded` streams.
    fn new(recorded: &[StreamSource]) -> Self
    where
        Self: Sized;

    /// How much of `trace` the tracker must see, whatever the options select.
    fn reach(trace: &TraceInfo) -> Reach
    where
        Self: Sized;

    /// Takes the next event, and gives the thread that caused it.
    fn thread_of(&mut self, event: &Event) -> Option<&Arc<Thread>>;

    /// Takes a message that is no event, or an error.
    fn observe(&mut self, message: Result<&Message, &Error>);
}

/// A tracker, in its place between the merge and the caller.
pub(crate) struct Tracking {
    pub tracker: Box<dyn ThreadTracker>,
    pub selection: ThreadSelection,
    /// The selected ids that no event of this reading has had yet.
    pub unseen: ThreadSelection,
    /// The selected ids that no event of any reading has had yet.
    pub never_seen: Arc<Mutex<ThreadSelection>>,
    pub range: TimeRange,
    /// Whether the caller gets what is not selected too.
    pub admits_all: bool,
}

impl Tracking {
    /// The next selected event, if it is ready and nothing else comes first.
    #[cold]
    #[inline(never)]
    pub fn next_event(&mut self, merge: &mut Merge) -> Option<Event> {
        loop {
            let event = merge.next_event()?;
            if self.admit_event(&event) {
                return Some(event);
            }
        }
    }

    /// The next selected message, if one comes by `deadline`.
    pub fn next(
        &mut self,
        merge: &mut Merge,
        deadline: Option<Instant>,
    ) -> Result<Result<Message, Error>, Halt> {
        loop {
            let message = merge.next(deadline)?;
            if self.admit(message.as_ref()) {
                return Ok(message);
            }
            if let Some(event) = self.next_event(merge) {
                return Ok(Ok(Message::Event(event)));
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Err(Halt::Pending);
            }
        }
    }

    /// Shows `message` to the tracker, and says whether the caller gets it.
    fn admit(&mut self, message: Result<&Message, &Error>) -> bool {
        if let Ok(Message::Event(event)) = message {
            return self.admit_event(event);
        }
        self.tracker.observe(message);
        let last_moment = match message {
            Ok(Message::Loss(loss)) => loss.range.map(|[_, last]| last),
            Ok(Message::Inactivity(inactivity)) => Some(inactivity.until),
            _ => None,
        };
        self.admits_all || last_moment.is_none_or(|moment| !self.range.begins_after(moment.time))
    }

    /// Shows `event` to the tracker, and says whether the caller gets it. If so, the event gets its thread.
    #[inline]
    fn admit_event(&mut self, event: &Event) -> bool {
        let thread = self.tracker.thread_of(event);
        if let Some(thread) = thread
            && !self.unseen.is_empty()
            && self.unseen.includes(Some(thread))
        {
            self.unseen.remove(thread);
            let never_seen = self.never_seen.lock();
            never_seen
                .unwrap_or_else(PoisonError::into_inner)
                .remove(thread);
        }
        let is_selected = event.is_selected() && self.selection.includes(thread.map(Arc::as_ref));
        let is_admitted = is_selected || self.admits_all;
        if is_admitted && let Some(thread) = thread {
            event.batch.set_thread(event.index, thread);
        }
        is_admitted
    }
}
