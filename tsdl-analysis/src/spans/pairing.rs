//! Gives each end its begin.

use std::sync::Arc;

use tsdl_trace::Event;

use super::doubts::Doubts;
use super::edges::{Discipline, Edge, Kind};
use super::evidence::Evidence;
use super::keys::Keys;
use super::naming::{Names, Process};
use super::open::{Key, OpenSpan, OpenSpans};
use super::span::{Change, Lane, Span, SpanId};
use super::words::Side;
use crate::dense_map::DenseMap;
use crate::threads::{Step, Threads};
use crate::tracer::Tracer;

/// How many spans of other threads with the same keys are compared, so that the time for an end is bounded.
const MAX_CANDIDATES: usize = 64;

/// An event, with all that is known of it.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub event: &'a Event,
    pub time: i128,
    pub step: &'a Step,
    pub threads: &'a Threads,
    pub tracer: Tracer,
    /// Whether the event lies in the time range.
    pub is_in_range: bool,
    /// Whether all the options select the event.
    pub is_selected: bool,
}

impl Occasion<'_> {
    pub fn process(&self) -> Process {
        Process {
            host: self.step.host,
            pid: self
                .step
                .thread
                .and_then(|thread| self.threads.thread(thread).pid),
        }
    }
}

/// How sure it is that the events of a lane are those of one line of execution.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Certainty {
    Sure,
    /// The lane has the events of several threads, so an end can only be placed while one span is open.
    Shared,
    /// The lane is a CPU that threads come to and leave unseen, so only keys can place an end.
    Unknown,
}

/// The begin that an end has found.
#[derive(Clone, Copy)]
struct Match {
    id: SpanId,
    is_by_key: bool,
}

#[derive(Default)]
pub struct Pairing {
    open: OpenSpans,
    /// By the kind.
    evidence: DenseMap<Evidence>,
    /// By the index of the trace: the lane that stands for all its threads, if its events name none.
    shared_lanes: DenseMap<Lane>,
    next_serial: u64,
    pub names: Names,
    pub doubts: Doubts,
    pub changes: Vec<Change>,
    /// How many selected begins were left out because their thread is not known.
    pub threadless_count: u64,
}

impl Pairing {
    pub fn new(names: Names) -> Self {
        Self {
            names,
            ..Self::default()
        }
    }

    /// Does what `edge` says of the event.
    pub fn apply(&mut self, edge: &Edge, occasion: Occasion) {
        if let Some((field, letter)) = &edge.condition
            && field.bytes(occasion.event) != Some(letter.as_bytes())
        {
            return;
        }
        let (lane, certainty) = self.lane_of(edge, occasion);
        let keys = edge.keys.read(occasion.event);
        let is_free = matches!(edge.discipline, Discipline::Free | Discipline::Async);
        let is_placed_by_keys = is_free && keys.iter().next().is_some();
        if certainty == Certainty::Unknown && !is_placed_by_keys {
            let is_missed = edge.side == Side::Begin && edge.is_wanted && occasion.is_selected;
            self.threadless_count += u64::from(is_missed);
            return;
        }
        match edge.side {
            Side::Begin => self.begin(edge, occasion, lane, keys),
            Side::End => self.end(edge, occasion, lane, certainty, keys),
            Side::Within => self.annotate(edge, occasion, lane, keys),
        }
    }

    /// Ends the spans that are open, as ones whose end the trace does not show.
    pub fn abandon_all(&mut self, threads: &Threads) {
        for span in self.open.take_all() {
            self.report(span, Ending::default(), threads);
        }
    }

    pub fn next_id(&mut self, lane: Lane) -> SpanId {
        self.next_serial += 1;
        SpanId {
            serial: self.next_serial,
            lane,
        }
    }

    fn lane_of(&mut self, edge: &Edge, occasion: Occasion) -> (Lane, Certainty) {
        let Step { thread, cpu, .. } = *occasion.step;
        if edge.discipline == Discipline::Interrupt {
            return (Lane::Interrupts(cpu), Certainty::Sure);
        }
        let has_tid = thread.is_some_and(|thread| occasion.threads.thread(thread).tid.is_some());
        let lane = thread.map_or(Lane::Cpu(cpu), Lane::Thread);
        match occasion.tracer {
            _ if has_tid => (lane, Certainty::Sure),
            Tracer::LttngKernel | Tracer::Perf => (lane, Certainty::Unknown),
            Tracer::LttngUser if thread.is_some() => (lane, Certainty::Shared),
            Tracer::LttngUser => {
                let trace = occasion.event.trace().index();
                (*self.shared_lanes.get(trace, || lane), Certainty::Shared)
            }
            Tracer::Ftrace | Tracer::Cpel | Tracer::Other => (lane, Certainty::Sure),
        }
    }

    fn begin(&mut self, edge: &Edge, occasion: Occasion, lane: Lane, keys: Keys) {
        if matches!(edge.discipline, Discipline::Syscall(_)) {
            self.abandon_later(edge.kind, lane, 0, occasion.threads);
        }
        if let Some(key) = keys.iter().next() {
            self.evidence(edge.kind).begin(key);
        }
        let id = self.next_id(lane);
        let is_wanted = edge.is_wanted && occasion.is_in_range;
        if is_wanted {
            self.changes.push(Change::Begun(id));
        }
        let Occasion { event, step, .. } = occasion;
        self.open.insert(OpenSpan {
            id,
            kind: edge.kind,
            discipline: edge.discipline,
            host: step.host,
            keys,
            number: edge.number.number(event),
            name: self.names.of(&edge.naming, event, occasion.process()),
            start: occasion.time,
            thread: step.thread,
            origin: self.doubts.origin(event, step, step.thread),
            is_wanted,
            is_begin_selected: occasion.is_selected,
            is_ambiguous: false,
        });
    }

    fn end(
        &mut self,
        edge: &Edge,
        occasion: Occasion,
        lane: Lane,
        certainty: Certainty,
        keys: Keys,
    ) {
        let Some(found) = self.find_begin(edge, occasion, lane, certainty, keys) else {
            return;
        };
        if edge.discipline == Discipline::Nested && certainty == Certainty::Sure {
            self.abandon_later(edge.kind, lane, found.id.serial, occasion.threads);
        }
        let Some(span) = self.open.remove(edge.kind, found.id) else {
            return;
        };
        if let Some(key) = span.keys.iter().next() {
            self.evidence(edge.kind).close(key);
        }

        let mut is_ambiguous = span.is_ambiguous && !found.is_by_key;
        if certainty == Certainty::Shared
            && !found.is_by_key
            && let Some(other) = self.open.latest(edge.kind, lane)
        {
            other.is_ambiguous = true;
            is_ambiguous = true;
        }
        let is_of_another = tells_of_another(edge, occasion.event, &span);
        let is_same_run = found.is_by_key
            && edge.keys.identifies_a_run
            && !self.evidence(edge.kind).has_repeated();
        let is_in_doubt = !is_same_run && self.doubts.is_in_doubt(span.origin, occasion.step);

        let mut ending = Ending::default();
        if !is_ambiguous && !is_of_another && !is_in_doubt {
            ending = Ending {
                duration: u64::try_from(occasion.time - span.start).ok(),
                is_selected: occasion.is_selected,
                is_elsewhere: lane != span.id.lane,
            };
        }
        self.report(span, ending, occasion.threads);
    }

    fn annotate(&mut self, edge: &Edge, occasion: Occasion, lane: Lane, keys: Keys) {
        if let Some(id) = self.find_by_keys(edge, occasion, lane, keys)
            && occasion.is_selected
            && self
                .open
                .get(edge.kind, id)
                .is_some_and(|span| span.is_wanted)
        {
            self.changes.push(Change::Annotated(id));
        }
    }

    /// The latest begin whose keys agree. One on `lane` is preferred.
    fn find_by_keys(
        &self,
        edge: &Edge,
        occasion: Occasion,
        lane: Lane,
        keys: Keys,
    ) -> Option<SpanId> {
        keys.iter().find_map(|hash| {
            let key = Key {
                hash,
                kind: edge.kind,
                host: occasion.step.host,
            };
            let own = self.open.latest_with(key, lane);
            own.or_else(|| self.find_elsewhere(key, edge, occasion))
        })
    }

    /// The begin whose keys agree or, if keys do not decide, the latest on `lane`.
    fn find_begin(
        &mut self,
        edge: &Edge,
        occasion: Occasion,
        lane: Lane,
        certainty: Certainty,
        keys: Keys,
    ) -> Option<Match> {
        // Keys that are only preferred may agree by chance, so they take no begin of another thread before one's own.
        let are_keys_weak = keys.required.is_none() && !edge.keys.has_unknown_fields();
        let prefers_own = are_keys_weak
            && certainty == Certainty::Sure
            && self.open.latest(edge.kind, lane).is_some();
        let agreeing = self.find_by_keys(edge, occasion, lane, keys);
        if let Some(id) = agreeing.filter(|id| id.lane == lane || !prefers_own) {
            self.evidence(edge.kind).agree();
            return Some(Match {
                id,
                is_by_key: true,
            });
        }
        if keys.required.is_some() || certainty == Certainty::Unknown {
            return None;
        }
        if edge.keys.has_unknown_fields() {
            let evidence = self.evidence(edge.kind);
            evidence.miss();
            if evidence.may_keys_identify() {
                return None;
            }
        }
        Some(Match {
            id: self.open.latest(edge.kind, lane)?.id,
            is_by_key: false,
        })
    }

    /// The latest begin with `key` on another lane. One of the same process is preferred.
    fn find_elsewhere(&self, key: Key, edge: &Edge, occasion: Occasion) -> Option<SpanId> {
        if !matches!(edge.discipline, Discipline::Free | Discipline::Async) {
            return None;
        }
        let pid = occasion.process().pid;
        let may_be_same_process = |id: &SpanId| match id.lane {
            Lane::Thread(thread) => {
                let other = occasion.threads.thread(thread).pid;
                pid.is_none() || other.is_none() || other == pid
            }
            Lane::Cpu(_) | Lane::Interrupts(_) => true,
        };
        // The kernel's addresses are the same in all processes.
        let can_cross = edge.keys.crosses_processes
            || edge.discipline == Discipline::Async
            || occasion.tracer.is_kernel();
        let candidates = self.open.all_with(key).take(MAX_CANDIDATES);
        candidates
            .filter(|id| can_cross || may_be_same_process(id))
            .max_by_key(|id| (may_be_same_process(id), id.serial))
    }

    /// Ends the spans of `kind` that began on `lane` after `serial`, as ones whose end the trace does not show.
    fn abandon_later(&mut self, kind: Kind, lane: Lane, serial: u64, threads: &Threads) {
        while let Some(id) = self.open.latest(kind, lane).map(|span| span.id)
            && id.serial > serial
            && let Some(span) = self.open.remove(kind, id)
        {
            self.report(span, Ending::default(), threads);
        }
    }

    fn evidence(&mut self, kind: Kind) -> &mut Evidence {
        self.evidence.get(kind.0, Evidence::default)
    }

    fn report(&mut self, span: OpenSpan, ending: Ending, threads: &Threads) {
        if !span.is_wanted {
            return;
        }
        if !span.is_begin_selected && !ending.is_selected {
            self.changes.push(Change::Dropped(span.id));
            return;
        }
        self.changes.push(Change::Over {
            id: span.id,
            is_async: ending.is_elsewhere || span.discipline == Discipline::Async,
            span: Span {
                name: span.name,
                start: span.start,
                duration: ending.duration,
                thread: span.thread.map(|thread| Arc::clone(threads.thread(thread))),
                waker: None,
            },
        });
    }
}

/// Whether `event`, which ends `span`, says that it ends another system call or interrupt.
fn tells_of_another(edge: &Edge, event: &Event, span: &OpenSpan) -> bool {
    if let (Discipline::Syscall(Some(entered)), Discipline::Syscall(Some(left))) =
        (span.discipline, edge.discipline)
    {
        return entered != left;
    }
    // The kernel gives the exit of `rt_sigreturn` the number -1.
    match (span.number, edge.number.number(event)) {
        (Some(entered), Some(left)) => entered != left && left != -1,
        _ => false,
    }
}

/// How a span has ended. By default, the trace does not show that.
#[derive(Default)]
struct Ending {
    duration: Option<u64>,
    /// Whether the options select the event that has ended it.
    is_selected: bool,
    /// Whether that event was on another lane than the begin.
    is_elsewhere: bool,
}
