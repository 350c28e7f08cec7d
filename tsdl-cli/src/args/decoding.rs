//! The arguments that say how to take streams that differ from what their metadata promises.

use clap::Args;
use tsdl_trace::Options;

#[derive(Args)]
pub struct Decoding {
    /// Read packets whose UUID is not that of the metadata
    #[arg(long)]
    pub ignore_uuid: bool,
    /// After damage, guess where the stream goes on, and say what was skipped
    #[arg(long)]
    pub resync: bool,
}

impl Decoding {
    pub fn apply(&self, options: Options) -> Options {
        options.resync(self.resync).ignore_uuid(self.ignore_uuid)
    }
}
