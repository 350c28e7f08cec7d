//! The arguments of `tsdl check`.

use std::path::PathBuf;

use clap::Args;

use super::Inputs;

const EXAMPLES: &str = "\
Examples:
  tsdl check metadata
  tsdl check ~/lttng-traces/demo
  tsdl check metadata --against released/metadata";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Say which changes since this older metadata break its traces or its readers (repeatable; the files are joined as one)
    #[arg(long, value_name = "OLD_METADATA", conflicts_with_all = ["metadata", "follow", "Decoding"])]
    pub against: Vec<PathBuf>,
    /// With --against: programs take the payload fields that match EVENT.FIELD as optional (repeatable)
    #[arg(long, value_name = "GLOB", requires = "against")]
    pub optional_fields: Vec<String>,
}
