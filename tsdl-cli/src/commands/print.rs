//! `tsdl print`, which shows events, or the sessions of a relay.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};

use clap::ColorChoice;
use tsdl_formats::text::{self, TimeStyle};
use tsdl_formats::wording::{counted, harmless_name};
use tsdl_formats::{details, json};
use tsdl_trace::{Rounding, live};

use crate::args::{Format, Print, text_arrays};
use crate::console::Console;
use crate::{input, interrupt, progress};

pub fn run(arguments: &Print, console: &Console) -> anyhow::Result<()> {
    if let [only] = &arguments.selection.inputs.inputs[..]
        && let Some(relay) = input::url(only)?
        && relay.session.is_none()
    {
        return list_sessions(&relay, console);
    }
    let rounding = if arguments.format == Format::Json {
        Rounding::Exact
    } else {
        Rounding::Babeltrace
    };
    let trace = input::open_selection(&arguments.selection, rounding, console)?;
    interrupt::catch_if_live(&trace);
    let is_terminal = io::stdout().is_terminal();
    let print = || {
        let out = &mut io::stdout();
        match arguments.format {
            Format::Text => {
                text::print(&trace, &text_options(arguments, is_terminal), out, console)
            }
            Format::Json => json::print(&trace, text_arrays(arguments.raw_text), out, console),
            Format::Details => details::print(&trace, is_terminal, out, console),
        }
    };
    // A bar would tear the text.
    let summary = if is_terminal {
        print()?
    } else {
        progress::with_bar(&trace, console, print)?
    };
    if !summary.has_events {
        input::explain_silence(&arguments.selection, trace, console)?;
    }
    Ok(())
}

fn text_options(arguments: &Print, is_terminal: bool) -> text::Options {
    let mut options = text::Options::default();
    options.is_for_terminal = is_terminal;
    options.omits_delta = arguments.no_delta;
    options.has_colour = match arguments.color {
        ColorChoice::Auto => is_terminal && environment_allows_colour(),
        ColorChoice::Always => true,
        ColorChoice::Never => false,
    };
    options.time_style = if arguments.clock_cycles {
        TimeStyle::Cycles
    } else if arguments.clock_seconds {
        TimeStyle::Seconds
    } else {
        TimeStyle::Civil {
            zone: arguments.selection.zone(),
            has_date: arguments.clock_date,
        }
    };
    options
}

fn environment_allows_colour() -> bool {
    let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    !is_declined && !is_dumb
}

fn list_sessions(relay: &live::Url, console: &Console) -> anyhow::Result<()> {
    let mut lines = BTreeSet::new();
    for session in live::sessions(relay)? {
        let state = if session.timer.is_zero() {
            "not live".to_owned()
        } else {
            format!("timer {} us", session.timer.as_micros())
        };
        let viewers = counted(session.viewers.into(), "viewer");
        let mut url = relay.clone();
        url.session = Some((session.host, session.name));
        lines.insert(harmless_name(&format!("{url} ({state}, {viewers})")));
    }
    if lines.is_empty() {
        console.note(format_args!("{relay} has no sessions"));
    }
    for line in lines {
        writeln!(io::stdout(), "{line}")?;
    }
    Ok(())
}
