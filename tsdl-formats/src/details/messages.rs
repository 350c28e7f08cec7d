//! Each message as a block of lines, after the classes that it is the first to need.

use std::collections::{BTreeSet, HashMap, HashSet};

use tsdl_trace::model::{EnvValue, Metadata, Scope, StreamClass, Version};
use tsdl_trace::{Class, Event, Loss, Lost, Message, Moment, Packet, Stream, Trace, TraceInfo};

use super::numbers::{self, Grouped};
use super::{annotations, classes, values};
use crate::dense_map::DenseMap;
use crate::render::visible::is_visible;
use crate::render::{Printer, TextBuffer};
use crate::wording::{harmless, harmless_name};

const EVENT_SCOPES: [(Scope, &str); 3] = [
    (Scope::CommonContext, "  Common context:"),
    (Scope::SpecificContext, "  Specific context:"),
    (Scope::Payload, "  Payload:"),
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct StreamIds {
    id: u64,
    class_id: u64,
}

/// What has been printed of one trace.
#[derive(Default)]
struct TraceState {
    /// Its number in the output, which counts traces in the order of their first messages.
    number: Option<usize>,
    /// The streams that are known so far.
    streams: BTreeSet<StreamIds>,
    /// The ids of the event classes that have been printed, by the id of their stream class.
    printed_classes: HashMap<u64, HashSet<u64>>,
}

impl TraceState {
    fn add_stream(&mut self, stream: &Stream) {
        self.streams.insert(StreamIds {
            id: stream.id(),
            class_id: stream.class().id,
        });
    }

    /// Prints the classes that a message of the stream class `stream_id` needs and that have not been printed.
    ///
    /// A trace's first message needs all that it has. Only a live trace gains classes later.
    fn introduce(
        &mut self,
        metadata: &Metadata,
        stream_id: u64,
        event_id: Option<u64>,
        buffer: &mut TextBuffer,
    ) {
        let start = buffer.len();
        if self.printed_classes.is_empty() {
            buffer.text("Trace class:\n");
            annotations::write_attributes(&metadata.annotations.attributes, 2, buffer);
            let mut streams: Vec<_> = metadata.streams.iter().collect();
            streams.sort_by_key(|stream| stream.id);
            for stream in streams {
                self.print_stream_class(metadata, stream, 2, buffer);
            }
        } else if let Some(stream) = metadata
            .streams
            .iter()
            .find(|stream| stream.id == stream_id)
        {
            match (self.printed_classes.get_mut(&stream_id), event_id) {
                (None, _) => self.print_stream_class(metadata, stream, 0, buffer),
                (Some(printed), Some(id)) if !printed.contains(&id) => {
                    printed.insert(id);
                    if let Some(event) = stream.events.iter().find(|event| event.id == id) {
                        classes::event(metadata, stream, event, 0, buffer);
                    }
                }
                (Some(_), _) => {}
            }
        }
        buffer.fixed_if(buffer.len() > start, b"\n");
    }

    fn print_stream_class(
        &mut self,
        metadata: &Metadata,
        stream: &StreamClass,
        indent: usize,
        buffer: &mut TextBuffer,
    ) {
        classes::stream(metadata, stream, indent, buffer);
        let event_ids = stream.events.iter().map(|event| event.id).collect();
        self.printed_classes.insert(stream.id, event_ids);
    }
}

#[derive(Default)]
pub struct DetailsPrinter {
    is_for_terminal: bool,
    has_printed: bool,
    /// By the index of the trace.
    traces: DenseMap<TraceState>,
    next_trace_number: usize,
    /// For each event class, its title.
    titles: DenseMap<String>,
    /// For each stream, the line that names it.
    stream_lines: DenseMap<String>,
}

impl DetailsPrinter {
    pub fn new(trace: &Trace, is_for_terminal: bool) -> Self {
        let mut printer = Self {
            is_for_terminal,
            ..Self::default()
        };
        for source in trace.streams() {
            let stream = source.stream();
            printer.state_of(stream.trace()).add_stream(stream);
        }
        printer
    }

    fn state_of(&mut self, trace: &TraceInfo) -> &mut TraceState {
        self.traces.get(trace.index(), TraceState::default)
    }

    /// Leaves an empty line, unless nothing has been printed yet.
    fn start_block(&mut self, buffer: &mut TextBuffer) {
        buffer.fixed_if(self.has_printed, b"\n");
        self.has_printed = true;
    }

    /// Appends the line that says which stream a message belongs to.
    fn name_stream(&mut self, stream: &Stream, buffer: &mut TextBuffer) {
        let line = self.stream_lines.get(stream.index(), || {
            let state = self.traces.get(stream.trace().index(), TraceState::default);
            let number = state.number.unwrap_or(self.next_trace_number);
            if state.number.is_none() {
                state.number = Some(number);
                self.next_trace_number += 1;
            }
            let class_id = stream.class().id;
            format!(
                "{{Trace {number}, Stream class ID {class_id}, Stream ID {}}}\n",
                stream.id()
            )
        });
        buffer.text(line);
    }

    /// Appends the first lines of a stream's beginning or end, whose time is never known.
    fn stream_edge(&mut self, stream: &Stream, title: &str, buffer: &mut TextBuffer) {
        if stream.class().clock.is_some() {
            buffer.text("[Unknown]\n");
        }
        self.name_stream(stream, buffer);
        buffer.text(title);
    }

    fn stream_begin(&mut self, stream: &Stream, buffer: &mut TextBuffer) {
        let trace = stream.trace();
        self.state_of(trace)
            .introduce(trace.metadata(), stream.class().id, None, buffer);
        self.stream_edge(stream, "Stream beginning:\n", buffer);
        buffer.display(format_args!("  Name: {}\n", harmless_name(stream.name())));
        if let Some(name) = &stream.class().annotations.identity.name {
            buffer.display(format_args!("  Class name: {}\n", harmless_name(name)));
        }
        write_trace(trace, buffer);

        let state = self.state_of(trace);
        state.add_stream(stream);
        for ids in &state.streams {
            let id = Grouped(ids.id.into());
            let class_id = Grouped(ids.class_id.into());
            buffer.display(format_args!("    Stream (ID {id}, Class ID {class_id})\n"));
        }
    }

    fn packet_begin(&mut self, packet: &Packet, buffer: &mut TextBuffer) {
        self.name_stream(packet.stream(), buffer);
        let context = packet.stream().class().packet_context.as_ref();
        if context.is_some_and(is_visible) {
            buffer.text("Packet beginning:\n  Context:");
            values::scope(&packet.context(), self.is_for_terminal, buffer);
        } else {
            buffer.text("Packet beginning\n");
        }
    }

    fn loss(&mut self, loss: &Loss, buffer: &mut TextBuffer) {
        if let Some([from, to]) = loss.range {
            write_time(Some(&from), buffer);
            write_time(Some(&to), buffer);
        }
        self.name_stream(&loss.stream, buffer);
        let things = match loss.kind {
            Lost::Events => "events",
            Lost::Packets => "packets",
        };
        buffer.display(format_args!("Discarded {things}"));
        // babeltrace2 never trusts the counter of a first packet.
        if let Some(count) = loss.count
            && !loss.is_in_first_packet
        {
            buffer.display(format_args!(" ({} {things})", Grouped(count.into())));
        }
        buffer.fixed(b"\n");
    }
}

impl Printer for DetailsPrinter {
    const SHOWS_MESSAGES: bool = true;

    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let class = event.class();
        self.start_block(buffer);
        let is_first_of_class = self.titles.slot(class.key()).is_none();
        if is_first_of_class {
            let trace = class.trace();
            let stream_id = class.stream_class().id;
            self.state_of(trace)
                .introduce(trace.metadata(), stream_id, Some(class.id()), buffer);
        }
        write_time(event.moment().as_ref(), buffer);
        self.name_stream(event.stream(), buffer);
        buffer.text(self.titles.get(class.key(), || event_title(class)));
        for (scope, title) in EVENT_SCOPES {
            if class.scope(scope).is_some_and(is_visible) {
                buffer.text(title);
                values::scope(&event.scope(scope), self.is_for_terminal, buffer);
            }
        }
    }

    fn message(&mut self, message: &Message, buffer: &mut TextBuffer) {
        self.start_block(buffer);
        match message {
            Message::StreamBegin(stream) => self.stream_begin(stream, buffer),
            Message::StreamEnd(stream) => self.stream_edge(stream, "Stream end\n", buffer),
            Message::PacketBegin(packet, moment) => {
                write_time(moment.as_deref(), buffer);
                self.packet_begin(packet, buffer);
            }
            Message::PacketEnd(packet, moment) => {
                write_time(moment.as_deref(), buffer);
                self.name_stream(packet.stream(), buffer);
                buffer.text("Packet end\n");
            }
            Message::Loss(loss) => self.loss(loss, buffer),
            Message::Inactivity(inactivity) => {
                write_time(Some(&inactivity.until), buffer);
                buffer.text("Message iterator inactivity:\n  Clock class:\n");
                classes::clock(inactivity.trace().metadata(), inactivity.clock(), 4, buffer);
            }
            _ => {}
        }
    }
}

fn event_title(class: Class) -> String {
    let id = Grouped(class.id().into());
    match classes::event_name(class.trace().metadata(), class.model()) {
        Some(name) => format!("Event `{}` (Class ID {id}):\n", harmless_name(name)),
        None => format!("Event (Class ID {id}):\n"),
    }
}

fn write_time(moment: Option<&Moment>, buffer: &mut TextBuffer) {
    if let Some(moment) = moment {
        buffer.fixed(b"[");
        numbers::decimal(moment.cycles.into(), buffer);
        buffer.text(" cycles, ");
        numbers::decimal(moment.time, buffer);
        buffer.text(" ns from origin]\n");
    }
}

/// Appends the name, the identity and the environment of a trace.
fn write_trace(trace: &TraceInfo, buffer: &mut TextBuffer) {
    let metadata = trace.metadata();
    let title = annotations::title("Trace", trace.name(), &metadata.annotations.identity, None);
    buffer.display(format_args!("  {title}:\n"));
    if let (Version::Ctf1, Some(uuid)) = (metadata.version(), &metadata.uuid) {
        buffer.display(format_args!("    UUID: {uuid}\n"));
    }
    let mut entries: Vec<_> = metadata.environment.iter().collect();
    entries.sort_by_key(|(name, _)| name);
    match entries.len() {
        0 => {}
        1 => buffer.text("    Environment (1 entry):\n"),
        count => buffer.display(format_args!(
            "    Environment ({} entries):\n",
            Grouped(count as i128)
        )),
    }
    for (name, value) in entries {
        let value = match value {
            EnvValue::Integer(number) => Grouped(*number).to_string(),
            EnvValue::Text(text) => harmless(text),
        };
        let name = harmless_name(name);
        if value.is_empty() && metadata.version() == Version::Ctf2 {
            buffer.display(format_args!("      {name}:\n"));
        } else {
            buffer.display(format_args!("      {name}: {value}\n"));
        }
    }
}
