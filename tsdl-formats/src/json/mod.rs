//! An event on each line, as a JSON object with exact values.

pub(crate) mod values;

use std::io::{self, Write};

use tsdl_trace::model::Scope;
use tsdl_trace::{Class, Event, Packet, Trace};

use self::values::{object, quote, template};
use crate::dense_map::DenseMap;
use crate::labels::Labels;
use crate::observer::{Observer, Summary};
use crate::render::{self, Literal, Printer, RunningNumber, Template, TextArrays, TextBuffer};
use crate::threads::threads;

/// Prints each event of `trace` to `out`, as a JSON object on a line of its own.
///
/// # Errors
/// If `out` fails.
pub fn print(
    trace: &Trace,
    text_arrays: TextArrays,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
) -> io::Result<Summary> {
    let labels = Labels::new(trace);
    render::print(trace, threads(trace), out, observer, || {
        Json::new(&labels, text_arrays)
    })
}

const SCOPES: [(Scope, &str); 4] = [
    (Scope::Header, "header"),
    (Scope::CommonContext, "common_context"),
    (Scope::SpecificContext, "specific_context"),
    (Scope::Payload, "payload"),
];

/// The text of one event class.
struct Line {
    start: Literal,
    packet_context: Option<Template>,
    /// The [`SCOPES`]. One that it has starts with the keys of the absent ones before it.
    scopes: [Template; 4],
    end: Literal,
}

impl Line {
    #[cold]
    fn new(class: Class, labels: &Labels, text_arrays: TextArrays) -> Self {
        let mut pending = String::new();
        let scopes = SCOPES.map(|(scope, key)| {
            pending += &format!(",\"{key}\":");
            match class.scope(scope) {
                Some(field) => template(field, &std::mem::take(&mut pending), text_arrays),
                None => {
                    pending += "null";
                    Template::default()
                }
            }
        });
        let (name, trace) = (quote(class.name()), quote(&labels.trace(class.trace())));
        Self {
            start: Literal::new(format!(
                "{{\"name\":{name},\"id\":{},\"trace\":{trace},\"stream\":",
                class.id()
            )),
            packet_context: class
                .scope(Scope::PacketContext)
                .map(|field| template(field, "", text_arrays)),
            scopes,
            end: Literal::new(pending + "}\n"),
        }
    }

    #[inline(always)]
    fn write_scope<const INDEX: usize>(&self, event: &Event, buffer: &mut TextBuffer) {
        if let Some(prefix) = &self.scopes[INDEX].prefix {
            buffer.literal(prefix);
            object(event.scope(SCOPES[INDEX].0), &self.scopes[INDEX], buffer);
        }
    }
}

struct Json<'l> {
    labels: &'l Labels,
    text_arrays: TextArrays,
    lines: DenseMap<Line>,
    streams: DenseMap<Literal>,
    packets: DenseMap<(Packet, Literal)>,
    cycles: RunningNumber,
    time: RunningNumber,
}

impl<'l> Json<'l> {
    fn new(labels: &'l Labels, text_arrays: TextArrays) -> Self {
        let (lines, streams, packets, cycles, time) = Default::default();
        Self {
            labels,
            text_arrays,
            lines,
            streams,
            packets,
            cycles,
            time,
        }
    }
}

impl Printer for Json<'_> {
    #[inline]
    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let line = self.lines.get(event.class_key(), || {
            Line::new(event.class(), self.labels, self.text_arrays)
        });
        buffer.literal(&line.start);
        buffer.literal(self.streams.get(event.stream().index(), || {
            Literal::new(quote(Labels::stream(event.stream())) + ",\"cycles\":")
        }));
        match event.cycles() {
            Some(cycles) => self.cycles.write(cycles.into(), buffer),
            None => buffer.fixed(b"null"),
        }
        buffer.fixed(b",\"time_ns\":");
        match event.time() {
            Some(time) => self.time.write(time, buffer),
            None => buffer.fixed(b"null"),
        }
        buffer.literal(self.packets.for_packet(event.packet(), || {
            Literal::of(|buffer| {
                buffer.text(",\"packet_context\":");
                match &line.packet_context {
                    Some(template) => object(event.packet().context(), template, buffer),
                    None => buffer.text("null"),
                }
            })
        }));
        line.write_scope::<0>(event, buffer);
        line.write_scope::<1>(event, buffer);
        line.write_scope::<2>(event, buffer);
        line.write_scope::<3>(event, buffer);
        buffer.literal(&line.end);
    }
}
