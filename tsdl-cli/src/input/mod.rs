//! From the command line's inputs to an opened trace.

mod pipe;
mod range;
mod recognise;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tsdl_formats::{Likeness, SAMPLE_BYTES, likeness};
use tsdl_trace::{Input, Options, Rounding, StreamInput, Trace, live};

pub use self::range::explain_silence;
use self::recognise::recognise;
use crate::args::{Inputs, Selection};
use crate::console::{Console, WrongCall};

/// The name of the input `-` in messages and options.
const STANDARD_INPUT: &str = "standard input";

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the folder that `path` lies in has a file called `metadata`.
pub fn is_beside_metadata(path: &Path) -> bool {
    path.with_file_name("metadata").is_file()
}

/// The relay or the session that `path` names, if it is a URL.
pub fn url(path: &Path) -> anyhow::Result<Option<live::Url>> {
    match path.to_str() {
        Some(text) if text.starts_with("net") && text.contains("://") => Ok(Some(text.parse()?)),
        _ => Ok(None),
    }
}

/// The start of a regular file.
pub fn sample(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut sample = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SAMPLE_BYTES as u64).read_to_end(&mut sample))
        .with_context(|| path.display().to_string())?;
    Ok(sample)
}

/// Opens the inputs, with the filters.
pub fn open_selection(
    selection: &Selection,
    rounding: Rounding,
    console: &Console,
) -> anyhow::Result<Trace> {
    let mut options = Trace::options()
        .events(&selection.events)
        .rounding(rounding);
    if let Some(clock) = &selection.clock {
        options = options.clock(clock);
    }
    let trace = open(&selection.inputs, options, console)?;
    range::apply(selection, trace)
}

/// Opens the inputs. What an importer has to say goes to the console.
pub fn open(arguments: &Inputs, options: Options, console: &Console) -> anyhow::Result<Trace> {
    let mut inputs = Vec::new();
    if arguments.metadata.is_empty() {
        for path in without_repeats(&arguments.inputs) {
            inputs.push(recognise(path, console)?);
        }
    } else {
        inputs.push(streams_with_metadata(arguments)?);
    }
    let has_log = inputs
        .iter()
        .any(|input| matches!(input, Input::Memory(..)));
    if arguments.follow && has_log {
        console.warning("`--follow` does not apply to a log, which is read as a whole");
    }
    let trace = add_options(options, arguments).open_all(inputs)?;
    warn_of_skipped_logs(&trace, &arguments.inputs, console);
    Ok(trace)
}

fn add_options(options: Options, arguments: &Inputs) -> Options {
    let mut options = arguments
        .decoding
        .apply(options)
        .follow(arguments.follow)
        .from_start(arguments.from_start)
        .force_correlate(arguments.clock_force_correlate);
    for offset in arguments
        .clock_offset
        .iter()
        .chain(&arguments.clock_offset_ns)
    {
        options = match &offset.input {
            Some(input) if is_standard_input(input) => {
                options.clock_offset_of(STANDARD_INPUT, offset.nanoseconds)
            }
            Some(input) => options.clock_offset_of(input, offset.nanoseconds),
            None => options.clock_offset(offset.nanoseconds),
        };
    }
    options
}

/// The one trace that `--metadata` makes of all the inputs.
fn streams_with_metadata(arguments: &Inputs) -> anyhow::Result<Input> {
    let mut streams = Vec::new();
    for path in &arguments.inputs {
        if path.is_dir() {
            bail!(WrongCall::new(
                "with `--metadata`, each input is one stream\n  = help: name the files, and not their folder"
            ));
        }
        streams.push(if is_standard_input(path) {
            StreamInput::Reader(STANDARD_INPUT.to_owned(), Box::new(io::stdin()))
        } else {
            StreamInput::Path(path.clone())
        });
    }
    Ok(Input::JoinedParts(arguments.metadata.clone(), streams))
}

/// The `paths`, apart from those that lead where an earlier one does.
fn without_repeats(paths: &[PathBuf]) -> Vec<&Path> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for path in paths {
        // The library tells the files of traces apart itself, and also sees the folder that a link lies in.
        if !path.is_dir() && !is_beside_metadata(path) {
            let target = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            let is_new = seen.insert(target);
            if !is_new {
                continue;
            }
        }
        distinct.push(path.as_path());
    }
    distinct
}

fn warn_of_skipped_logs(trace: &Trace, named: &[PathBuf], console: &Console) {
    let is_log =
        |file: &Path| sample(file).is_ok_and(|start| likeness(&start) == Likeness::Certain);
    let is_named = |file: &Path| {
        named
            .iter()
            .any(|input| fs::canonicalize(input).is_ok_and(|input| input == file))
    };
    for file in trace.other_files() {
        if is_log(file) && !is_named(file) {
            console.warning(format_args!(
                "{}: skipped, because a log is only read if it is named as an input",
                file.display()
            ));
        }
    }
}
