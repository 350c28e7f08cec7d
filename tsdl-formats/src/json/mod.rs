//! An event on each line, as a JSON object with exact values.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, import, json};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//!
//! let mut out = Vec::new();
//! json::print(&trace, TextArrays::EndAtNul, &mut out, &observer)?;
//! assert!(out.ends_with(b"\"payload\":{\"load\":3}}\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "symbols")]
mod located;
pub(crate) mod values;

use std::io::{self, Write};

use tsdl_trace::model::Scope;
use tsdl_trace::{Class, Event, Trace};

use self::values::{object, quote, template};
use crate::dense_map::{DenseMap, PacketCache};
use crate::labels::Labels;
use crate::observer::{Observer, Summary};
use crate::render::{
    self, ContextTexts, Heading, Lines, Literal, Prepared, Printer, RunningNumber, Template,
    TextArrays, TextBuffer,
};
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
    #[cfg(feature = "symbols")]
    if let Some(symbols) = tsdl_analysis::symbols::Symbols::for_trace(trace) {
        let printer = JsonPrinter::new(&labels, text_arrays);
        return render::located::print(trace, symbols, printer, out, observer);
    }
    render::print(trace, threads(trace), out, observer, || {
        JsonPrinter::new(&labels, text_arrays)
    })
}

/// The text that all events of one class share.
struct Line {
    packet_context: Option<Template>,
    // The prefix of each scope that the class has starts with the keys and nulls of the absent scopes before it.
    header: Template,
    common_context: Template,
    specific_context: Template,
    payload: Template,
    /// The text after the last scope that the class has.
    end: Literal,
}

impl Line {
    #[cold]
    fn new(class: Class, text_arrays: TextArrays) -> Self {
        let mut pending = String::new();
        let mut scope_template = |scope, key: &str| {
            pending += &format!(",\"{key}\":");
            let Some(field) = class.scope(scope) else {
                pending += "null";
                return Template::default();
            };
            let scope_template = template(field, &pending, text_arrays);
            pending.clear();
            scope_template
        };
        Self {
            packet_context: class
                .scope(Scope::PacketContext)
                .map(|field| template(field, "", text_arrays)),
            header: scope_template(Scope::Header, "header"),
            common_context: scope_template(Scope::CommonContext, "common_context"),
            specific_context: scope_template(Scope::SpecificContext, "specific_context"),
            payload: scope_template(Scope::Payload, "payload"),
            end: Literal::new(pending + "}\n"),
        }
    }

    fn packet_context_text(&self, event: &Event) -> Literal {
        Literal::of(|buffer| {
            buffer.text(",\"packet_context\":");
            match &self.packet_context {
                Some(template) => object(event.packet().context(), template, buffer),
                None => buffer.text("null"),
            }
        })
    }
}

/// The text up to the stream's name.
#[cold]
fn heading(class: Class, labels: &Labels) -> Heading {
    let name = quote(class.name());
    let id = class.id();
    let trace = quote(&labels.trace(class.trace()));
    Literal::new(format!(
        r#"{{"name":{name},"id":{id},"trace":{trace},"stream":"#
    ))
}

/// Appends a scope of `event`, if its class has that.
#[inline(always)]
fn write_scope(event: &Event, scope: Scope, template: &Template, buffer: &mut TextBuffer) {
    if let Some(prefix) = &template.prefix {
        buffer.literal(prefix);
        object(event.scope(scope), template, buffer);
    }
}

struct JsonPrinter<'l> {
    labels: &'l Labels,
    text_arrays: TextArrays,
    /// By the key of the event class.
    lines: Lines<Line>,
    /// The name of each stream, with the key that follows it.
    stream_names: DenseMap<Literal>,
    packet_contexts: PacketCache<Literal>,
    common_contexts: ContextTexts,
    cycles: RunningNumber,
    time: RunningNumber,
}

impl<'l> JsonPrinter<'l> {
    fn new(labels: &'l Labels, text_arrays: TextArrays) -> Self {
        Self {
            labels,
            text_arrays,
            lines: Lines::default(),
            stream_names: DenseMap::default(),
            packet_contexts: PacketCache::default(),
            common_contexts: ContextTexts::default(),
            cycles: RunningNumber::default(),
            time: RunningNumber::default(),
        }
    }
}

impl Printer for JsonPrinter<'_> {
    #[inline]
    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let Prepared { heading, line } = self.lines.get(
            event,
            |class| heading(class, self.labels),
            |class| Line::new(class, self.text_arrays),
        );
        buffer.literal(heading);
        let stream_name = self.stream_names.get(event.stream().index(), || {
            Literal::new(quote(Labels::stream(event.stream())) + ",\"cycles\":")
        });
        buffer.literal(stream_name);
        match event.cycles() {
            Some(cycles) => self.cycles.write(cycles.into(), buffer),
            None => buffer.fixed(b"null"),
        }
        buffer.fixed(b",\"time_ns\":");
        match event.time() {
            Some(time) => self.time.write(time, buffer),
            None => buffer.fixed(b"null"),
        }
        let packet_context = self
            .packet_contexts
            .get(event.packet(), || line.packet_context_text(event));
        buffer.literal(packet_context);
        write_scope(event, Scope::Header, &line.header, buffer);
        if line.common_context.prefix.is_some() {
            self.common_contexts.write(event, buffer, |text| {
                write_scope(event, Scope::CommonContext, &line.common_context, text)
            });
        }
        write_scope(
            event,
            Scope::SpecificContext,
            &line.specific_context,
            buffer,
        );
        write_scope(event, Scope::Payload, &line.payload, buffer);
        buffer.literal(&line.end);
    }
}
