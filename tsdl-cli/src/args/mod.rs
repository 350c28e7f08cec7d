//! The command line.

mod check;
mod convert;
mod decoding;
mod print;
mod selection;
mod spans;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use tsdl_formats::TextArrays;
use tsdl_formats::open::ClockOffset;
use tsdl_runtime::ByteOrder;

pub use self::check::Check;
pub use self::convert::{Convert, Target};
use self::decoding::Decoding;
pub use self::print::{Format, InputFormat, OutputFormat, Print};
use self::selection::EventNames;
pub use self::selection::Selection;
pub use self::spans::{SpanFormat, Spans};

const EXAMPLES: &str = "\
Examples:
  tsdl print ~/lttng-traces/demo                 every event, in time order
  tsdl stats ~/lttng-traces/demo                 what is in a trace
  tsdl gen metadata -o src/trace.rs              Rust readers and writers
  tsdl convert trace.txt --to parquet -o tables  ftrace text as tables

Exit status: 0 if everything was read, 1 for invalid or damaged input, 2 for a wrong call.";

const PRINT_EXAMPLES: &str = "\
Examples:
  tsdl print trace --filter 'ret < 0' --begin +0.5s --end +10ms
  tsdl print trace --events 'sched_*' --begin 17:46:22.8
  tsdl print trace --format json | jq .payload
  tsdl print net://localhost/host/buildbox/demo
  tsdl print --metadata metadata /dev/ttyACM0 --resync";

/// Reads, checks and converts Common Trace Format traces, and generates Rust from their metadata.
#[derive(Parser)]
#[command(name = "tsdl", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a starter metadata file
    #[command(after_help = "Examples:\n  tsdl init\n  tsdl init trace/metadata")]
    Init {
        /// The file to create, or - for standard output
        #[arg(default_value = "metadata")]
        path: PathBuf,
    },
    /// Generate Rust readers and writers from metadata
    #[command(
        after_help = "Examples:\n  tsdl gen metadata -o src/trace.rs\n  tsdl gen kernel/metadata --events 'sched_*' --no-writers"
    )]
    Gen(Generate),
    /// Report all that is wrong or suspicious in a metadata file, or in a trace with all its streams
    Check(Check),
    /// Print events in time order
    #[command(after_help = PRINT_EXAMPLES)]
    Print(Print),
    /// Count events by class and stream, with their time span and losses
    #[command(
        after_help = "Examples:\n  tsdl stats trace\n  tsdl stats trace --events 'syscall_entry_*'"
    )]
    Stats(Selection),
    /// Measure what begins and ends, such as system calls, requests and waits for a CPU
    Spans(Spans),
    /// List the event classes, with the names and types of their fields
    #[command(
        after_help = "Examples:\n  tsdl schema trace --events 'sched_*'\n  tsdl schema trace --raw > metadata.tsdl"
    )]
    Schema(Schema),
    /// Write a trace in another format
    #[command(
        after_help = "Examples:\n  tsdl convert trace --to parquet -o tables\n  tsdl convert capture --resync --to ctf -o clean"
    )]
    Convert(Convert),
    /// Print a script that completes these commands in a shell
    #[command(
        after_help = "Example:\n  tsdl completions bash > ~/.local/share/bash-completion/completions/tsdl"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Generate {
    /// Metadata files, which are joined as one; or a folder with traces at any depth
    #[arg(required = true, value_name = "METADATA")]
    pub files: Vec<PathBuf>,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the file even if this program did not generate it
    #[arg(long, requires = "output")]
    pub force: bool,
    /// Generate only the events that match (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub events: Vec<String>,
    /// Leave out the payload fields that match EVENT.FIELD (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub skip_fields: Vec<String>,
    /// Make an Option of the payload fields that match EVENT.FIELD, for recordings that lack them (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub optional_fields: Vec<String>,
    /// Generate only writers
    #[arg(long, conflicts_with = "no_writers")]
    pub no_readers: bool,
    /// Generate only readers
    #[arg(long)]
    pub no_writers: bool,
    /// Also derive this trait, such as serde::Serialize (repeatable)
    #[arg(long, value_name = "PATH")]
    pub derive: Vec<String>,
    /// Use this byte order, whatever the metadata says
    #[arg(long)]
    pub byte_order: Option<Order>,
    /// Find the runtime crate at this path
    #[arg(long, value_name = "PATH")]
    pub runtime: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Order {
    Le,
    Be,
}

impl From<Order> for ByteOrder {
    fn from(order: Order) -> Self {
        match order {
            Order::Le => Self::Little,
            Order::Be => Self::Big,
        }
    }
}

/// What `--raw-text` means.
pub fn text_arrays(is_raw: bool) -> TextArrays {
    if is_raw {
        TextArrays::Raw
    } else {
        TextArrays::EndAtNul
    }
}

#[derive(Args)]
pub struct Inputs {
    /// A folder with traces at any depth, a CPEL file, ftrace text, or net://RELAY[:PORT]/host/HOST/SESSION
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Read the inputs as streams with this metadata: files, devices, or - for standard input (repeatable; the files are joined as one)
    #[arg(long, value_name = "FILE")]
    pub metadata: Vec<PathBuf>,
    #[command(flatten)]
    pub decoding: Decoding,
    /// Wait for more at the end of each file, until Ctrl-C
    #[arg(long)]
    pub follow: bool,
    /// Read a live session from its beginning, and not from now
    #[arg(long)]
    pub from_start: bool,
    /// Add so many seconds to all times, or to those of one input, which lines it up with the others (repeatable)
    #[arg(long, value_name = "[INPUT=]SECONDS", allow_hyphen_values = true, value_parser = ClockOffset::in_seconds)]
    pub clock_offset: Vec<ClockOffset>,
    /// As --clock-offset, in nanoseconds
    #[arg(long, value_name = "[INPUT=]NS", allow_hyphen_values = true, value_parser = ClockOffset::in_nanoseconds)]
    pub clock_offset_ns: Vec<ClockOffset>,
    /// Merge all traces in time order, even if their clocks are unrelated
    #[arg(long)]
    pub clock_force_correlate: bool,
}

#[derive(Args)]
pub struct Schema {
    /// A folder with traces at any depth, a log, or metadata files, which are joined as one
    #[arg(required_unless_present = "metadata", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Use this metadata (repeatable; the files are joined as one)
    #[arg(long, value_name = "FILE")]
    pub metadata: Vec<PathBuf>,
    /// Print the text of the metadata itself
    #[arg(long, conflicts_with_all = ["events", "exclude"])]
    pub raw: bool,
    #[command(flatten)]
    pub event_names: EventNames,
}
