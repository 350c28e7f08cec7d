//! Short names for traces and streams, in tables and exports.

use tsdl_trace::{Stream, Trace, TraceInfo};

/// Names that tell the traces of one input apart.
pub struct Labels {
    /// The names that several traces have.
    ambiguous: Vec<String>,
}

impl Labels {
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
            name if self.ambiguous.binary_search_by(|other| other.as_str().cmp(name)).is_ok() => {
                format!("{name}-{}", trace.index())
            }
            name => name.to_owned(),
        }
    }

    /// The name of the stream's first file.
    pub fn stream(stream: &Stream) -> &str {
        stream.name().rsplit(['/', '\\']).next().unwrap_or(stream.name())
    }
}

/// A table by the key of a class or the index of a stream, whose entries are made when they are first used.
pub struct Lazy<T>(Vec<Option<T>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Lazy<T> {
    #[inline]
    pub fn get(&mut self, index: usize, make: impl FnOnce() -> T) -> &mut T {
        self.slot(index).get_or_insert_with(make)
    }

    #[inline]
    pub fn slot(&mut self, index: usize) -> &mut Option<T> {
        if self.0.len() <= index {
            self.0.resize_with(index + 1, || None);
        }
        &mut self.0[index]
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flatten()
    }
}
