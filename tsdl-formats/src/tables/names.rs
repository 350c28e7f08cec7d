//! The names of traces, streams and threads, each prepared once for a format.

use std::sync::Arc;

use foldhash::HashMap;
use tsdl_trace::{Stream, Trace};

use super::format::TableFormat;
use crate::dense_map::DenseMap;
use crate::labels::Labels;

/// The names of a stream and of its trace.
pub struct Origin<N> {
    pub trace: N,
    pub stream: N,
}

/// The name of the thread that had a stream's latest event. The next event mostly has the same.
struct LatestThread<N> {
    text: Arc<str>,
    name: N,
}

pub struct Names<F: TableFormat> {
    labels: Labels,
    prepared: HashMap<String, F::Name>,
    /// By the index of the stream, as is the next.
    origins: DenseMap<Origin<F::Name>>,
    latest_threads: DenseMap<LatestThread<F::Name>>,
}

impl<F: TableFormat> Names<F> {
    pub fn new(trace: &Trace) -> Self {
        Self {
            labels: Labels::new(trace),
            prepared: HashMap::default(),
            origins: DenseMap::default(),
            latest_threads: DenseMap::default(),
        }
    }

    #[inline]
    pub fn origin(&mut self, format: &mut F, stream: &Stream) -> &Origin<F::Name> {
        self.origins.get(stream.index(), || {
            let trace = self.labels.trace(stream.trace());
            Origin {
                trace: prepare(&mut self.prepared, format, &trace),
                stream: prepare(&mut self.prepared, format, Labels::stream(stream)),
            }
        })
    }

    /// The name `text` of a thread that has an event in `stream`.
    #[inline]
    pub fn thread(&mut self, format: &mut F, stream: &Stream, text: &Arc<str>) -> &F::Name {
        let slot = self.latest_threads.slot(stream.index());
        slot.take_if(|latest| !Arc::ptr_eq(&latest.text, text));
        let latest = slot.get_or_insert_with(|| LatestThread {
            text: Arc::clone(text),
            name: prepare(&mut self.prepared, format, text),
        });
        &latest.name
    }
}

#[inline(never)]
fn prepare<F: TableFormat>(
    prepared: &mut HashMap<String, F::Name>,
    format: &mut F,
    text: &str,
) -> F::Name {
    if let Some(name) = prepared.get(text) {
        return name.clone();
    }
    let name = format.prepare_name(text);
    prepared.insert(text.to_owned(), name.clone());
    name
}
