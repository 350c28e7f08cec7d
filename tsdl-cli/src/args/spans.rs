//! The arguments of `tsdl spans`.

use clap::{Args, ValueEnum};
use tsdl_analysis::SpanRule;

use super::Selection;

const EXAMPLES: &str = "\
Examples:
  tsdl spans trace                           how long each kind of thing takes
  tsdl spans trace --wakeups --top 10        the longest waits for a CPU
  tsdl spans trace --span 'sent..acked,key=seq' --format json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Spans {
    #[command(flatten)]
    pub selection: Selection,
    /// Measure how long each thread waits from its wakeup until it runs
    #[arg(long, conflicts_with = "rules")]
    pub wakeups: bool,
    /// Pair these events, and not those that names suggest: BEGIN..END[,key=FIELD][,name=FIELD] (repeatable)
    #[arg(long = "span", value_name = "RULE")]
    pub rules: Vec<SpanRule>,
    /// List the N longest spans
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    pub format: SpanFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum SpanFormat {
    /// A table by name, or of the longest
    #[default]
    Text,
    /// A line for each span
    Json,
}
