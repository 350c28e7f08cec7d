//! From the command line's inputs to an opened trace.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, bail};
use tsdl_trace::{Input, Message, Options, Rounding, StreamInput, Trace, live};

use crate::args::{Inputs, Selection};
use crate::console::{Console, WrongCall};
use crate::import::{self, SAMPLE_BYTES};
use crate::times;

const STANDARD_INPUT: &str = "standard input";

/// The relay or the session that `path` names, if it is a URL.
pub fn url(path: &Path) -> Option<anyhow::Result<live::Url>> {
    let text = path.to_str().filter(|text| text.starts_with("net") && text.contains("://"))?;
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
    let (is_standard, name) = (path == Path::new("-"), path.display().to_string());
    let is_beside_metadata = path.with_file_name("metadata").is_file();
    if !is_standard && (path.metadata().with_context(|| name.clone())?.is_dir() || path.ends_with("metadata")) {
        return Ok(Input::Path(path.to_owned()));
    }
    // A pipe cannot be sampled and then opened again, and a device never ends.
    let (name, mut reader): (_, Box<dyn Read>) = if is_standard {
        (STANDARD_INPUT.to_owned(), Box::new(io::stdin()))
    } else {
        (name.clone(), Box::new(File::open(path).context(name)?))
    };
    let mut bytes = Vec::new();
    reader.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut bytes).with_context(|| name.clone())?;
    // Streams may start with any bytes, so beside metadata only text is taken for a log.
    if import::may_be_log(&bytes)
        && (is_standard || !is_beside_metadata || !crate::cpel::is_likely(&bytes) || crate::cpel::is_certain(&bytes))
    {
        reader.read_to_end(&mut bytes).with_context(|| name.clone())?;
        if let Some(import) = import::import(&name, &bytes) {
            import.warnings.iter().for_each(|warning| console.warning(warning));
            import.errors.iter().for_each(|error| console.error(error));
            return Ok(import.input);
        }
    }
    if is_standard || !is_beside_metadata {
        anyhow::ensure!(!bytes.is_empty(), "{name}: it is empty");
        bail!(
            "{name}: this is no CPEL log or ftrace text\n  = help: give a trace's folder or, for a CTF stream, its metadata with `--metadata FILE`"
        );
    }
    Ok(Input::Path(path.to_owned()))
}

/// Opens the inputs. What an importer has to say goes to the console.
pub fn open(inputs: &Inputs, options: Options, console: &Console) -> anyhow::Result<Trace> {
    let options = options.resync(inputs.resync).follow(inputs.follow).from_start(inputs.from_start);
    let all = match &inputs.metadata {
        Some(metadata) => {
            let stream = |path: &Path| match path.to_str() {
                Some("-") => StreamInput::Reader(STANDARD_INPUT.to_owned(), Box::new(io::stdin())),
                _ => StreamInput::Path(path.to_owned()),
            };
            vec![Input::Parts(metadata.clone(), inputs.inputs.iter().map(|path| stream(path)).collect())]
        }
        None => inputs.inputs.iter().map(|path| recognise(path, console)).collect::<Result<_, _>>()?,
    };
    Ok(options.open_all(all)?)
}

/// Opens the inputs, with the filters.
pub fn open_selection(selection: &Selection, rounding: Rounding, console: &Console) -> anyhow::Result<Trace> {
    let mut options = Trace::options().events(&selection.events).rounding(rounding);
    if let Some(clock) = &selection.clock {
        options = options.clock(clock);
    }
    let trace = open(&selection.inputs, options, console)?;
    if selection.begin.or(selection.end).is_none() {
        return Ok(trace);
    }
    let zone = times::zone(selection.clock_gmt);
    let [begin, end] = [selection.begin, selection.end]
        .map(|time| time.map(|time| time.resolve(&zone, || Ok(start(&trace)))).transpose());
    let (begin, end) = (begin?, end?);
    if begin.zip(end).is_some_and(|(begin, end)| begin > end) {
        bail!(WrongCall("`--begin` is after `--end`\n  = help: for a range over midnight, give the dates too"));
    }
    Ok(trace.between(begin, end)?)
}

/// When a recorded trace starts. What is still to come starts now.
fn start(trace: &Trace) -> i128 {
    let time = |message| match message {
        Ok(Message::Event(event)) => event.time(),
        Ok(Message::PacketBegin(_, moment)) => moment.map(|moment| moment.time),
        _ => None,
    };
    let first = trace.size().and_then(|_| trace.messages().take(1 << 20).find_map(time));
    first.unwrap_or_else(|| jiff::Timestamp::now().as_nanosecond())
}
