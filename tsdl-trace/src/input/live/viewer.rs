//! What the streams of a session share: the connection to the relay, and the metadata of their traces.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::metadata::LiveMetadata;
use super::protocol::Connection;
use crate::classes::context::Context;
use crate::classes::correlation::Provenance;
use crate::classes::info::TraceInfo;
use crate::report::error::Error;

pub struct Viewer {
    /// The connection, until it fails. Only the first stream to notice a failure reports it.
    relay: Option<Connection>,
    context: Arc<Context>,
    provenance: Provenance,
    /// The metadata of each trace, by the relay's id of the trace.
    metadata: HashMap<u64, LiveMetadata>,
    /// Whether the relay has hinted at new streams, or promised idleness that a new stream would not share.
    pub must_look_for_streams: bool,
}

impl Viewer {
    /// Talks to the relay. Gives `None` if the connection has failed before.
    pub fn ask<T>(
        &mut self,
        request: impl FnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        ask(&mut self.relay, request)
    }

    pub fn note_metadata_stream(&mut self, trace_id: u64, stream_id: u64) {
        self.metadata.entry(trace_id).or_default().stream = Some(stream_id);
    }

    /// Fetches what is new of a trace's metadata.
    pub fn update_metadata(&mut self, trace_id: u64) -> Result<&LiveMetadata, Error> {
        let metadata = self.metadata.entry(trace_id).or_default();
        ask(&mut self.relay, |relay| {
            metadata.update(relay, &self.context, &self.provenance)
        })?;
        Ok(metadata)
    }

    pub fn latest_trace(&self, trace_id: u64) -> Option<Arc<TraceInfo>> {
        self.metadata.get(&trace_id)?.latest()
    }
}

/// Makes a `request`, and gives the connection up if that fails, since the rest of a reply may be left on it.
fn ask<T>(
    relay: &mut Option<Connection>,
    request: impl FnOnce(&mut Connection) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    let Some(connection) = relay else {
        return Ok(None);
    };
    let reply = request(connection);
    if reply.is_err() {
        *relay = None;
    }
    reply.map(Some)
}

#[derive(Clone)]
pub struct SharedViewer(Arc<Mutex<Viewer>>);

impl SharedViewer {
    pub fn new(relay: Connection, context: &Arc<Context>, provenance: Provenance) -> Self {
        Self(Arc::new(Mutex::new(Viewer {
            relay: Some(relay),
            context: Arc::clone(context),
            provenance,
            metadata: HashMap::new(),
            must_look_for_streams: false,
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Viewer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
