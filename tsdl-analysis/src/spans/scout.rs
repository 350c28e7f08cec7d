//! A second reading of a recorded trace, which runs ahead of the pairing to take a sample of each kind of span.

use foldhash::HashMap;
use tsdl_trace::{Event, Message, Messages, Reach, ThreadTracker, Trace};

use super::edges::{Edge, EdgeFinder, Kind};
use super::sample::{Place, Sample, Sighting};
use crate::dense_map::DenseMap;
use crate::threads::Threads;

/// It reads only as far as the samples that are asked for need, and no event twice.
pub struct Scout {
    messages: std::iter::Fuse<Messages>,
    threads: Threads,
    gap_count: u64,
    /// By the key of the class: its edges that have fields to be judged.
    edges: DenseMap<Vec<Edge>>,
    /// Traces may differ in the fields of one kind, so each set of fields has a sample.
    samples: HashMap<Subject, Sample>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Subject {
    kind: Kind,
    /// The hash of the names of the fields.
    fields: u64,
}

impl Subject {
    fn of(edge: &Edge) -> Self {
        Self {
            kind: edge.kind,
            fields: edge.keys.fingerprint(),
        }
    }
}

impl Scout {
    pub fn new(trace: &Trace) -> Self {
        Self {
            messages: trace.all_messages(|_| Reach::FromStart).fuse(),
            // A sample does not need the threads before the first switches, which would take a third reading.
            threads: Threads::new(&[]),
            gap_count: 0,
            edges: DenseMap::default(),
            samples: HashMap::default(),
        }
    }

    /// The first events of the kind of `edge`. Damage is passed over, since the main reading reports it.
    #[cold]
    pub fn sample(&mut self, edge: &Edge, finder: &mut EdgeFinder) -> &Sample {
        let subject = Subject::of(edge);
        let mut is_full = self.samples.get(&subject).is_some_and(Sample::is_full);
        while !is_full && let Some(message) = self.messages.next() {
            if let Ok(Message::Event(event)) = &message {
                is_full = self.follow_event(event, finder, subject);
            } else {
                let gap = self.threads.follow_message(message.as_ref());
                self.gap_count += u64::from(gap.is_some());
            }
        }
        self.samples.entry(subject).or_default()
    }

    /// Adds `event` to its samples, and says whether that has filled the `wanted` one.
    fn follow_event(&mut self, event: &Event, finder: &mut EdgeFinder, wanted: Subject) -> bool {
        let step = self.threads.follow_event(event);
        let edges = self.edges.get(event.class_key(), || {
            let mut edges = finder.edges_of(event.class());
            edges.retain(|edge| edge.keys.needs_sample());
            edges
        });
        let mut has_filled = false;
        for edge in edges {
            let subject = Subject::of(edge);
            let sample = self.samples.entry(subject).or_default();
            if !sample.is_full() {
                sample.add(Sighting {
                    side: edge.side,
                    place: step.thread.map_or(Place::Cpu(step.cpu), Place::Thread),
                    gap_count: self.gap_count,
                    required: edge.keys.read(event).required,
                    fields: edge.keys.read_unjudged(event),
                });
            }
            has_filled |= subject == wanted && sample.is_full();
        }
        self.gap_count += u64::from(step.gap.is_some());
        has_filled
    }
}
