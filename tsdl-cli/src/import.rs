//! Logs that are no CTF, recognised by their content and turned into CTF in memory.

use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;
use tsdl_trace::Input;

use crate::{cpel, ftrace};

/// A log as a trace.
pub struct Import {
    /// What to open.
    pub input: Input,
    /// What is damaged, each with its place. The whole events are in the trace all the same.
    pub errors: Vec<String>,
    /// What was left out or guessed.
    pub warnings: Vec<String>,
}

/// How much of a file shows that it is no log.
pub(crate) const SAMPLE_BYTES: usize = 1 << 16;

/// Whether a file that starts with `bytes` may be a log.
pub(crate) fn may_be_log(bytes: &[u8]) -> bool {
    cpel::is_likely(bytes) || ftrace::is_likely(bytes)
}

/// The CPEL log or ftrace text in `bytes`, which messages call `name`. `None` if they are neither.
pub fn import(name: &str, bytes: &[u8]) -> Option<Import> {
    let mut log = Log::default();
    let converted = if cpel::is_likely(bytes) {
        cpel::import(bytes, &mut log)
    } else if ftrace::is_likely(bytes) {
        ftrace::import(bytes, &mut log)
    } else {
        return None;
    };
    log.errors
        .extend(converted.err().map(|error| format!("{error:#}")));
    let named = |messages: Vec<String>| {
        messages
            .into_iter()
            .map(|message| format!("{name}: {message}"))
            .collect()
    };
    let metadata = log
        .metadata
        .unwrap_or_else(|| "trace { byte_order = le; };".to_owned())
        .into_bytes();
    let streams = log
        .streams
        .into_iter()
        .map(|(part, bytes)| (format!("{name}{part}"), bytes))
        .collect();
    let trace_name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_owned();
    Some(Import {
        input: Input::Memory(trace_name, metadata, streams),
        errors: named(log.errors),
        warnings: named(log.warnings),
    })
}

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
    /// Takes `text` as the trace's metadata.
    pub fn declare(&mut self, text: String) -> anyhow::Result<Arc<Metadata>> {
        let parsed = Source::from_bytes("the metadata made for it", text.as_bytes()).parse()?;
        self.metadata = Some(text);
        Ok(Arc::new(parsed.metadata))
    }
}
