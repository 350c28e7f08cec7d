//! `tsdl print`

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};

use clap::ColorChoice;
use tsdl_trace::{Rounding, live};

use crate::args::{Format, Print};
use crate::console::{Console, counted, harmless_name};
use crate::format::{self, Details, Json, Style, Text, TextArrays, TimeStyle};
use crate::labels::Labels;
use crate::{input, interrupt, reading, times};

pub fn run(arguments: &Print, console: &Console) -> anyhow::Result<()> {
    if let [only] = &arguments.selection.inputs.inputs[..]
        && let Some(relay) = input::url(only)
            .transpose()?
            .filter(|url| url.session.is_none())
    {
        return list_sessions(&relay, console);
    }
    let rounding = if arguments.format == Format::Json {
        Rounding::Exact
    } else {
        Rounding::Babeltrace
    };
    let trace = input::open_selection(&arguments.selection, rounding, console)?;
    if trace.size().is_none() {
        interrupt::catch();
    }
    let is_terminal = io::stdout().is_terminal();
    let wants_colour = is_terminal
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let style = Style {
        is_terminal,
        has_colour: if arguments.color == ColorChoice::Auto {
            wants_colour
        } else {
            arguments.color == ColorChoice::Always
        },
    };
    let threads = reading::threads(&trace);
    let print = || match arguments.format {
        Format::Text => {
            let time_style = match arguments {
                Print {
                    clock_cycles: true, ..
                } => TimeStyle::Cycles,
                Print {
                    clock_seconds: true,
                    ..
                } => TimeStyle::Seconds,
                _ => TimeStyle::Civil {
                    zone: times::zone(arguments.selection.clock_gmt),
                    has_date: arguments.clock_date,
                },
            };
            format::print(&trace, threads, console, || {
                Text::new(style, time_style.clone(), !arguments.no_delta)
            })
        }
        Format::Json => {
            let labels = Labels::new(&trace);
            format::print(&trace, threads, console, || {
                Json::new(&labels, TextArrays::new(arguments.raw_text))
            })
        }
        Format::Details => format::print(&trace, 1, console, || Details::new(&trace, is_terminal)),
    };
    // A bar would tear the text.
    let has_times = if is_terminal {
        print()
    } else {
        reading::with_progress(&trace, console, print)
    }?;
    if has_times {
        Ok(())
    } else {
        input::explain_silence(&arguments.selection, trace, console)
    }
}

fn list_sessions(relay: &live::Url, console: &Console) -> anyhow::Result<()> {
    let sessions = live::sessions(relay)?;
    let lines = sessions.into_iter().map(|session| {
        let state = if session.timer.is_zero() {
            "not live".to_owned()
        } else {
            format!("timer {} us", session.timer.as_micros())
        };
        let viewers = counted(session.viewers.into(), "viewer");
        harmless_name(&format!(
            "{} ({state}, {viewers})",
            live::Url {
                session: Some((session.host, session.name)),
                ..relay.clone()
            }
        ))
    });
    let lines: BTreeSet<_> = lines.collect();
    if lines.is_empty() {
        console.note(format_args!("{relay} has no sessions"));
    }
    Ok(lines
        .iter()
        .try_for_each(|line| writeln!(io::stdout(), "{line}"))?)
}
