//! Traces for the unit tests of this layer and of those above it.

use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;

use super::context::Context;
use super::correlation::Provenance;
use super::info::TraceInfo;

/// Little-endian metadata with the types `u8` and `u64`, and then these `declarations`.
///
/// If they name a `stream_id`, each packet starts with a byte that holds one.
pub fn metadata(declarations: &str) -> Metadata {
    let packet_header = if declarations.contains("stream_id") {
        "packet.header := struct { u8 stream_id; };"
    } else {
        ""
    };
    let text = format!(
        "typealias integer {{ size = 8; }} := u8;
        typealias integer {{ size = 64; }} := u64;
        trace {{ major = 1; minor = 8; byte_order = le; {packet_header} }};
        {declarations}"
    );
    let source = Source::from_bytes("metadata", text.as_bytes());
    source.parse().unwrap().metadata
}

/// A recorded trace of the first input, at `place`, whose [`metadata`] has these `declarations`.
pub fn trace(context: &Arc<Context>, place: &str, declarations: &str) -> Arc<TraceInfo> {
    let provenance = Provenance {
        input: 0,
        place: Some(place.to_owned()),
        clock_offset: context.correlation.offset_for(&[place.as_ref()]),
    };
    TraceInfo::new(context, metadata(declarations), provenance)
}
