//! What babeltrace2's `sink.text.details` prints, to the byte.

mod classes;
mod numbers;
mod values;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Write};

use tsdl_trace::model::{EnvValue, Scope};
use tsdl_trace::{Event, Lost, Message, Moment, Stream, Trace, TraceInfo};

use self::numbers::Grouped;
use crate::dense_map::DenseMap;
use crate::observer::{Observer, Summary};
use crate::render::visible::is_visible;
use crate::render::{self, Printer, TextBuffer};
use crate::wording::{harmless, harmless_name};

/// Prints every class and message of `trace` to `out`. If it `is_for_terminal`, control characters are escaped.
///
/// # Errors
/// If `out` fails.
pub fn print(
    trace: &Trace,
    is_for_terminal: bool,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
) -> io::Result<Summary> {
    // What is printed of a message depends on all the earlier ones, so there is only one thread.
    render::print(trace, 1, out, observer, || {
        Details::new(trace, is_for_terminal)
    })
}

/// What has been printed of one trace.
#[derive(Default)]
struct Shown {
    /// Its number in the output.
    number: Option<usize>,
    /// The id and the class id of each stream that is known.
    streams: BTreeSet<(u64, u64)>,
    /// The ids of stream classes, each with those of its event classes.
    classes: HashMap<u64, HashSet<u64>>,
}

struct Details {
    is_terminal: bool,
    has_printed: bool,
    traces: DenseMap<Shown>,
    numbered: usize,
    /// For each event class, its title.
    titles: DenseMap<String>,
    /// For each stream, the line that names it.
    tags: DenseMap<String>,
}

impl Details {
    fn new(trace: &Trace, is_terminal: bool) -> Self {
        let mut traces = DenseMap::<Shown>::default();
        for stream in trace.streams().iter().map(|source| source.stream()) {
            traces
                .get(stream.trace().index(), Shown::default)
                .streams
                .insert((stream.id(), stream.class().id));
        }
        Self {
            is_terminal,
            has_printed: false,
            traces,
            numbered: 0,
            titles: DenseMap::default(),
            tags: DenseMap::default(),
        }
    }

    fn start_block(&mut self, buffer: &mut TextBuffer) {
        buffer.put(
            *b"\n",
            usize::from(std::mem::replace(&mut self.has_printed, true)),
        );
    }

    /// Prints the classes that a message needs and that have not been printed, as a block before it.
    fn introduce(
        &mut self,
        trace: &TraceInfo,
        stream_id: u64,
        event_id: Option<u64>,
        buffer: &mut TextBuffer,
    ) {
        let (shown, metadata, start) = (
            &mut self.traces.get(trace.index(), Shown::default).classes,
            trace.metadata(),
            buffer.len(),
        );
        let is_first = shown.is_empty();
        buffer.text(if is_first { "Trace class:\n" } else { "" });
        let mut streams: Vec<_> = metadata
            .streams
            .iter()
            .filter(|stream| is_first || stream.id == stream_id)
            .collect();
        streams.sort_by_key(|stream| stream.id);
        for stream in streams {
            match shown.get_mut(&stream.id) {
                None => {
                    classes::stream(metadata, stream, if is_first { 2 } else { 0 }, buffer);
                    shown.insert(
                        stream.id,
                        stream.events.iter().map(|event| event.id).collect(),
                    );
                }
                Some(events) => {
                    let new = event_id
                        .filter(|&id| events.insert(id))
                        .and_then(|id| stream.events.iter().find(|event| event.id == id));
                    new.into_iter()
                        .for_each(|event| classes::event(metadata, stream, event, 0, buffer));
                }
            }
        }
        buffer.put(*b"\n", usize::from(buffer.len() > start));
    }

    fn tag(&mut self, stream: &Stream, buffer: &mut TextBuffer) {
        buffer.text(self.tags.get(stream.index(), || {
            let number = self
                .traces
                .get(stream.trace().index(), Shown::default)
                .number
                .get_or_insert(self.numbered);
            self.numbered = self.numbered.max(*number + 1);
            format!(
                "{{Trace {number}, Stream class ID {}, Stream ID {}}}\n",
                stream.class().id,
                stream.id()
            )
        }));
    }

    fn stream_edge(&mut self, stream: &Stream, title: &str, buffer: &mut TextBuffer) {
        buffer.text(if stream.class().clock.is_some() {
            "[Unknown]\n"
        } else {
            ""
        });
        self.tag(stream, buffer);
        buffer.text(title);
    }

    fn stream_begin(&mut self, stream: &Stream, buffer: &mut TextBuffer) {
        let (trace, metadata) = (stream.trace(), stream.trace().metadata());
        self.introduce(trace, stream.class().id, None, buffer);
        self.stream_edge(stream, "Stream beginning:\n", buffer);
        let name = trace
            .name()
            .map(|name| format!(" `{}`", harmless_name(name)))
            .unwrap_or_default();
        buffer.display(format_args!(
            "  Name: {}\n  Trace{name}:\n",
            harmless_name(stream.name())
        ));
        metadata
            .uuid
            .iter()
            .for_each(|uuid| buffer.display(format_args!("    UUID: {uuid}\n")));
        let mut entries: Vec<_> = metadata.environment.iter().collect();
        entries.sort_by_key(|(name, _)| name);
        if !entries.is_empty() {
            buffer.display(format_args!(
                "    Environment ({} {}):\n",
                Grouped(entries.len() as i128),
                if entries.len() == 1 {
                    "entry"
                } else {
                    "entries"
                }
            ));
        }
        for (name, value) in entries {
            match value {
                EnvValue::Integer(value) => {
                    buffer.display(format_args!("      {name}: {}\n", Grouped(*value)))
                }
                EnvValue::Text(text) => {
                    buffer.display(format_args!("      {name}: {}\n", harmless(text)))
                }
            }
        }
        let streams = &mut self.traces.get(trace.index(), Shown::default).streams;
        streams.insert((stream.id(), stream.class().id));
        streams.iter().for_each(|&(id, class)| {
            buffer.display(format_args!(
                "    Stream (ID {}, Class ID {})\n",
                Grouped(id.into()),
                Grouped(class.into())
            ))
        });
    }
}

fn time(moment: Option<&Moment>, buffer: &mut TextBuffer) {
    if let Some(moment) = moment {
        buffer.fixed(b"[");
        numbers::decimal(moment.cycles.into(), buffer);
        buffer.text(" cycles, ");
        numbers::decimal(moment.time, buffer);
        buffer.text(" ns from origin]\n");
    }
}

impl Printer for Details {
    const SHOWS_MESSAGES: bool = true;

    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let class = event.class();
        self.start_block(buffer);
        if self.titles.slot(class.key()).is_none() {
            self.introduce(
                class.trace(),
                class.stream_class().id,
                Some(class.id()),
                buffer,
            );
        }
        time(event.moment().as_ref(), buffer);
        self.tag(event.stream(), buffer);
        buffer.text(self.titles.get(class.key(), || {
            format!(
                "Event `{}` (Class ID {}):\n",
                harmless_name(class.name()),
                Grouped(class.id().into())
            )
        }));
        for (scope, title) in [
            (Scope::CommonContext, "  Common context:"),
            (Scope::SpecificContext, "  Specific context:"),
            (Scope::Payload, "  Payload:"),
        ] {
            if class.scope(scope).is_some_and(is_visible) {
                buffer.text(title);
                values::scope(&event.scope(scope), self.is_terminal, buffer);
            }
        }
    }

    fn message(&mut self, message: &Message, buffer: &mut TextBuffer) {
        self.start_block(buffer);
        match message {
            Message::StreamBegin(stream) => self.stream_begin(stream, buffer),
            Message::StreamEnd(stream) => self.stream_edge(stream, "Stream end\n", buffer),
            Message::PacketBegin(packet, moment) => {
                time(moment.as_deref(), buffer);
                self.tag(packet.stream(), buffer);
                if packet
                    .stream()
                    .class()
                    .packet_context
                    .as_ref()
                    .is_some_and(is_visible)
                {
                    buffer.text("Packet beginning:\n  Context:");
                    values::scope(&packet.context(), self.is_terminal, buffer);
                } else {
                    buffer.text("Packet beginning\n");
                }
            }
            Message::PacketEnd(packet, moment) => {
                time(moment.as_deref(), buffer);
                self.tag(packet.stream(), buffer);
                buffer.text("Packet end\n");
            }
            Message::Loss(loss) => {
                loss.range
                    .iter()
                    .flatten()
                    .for_each(|moment| time(Some(moment), buffer));
                self.tag(&loss.stream, buffer);
                let things = if loss.kind == Lost::Events {
                    "events"
                } else {
                    "packets"
                };
                // babeltrace2 never trusts the counter of a first packet.
                let count = loss
                    .count
                    .filter(|_| !loss.is_in_first_packet)
                    .map(|count| format!(" ({} {things})", Grouped(count.into())))
                    .unwrap_or_default();
                buffer.display(format_args!("Discarded {things}{count}\n"));
            }
            Message::Inactivity(inactivity) => {
                time(Some(&inactivity.until), buffer);
                buffer.text("Message iterator inactivity:\n  Clock class:\n");
                classes::clock(inactivity.trace().metadata(), inactivity.clock(), 4, buffer);
            }
            _ => {}
        }
    }
}
