//! The arguments of `tsdl print`, which include those of babeltrace2.

use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};
use tsdl_formats::text::{Fact, Names};

use super::Selection;
use crate::console::WrongCall;

const TEXT: &str = "Text";
const BABELTRACE: &str = "As in babeltrace2";

#[derive(Args)]
pub struct Print {
    /// How to show events
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Write to this file, and not to standard output
    #[arg(short = 'w', long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// In JSON, keep what follows the NUL in an array of characters, which is often old memory
    #[arg(long)]
    pub raw_text: bool,
    #[command(flatten)]
    pub selection: Selection,
    /// Show times as cycles
    #[arg(long, help_heading = TEXT)]
    pub clock_cycles: bool,
    /// Show times as seconds from the origin
    #[arg(long, help_heading = TEXT)]
    pub clock_seconds: bool,
    /// Show the date too
    #[arg(long, help_heading = TEXT)]
    pub clock_date: bool,
    /// Leave out the time since the previous event
    #[arg(long, help_heading = TEXT)]
    pub no_delta: bool,
    /// When to use colour
    #[arg(long, default_value = "auto", value_name = "WHEN", help_heading = TEXT)]
    pub color: ColorChoice,
    /// Show these before each event's name, and not the host and process: all, trace, trace:hostname, trace:domain, trace:procname, trace:vpid, loglevel, emf
    #[arg(short, long, value_name = "FIELD,...", value_delimiter = ',', value_parser = parse_facts, help_heading = TEXT)]
    fields: Vec<Facts>,
    /// Show the names of these alone, and not of the payload and contexts
    #[arg(short, long, value_name = "NAME,...", value_delimiter = ',', help_heading = TEXT)]
    names: Vec<Named>,
    /// Insist that the inputs are of this kind
    #[arg(short, long, value_name = "FORMAT", help_heading = BABELTRACE)]
    pub input_format: Option<InputFormat>,
    /// What to write
    #[arg(short, long, value_name = "FORMAT", conflicts_with = "format", help_heading = BABELTRACE)]
    pub output_format: Option<OutputFormat>,
}

impl Print {
    /// What `--fields` asks for.
    pub fn facts(&self) -> Vec<Fact> {
        if self.fields.is_empty() {
            return Fact::DEFAULT.to_vec();
        }
        self.fields
            .iter()
            .flat_map(|facts| facts.0.clone())
            .collect()
    }

    /// What `--names` asks for.
    pub fn names(&self) -> Result<Names, WrongCall> {
        if self.names.is_empty() {
            return Ok(Names::default());
        }
        let has_all = self.names.contains(&Named::All);
        if has_all && self.names.contains(&Named::None) {
            return Err(WrongCall::new(
                "`--names` takes `all` or `none`, and not both",
            ));
        }
        let has = |named| has_all || self.names.contains(&named);
        Ok(Names {
            header: has(Named::Header),
            scope: has(Named::Scope),
            context: has(Named::Context),
            payload: has(Named::Payload),
        })
    }
}

/// One value of `--fields`.
#[derive(Clone)]
struct Facts(Vec<Fact>);

fn parse_facts(text: &str) -> Result<Facts, &'static str> {
    let fact = match text {
        "all" => return Ok(Facts(Fact::ALL.to_vec())),
        // babeltrace2 takes this word, and shows nothing for it.
        "callsite" => return Ok(Facts(Vec::new())),
        "trace" => Fact::Trace,
        "trace:hostname" => Fact::Hostname,
        "trace:domain" => Fact::Domain,
        "trace:procname" => Fact::Procname,
        "trace:vpid" => Fact::Vpid,
        "loglevel" => Fact::LogLevel,
        "emf" => Fact::EmfUri,
        _ => {
            return Err(
                "expected all, trace, trace:hostname, trace:domain, trace:procname, trace:vpid, loglevel or emf; \
                 to wait for more events, give `--follow`",
            );
        }
    };
    Ok(Facts(vec![fact]))
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Named {
    All,
    None,
    Header,
    Scope,
    #[value(alias = "ctx")]
    Context,
    #[value(aliases = ["arg", "args"])]
    Payload,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum InputFormat {
    /// Files and folders
    Ctf,
    /// URLs of LTTng live
    LttngLive,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    /// A line for each event
    Text,
    /// Nothing: read all events, and report only damage
    Dummy,
    /// The text of the metadata
    CtfMetadata,
    /// `tsdl convert` writes this.
    #[value(hide = true)]
    Ctf,
}
