//! Opens and closes spans, and decides which of them get a duration.

use std::sync::Arc;

use super::boundary::{Boundary, Certainty, Match, Occasion};
use super::doubts::Doubts;
use super::edges::{Discipline, Edge};
use super::evidence::Evidence;
use super::naming::Names;
use super::open::{OpenSpan, OpenSpans};
use super::span::{Change, Lane, Span, SpanId};
use super::words::Side;
use crate::dense_map::DenseMap;
use crate::threads::{Step, Threads};
use crate::tracer::Tracer;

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

/// How a span has ended. By default, the trace does not show that.
#[derive(Default)]
struct Ending {
    duration: Option<u64>,
    /// Whether the options select the event that has ended it.
    is_selected: bool,
    /// Whether that event was on another lane than the begin.
    is_elsewhere: bool,
}

impl Pairing {
    pub fn new(names: Names) -> Self {
        Self {
            names,
            ..Self::default()
        }
    }

    /// Does what `edge` says of the event.
    pub fn apply(&mut self, edge: &Edge, occasion: &Occasion) {
        if !edge.condition.holds_for(occasion.event) {
            return;
        }
        let (lane, certainty) = self.lane_of(edge, occasion);
        let boundary = Boundary {
            edge,
            occasion,
            lane,
            certainty,
            keys: edge.keys.read(occasion.event),
        };
        if !boundary.can_be_placed() {
            let is_missed = edge.side == Side::Begin && edge.is_wanted && occasion.is_selected;
            self.threadless_count += u64::from(is_missed);
            return;
        }
        match edge.side {
            Side::Begin => self.begin(&boundary),
            Side::End => self.end(&boundary),
            Side::Within => self.annotate(&boundary),
            Side::Cancel => self.cancel(&boundary),
        }
    }

    /// Ends the spans that are open, as ones whose end the trace does not show.
    pub fn abandon_all(&mut self, threads: &Threads) {
        for span in self.open.take_all() {
            self.report(span, Ending::default(), threads);
        }
    }

    #[inline]
    pub fn next_id(&mut self, lane: Lane) -> SpanId {
        self.next_serial += 1;
        SpanId {
            serial: self.next_serial,
            lane,
        }
    }

    fn lane_of(&mut self, edge: &Edge, occasion: &Occasion) -> (Lane, Certainty) {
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

    fn begin(&mut self, begin: &Boundary) {
        let Boundary { edge, occasion, .. } = *begin;
        if matches!(edge.discipline, Discipline::Syscall(_)) {
            self.abandon_later(begin, 0);
        }
        if edge.keys.identifies_a_run
            && let Some(key) = begin.keys.first()
        {
            self.evidence.get(edge.kind.0, Evidence::default).begin(key);
        }
        let id = self.next_id(begin.lane);
        let is_wanted = edge.is_wanted && occasion.is_in_range;
        if is_wanted {
            self.changes.push(Change::Begun(id));
        }
        let Occasion { event, step, .. } = *occasion;
        self.open.insert(OpenSpan {
            id,
            kind: edge.kind,
            discipline: edge.discipline,
            host: step.host,
            keys: begin.keys,
            number: edge.number.number(event),
            name: self.names.of(&edge.naming, event, occasion.process()),
            start: occasion.time,
            origin: self.doubts.origin(event, step, step.thread),
            is_wanted,
            is_begin_selected: occasion.is_selected,
            is_ambiguous: false,
        });
    }

    fn end(&mut self, end: &Boundary) {
        let Boundary { edge, occasion, .. } = *end;
        let evidence = self.evidence.get(edge.kind.0, Evidence::default);
        let Some(found) = end.find_begin(&self.open, evidence) else {
            return;
        };
        let span = self.open.remove(found.slot);
        let mut is_same_run = false;
        if edge.keys.identifies_a_run
            && let Some(key) = span.keys.first()
        {
            evidence.close(key);
            is_same_run = found.key.is_some() && !evidence.has_repeated();
        }
        if edge.discipline == Discipline::Nested && end.certainty == Certainty::Sure {
            self.abandon_later(end, span.id.serial);
        }

        let mut is_ambiguous = false;
        if found.key.is_none() || end.may_keys_coincide() {
            let has_rival = self.mark_rival(end, found);
            is_ambiguous = span.is_ambiguous || has_rival;
        }
        let is_in_doubt = !is_same_run && self.doubts.is_in_doubt(span.origin, occasion.step);

        let mut ending = Ending::default();
        if !is_ambiguous && !is_in_doubt && !end.tells_of_another(&span) {
            ending = Ending {
                duration: u64::try_from(occasion.time - span.start).ok(),
                is_selected: occasion.is_selected,
                is_elsewhere: end.lane != span.id.lane,
            };
        }
        self.report(span, ending, occasion.threads);
    }

    /// Marks an open span that `end` fits as well as the one that it has `found`, and says whether there is any.
    fn mark_rival(&mut self, end: &Boundary, found: Match) -> bool {
        let rival = match found.key {
            Some(key) => self.open.all_with(key).next(),
            None if end.certainty == Certainty::Shared => self.open.latest(end.edge.kind, end.lane),
            None => None,
        };
        if let Some(rival) = rival {
            self.open[rival].is_ambiguous = true;
        }
        rival.is_some()
    }

    fn annotate(&mut self, annotation: &Boundary) {
        let Some(found) = annotation.find_by_keys(&self.open) else {
            return;
        };
        let span = &self.open[found.slot];
        if span.is_wanted && annotation.occasion.is_selected {
            self.changes.push(Change::Annotated(span.id));
        }
    }

    fn cancel(&mut self, cancellation: &Boundary) {
        if let Some(found) = cancellation.find_by_keys(&self.open) {
            let span = self.open.remove(found.slot);
            self.mark_rival(cancellation, found);
            self.report(span, Ending::default(), cancellation.occasion.threads);
        }
    }

    /// Ends the spans of the kind and lane of `boundary` that began after `serial`, with no duration.
    fn abandon_later(&mut self, boundary: &Boundary, serial: u64) {
        while let Some(slot) = self.open.latest(boundary.edge.kind, boundary.lane)
            && self.open[slot].id.serial > serial
        {
            let span = self.open.remove(slot);
            self.report(span, Ending::default(), boundary.occasion.threads);
        }
    }

    #[inline]
    fn report(&mut self, span: OpenSpan, ending: Ending, threads: &Threads) {
        if !span.is_wanted {
            return;
        }
        if !span.is_begin_selected && !ending.is_selected {
            self.changes.push(Change::Dropped(span.id));
            return;
        }
        let thread = span.origin.thread;
        self.changes.push(Change::Over {
            id: span.id,
            is_async: ending.is_elsewhere || span.discipline.is_async(),
            span: Span {
                name: span.name,
                start: span.start,
                duration: ending.duration,
                thread: thread.map(|thread| Arc::clone(threads.thread(thread))),
                waker: None,
            },
        });
    }
}
