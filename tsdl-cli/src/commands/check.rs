//! `tsdl check`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tsdl_formats::wording::{counted, describe_loss};
use tsdl_formats::{DenseMap, Likeness, likeness};
use tsdl_metadata::Source;
use tsdl_trace::{Event, Message, Packet, Trace, Value};

use crate::args::Inputs;
use crate::console::Console;
use crate::{input, reading};

pub fn run(mut inputs: Inputs, console: &Console) -> anyhow::Result<()> {
    let files: Vec<_> = inputs
        .inputs
        .extract_if(.., |path| inputs.metadata.is_empty() && is_metadata(path))
        .collect();
    let mut checked = Vec::new();
    for paths in join_fragments(files) {
        match Source::from_files(&paths).parse() {
            Ok(parsed) => {
                parsed
                    .warnings
                    .messages()
                    .iter()
                    .for_each(|warning| console.warning(warning));
                checked.push(counted(
                    parsed.metadata.events().count() as u64,
                    "event class",
                ));
            }
            Err(report) => console.error(report),
        }
    }
    if !inputs.inputs.is_empty() {
        let trace = input::open(&inputs, Trace::options(), console)?;
        let checkers = reading::in_parallel(&trace, console, |checker: &mut Checker, message| {
            checker.look_at(message, console)
        });
        let events = checkers.iter().map(|checker| checker.events).sum();
        checked.push(counted(events, "event"));
    }
    match console.counts() {
        _ if checked.is_empty() => {}
        (0, 0) => writeln!(io::stdout(), "ok: {}", checked.join(", "))?,
        (errors, warnings) => writeln!(
            io::stdout(),
            "{}: {}, {}",
            checked.join(", "),
            counted(errors as u64, "error"),
            counted(warnings as u64, "warning")
        )?,
    }
    Ok(())
}

/// The metadata files of each trace. One with no `trace` block is joined with those before it, or else after it.
fn join_fragments(files: Vec<PathBuf>) -> Vec<Vec<PathBuf>> {
    if files.len() == 1 {
        return vec![files];
    }
    let mut traces = Vec::<Vec<PathBuf>>::new();
    let mut has_trace_block = false;
    for file in files {
        let is_main_file = Source::from_file(&file).has_trace_block();
        match traces.last_mut() {
            Some(last) if !(is_main_file && has_trace_block) => last.push(file),
            _ => traces.push(vec![file]),
        }
        has_trace_block |= is_main_file;
    }
    traces
}

/// Whether a path is meant as a metadata file: a file that is no log, and no stream beside other metadata.
fn is_metadata(path: &Path) -> bool {
    let is_stream =
        |sample: &[u8]| path.with_file_name("metadata").is_file() && Source::is_binary(sample);
    path.is_file()
        && (path.ends_with("metadata")
            || input::sample(path)
                .is_ok_and(|sample| likeness(&sample) == Likeness::None && !is_stream(&sample)))
}

/// What is suspicious, though it can be read.
#[derive(Clone, Copy, PartialEq)]
enum Suspicion {
    OutsidePacket,
    PacketBackwards,
    NotUtf8,
    NoLabel,
}

#[derive(Default)]
struct Checker {
    events: u64,
    /// For each stream, what has been reported. Once is enough to find it.
    reported: DenseMap<Vec<Suspicion>>,
}

impl Checker {
    #[inline]
    fn look_at(&mut self, message: &Message, console: &Console) {
        match message {
            Message::Event(event) => self.event(event, console),
            Message::Loss(loss) => console.warning(describe_loss(loss)),
            Message::PacketBegin(packet, _)
                if packet.info().end.is_some() && packet.info().end < packet.info().begin =>
            {
                self.report(
                    Suspicion::PacketBackwards,
                    packet,
                    packet.offset(),
                    "the packet ends before it begins, as after a crash",
                    console,
                );
            }
            _ => {}
        }
    }

    fn event(&mut self, event: &Event, console: &Console) {
        self.events += 1;
        let (packet, info) = (event.packet(), event.packet().info());
        if info
            .begin
            .zip(info.end)
            .zip(event.cycles())
            .is_some_and(|((begin, end), cycles)| begin <= end && !(begin..=end).contains(&cycles))
        {
            self.report(
                Suspicion::OutsidePacket,
                packet,
                event.offset(),
                "the event's time is outside that of its packet",
                console,
            );
        }
        for scope in [
            event.common_context(),
            event.specific_context(),
            event.payload(),
        ] {
            for (field, value) in scope {
                if let Some(suspicion) = suspect(&value) {
                    let what = if suspicion == Suspicion::NotUtf8 {
                        "text that is not UTF-8"
                    } else {
                        "a value that has no label"
                    };
                    self.report(
                        suspicion,
                        packet,
                        event.offset(),
                        format_args!(
                            "`{}` of `{}` holds {what}",
                            field.name(),
                            event.class().name()
                        ),
                        console,
                    );
                }
            }
        }
    }

    #[cold]
    fn report(
        &mut self,
        suspicion: Suspicion,
        packet: &Packet,
        offset: u64,
        what: impl std::fmt::Display,
        console: &Console,
    ) {
        let reported = self.reported.get(packet.stream().index(), Vec::new);
        if !reported.contains(&suspicion) {
            reported.push(suspicion);
            console.warning(format_args!(
                "{}: at byte {offset}: {what} (later cases in this stream are not shown)",
                packet.stream().name()
            ));
        }
    }
}

#[inline]
fn suspect(value: &Value) -> Option<Suspicion> {
    match value {
        Value::Text(text) => {
            (!text.all_bytes().is_ascii() && text.to_str().is_err()).then_some(Suspicion::NotUtf8)
        }
        Value::Enumeration(value) => value
            .labels()
            .next()
            .is_none()
            .then_some(Suspicion::NoLabel),
        Value::Array(_) | Value::Struct(_) | Value::Variant(_) => suspect_within(value),
        _ => None,
    }
}

#[inline(never)]
fn suspect_within(value: &Value) -> Option<Suspicion> {
    match value {
        Value::Array(array)
            if !matches!(array.element().ty, tsdl_trace::model::Type::Integer(_)) =>
        {
            array.iter().find_map(|element| suspect(&element))
        }
        Value::Struct(inner) => inner.iter().find_map(|(_, member)| suspect(&member)),
        Value::Variant(variant) => suspect(&variant.value()),
        _ => None,
    }
}
