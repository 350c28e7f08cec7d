//! The command line.

mod convert;
mod decoding;
mod spans;

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use jiff::tz::TimeZone;
use tsdl_formats::TextArrays;
use tsdl_formats::open::{ClockOffset, Time};
use tsdl_runtime::ByteOrder;

pub use self::convert::{Convert, Target};
use self::decoding::Decoding;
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
    #[command(after_help = "Examples:\n  tsdl check metadata\n  tsdl check ~/lttng-traces/demo")]
    Check(Inputs),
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
    /// Metadata files, which are joined as one; or a trace's folder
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
    #[arg(short, long)]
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
pub struct Selection {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Only the events whose name matches, such as 'sched_*' (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub events: Vec<String>,
    /// Only from this time on: [YYYY-MM-DD ]HH:MM[:SS[.NANO]], a date for its midnight, an RFC 3339 time, [-]SECONDS[.NANO] from the clock's origin, or +DURATION after the first event, such as +0.5s
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub begin: Option<Time>,
    /// Only up to this time; +DURATION counts from --begin
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub end: Option<Time>,
    /// Give times on this clock, where sync points lead to it
    #[arg(long, value_name = "NAME")]
    pub clock: Option<String>,
    /// Read and show times of day in UTC, and not in the local time zone
    #[arg(long)]
    pub clock_gmt: bool,
}

impl Selection {
    /// The zone in which times of day are shown.
    pub fn zone(&self) -> TimeZone {
        if self.clock_gmt {
            TimeZone::UTC
        } else {
            TimeZone::system()
        }
    }
}

#[derive(Args)]
pub struct Print {
    #[command(flatten)]
    pub selection: Selection,
    /// How to show events
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Show times as cycles
    #[arg(long)]
    pub clock_cycles: bool,
    /// Show times as seconds from the origin
    #[arg(long)]
    pub clock_seconds: bool,
    /// Show the date too
    #[arg(long)]
    pub clock_date: bool,
    /// Leave out the time since the previous event
    #[arg(long)]
    pub no_delta: bool,
    /// In JSON, keep what follows the NUL in an array of characters, which is often old memory
    #[arg(long)]
    pub raw_text: bool,
    /// When to use colour
    #[arg(long, default_value = "auto", value_name = "WHEN")]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A line for each event, as babeltrace2 prints it
    Text,
    /// Every class and message, as babeltrace2's sink.text.details prints them
    Details,
    /// A JSON object for each event, with exact values
    Json,
}
