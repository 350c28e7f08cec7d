//! `tsdl check`, which reports what is wrong or suspicious in metadata files and traces.

mod against;

use std::io::{self, Write};
use std::path::PathBuf;

use tsdl_formats::check;
use tsdl_formats::open::is_metadata_file;
use tsdl_formats::wording::counted;
use tsdl_metadata::Source;
use tsdl_trace::Trace;

use crate::args::{Check, Inputs};
use crate::console::Console;
use crate::{input, interrupt, progress};

pub fn run(arguments: Check, console: &Console) -> anyhow::Result<()> {
    if arguments.against.is_empty() {
        check_inputs(arguments.inputs, console)
    } else {
        against::run(&arguments, console)
    }
}

fn check_inputs(mut arguments: Inputs, console: &Console) -> anyhow::Result<()> {
    // With `--metadata`, every input is a stream.
    let mut metadata_files = Vec::new();
    if arguments.metadata.is_empty() {
        metadata_files.extend(
            arguments
                .inputs
                .extract_if(.., |path| is_metadata_file(path)),
        );
    }

    let mut checked = Vec::new();
    for files in join_fragments(metadata_files) {
        if let Some(class_count) = check_metadata(&files, console) {
            checked.push(counted(class_count, "event class"));
        }
    }
    if !arguments.inputs.is_empty() {
        let trace = input::open(&arguments, Trace::options(), console)?;
        interrupt::catch_if_live(&trace);
        let event_count = progress::with_bar(&trace, console, || check::events(&trace, console));
        checked.push(counted(event_count, "event"));
    }
    if !checked.is_empty() {
        writeln!(io::stdout(), "{}", verdict(&checked.join(", "), console))?;
    }
    Ok(())
}

/// Reports on the metadata in `files`, and gives the number of its event classes if it is valid.
fn check_metadata(files: &[PathBuf], console: &Console) -> Option<u64> {
    match Source::from_files(files).parse() {
        Ok(parsed) => {
            for warning in parsed.warnings.messages() {
                console.warning(warning);
            }
            Some(parsed.metadata.events().count() as u64)
        }
        Err(report) => {
            console.error(report);
            None
        }
    }
}

fn verdict(checked: &str, console: &Console) -> String {
    match (console.error_count(), console.warning_count()) {
        (0, 0) => format!("ok: {checked}"),
        (errors, warnings) => format!(
            "{checked}: {}, {}",
            counted(errors as u64, "error"),
            counted(warnings as u64, "warning")
        ),
    }
}

/// The metadata files of each trace. One with no `trace` block is joined with those before it, or else after it.
fn join_fragments(files: Vec<PathBuf>) -> Vec<Vec<PathBuf>> {
    // Looking for the block would parse a lone file twice.
    if files.len() == 1 {
        return vec![files];
    }
    let mut traces = Vec::<Vec<PathBuf>>::new();
    let mut has_seen_trace_block = false;
    for file in files {
        let has_trace_block = Source::from_file(&file).has_trace_block();
        let starts_another_trace = has_trace_block && has_seen_trace_block;
        match traces.last_mut() {
            Some(last) if !starts_another_trace => last.push(file),
            _ => traces.push(vec![file]),
        }
        has_seen_trace_block |= has_trace_block;
    }
    traces
}
