//! What decides between streams whose messages have the same time.

use crate::stream::Identity;

/// A stream's place among those whose messages have the same time. The fields compare in babeltrace2's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// The namespace, name and UID of a CTF 2 trace.
    trace_identity: [Option<String>; 3],
    /// Traces that have a UUID come first.
    lacks_uuid: bool,
    trace_uuid: Option<[u8; 16]>,
    trace_name: Option<String>,
    class_id: u64,
    stream_id: u64,
}

impl Rank {
    pub fn of(stream: &Identity) -> Self {
        let (class_id, stream_id) = match stream {
            Identity::Known(stream) => (stream.class().id, stream.id()),
            Identity::Unseen(_, id, _) => (0, *id),
        };
        let trace = stream.trace();
        let uuid = trace.metadata().uuid;
        let identity = &trace.metadata().annotations.identity;
        Self {
            trace_identity: [&identity.namespace, &identity.name, &identity.uid].map(Option::clone),
            lacks_uuid: uuid.is_none(),
            trace_uuid: uuid.map(|uuid| uuid.0),
            trace_name: trace.name().map(str::to_owned),
            class_id,
            stream_id,
        }
    }

    /// Whether the rank of `stream` is final. That of a live stream is not until its first packet.
    pub fn is_final(stream: &Identity) -> bool {
        matches!(stream, Identity::Known(_))
    }
}
