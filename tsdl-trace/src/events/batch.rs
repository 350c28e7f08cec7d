//! Framed events with the bytes that they lie in.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use crate::classes::converter::Converter;
use crate::events::content::Content;
use crate::events::packet::Packet;
use crate::events::thread::Thread;
use crate::framing::Framed;
use crate::options::TimeRange;

/// How much of a trace is read. Each reach includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reach {
    /// What the options select.
    Selected,
    /// Every event in the time range.
    Range,
    /// Every event and loss from the start of the trace to the end of the time range.
    FromStart,
}

/// The part of a packet that is in memory.
#[derive(Clone)]
pub(crate) struct View {
    pub packet: Packet,
    pub content: Content,
    /// The offset in the file from which positions count.
    pub offset: u64,
    /// The key of the stream class's first event class.
    pub first_key: usize,
    /// Whether the stream class has a clock.
    pub has_clock: bool,
    /// How the events get their time, if they have one.
    pub timing: Option<Timing>,
}

/// The clock that gives events their time.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// The index of the clock in its trace's metadata.
    pub clock: usize,
    pub converter: Converter,
}

impl View {
    /// The time of `event`, in nanoseconds from the origin of its clock.
    #[inline(always)]
    pub fn time(&self, event: &Framed) -> Option<i128> {
        let timing = self.timing.as_ref()?;
        Some(timing.converter.nanoseconds(event.mapped_cycles))
    }
}

/// Consecutive events of one stream, and the view that they lie in.
pub(crate) struct Batch {
    pub view: View,
    /// A bundle shares them.
    pub events: Arc<[Framed]>,
    /// The index of this view among the batches of the last bundle that took one of the events. It spares the bundle
    /// a search, but is only a hint: another bundle may have set it.
    pub place_in_bundle: Cell<usize>,
    /// For each event, whether the options select it. It is empty if they select all.
    pub selected: Vec<bool>,
    /// The thread of each event, once a tracker has told that of any.
    threads: OnceCell<Vec<OnceCell<Arc<Thread>>>>,
}

impl Batch {
    pub fn new(view: View, events: Arc<[Framed]>) -> Self {
        Self {
            view,
            events,
            place_in_bundle: Cell::new(0),
            selected: Vec::new(),
            threads: OnceCell::new(),
        }
    }

    /// A batch of `all` events up to the end of `range`, of which the options select only those in `selected`.
    pub fn with_unselected(
        view: View,
        mut all: Vec<Framed>,
        selected: &[Framed],
        range: TimeRange,
    ) -> Self {
        if all.len() == selected.len() {
            return Self::new(view, all.into());
        }
        all.retain(|event| view.time(event).is_none_or(|time| !range.ends_before(time)));
        let mut selected = selected.iter().peekable();
        let is_selected = |event: &Framed| {
            let found = selected.next_if(|next| next.header == event.header);
            found.is_some()
        };
        Self {
            selected: all.iter().map(is_selected).collect(),
            ..Self::new(view, all.into())
        }
    }

    /// The time of the event at `index`, if there is one and it has a time.
    #[inline(always)]
    pub fn time_at(&self, index: usize) -> Option<i128> {
        self.view.time(self.events.get(index)?)
    }

    /// The thread of the event at `index`, if it has been given one.
    #[inline]
    pub fn thread(&self, index: usize) -> Option<&Arc<Thread>> {
        self.threads.get()?.get(index)?.get()
    }

    /// Gives the event at `index` its thread.
    #[inline]
    pub fn set_thread(&self, index: usize, thread: &Arc<Thread>) {
        let no_threads = || vec![OnceCell::new(); self.events.len()];
        self.threads.get_or_init(no_threads)[index].get_or_init(|| Arc::clone(thread));
    }
}
