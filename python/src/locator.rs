//! What `debug_info=True` adds to the events of an iterator.

use std::sync::Arc;

use tsdl_analysis::symbols::{Location, Symbols};
use tsdl_analysis::threads::Threads;
use tsdl_formats::Notice;
use tsdl_trace::{Error, Event, Message, Messages, Reach, Thread, ThreadTracker, Trace};

/// Where an event happened.
pub struct Findings {
    pub thread: Option<Arc<Thread>>,
    pub location: Option<Location>,
}

/// Follows all messages, selected or not. Those do not come with their threads, so it tells those too.
pub struct Locator {
    threads: Threads,
    symbols: Symbols,
}

impl Locator {
    /// The locator for one pass, if the options of `trace` ask for symbols.
    pub fn for_trace(trace: &Trace) -> Option<Self> {
        Symbols::for_trace(trace).map(|symbols| Self {
            threads: Threads::new(trace.recorded_streams()),
            symbols,
        })
    }

    pub fn messages(trace: &Trace) -> Messages {
        trace.all_messages(|_| Reach::FromStart)
    }

    pub fn follow_event(&mut self, event: &Event) -> Findings {
        let step = self.threads.follow_event(event);
        self.symbols.observe(event);
        Findings {
            thread: step
                .thread
                .map(|index| Arc::clone(self.threads.thread(index))),
            location: self.symbols.locate_event(event).cloned(),
        }
    }

    pub fn follow_message(&mut self, message: Result<&Message, &Error>) {
        self.threads.follow_message(message);
    }

    pub fn take_warnings(&mut self) -> Vec<Notice> {
        let texts = self.symbols.take_warnings();
        texts.into_iter().map(Notice::Suspicion).collect()
    }
}
