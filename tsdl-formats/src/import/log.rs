//! A log on its way to becoming a trace.

use std::ops::Range;
use std::sync::Arc;

use tsdl_metadata::declarations::{Declarations, Stream, Struct};
use tsdl_metadata::model::{ByteOrder, ClockClass, EnvValue, Metadata, Role};
use tsdl_trace::Input;

use super::Import;
use super::spool::Spool;
use crate::framing::{self, special};

/// What an importer has made so far.
#[derive(Default)]
pub(crate) struct Log {
    metadata: Option<Arc<Metadata>>,
    /// The bytes of all streams, one after the other.
    spool: Spool,
    /// What follows the file's name in each stream's own, and the stream's place in the spool.
    streams: Vec<(String, Range<u64>)>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// The declarations that every imported trace starts with.
pub(crate) fn declare_trace(tracer_name: &str) -> Declarations {
    let mut trace = Declarations::new(ByteOrder::Little);
    trace.packet_header = Some(Struct::new([
        special("magic", 32, Role::Magic),
        special("stream_id", 32, Role::StreamClass),
    ]));
    let tracer_name = EnvValue::Text(tracer_name.to_owned());
    trace
        .environment
        .push(("tracer_name".to_owned(), tracer_name));
    trace
}

/// Adds `clock` to `trace`, with a stream class that counts it and has no events yet.
pub(crate) fn declare_stream(trace: &mut Declarations, clock: ClockClass) -> &mut Stream {
    let clock_index = Some(trace.clocks.len());
    trace.clocks.push(clock.into());
    let mut packet_context = framing::packet_bounds(clock_index);
    packet_context.push(special("events_discarded", 64, Role::Discarded));
    let index = trace.streams.len();
    let mut stream = Stream::new(index as u64);
    stream.packet_context = Some(Struct::new(packet_context));
    stream.header = Some(Struct::new(framing::event_header(32, clock_index)));
    trace.streams.push(stream);
    &mut trace.streams[index]
}

impl Log {
    /// Takes `declarations` as those of the trace, and gives their model.
    pub fn declare(&mut self, declarations: &Declarations) -> anyhow::Result<Arc<Metadata>> {
        let metadata = Arc::new(declarations.resolve()?);
        self.metadata = Some(Arc::clone(&metadata));
        Ok(metadata)
    }

    /// Adds the stream that `write` appends to the spool. Its name is the file's, and then `suffix`.
    pub fn add_stream(
        &mut self,
        suffix: String,
        write: impl FnOnce(&mut Spool) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let start = self.spool.end();
        write(&mut self.spool)?;
        self.streams.push((suffix, start..self.spool.end()));
        Ok(())
    }

    /// The trace, for a log that messages call `name`.
    pub fn finish(self, name: &str) -> Import {
        let with_name = |messages: Vec<String>| {
            let messages = messages.into_iter();
            messages
                .map(|message| format!("{name}: {message}"))
                .collect()
        };
        let metadata = match self.metadata {
            Some(metadata) => Arc::unwrap_or_clone(metadata),
            None => Metadata::empty(ByteOrder::Little),
        };
        let ranges = self
            .streams
            .into_iter()
            .map(|(suffix, range)| (format!("{name}{suffix}"), range));
        let streams = self.spool.into_streams(ranges);
        let file_name = name.rsplit(['/', '\\']).next().unwrap_or(name);
        Import {
            input: Input::Model(file_name.to_owned(), Box::new(metadata), streams),
            errors: with_name(self.errors),
            warnings: with_name(self.warnings),
        }
    }
}
