//! Short names for traces and streams, in tables and exports.

use tsdl_trace::{Stream, Trace, TraceInfo};

/// Names that tell the traces of one input apart.
pub struct Labels {
    /// The names that several traces have.
    ambiguous: Vec<String>,
}

impl Labels {
    /// The names for the traces of `trace`.
    pub fn new(trace: &Trace) -> Self {
        let mut names: Vec<_> = trace.traces().filter_map(TraceInfo::name).collect();
        names.sort_unstable();
        Self {
            ambiguous: names
                .chunk_by(PartialEq::eq)
                .filter(|same| same.len() > 1)
                .map(|same| same[0].to_owned())
                .collect(),
        }
    }

    /// The trace's name, with its index if that is needed.
    pub fn trace(&self, trace: &TraceInfo) -> String {
        match trace.name().unwrap_or("") {
            "" => format!("trace-{}", trace.index()),
            name if self
                .ambiguous
                .binary_search_by(|other| other.as_str().cmp(name))
                .is_ok() =>
            {
                format!("{name}-{}", trace.index())
            }
            name => name.to_owned(),
        }
    }

    /// The name of the stream's first file.
    pub fn stream(stream: &Stream) -> &str {
        stream
            .name()
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or(stream.name())
    }
}
