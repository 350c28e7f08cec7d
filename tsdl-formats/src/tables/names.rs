//! The names of traces, streams and threads, and labels, each prepared once for a format.

use std::sync::Arc;

use foldhash::HashMap;
use tsdl_trace::{Stream, TraceInfo};

use super::format::TableFormat;
use crate::dense_map::DenseMap;
use crate::labels::Labels;

/// The names of a stream and of its trace.
#[derive(Clone, Copy)]
pub struct Origin<N> {
    pub trace: N,
    pub stream: N,
}

/// How many shared texts are recognised by their address, without hashing them.
const RECENT_TEXTS: usize = 251;

/// A shared text that was seen lately. Holding it keeps its address from being used for another.
struct Recent<N> {
    text: Arc<str>,
    name: N,
}

pub struct Names<F: TableFormat> {
    labels: Labels,
    prepared: HashMap<String, F::Name>,
    /// By the index of the stream.
    origins: DenseMap<Origin<F::Name>>,
    recent: DenseMap<Recent<F::Name>>,
}

impl<F: TableFormat> Names<F> {
    pub fn new(traces: &[Arc<TraceInfo>]) -> Self {
        Self {
            labels: Labels::of_traces(traces),
            prepared: HashMap::default(),
            origins: DenseMap::default(),
            recent: DenseMap::default(),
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

    pub fn of_text(&mut self, format: &mut F, text: &str) -> F::Name {
        prepare(&mut self.prepared, format, text)
    }

    /// The name for a text that many rows share by reference, as they do the name of their thread.
    #[inline]
    pub fn shared(&mut self, format: &mut F, text: &Arc<str>) -> &F::Name {
        let slot = self.recent.slot(text.as_ptr().addr() % RECENT_TEXTS);
        slot.take_if(|recent| !Arc::ptr_eq(&recent.text, text));
        let recent = slot.get_or_insert_with(|| Recent {
            text: Arc::clone(text),
            name: prepare(&mut self.prepared, format, text),
        });
        &recent.name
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
