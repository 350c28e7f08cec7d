//! An event as the begin or the end of a span, and the search for the begin that an end belongs to.

use tsdl_trace::Event;

use super::edges::{Discipline, Edge};
use super::evidence::Evidence;
use super::keys::Keys;
use super::naming::Process;
use super::open::{Key, OpenSpan, OpenSpans, Slot};
use super::span::Lane;
use crate::threads::{Step, Threads};
use crate::tracer::Tracer;

/// How many open spans an end is compared with, so that its time is bounded.
const MAX_CANDIDATES: usize = 64;

/// An event, with all that is known of it.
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
        let thread = self.step.thread;
        Process {
            host: self.step.host,
            pid: thread.and_then(|thread| self.threads.thread(thread).pid),
        }
    }
}

/// How sure it is that the events of a lane are those of one line of execution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Sure,
    /// The lane has the events of several threads, so an end can only be placed while one span is open.
    Shared,
    /// The lane is a CPU that threads come to and leave unseen, so only keys can place an end.
    Unknown,
}

/// An event, as one side of one kind of span.
pub struct Boundary<'a> {
    pub edge: &'a Edge,
    pub occasion: &'a Occasion<'a>,
    pub lane: Lane,
    pub certainty: Certainty,
    pub keys: Keys,
}

/// The begin that an end has found.
#[derive(Clone, Copy)]
pub struct Match {
    pub slot: Slot,
    /// The key in which they agree, unless the begin was only the latest on its lane.
    pub key: Option<Key>,
}

impl Boundary<'_> {
    /// Whether its lane or its keys can tell which span it belongs to.
    #[inline]
    pub fn can_be_placed(&self) -> bool {
        self.certainty != Certainty::Unknown
            || (self.edge.discipline.may_change_lanes() && self.keys.first().is_some())
    }

    /// The begin whose keys agree or, if keys do not decide, the latest on its lane. `evidence` learns which it was.
    #[inline]
    pub fn find_begin(&self, open: &OpenSpans, evidence: &mut Evidence) -> Option<Match> {
        let latest = open.latest(self.edge.kind, self.lane);
        // Keys that are only preferred may agree by chance, so they take no begin of another thread before one's own.
        let has_unknown_fields = self.edge.keys.has_unknown_fields();
        let are_keys_weak = self.keys.required.is_none() && !has_unknown_fields;
        let prefers_own = are_keys_weak && self.certainty == Certainty::Sure && latest.is_some();
        if let Some(found) = self.find_by_keys(open)
            && (open[found.slot].id.lane == self.lane || !prefers_own)
        {
            evidence.agree();
            return Some(self.refined_by_measures(found, open));
        }
        if self.keys.required.is_some() || self.certainty == Certainty::Unknown {
            return None;
        }
        if has_unknown_fields {
            evidence.miss();
            if evidence.may_keys_identify() {
                return None;
            }
        }
        let found = Match {
            slot: latest?,
            key: None,
        };
        Some(self.refined_by_measures(found, open))
    }

    /// The latest begin whose keys agree. One on its own lane is preferred.
    #[inline]
    pub fn find_by_keys(&self, open: &OpenSpans) -> Option<Match> {
        self.keys.iter().find_map(|hash| {
            let key = Key {
                hash,
                kind: self.edge.kind,
                host: self.occasion.step.host,
            };
            let own = open.latest_with(key, self.lane);
            Some(Match {
                slot: own.or_else(|| self.find_elsewhere(key, open))?,
                key: Some(key),
            })
        })
    }

    /// Whether two open spans can have its keys and be unrelated, so that neither must be the first to end.
    #[inline]
    pub fn may_keys_coincide(&self) -> bool {
        self.edge.discipline == Discipline::BlockRequest
            || (self.certainty == Certainty::Shared && self.keys.measures.is_some())
    }

    /// Whether the event, which ends `span`, says that it ends another system call or interrupt.
    #[inline]
    pub fn tells_of_another(&self, span: &OpenSpan) -> bool {
        if let (Discipline::Syscall(Some(entered)), Discipline::Syscall(Some(left))) =
            (span.discipline, self.edge.discipline)
        {
            return entered != left;
        }
        // The kernel gives the exit of `rt_sigreturn` the number -1.
        match (span.number, self.edge.number.number(self.occasion.event)) {
            (Some(entered), Some(left)) => entered != left && left != -1,
            _ => false,
        }
    }

    /// `found` or, if only that has the measures which this end repeats, an earlier begin on the same lane.
    #[inline]
    fn refined_by_measures(&self, found: Match, open: &OpenSpans) -> Match {
        if self.keys.measures.is_none() {
            return found;
        }
        let agrees = |&slot: &Slot| {
            let keys = open[slot].keys;
            keys.required == self.keys.required && keys.measures == self.keys.measures
        };
        let mut candidates = open.back_from(found.slot).take(MAX_CANDIDATES);
        Match {
            slot: candidates.find(agrees).unwrap_or(found.slot),
            ..found
        }
    }

    /// The latest begin with `key` on another lane. One of the same process is preferred.
    fn find_elsewhere(&self, key: Key, open: &OpenSpans) -> Option<Slot> {
        let Self { edge, occasion, .. } = self;
        if !edge.discipline.may_change_lanes() {
            return None;
        }
        let pid = occasion.process().pid;
        let may_be_same_process = |slot: Slot| match open[slot].id.lane {
            Lane::Thread(thread) => {
                let other = occasion.threads.thread(thread).pid;
                pid.is_none() || other.is_none() || other == pid
            }
            Lane::Cpu(_) | Lane::Interrupts(_) => true,
        };
        // The kernel's addresses are the same in all processes.
        let can_cross = edge.keys.crosses_processes
            || edge.discipline.is_async()
            || occasion.tracer.is_kernel();
        let candidates = open.all_with(key).take(MAX_CANDIDATES);
        candidates
            .filter(|&slot| can_cross || may_be_same_process(slot))
            .max_by_key(|&slot| (may_be_same_process(slot), open[slot].id.serial))
    }
}
