//! The metadata of a live trace, as far as the relay has sent it.

use std::sync::Arc;

use tsdl_metadata::Source;

use super::protocol::Connection;
use crate::classes::context::Context;
use crate::classes::correlation::Provenance;
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::source::{GrowingMetadata, Validity};
use crate::stream::METADATA_GRACE;

/// How much of a reply must equal the start of the metadata to be that start again.
const RESTART_BYTES: usize = 256;

#[derive(Default)]
pub struct LiveMetadata {
    /// The relay's id of the metadata stream.
    pub stream: Option<u64>,
    bytes: Vec<u8>,
    /// The metadata from when the bytes were last valid.
    metadata: Option<GrowingMetadata>,
    validity: Validity,
}

impl LiveMetadata {
    pub fn latest(&self) -> Option<Arc<TraceInfo>> {
        self.metadata.as_ref().map(GrowingMetadata::latest)
    }

    /// Fetches what is new. Metadata that is cut in mid-declaration waits for its rest.
    pub fn update(
        &mut self,
        relay: &mut Connection,
        context: &Arc<Context>,
        provenance: &Provenance,
    ) -> Result<(), Error> {
        let Some(stream) = self.stream else {
            return Ok(());
        };
        let mut has_changed = false;
        while let Some(more) = relay.metadata(stream, self.bytes.len())? {
            self.append(more);
            has_changed = true;
        }
        if has_changed {
            self.parse(
                &format!("the metadata in stream {stream}"),
                context,
                provenance,
            );
        }
        Ok(())
    }

    fn append(&mut self, more: Vec<u8>) {
        // After `lttng clear` or a regeneration, the relay sends it all again.
        let start = self.bytes.get(..RESTART_BYTES);
        if start.is_some_and(|start| more.starts_with(start)) {
            self.bytes.clear();
        }
        self.bytes.extend(more);
    }

    fn parse(&mut self, name: &str, context: &Arc<Context>, provenance: &Provenance) {
        let outcome = Source::from_bytes(name, &self.bytes).parse();
        let Some(parsed) = self.validity.note(outcome) else {
            return;
        };
        let Some(known) = &mut self.metadata else {
            let first = GrowingMetadata::new(context, parsed.metadata, provenance.clone());
            self.metadata = Some(first);
            return;
        };
        let is_related = known.take_in(&parsed.metadata);
        if !is_related {
            // Unlike a folder, a metadata stream never comes to hold another trace.
            known.replace(parsed.metadata);
        }
    }

    /// Fails if the metadata has stayed invalid for too long, or is invalid and `is_final`.
    pub fn check(&self, is_final: bool) -> Result<(), Error> {
        let fault = if is_final {
            self.validity.fault()
        } else {
            self.validity.lasting_fault(METADATA_GRACE)
        };
        match fault {
            Some(report) => Err(report.clone().into()),
            None => Ok(()),
        }
    }
}
