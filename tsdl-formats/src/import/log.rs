//! A log on its way to becoming a trace in memory.

use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;
use tsdl_trace::Input;

use super::Import;

/// What an importer has made so far.
#[derive(Default)]
pub(crate) struct Log {
    metadata: Option<String>,
    /// Each with what follows the file's name in its own.
    pub streams: Vec<(String, Vec<u8>)>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// The declarations that every imported trace starts with.
pub(crate) const PRELUDE: &str = "\
typealias integer { size = 32; } := uint32_t;
typealias integer { size = 64; } := uint64_t;
typealias integer { size = 32; signed = true; } := int32_t;
typealias integer { size = 64; signed = true; } := int64_t;
typealias integer { size = 64; base = 16; } := hex64_t;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { uint32_t magic; uint32_t stream_id; }; };
";

/// The packet context and the event header of a stream whose clock is called `clock`.
pub(crate) fn framing(clock: &str) -> String {
    let time = format!("integer {{ size = 64; map = clock.{clock}.value; }}");
    format!(
        "packet.context := struct {{ uint64_t packet_size; uint64_t content_size; {time} timestamp_begin; {time} timestamp_end; uint64_t events_discarded; }};
         event.header := struct {{ uint32_t id; {time} timestamp; }};"
    )
}

impl Log {
    /// The trace, for a log that messages call `name`.
    pub fn finish(self, name: &str) -> Import {
        let named = |messages: Vec<String>| {
            messages
                .into_iter()
                .map(|message| format!("{name}: {message}"))
                .collect()
        };
        let metadata = self
            .metadata
            .unwrap_or_else(|| "trace { byte_order = le; };".to_owned())
            .into_bytes();
        let streams = self
            .streams
            .into_iter()
            .map(|(part, bytes)| (format!("{name}{part}"), bytes))
            .collect();
        let trace_name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_owned();
        Import {
            input: Input::Memory(trace_name, metadata, streams),
            errors: named(self.errors),
            warnings: named(self.warnings),
        }
    }

    /// Takes `text` as the trace's metadata.
    pub fn declare(&mut self, text: String) -> anyhow::Result<Arc<Metadata>> {
        let parsed = Source::from_bytes("the metadata made for it", text.as_bytes()).parse()?;
        self.metadata = Some(text);
        Ok(Arc::new(parsed.metadata))
    }
}
