//! One trace's metadata, ready to read with.

use std::fmt;
use std::sync::Arc;

use tsdl_metadata::model::{EnvValue, Metadata};

use crate::classes::class::Class;
use crate::classes::context::Context;
use crate::classes::converter::Converter;
use crate::classes::correlation::{ClockGroup, Provenance};
use crate::classes::selector::Choice;
use crate::framing::Program;

/// Among so many of the latest traces, a new one looks for one with the same classes, whose memory it then shares.
/// Folders are opened in the order of their names, which puts the processes of one program together.
pub(crate) const TWIN_CANDIDATES: usize = 32;

/// One CTF trace: its name, its environment and its classes.
///
/// When the metadata of a live or followed trace grows, later events have a new `TraceInfo` with the same index.
pub struct TraceInfo {
    index: usize,
    name: Option<String>,
    provenance: Provenance,
    metadata: Metadata,
    /// The group of each clock of the metadata.
    clock_groups: Vec<ClockGroup>,
    /// The converter of each clock of the metadata.
    pub(crate) converters: Vec<Converter>,
    pub(crate) context: Arc<Context>,
    /// The program of each stream class of the metadata.
    pub(crate) programs: Vec<Program>,
    /// What the options say about each event class, by the index of its stream class and then its own.
    pub(crate) choices: Arc<[Vec<Choice>]>,
}

impl TraceInfo {
    /// Prepares a further trace of the input that has this `context`.
    pub(crate) fn new(
        context: &Arc<Context>,
        metadata: Metadata,
        provenance: Provenance,
    ) -> Arc<Self> {
        Self::after(&[], context, metadata, provenance)
    }

    /// [`new`](Self::new), but it shares what it can with one of the `earlier` traces of the input.
    pub(crate) fn after(
        earlier: &[Arc<Self>],
        context: &Arc<Context>,
        metadata: Metadata,
        provenance: Provenance,
    ) -> Arc<Self> {
        let mut latest = earlier.iter().rev().take(TWIN_CANDIDATES);
        let twin = latest.find(|other| metadata.has_classes_of(&other.metadata));
        let name = trace_name(&metadata, &provenance);
        Self::compile(
            context,
            metadata,
            context.traces.take(1),
            name,
            provenance,
            twin.map(Arc::as_ref),
        )
    }

    /// The same trace with more metadata.
    pub(crate) fn grown(&self, metadata: Metadata) -> Arc<Self> {
        Self::compile(
            &self.context,
            metadata,
            self.index,
            self.name.clone(),
            self.provenance.clone(),
            None,
        )
    }

    fn compile(
        context: &Arc<Context>,
        mut metadata: Metadata,
        index: usize,
        name: Option<String>,
        provenance: Provenance,
        twin: Option<&Self>,
    ) -> Arc<Self> {
        context.correlation.adjust(&mut metadata, &provenance);
        let clock_groups = context.correlation.groups(&metadata, index, &provenance);
        let clocks = metadata.clocks.iter();
        let converters = clocks
            .map(|clock| Converter::new(clock.timebase, context.options.rounding))
            .collect();
        let mut programs = Vec::new();
        for (index, stream) in metadata.streams.iter().enumerate() {
            let first_key = context.classes.take(stream.events.len());
            let shared =
                twin.and_then(|twin| twin.programs[index].for_twin(&metadata, stream, first_key));
            programs.push(shared.unwrap_or_else(|| Program::new(&metadata, stream, first_key)));
        }
        let choices = match twin {
            Some(twin) => Arc::clone(&twin.choices),
            None => metadata
                .streams
                .iter()
                .map(|stream| context.selector.choices(stream))
                .collect(),
        };
        Arc::new(Self {
            index,
            name,
            provenance,
            metadata,
            clock_groups,
            converters,
            context: Arc::clone(context),
            programs,
            choices,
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

    /// Everything that the trace's metadata declares.
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The value of an `env` entry.
    pub fn env(&self, name: &str) -> Option<&EnvValue> {
        self.metadata.env(name)
    }

    /// The event classes of all the trace's stream classes.
    pub fn classes(&self) -> impl Iterator<Item = Class<'_>> {
        let streams = self.metadata.streams.iter().enumerate();
        streams.flat_map(move |(stream, class)| {
            (0..class.events.len()).map(move |event| Class::new(self, stream, event))
        })
    }

    /// The index of the clock called `name`.
    pub(crate) fn clock_index(&self, name: &str) -> Option<usize> {
        let clocks = &self.metadata.clocks;
        clocks.iter().position(|clock| clock.name == name)
    }

    /// The index of the clock that the options want times on, if they name one that this trace has.
    pub(crate) fn wanted_clock(&self) -> Option<usize> {
        self.clock_index(self.context.options.clock.as_deref()?)
    }

    /// The group of the clock at index `clock`. Times can only be compared within a group.
    #[inline]
    pub fn clock_group(&self, clock: usize) -> ClockGroup {
        self.clock_groups[clock]
    }

    /// Nanoseconds from the origin of the clock at index `clock`, when it reads `cycles`.
    #[inline(always)]
    pub fn nanoseconds(&self, clock: usize, cycles: u64) -> i128 {
        self.converters[clock].nanoseconds(cycles)
    }
}

/// The host's name and the trace's place, with a `/` between them if there are both.
fn trace_name(metadata: &Metadata, provenance: &Provenance) -> Option<String> {
    let place = provenance.place.as_deref()?;
    let Some(EnvValue::Text(host)) = metadata.env("hostname") else {
        return Some(place.to_owned());
    };
    if place.is_empty() {
        Some(host.to_string())
    } else {
        Some(format!("{host}/{place}"))
    }
}

impl fmt::Debug for TraceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TraceInfo")
            .field("index", &self.index)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
