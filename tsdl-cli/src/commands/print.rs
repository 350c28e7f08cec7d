//! `tsdl print`, which shows events, or the sessions of a relay.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, bail};
use clap::ColorChoice;
use tsdl_formats::stats::Statistics;
use tsdl_formats::text::{self, TimeStyle};
use tsdl_formats::wording::{counted, harmless_name};
use tsdl_formats::{details, json};
use tsdl_trace::{Rounding, Trace, live};

use super::schema::metadata_texts;
use crate::args::{Format, InputFormat, OutputFormat, Print, text_arrays};
use crate::console::{Console, WrongCall};
use crate::{input, interrupt, progress, protected};

pub fn run(arguments: &Print, console: &Console) -> anyhow::Result<()> {
    check_input_format(arguments)?;
    if let [only] = &arguments.selection.inputs.inputs[..]
        && let Some(relay) = input::url(only)?
        && relay.session.is_none()
    {
        return list_sessions(&relay, console);
    }
    match arguments.output_format {
        None | Some(OutputFormat::Text) => print_events(arguments, console),
        Some(OutputFormat::Dummy) => read_silently(arguments, console),
        Some(OutputFormat::CtfMetadata) => print_metadata(arguments, console),
        Some(OutputFormat::Ctf) => bail!(WrongCall::new(
            "`print` writes no trace\n  = help: use `tsdl convert INPUT --to ctf -o OUT`"
        )),
    }
}

fn check_input_format(arguments: &Print) -> anyhow::Result<()> {
    let Some(format) = arguments.input_format else {
        return Ok(());
    };
    for path in &arguments.selection.inputs.inputs {
        let is_live = input::url(path)?.is_some();
        if is_live != (format == InputFormat::LttngLive) {
            bail!(WrongCall::new(format!(
                "{} is not of the kind that `--input-format` names\n  = help: leave that option out",
                path.display()
            )));
        }
    }
    Ok(())
}

fn print_events(arguments: &Print, console: &Console) -> anyhow::Result<()> {
    let is_terminal = is_for_terminal(arguments);
    let mut text_options = text_options(arguments, is_terminal)?;
    let rounding = if arguments.format == Format::Json {
        Rounding::Exact
    } else {
        Rounding::Babeltrace
    };
    if arguments.format == Format::Details {
        arguments
            .selection
            .symbols
            .refuse_for("`--format details`")?;
    }
    let trace = thread::scope(|scope| {
        // Finding the system's time zone takes as long as opening a small trace.
        scope.spawn(|| text_options.time_style = time_style(arguments));
        input::open_selection(&arguments.selection, rounding, console)
    })?;
    let out = &mut create_output(arguments, trace.files())?;
    interrupt::catch_if_live(&trace);
    let mut print = || match arguments.format {
        Format::Text => text::print(&trace, &text_options, out, console),
        Format::Json => json::print(&trace, text_arrays(arguments.raw_text), out, console),
        Format::Details => details::print(&trace, is_terminal, out, console),
    };
    // A bar would tear the text.
    let printed = if is_terminal {
        print()
    } else {
        progress::with_bar(&trace, console, print)
    };
    let summary = match output_file(arguments) {
        Some(path) => printed.with_context(|| format!("cannot write {}", path.display()))?,
        None => printed?,
    };
    if !summary.has_events {
        input::explain_silence(&arguments.selection, trace, console)?;
    }
    Ok(())
}

/// Prints the metadata as babeltrace2 does: with a further line end, and with the signature of TSDL if it lacks that.
fn print_metadata(arguments: &Print, console: &Console) -> anyhow::Result<()> {
    let request = input::selecting_request(&arguments.selection, Trace::options());
    let texts = metadata_texts(&request, is_for_terminal(arguments), console)?;
    let mut out = create_output(arguments, &[])?;
    for text in texts {
        // CTF 2 starts with a record separator, which is written as an escape on a terminal.
        let is_ctf_2 = text.starts_with(['\x1e', '\\']);
        if !is_ctf_2 && !text.starts_with("/* CTF 1.8") {
            writeln!(out, "/* CTF 1.8 */\n")?;
        }
        writeln!(out, "{text}")?;
    }
    Ok(out.flush()?)
}

/// Reads every event, so that damage is reported.
fn read_silently(arguments: &Print, console: &Console) -> anyhow::Result<()> {
    let trace = input::open_selection(&arguments.selection, Rounding::Babeltrace, console)?;
    interrupt::catch_if_live(&trace);
    progress::with_bar(&trace, console, || Statistics::collect(&trace, console));
    Ok(())
}

/// The file that `--output` names, unless that is `-`.
fn output_file(arguments: &Print) -> Option<&Path> {
    let output = arguments.output.as_deref();
    output.filter(|path| *path != Path::new("-"))
}

fn is_for_terminal(arguments: &Print) -> bool {
    output_file(arguments).is_none() && io::stdout().is_terminal()
}

/// Standard output, or else the file that `--output` names. `opened_files` are the files of the trace.
fn create_output(
    arguments: &Print,
    opened_files: &[PathBuf],
) -> anyhow::Result<Box<dyn Write + Send>> {
    let Some(path) = output_file(arguments) else {
        return Ok(Box::new(io::stdout()));
    };
    let named = &arguments.selection.inputs;
    protected::check_file(
        path,
        &[&named.inputs, &named.metadata, opened_files].concat(),
    )?;
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Box::new(file))
}

fn text_options(arguments: &Print, is_terminal: bool) -> anyhow::Result<text::Options> {
    let mut options = text::Options::default();
    options.facts = arguments.facts();
    options.names = arguments.names()?;
    options.is_for_terminal = is_terminal;
    options.omits_delta = arguments.no_delta;
    options.has_colour = match arguments.color {
        ColorChoice::Auto => is_terminal && environment_allows_colour(),
        ColorChoice::Always => true,
        ColorChoice::Never => false,
    };
    Ok(options)
}

fn time_style(arguments: &Print) -> TimeStyle {
    if arguments.clock_cycles {
        TimeStyle::Cycles
    } else if arguments.clock_seconds {
        TimeStyle::Seconds
    } else {
        TimeStyle::Civil {
            zone: arguments.selection.zone(),
            has_date: arguments.clock_date,
        }
    }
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
