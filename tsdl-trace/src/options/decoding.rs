//! The options that say how to take streams that differ from what their metadata promises.

use super::Options;

#[derive(Clone, Debug, Default)]
pub(crate) struct Decoding {
    pub resync: bool,
    pub ignores_uuid: bool,
}

impl Options {
    /// After damage, searches for the next packet by its magic number or, in a stream with no packets, for the next
    /// run of plausible events. That is a guess. The error says how many bytes were skipped.
    pub fn resync(mut self, resync: bool) -> Self {
        self.decoding.resync = resync;
        self
    }

    /// Reads packets whose UUID is not that of the metadata. By default they are damage.
    pub fn ignore_uuid(mut self, ignores_uuid: bool) -> Self {
        self.decoding.ignores_uuid = ignores_uuid;
        self
    }
}
