//! The metadata of a live trace, as far as it has arrived.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tsdl_metadata::{Report, Source};

use super::protocol::Connection;
use crate::classes::correlation::Provenance;
use crate::classes::info::{Context, TraceInfo};
use crate::report::error::Error;

/// How long invalid metadata may just be unfinished.
const INVALID_GRACE: Duration = Duration::from_secs(5);

/// How much of a reply must equal the start of the metadata to be that start again.
const RESTART_BYTES: usize = 256;

#[derive(Default)]
pub struct LiveMetadata {
    /// The relay's id of its stream.
    pub stream: Option<u64>,
    bytes: Vec<u8>,
    /// The last state that was valid.
    pub trace: Option<Arc<TraceInfo>>,
    /// Why the present state is not, and since when.
    invalid: Option<(Report, Instant)>,
}

impl LiveMetadata {
    /// Fetches what is new. Metadata that is cut in mid-declaration waits for its rest.
    pub fn update(
        &mut self,
        relay: &mut Connection,
        context: &Arc<Context>,
        provenance: &Provenance,
    ) -> Result<(), Error> {
        let (Some(stream), mut has_changed) = (self.stream, false) else {
            return Ok(());
        };
        while let Some(more) = relay.metadata(stream, self.bytes.len())? {
            // After `lttng clear` or a regeneration, the relay sends it all again.
            if self
                .bytes
                .get(..RESTART_BYTES)
                .is_some_and(|start| more.starts_with(start))
            {
                self.bytes.clear();
            }
            self.bytes.extend(more);
            has_changed = true;
        }
        if has_changed {
            self.invalid = None;
            match Source::from_bytes(&format!("the metadata in stream {stream}"), &self.bytes)
                .parse()
            {
                Ok(parsed) => {
                    self.trace = Some(match &self.trace {
                        Some(trace) => trace.grown(parsed.metadata),
                        None => TraceInfo::new(context, parsed.metadata, provenance.clone()),
                    });
                }
                Err(report) => self.invalid = Some((report, Instant::now())),
            }
        }
        Ok(())
    }

    /// Fails if the metadata has stayed invalid for too long, or is invalid and `is_final`.
    pub fn check(&self, is_final: bool) -> Result<(), Error> {
        match &self.invalid {
            Some((report, since)) if is_final || since.elapsed() > INVALID_GRACE => {
                Err(report.clone().into())
            }
            _ => Ok(()),
        }
    }
}
