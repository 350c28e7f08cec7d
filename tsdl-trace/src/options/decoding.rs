//! The options that say how to take streams that differ from what their metadata promises.

use std::time::Duration;

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::{Parsed, Report, Source};

use super::Options;

#[derive(Clone, Debug, Default)]
pub(crate) struct Decoding {
    pub resync: bool,
    pub ignores_uuid: bool,
    pub clock_period: Option<Duration>,
    pub byte_order: Option<ByteOrder>,
}

impl Decoding {
    /// Whether the times in a stream only make sense when it is read from its start.
    pub fn wraps_early(&self) -> bool {
        self.clock_period.is_some()
    }

    /// Parses a trace's metadata, in the byte order that the options ask for.
    pub fn parse(&self, mut source: Source) -> Result<Parsed, Report> {
        if let Some(order) = self.byte_order {
            source.set_byte_order(order);
        }
        source.parse()
    }
}

impl Options {
    /// After damage, searches for the next packet by its magic number or, in a stream with no packets, for the next
    /// event that those around it bear out. A doubtful event is dropped. The error says what was skipped.
    pub fn resync(mut self, resync: bool) -> Self {
        self.decoding.resync = resync;
        self
    }

    /// Reads packets whose UUID is not that of the metadata. By default they are damage.
    pub fn ignore_uuid(mut self, ignores_uuid: bool) -> Self {
        self.decoding.ignores_uuid = ignores_uuid;
        self
    }

    /// Says that the counter behind the timestamps returns to 0 after `period`, before their field is full.
    ///
    /// A timestamp that steps back then counts as a wrap, unless it does so by less than a 64th of the period.
    pub fn clock_period(mut self, period: Duration) -> Self {
        self.decoding.clock_period = Some(period);
        self
    }

    /// Reads files and pipes in this byte order, whatever their metadata's `trace` block says. A field that names its
    /// own order keeps it.
    pub fn byte_order(mut self, order: ByteOrder) -> Self {
        self.decoding.byte_order = Some(order);
        self
    }
}
