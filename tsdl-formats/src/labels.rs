//! Short names for traces and streams, in tables and exports.

use std::collections::HashSet;
use std::sync::Arc;

use tsdl_trace::{Stream, Trace, TraceInfo};

/// Names that tell the traces of one input apart.
pub struct Labels {
    /// The names that several traces have.
    ambiguous: HashSet<String>,
}

impl Labels {
    /// The names for the traces of `trace`.
    pub fn new(trace: &Trace) -> Self {
        Self::of_traces(trace.shared_traces())
    }

    /// The names for these traces.
    pub fn of_traces(traces: &[Arc<TraceInfo>]) -> Self {
        let mut seen = HashSet::new();
        let mut ambiguous = HashSet::new();
        for name in traces.iter().filter_map(|trace| trace.name()) {
            let is_new = seen.insert(name);
            if !is_new {
                ambiguous.insert(name.to_owned());
            }
        }
        Self { ambiguous }
    }

    /// The trace's name, with its index if that is needed.
    pub fn trace(&self, trace: &TraceInfo) -> String {
        match trace.name() {
            None | Some("") => format!("trace-{}", trace.index()),
            Some(name) if self.ambiguous.contains(name) => format!("{name}-{}", trace.index()),
            Some(name) => name.to_owned(),
        }
    }

    /// The name of the stream's first file.
    pub fn stream(stream: &Stream) -> &str {
        let path = stream.name();
        path.rsplit_once(['/', '\\']).map_or(path, |(_, file)| file)
    }
}
