//! One trace's metadata, ready to read with.

use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tsdl_metadata::Patterns;
use tsdl_metadata::model::{EnvValue, Metadata};
use tsdl_runtime::Timebase;
use tsdl_runtime::internal::NANOSECONDS;

use crate::classes::class::Class;
use crate::classes::correlation::{ClockGroup, Correlation, Provenance};
use crate::framing::Program;
use crate::options::{Options, Rounding, TimeRange};

/// What everything in one opened input shares.
#[derive(Debug)]
pub(crate) struct Context {
    pub options: Options,
    pub patterns: Patterns,
    pub correlation: Correlation,
    /// Each reader takes this as it is when the reader is made.
    range: Mutex<TimeRange>,
    pub traces: Counter,
    pub streams: Counter,
    classes: Counter,
    pub bytes_read: AtomicU64,
}

/// Hands out consecutive numbers.
#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicUsize);

impl Counter {
    /// The first of `count` fresh numbers.
    pub fn take(&self, count: usize) -> usize {
        self.0.fetch_add(count, Ordering::Relaxed)
    }
}

impl Context {
    pub fn new(options: Options) -> Arc<Self> {
        let (patterns, [traces, streams, classes]) =
            (Patterns::new(&options.events), Default::default());
        Arc::new(Self {
            range: Mutex::new(options.range),
            correlation: Correlation::new(&options),
            options,
            patterns,
            traces,
            streams,
            classes,
            bytes_read: 0.into(),
        })
    }

    pub fn range(&self) -> std::sync::MutexGuard<'_, TimeRange> {
        self.range.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One CTF trace: its name, its environment and its classes.
///
/// When the metadata of a live or followed trace grows, later events have a new `TraceInfo` with the same index.
pub struct TraceInfo {
    index: usize,
    name: Option<String>,
    provenance: Provenance,
    metadata: Metadata,
    /// One for each clock.
    clock_groups: Vec<ClockGroup>,
    pub(crate) context: Arc<Context>,
    /// One for each stream class.
    pub(crate) programs: Vec<Program>,
}

impl TraceInfo {
    /// A trace whose name is the host's, and then its place.
    pub(crate) fn new(
        context: &Arc<Context>,
        metadata: Metadata,
        provenance: Provenance,
    ) -> Arc<Self> {
        let host = metadata.env("hostname").and_then(|host| {
            if let EnvValue::Text(host) = host {
                Some(&**host)
            } else {
                None
            }
        });
        let name = provenance.place.as_deref().map(|place| {
            host.into_iter()
                .chain(Some(place).filter(|place| !place.is_empty()))
                .collect::<Vec<_>>()
                .join("/")
        });
        Self::compile(context, metadata, context.traces.take(1), name, provenance)
    }

    /// The same trace with more metadata.
    pub(crate) fn grown(&self, metadata: Metadata) -> Arc<Self> {
        Self::compile(
            &self.context,
            metadata,
            self.index,
            self.name.clone(),
            self.provenance.clone(),
        )
    }

    fn compile(
        context: &Arc<Context>,
        mut metadata: Metadata,
        index: usize,
        name: Option<String>,
        provenance: Provenance,
    ) -> Arc<Self> {
        context.correlation.adjust(&mut metadata, &provenance);
        let clock_groups = context.correlation.groups(&metadata, index, &provenance);
        let programs = metadata.streams.iter().map(|stream| {
            Program::new(
                &metadata,
                stream,
                context.classes.take(stream.events.len()),
                &context.patterns,
            )
        });
        let programs: Vec<_> = programs.collect();
        Arc::new(Self {
            index,
            name,
            provenance,
            metadata,
            clock_groups,
            context: Arc::clone(context),
            programs,
        })
    }

    /// A number that tells the traces of one input apart, counted from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The host's name, and the trace's place below the folder that was opened. A live trace has none.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Everything that its metadata declares.
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The value of an `env` entry.
    pub fn env(&self, name: &str) -> Option<&EnvValue> {
        self.metadata.env(name)
    }

    /// Its event classes.
    pub fn classes(&self) -> impl Iterator<Item = Class<'_>> {
        let streams = self.metadata.streams.iter().enumerate();
        streams.flat_map(move |(stream, class)| {
            (0..class.events.len()).map(move |event| Class::new(self, stream, event))
        })
    }

    /// The group of the clock at index `clock`. Times can only be compared within a group.
    #[inline]
    pub fn clock_group(&self, clock: usize) -> ClockGroup {
        self.clock_groups[clock]
    }

    /// Nanoseconds from the origin of the clock at index `clock`, when it reads `cycles`.
    #[inline(always)]
    pub fn nanoseconds(&self, clock: usize, cycles: u64) -> i128 {
        self.converter(clock)(cycles)
    }

    /// [`nanoseconds`](Self::nanoseconds) for many readings of one clock.
    #[inline(always)]
    pub(crate) fn converter(&self, clock: usize) -> impl Fn(u64) -> i128 {
        let timebase = self.metadata.clocks[clock].timebase;
        let zero = (timebase.frequency() == NANOSECONDS).then(|| timebase.nanoseconds(0));
        let is_exact = self.context.options.rounding == Rounding::Exact;
        move |cycles| match zero {
            Some(zero) => zero + i128::from(cycles),
            None if is_exact => timebase.nanoseconds(cycles),
            None => through_floats(&timebase, cycles),
        }
    }
}

fn through_floats(timebase: &Timebase, cycles: u64) -> i128 {
    let (seconds, offset) = timebase.offset();
    let rounded = |cycles: u64| match 1e9 * cycles as f64 / timebase.frequency() as f64 {
        nanoseconds if nanoseconds < u64::MAX as f64 => i128::from(nanoseconds as u64),
        nanoseconds => nanoseconds as i128,
    };
    seconds * i128::from(NANOSECONDS) + rounded(offset) + rounded(cycles)
}

impl fmt::Debug for TraceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TraceInfo")
            .field("index", &self.index)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
