//! From the command line's inputs to an opened trace.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tsdl_formats::wording::as_seconds;
use tsdl_formats::{Likeness, SAMPLE_BYTES, import, likeness};
use tsdl_trace::{Input, Message, Options, Rounding, StreamInput, Trace, live};

use crate::args::{Inputs, Selection};
use crate::console::{Console, WrongCall};
use crate::pipe::await_log;
use crate::{interrupt, times};

const STANDARD_INPUT: &str = "standard input";

/// The relay or the session that `path` names, if it is a URL.
pub fn url(path: &Path) -> Option<anyhow::Result<live::Url>> {
    let text = path
        .to_str()
        .filter(|text| text.starts_with("net") && text.contains("://"))?;
    Some(text.parse().map_err(Into::into))
}

/// The start of a regular file.
pub fn sample(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut sample = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SAMPLE_BYTES as u64).read_to_end(&mut sample))
        .with_context(|| path.display().to_string())?;
    Ok(sample)
}

fn recognise(path: &Path, console: &Console) -> anyhow::Result<Input> {
    if let Some(url) = url(path) {
        return Ok(Input::Live(url?));
    }
    let is_standard = path == Path::new("-");
    let name = if is_standard {
        STANDARD_INPUT.to_owned()
    } else {
        path.display().to_string()
    };
    let kind = (!is_standard)
        .then(|| path.metadata())
        .transpose()
        .with_context(|| name.clone())?;
    let is_stored = kind
        .as_ref()
        .is_some_and(|kind| kind.is_file() && kind.len() > 0);
    let is_beside_metadata = !is_standard && path.with_file_name("metadata").is_file();
    // A pipe cannot be sampled and then opened again. The files of tracefs are like pipes, and have no size.
    if kind.is_some_and(|kind| kind.is_dir())
        || path.ends_with("metadata")
        || is_beside_metadata && !is_stored
    {
        return Ok(Input::Path(path.to_owned()));
    }
    let mut bytes = match (is_standard, is_stored) {
        (true, _) => await_log(io::stdin(), &name, console).with_context(|| name.clone())?,
        (_, false) => File::open(path)
            .and_then(|file| await_log(file, &name, console))
            .with_context(|| name.clone())?,
        (_, true) => sample(path)?,
    };
    // Streams may start with any bytes, so beside metadata only text is taken for a log.
    let least_likeness = if is_beside_metadata {
        Likeness::Certain
    } else {
        Likeness::Possible
    };
    if likeness(&bytes) >= least_likeness {
        if is_stored {
            bytes = fs::read(path).with_context(|| name.clone())?;
        }
        if let Some(import) = import(&name, &bytes) {
            import
                .warnings
                .iter()
                .for_each(|warning| console.warning(warning));
            import.errors.iter().for_each(|error| console.error(error));
            return Ok(import.input);
        }
    }
    if is_beside_metadata {
        return Ok(Input::Path(path.to_owned()));
    }
    let help = match &bytes[..] {
        [] => bail!("{name}: it is empty"),
        [0x1f, 0x8b, ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [0xfd, b'7', b'z', ..]
        | [b'P', b'K', 3, 4, ..] => "it is compressed: unpack it first",
        [0x17, 0x08, 0x44, ..] => {
            "it is trace-cmd's own format: give what `trace-cmd report` prints for it"
        }
        _ => "give a trace's folder or, for a CTF stream, its metadata with `--metadata FILE`",
    };
    bail!("{name}: this is no CPEL log or ftrace text\n  = help: {help}")
}

/// Opens the inputs. What an importer has to say goes to the console.
pub fn open(inputs: &Inputs, options: Options, console: &Console) -> anyhow::Result<Trace> {
    let mut options = options
        .resync(inputs.resync)
        .follow(inputs.follow)
        .from_start(inputs.from_start)
        .ignore_uuid(inputs.ignore_uuid)
        .force_correlate(inputs.clock_force_correlate);
    for offset in inputs.clock_offset.iter().chain(&inputs.clock_offset_ns) {
        options = match &offset.input {
            Some(input) if input == Path::new("-") => {
                options.clock_offset_of(STANDARD_INPUT, offset.nanoseconds)
            }
            Some(input) => options.clock_offset_of(input, offset.nanoseconds),
            None => options.clock_offset(offset.nanoseconds),
        };
    }
    let all = match &inputs.metadata[..] {
        [] => {
            let distinct = without_repeats(&inputs.inputs);
            distinct
                .map(|path| recognise(path, console))
                .collect::<Result<_, _>>()?
        }
        _ if inputs.inputs.iter().any(|path| path.is_dir()) => {
            bail!(WrongCall(
                "with `--metadata`, each input is one stream\n  = help: name the files, and not their folder"
            ))
        }
        metadata => {
            let stream = |path: &Path| match path.to_str() {
                Some("-") => StreamInput::Reader(STANDARD_INPUT.to_owned(), Box::new(io::stdin())),
                _ => StreamInput::Path(path.to_owned()),
            };
            vec![Input::JoinedParts(
                metadata.to_vec(),
                inputs.inputs.iter().map(|path| stream(path)).collect(),
            )]
        }
    };
    if inputs.follow && all.iter().any(|input| matches!(input, Input::Memory(..))) {
        console.warning("`--follow` does not apply to a log, which is read as a whole");
    }
    let trace = options.open_all(all)?;
    let is_named = |file: &Path| {
        inputs
            .inputs
            .iter()
            .any(|input| fs::canonicalize(input).is_ok_and(|input| input == file))
    };
    for file in trace.other_files() {
        if sample(file).is_ok_and(|start| likeness(&start) == Likeness::Certain) && !is_named(file)
        {
            console.warning(format_args!(
                "{}: skipped, because a log is only read if it is named as an input",
                file.display()
            ));
        }
    }
    Ok(trace)
}

/// The `paths`, apart from those that lead where an earlier one does.
fn without_repeats(paths: &[PathBuf]) -> impl Iterator<Item = &PathBuf> {
    let mut seen = HashSet::new();
    paths.iter().filter(move |&path| {
        // Files beside metadata are told apart by the library, which also sees the folder that a link lies in.
        path.is_dir()
            || path.with_file_name("metadata").is_file()
            || seen.insert(fs::canonicalize(path).unwrap_or(path.clone()))
    })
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
    if selection.begin.or(selection.end).is_none() {
        return Ok(trace);
    }
    let zone = times::zone(selection.clock_gmt);
    let [begin, end] = [selection.begin, selection.end].map(|time| {
        time.map(|time| time.resolve(&zone, || Ok(start(&trace))))
            .transpose()
    });
    let (begin, end) = (begin?, end?);
    if begin.zip(end).is_some_and(|(begin, end)| begin > end) {
        bail!(WrongCall(
            "`--begin` is after `--end`\n  = help: for a range over midnight, give the dates too"
        ));
    }
    Ok(trace.between(begin, end)?)
}

/// Warns that a time range, if one was given, has selected no event of a recorded trace.
pub fn explain_silence(
    selection: &Selection,
    trace: Trace,
    console: &Console,
) -> anyhow::Result<()> {
    if selection.begin.or(selection.end).is_some()
        && trace.size().is_some()
        && !interrupt::is_interrupted()
    {
        let whole = trace.between(None, None)?;
        match whole.events().find_map(|event| event.ok()?.time()) {
            Some(first) => console.warning(format_args!(
                "no event lies in the time range\n  = help: the trace starts at {} s, and seconds count from its clock's \
                 origin; `tsdl stats` shows its span",
                as_seconds(first)
            )),
            None => console.warning("no event lies in the time range, or outside it"),
        }
    }
    Ok(())
}

/// When the first packet or event of a recorded trace is, which gives a time of day its date. What is still to come starts now.
fn start(trace: &Trace) -> i128 {
    let time = |message| match message {
        Ok(Message::Event(event)) => event.time(),
        Ok(Message::PacketBegin(_, moment)) => moment.map(|moment| moment.time),
        _ => None,
    };
    let first = trace.size().and_then(|_| trace.messages().find_map(time));
    first.unwrap_or_else(|| jiff::Timestamp::now().as_nanosecond())
}
