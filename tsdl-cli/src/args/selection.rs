//! The arguments that choose events, and add to what is known of them.

use std::path::PathBuf;

use clap::Args;
use jiff::tz::TimeZone;
use tsdl_formats::open::{Time, TimeRange};
use tsdl_trace::Options;

use super::Inputs;
use crate::console::WrongCall;

const SELECTION: &str = "Selection";
const SYMBOLS: &str = "Symbols";

#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Give times on this clock, where sync points lead to it
    #[arg(long, value_name = "NAME")]
    pub clock: Option<String>,
    /// Read and show times of day in UTC, and not in the local time zone
    #[arg(long)]
    pub clock_gmt: bool,
    #[command(flatten)]
    pub event_names: EventNames,
    /// Only the events for which this LTTng filter holds, such as 'ret < 0 && $ctx.procname == "post*"' (repeatable; one must hold)
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = SELECTION)]
    pub filter: Vec<String>,
    /// Only what this process does (repeatable)
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_id, help_heading = SELECTION)]
    pub pid: Vec<i64>,
    /// Only what this thread does (repeatable)
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_id, help_heading = SELECTION)]
    pub tid: Vec<i64>,
    /// Only from this time on: [YYYY-MM-DD ]HH:MM[:SS[.NANO]], a date for its midnight, an RFC 3339 time, [-]SECONDS[.NANO] from the clock's origin, or +DURATION after the first event, such as +0.5s
    #[arg(short, long, value_name = "TIME", allow_hyphen_values = true, help_heading = SELECTION)]
    begin: Option<Time>,
    /// Only up to this time; +DURATION counts from --begin
    #[arg(short, long, value_name = "TIME", allow_hyphen_values = true, help_heading = SELECTION)]
    end: Option<Time>,
    /// --begin and --end in one
    #[arg(short, long, value_name = "BEGIN,END", allow_hyphen_values = true, conflicts_with_all = ["begin", "end"], help_heading = SELECTION)]
    timerange: Option<TimeRange>,
    /// Of each trace, only the time that all its streams cover
    #[arg(long, help_heading = SELECTION)]
    pub stream_intersection: bool,
    #[command(flatten)]
    pub symbols: Symbols,
}

impl Selection {
    pub fn begin(&self) -> Option<Time> {
        self.begin.or(self.timerange.map(|range| range.begin))
    }

    pub fn end(&self) -> Option<Time> {
        self.end.or(self.timerange.map(|range| range.end))
    }

    /// The zone in which times of day are shown.
    pub fn zone(&self) -> TimeZone {
        if self.clock_gmt {
            TimeZone::UTC
        } else {
            TimeZone::system()
        }
    }
}

/// The id of a process or a thread. That of an RTOS is usually an address, and so may be hexadecimal.
fn parse_id(text: &str) -> Result<i64, std::num::ParseIntError> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).map(u64::cast_signed),
        None => text.parse(),
    }
}

#[derive(Args)]
pub struct EventNames {
    /// Only the events whose name matches, such as 'sched_*' (repeatable)
    #[arg(long, value_name = "GLOB", help_heading = SELECTION)]
    events: Vec<String>,
    /// Leave out the events whose name matches (repeatable)
    #[arg(long, value_name = "GLOB", help_heading = SELECTION)]
    exclude: Vec<String>,
}

impl EventNames {
    pub fn apply(&self, options: Options) -> Options {
        options.events(&self.events).exclude(&self.exclude)
    }
}

#[derive(Args)]
pub struct Symbols {
    /// Give the binary, function and source line of LTTng's user-space events
    #[arg(long, help_heading = SYMBOLS)]
    debug_info: bool,
    /// Look for separate debug information here, and not in /usr/lib/debug
    #[arg(long, value_name = "DIR", help_heading = SYMBOLS)]
    debug_info_dir: Option<PathBuf>,
    /// Look for the traced binaries below this copy of the target's root folder
    #[arg(long, value_name = "DIR", help_heading = SYMBOLS)]
    debug_info_target_prefix: Option<PathBuf>,
    /// Show the whole paths of binaries and sources
    #[arg(long, help_heading = SYMBOLS)]
    debug_info_full_path: bool,
}

impl Symbols {
    /// Refuses these options for `output`, which has no place for symbols.
    pub fn refuse_for(&self, output: &str) -> Result<(), WrongCall> {
        let has_path = self.debug_info_dir.is_some() || self.debug_info_target_prefix.is_some();
        if self.debug_info || self.debug_info_full_path || has_path {
            return Err(WrongCall::new(format!(
                "{output} shows no symbols\n  = help: `--debug-info` works with the text and JSON of `print`, and \
                 names spans in `spans`, timelines and tables"
            )));
        }
        Ok(())
    }

    pub fn apply(&self, options: Options) -> Options {
        let mut options = options.debug_info(self.debug_info);
        if let Some(folder) = &self.debug_info_dir {
            options = options.debug_info_dir(folder);
        }
        if let Some(folder) = &self.debug_info_target_prefix {
            options = options.debug_info_target_prefix(folder);
        }
        if self.debug_info_full_path {
            options = options.debug_info_full_path();
        }
        options
    }
}
