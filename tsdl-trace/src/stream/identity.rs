//! Which stream is being read.

use std::sync::Arc;

use crate::classes::info::TraceInfo;
use crate::events::packet::Stream;

/// Which stream a decoder reads.
#[derive(Clone)]
pub enum Identity {
    Known(Stream),
    /// A stream whose first packet will tell its class: its trace, an id for if its packets have none, and its name.
    Unseen(Arc<TraceInfo>, u64, String),
}

impl Identity {
    pub fn trace(&self) -> &Arc<TraceInfo> {
        match self {
            Self::Known(stream) => stream.shared_trace(),
            Self::Unseen(trace, ..) => trace,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(stream) => stream.name(),
            Self::Unseen(.., name) => name,
        }
    }
}
