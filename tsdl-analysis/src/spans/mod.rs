//! Spans: the times between the events that begin and end something, and between a thread's wakeup and its run.
//!
//! [`Spans`] follows a trace message by message. `tsdl_formats::spans` has the loop around it.

mod block;
mod boundary;
mod doubts;
mod durations;
mod edges;
mod evidence;
mod keys;
mod naming;
mod open;
mod pairing;
mod rule;
mod sample;
mod scout;
mod span;
mod syscalls;
mod wakeups;
mod words;

use tsdl_metadata::Report;
use tsdl_trace::{
    Class, Error, ErrorKind, Event, Message, Messages, Reach, ThreadTracker, Trace, TraceInfo,
};

use self::boundary::Occasion;
pub use self::durations::Durations;
use self::edges::{Edge, EdgeFinder};
use self::naming::Names;
use self::pairing::Pairing;
pub use self::rule::{InvalidRule, SpanOptions, SpanRule};
use self::scout::Scout;
pub use self::span::{Change, Lane, Span, SpanId};
use self::wakeups::Wakeups;
use crate::dense_map::DenseMap;
use crate::fields::{Member, PAYLOAD};
use crate::threads::{Action, Gap, HostIndex, Step, Threads, can_tell_wakeups};
use crate::tracer::Tracer;

/// Finds the spans of a trace.
///
/// It pairs all events, selected or not, so that no option can give an end to the wrong begin. A span is reported if the
/// options select the classes of both its events and either event itself, and if it begins in the time range.
pub struct Spans<'t> {
    trace: &'t Trace,
    selected_from: Option<i128>,
    threads: Threads,
    finder: EdgeFinder,
    /// It starts with the first event that has a field to be judged.
    scout: Option<Scout>,
    /// By the key of the class.
    classes: DenseMap<ClassPlan>,
    pairing: Pairing,
    wakeups: Option<Wakeups>,
}

/// What the events of one class mean for spans.
struct ClassPlan {
    edges: Vec<Edge>,
    tracer: Tracer,
    registration: Option<Registration>,
}

/// The fields in which ROS 2 gives the symbol of a callback.
struct Registration {
    address: Member,
    symbol: Member,
}

impl Registration {
    fn of(class: Class) -> Option<Self> {
        class.name().ends_with("callback_register").then(|| Self {
            address: Member::integer(class, PAYLOAD, &["callback"]),
            symbol: Member::text(class, PAYLOAD, &["symbol"]),
        })
    }
}

impl<'t> Spans<'t> {
    /// Prepares to find in `trace` the spans that `options` ask for.
    ///
    /// # Errors
    /// If a recorded trace lacks an event or a field that they need.
    pub fn new(trace: &'t Trace, options: &SpanOptions) -> Result<Self, Error> {
        if trace.size().is_some() {
            check(trace, options).map_err(ErrorKind::Selection)?;
        }
        let follows_names = options.rules.is_empty() && !options.wants_wakeups;
        let new_wakeups = || Wakeups::new(trace.thread_selection().clone());
        Ok(Self {
            trace,
            selected_from: trace.selected_from(),
            threads: Threads::new(trace.recorded_streams()),
            finder: EdgeFinder::new(options.rules.clone(), follows_names),
            scout: None,
            classes: DenseMap::default(),
            pairing: Pairing::new(Names::new(trace)),
            wakeups: options.wants_wakeups.then(new_wakeups),
        })
    }

    /// The messages to follow, of which the options may not select all.
    pub fn messages(&self) -> Messages {
        self.trace.all_messages(|_| Reach::FromStart)
    }

    /// Whether the event lies in the time range.
    #[inline]
    pub fn is_in_range(&self, event: &Event) -> bool {
        self.selected_from.is_none()
            || event
                .time()
                .is_none_or(|time| Some(time) >= self.selected_from)
    }

    /// Takes the next event, with the `time` that spans give it. That is its own, unless the caller has another axis.
    #[inline]
    pub fn follow_event(&mut self, event: &Event, time: i128) -> Step {
        let step = self.threads.follow_event(event);
        self.pairing.names.observe(event);
        let is_in_range = self.is_in_range(event);
        let plan = self.classes.get(event.class_key(), || ClassPlan {
            edges: judged_edges(self.trace, event.class(), &mut self.finder, &mut self.scout),
            tracer: Tracer::of(event.trace()),
            registration: Registration::of(event.class()),
        });
        let is_of_interest = !plan.edges.is_empty() || plan.registration.is_some();
        if !is_of_interest && step.action.is_none() && step.gap.is_none() {
            return step;
        }
        let occasion = Occasion {
            event,
            time,
            step: &step,
            threads: &self.threads,
            tracer: plan.tracer,
            is_in_range,
            is_selected: self.trace.selects(event),
        };
        for edge in &plan.edges {
            self.pairing.apply(edge, &occasion);
        }
        if let Some(Registration { address, symbol }) = &plan.registration
            && let (Some(address), Some(symbol)) = (address.number(event), symbol.bytes(event))
        {
            self.pairing
                .names
                .register(occasion.process(), address, symbol);
        }
        if let (Some(wakeups), Some(action)) = (&mut self.wakeups, step.action) {
            wakeups.apply(action, &occasion, &mut self.pairing);
        }
        // Only LTTng's kernel events owe their threads to the switches.
        if let Some(Action::Switch {
            displaced: Some(thread),
            ..
        }) = step.action
            && plan.tracer == Tracer::LttngKernel
        {
            self.pairing.doubts.add_gap_of(thread);
        }
        if let Some(gap) = step.gap {
            self.pairing.doubts.add_gap(gap);
        }
        step
    }

    /// Takes a message that is no event, or an error, and gives the gap that it stands for.
    pub fn follow_message(&mut self, message: Result<&Message, &Error>) -> Option<Gap> {
        let gap = self.threads.follow_message(message)?;
        self.pairing.doubts.add_gap(gap);
        if gap == Gap::OtherClock {
            self.finish();
        }
        Some(gap)
    }

    /// Ends the spans that are still open, with no duration.
    pub fn finish(&mut self) {
        self.pairing.abandon_all(&self.threads);
        if let Some(wakeups) = &mut self.wakeups {
            wakeups.abandon_all(&self.threads, &mut self.pairing);
        }
    }

    /// Whether anything has happened to spans since their changes were last taken.
    #[inline]
    pub fn has_changes(&self) -> bool {
        !self.pairing.changes.is_empty()
    }

    /// Takes what has happened to spans since the last call, and gives the threads too. A wakeup is only ever over.
    #[inline]
    pub fn take_changes(&mut self) -> (std::vec::Drain<'_, Change>, &Threads) {
        (self.pairing.changes.drain(..), &self.threads)
    }

    /// The threads, as of the last message.
    #[inline]
    pub fn threads(&self) -> &Threads {
        &self.threads
    }

    /// The host that `trace` comes from.
    pub fn host_of_trace(&mut self, trace: &TraceInfo) -> HostIndex {
        self.threads.host_of_trace(trace)
    }

    /// Takes the warnings that say why functions have no symbols.
    pub fn take_symbol_warnings(&mut self) -> Vec<String> {
        self.pairing.names.take_warnings()
    }

    /// How many selected events would have begun a span, had their thread been known.
    pub fn threadless_count(&self) -> u64 {
        self.pairing.threadless_count
    }
}

/// The edges of `class`. If `trace` can be read ahead, their measures and fields of unknown meaning are judged on a sample.
#[cold]
fn judged_edges(
    trace: &Trace,
    class: Class,
    finder: &mut EdgeFinder,
    scout: &mut Option<Scout>,
) -> Vec<Edge> {
    let mut edges = finder.edges_of(class);
    for edge in &mut edges {
        if edge.keys.needs_sample() && trace.size().is_some() {
            let scout = scout.get_or_insert_with(|| Scout::new(trace));
            edge.keys = edge.keys.judged(class, scout.sample(edge, finder));
        }
    }
    edges
}

/// Whether the names of the events of `trace` suggest any span. Those of a live or followed trace always may.
pub fn can_have_spans(trace: &Trace) -> bool {
    let mut finder = EdgeFinder::new(Vec::new(), true);
    let mut classes = trace.traces().flat_map(TraceInfo::classes);
    trace.size().is_none()
        || classes.any(|class| finder.edges_of(class).iter().any(|edge| edge.is_wanted))
}

fn check(trace: &Trace, options: &SpanOptions) -> Result<(), Report> {
    if options.wants_wakeups && !can_tell_wakeups(trace) {
        return Err(Report::error(
            "this trace lacks the events that tell how long threads wait to run",
            "record `sched_switch`, and `sched_waking` or `sched_wakeup`",
        ));
    }
    options.rules.iter().try_for_each(|rule| rule.check(trace))
}
