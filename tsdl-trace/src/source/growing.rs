//! Metadata that arrives piece by piece, from a followed folder or from a relay.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tsdl_metadata::model::{Metadata, StreamClass, Version};
use tsdl_metadata::{Parsed, Report};

use crate::classes::context::Context;
use crate::classes::correlation::Provenance;
use crate::classes::info::TraceInfo;

/// The fullest metadata that a trace has had so far.
pub struct GrowingMetadata {
    trace: Arc<TraceInfo>,
    /// The metadata as it was written, before the options changed its clocks.
    written: Metadata,
}

impl GrowingMetadata {
    pub fn new(context: &Arc<Context>, metadata: Metadata, provenance: Provenance) -> Self {
        Self {
            trace: TraceInfo::new(context, metadata.clone(), provenance),
            written: metadata,
        }
    }

    pub fn latest(&self) -> Arc<TraceInfo> {
        Arc::clone(&self.trace)
    }

    pub fn written(&self) -> &Metadata {
        &self.written
    }

    /// Keeps the fuller of `metadata` and the known metadata. Returns false if neither is a part of the other.
    pub fn take_in(&mut self, metadata: &Metadata) -> bool {
        if metadata.reads_streams_of(&self.written) {
            self.replace(metadata.clone());
            return true;
        }
        self.written.reads_streams_of(metadata)
    }

    /// Reads the trace with `metadata` from now on, whatever it was read with before.
    pub fn replace(&mut self, metadata: Metadata) {
        self.trace = self.trace.grown(metadata.clone());
        self.written = metadata;
    }
}

/// Whether the latest text of some metadata is valid.
///
/// A text that is cut in mid-declaration is invalid until its rest comes, so its fault is not reported at once.
#[derive(Default)]
pub struct Validity(Option<InvalidText>);

struct InvalidText {
    report: Report,
    since: Instant,
}

/// CTF 2 is well formed after every fragment, but until its first stream class it would misread every packet.
fn require_stream_class(parsed: Parsed) -> Result<Parsed, Report> {
    let is_declared =
        |stream: &StreamClass| !stream.events.is_empty() || stream.scopes().next().is_some();
    let metadata = &parsed.metadata;
    if metadata.version() == Version::Ctf2 && !metadata.streams.iter().any(is_declared) {
        return Err(Report::error(
            "the metadata ends before its first data stream class",
            "check that the tracer has written all of it",
        ));
    }
    Ok(parsed)
}

impl Validity {
    /// Notes the `outcome` of parsing the latest text, and passes it on if the text is valid.
    pub fn note(&mut self, outcome: Result<Parsed, Report>) -> Option<Parsed> {
        match outcome.and_then(require_stream_class) {
            Ok(parsed) => {
                self.0 = None;
                Some(parsed)
            }
            Err(report) => {
                let since = Instant::now();
                self.0 = Some(InvalidText { report, since });
                None
            }
        }
    }

    /// Why the text is invalid, if it is.
    pub fn fault(&self) -> Option<&Report> {
        self.0.as_ref().map(|invalid| &invalid.report)
    }

    /// Why the text is invalid, if no more of it has come for longer than `grace`.
    pub fn lasting_fault(&self, grace: Duration) -> Option<&Report> {
        let invalid = self.0.as_ref()?;
        (invalid.since.elapsed() > grace).then_some(&invalid.report)
    }
}
