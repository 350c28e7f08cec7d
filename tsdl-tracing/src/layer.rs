//! The layer, which turns what a subscriber is told into calls to record.

use std::path::Path;

use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};
use tsdl_trace::Error;

use crate::class::Occasion;
use crate::recorder::{Call, Recorder};

/// The id that stands for no span. `tracing` gives it to none.
const NO_SPAN: u64 = 0;

/// A layer that records to the new folder `path` or, if that is taken, to `path-2`, `path-3` and so on.
///
/// # Errors
/// If the folder cannot be written.
pub fn layer(path: impl AsRef<Path>) -> Result<Layer, Error> {
    options().layer(path)
}

/// The default options, to change before creating a layer.
pub fn options() -> Options {
    Options::default()
}

/// How to create a [`Layer`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    max_bytes: Option<u64>,
}

impl Options {
    /// Keeps the folder within so many bytes, at least 64 KiB. The oldest packets go, and readers report them as lost.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = Some(bytes);
        self
    }

    /// Creates the layer, as [`layer`] does.
    ///
    /// # Errors
    /// If the folder cannot be written, or [`max_bytes`](Self::max_bytes) is too little.
    pub fn layer(self, path: impl AsRef<Path>) -> Result<Layer, Error> {
        let recorder = Recorder::create(path.as_ref(), self.max_bytes)?;
        Ok(Layer { recorder })
    }
}

/// Records events and spans in a trace folder. What it cannot record, it counts there as discarded.
#[derive(Debug)]
pub struct Layer {
    recorder: Recorder,
}

impl Layer {
    /// The folder.
    pub fn path(&self) -> &Path {
        self.recorder.path()
    }
}

#[inline]
fn id_of<S: for<'a> LookupSpan<'a>>(span: Option<SpanRef<S>>) -> u64 {
    span.map_or(NO_SPAN, |span| span.id().into_u64())
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let call = Call {
            callsite: event.metadata(),
            occasion: Occasion::Event,
            ids: &[id_of(context.event_span(event))],
        };
        self.recorder.record(call, |payload| event.record(payload));
    }

    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let parent = if span.is_contextual() {
            context.lookup_current()
        } else {
            span.parent().and_then(|parent| context.span(parent))
        };
        let call = Call {
            callsite: span.metadata(),
            occasion: Occasion::Begin,
            ids: &[id.into_u64(), id_of(parent)],
        };
        self.recorder.record(call, |payload| span.record(payload));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(callsite) = context.metadata(id) else {
            return;
        };
        let call = Call {
            callsite,
            occasion: Occasion::Record,
            ids: &[id.into_u64()],
        };
        self.recorder.record(call, |payload| values.record(payload));
    }

    fn on_follows_from(&self, id: &Id, follows: &Id, context: Context<'_, S>) {
        let Some(callsite) = context.metadata(id) else {
            return;
        };
        let call = Call {
            callsite,
            occasion: Occasion::Follows,
            ids: &[id.into_u64(), follows.into_u64()],
        };
        self.recorder.record(call, |_| {});
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let Some(callsite) = context.metadata(&id) else {
            return;
        };
        let call = Call {
            callsite,
            occasion: Occasion::End,
            ids: &[id.into_u64()],
        };
        self.recorder.record(call, |_| {});
    }
}
