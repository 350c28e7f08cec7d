//! Declaring the `trace`, `env`, `stream`, `event` and `callsite` blocks.

use std::collections::HashMap;

use super::attributes::{Attributes, Required};
use super::declarer::Declarer;
use crate::declarations::{Declarations, Event, FieldType, Stream, Struct};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::model::{ByteOrder, Callsite, EnvValue, Scope};
use crate::tsdl::names::key_in_block;
use crate::tsdl::syntax::tree::{Block, Entry, Expression, Path, Specifiers};

/// An id, and where it is written.
#[derive(Clone, Copy)]
struct WrittenId {
    value: u64,
    span: Span,
}

fn written_id(value: &Expression) -> Result<WrittenId, Diagnostic> {
    Ok(WrittenId {
        value: value.unsigned()?,
        span: value.span,
    })
}

/// The blocks that have been declared so far.
pub struct Blocks {
    declarations: Declarations,
    trace_span: Option<Span>,
    /// Each event with its `stream_id`. That stream may be declared later.
    events: Vec<(Event, Option<WrittenId>)>,
}

/// The byte order that the `trace` block states. Metadata that comes in packets must have that `packet_order`.
pub fn trace_byte_order(
    trace: &Block,
    packet_order: Option<ByteOrder>,
    diagnostics: &mut Diagnostics,
) -> Option<ByteOrder> {
    let required = Required::new("byte_order", "le", trace.keyword.span);
    Attributes::unchecked(&trace.entries).require(required, diagnostics, |value| {
        let order = value.one_of(&[
            (&["le"], ByteOrder::Little),
            (&["be", "network"], ByteOrder::Big),
        ])?;
        if packet_order.is_some_and(|packet_order| packet_order != order) {
            let error = Diagnostic::error("the metadata packets have the other byte order");
            return Err(error.at(value.span).help("both must be the trace's"));
        }
        Ok(order)
    })
}

impl Blocks {
    pub fn new(byte_order: ByteOrder) -> Self {
        Self {
            declarations: Declarations::new(byte_order),
            trace_span: None,
            events: Vec::new(),
        }
    }

    pub fn add<'s>(&mut self, block: &Block<'s>, declarer: &mut Declarer<'s, '_>) {
        match block.keyword.text {
            "trace" => self.add_trace(block, declarer),
            "env" => self.add_environment(block, declarer.diagnostics),
            "stream" => self.add_stream(block, declarer),
            "event" => self.add_event(block, declarer),
            "callsite" => self.add_callsite(block, declarer),
            // The clocks are declared before all else.
            _ => {}
        }
    }

    fn add_trace<'s>(&mut self, block: &Block<'s>, declarer: &mut Declarer<'s, '_>) {
        let known = ["major", "minor", "uuid", "byte_order"];
        let (attributes, [packet_header]) = open(block, &known, [Scope::PacketHeader], declarer);
        let diagnostics = &mut *declarer.diagnostics;
        let span = block.keyword.span;
        if let Some(first) = self.trace_span {
            let error = Diagnostic::repeated("there are two `trace` blocks", span, first);
            diagnostics.push(error.help("remove one"));
        }
        self.trace_span = Some(span);
        attributes.get("major", diagnostics, |major| {
            let checked = major.within(0..=1);
            checked.map_err(|error| error.help("only CTF 1.8 is supported"))
        });
        attributes.get("minor", diagnostics, Expression::unsigned);
        self.declarations.uuid = attributes.get("uuid", diagnostics, Expression::uuid);
        self.declarations.packet_header = packet_header;
    }

    fn add_environment(&mut self, block: &Block, diagnostics: &mut Diagnostics) {
        for (name, value) in Attributes::unchecked(&block.entries).iter() {
            let value = match value.number() {
                Ok(number) => Ok(EnvValue::Integer(number)),
                Err(_) => value.text().map(EnvValue::Text),
            };
            if let Some(value) = diagnostics.take(value) {
                let entry = (name.text.to_string(), value);
                self.declarations.environment.push(entry);
            }
        }
    }

    fn add_stream<'s>(&mut self, block: &Block<'s>, declarer: &mut Declarer<'s, '_>) {
        let scopes = [Scope::PacketContext, Scope::Header, Scope::CommonContext];
        let (attributes, [packet_context, header, common_context]) =
            open(block, &["id"], scopes, declarer);
        let span = block.keyword.span;
        let id = attributes.get("id", declarer.diagnostics, written_id);
        self.declarations.streams.push(Stream {
            id: id.map_or(0, |id| id.value),
            packet_context,
            header,
            common_context,
            span,
            id_span: id.map_or(span, |id| id.span),
            ..Stream::default()
        });
    }

    fn add_event<'s>(&mut self, block: &Block<'s>, declarer: &mut Declarer<'s, '_>) {
        let known = ["name", "id", "stream_id", "loglevel", "model.emf.uri"];
        let scopes = [Scope::SpecificContext, Scope::Payload];
        let (attributes, [specific_context, payload]) = open(block, &known, scopes, declarer);
        let diagnostics = &mut *declarer.diagnostics;
        let span = block.keyword.span;
        let name = Required::new("name", "\"app:start\"", span);
        let name = attributes.require(name, diagnostics, Expression::text);
        let id = attributes.get("id", diagnostics, written_id);
        let event = Event {
            id: id.map_or(0, |id| id.value),
            name: name.unwrap_or_default(),
            log_level: attributes.get("loglevel", diagnostics, Expression::signed),
            emf_uri: attributes.get("model.emf.uri", diagnostics, Expression::text),
            specific_context,
            payload,
            span,
            id_span: id.map_or(span, |id| id.span),
            ..Event::default()
        };
        let stream_id = attributes.get("stream_id", diagnostics, written_id);
        self.events.push((event, stream_id));
    }

    fn add_callsite<'s>(&mut self, block: &Block<'s>, declarer: &mut Declarer<'s, '_>) {
        let (attributes, []) = open(block, &["name", "func", "file", "line", "ip"], [], declarer);
        let diagnostics = &mut *declarer.diagnostics;
        let mut text = |name| attributes.get(name, diagnostics, Expression::text);
        let (name, function, file) = (text("name"), text("func"), text("file"));
        let line = attributes.get("line", diagnostics, Expression::unsigned);
        let address = attributes.get("ip", diagnostics, Expression::unsigned);
        self.declarations.callsites.push(Callsite {
            name: name.unwrap_or_default(),
            function: function.unwrap_or_default(),
            file: file.unwrap_or_default(),
            line: line.unwrap_or(0),
            address: address.unwrap_or(0),
        });
    }

    /// The declarations of the blocks, with each event in its stream. With no `stream` block, one is implied.
    pub fn finish(mut self, diagnostics: &mut Diagnostics) -> Declarations {
        let streams = &mut self.declarations.streams;
        if streams.is_empty() {
            streams.push(Stream::new(0));
        }
        let ids = streams.iter().map(|stream| stream.id);
        let indices_by_id: HashMap<u64, usize> = ids.zip(0..).collect();
        for (event, stream_id) in self.events {
            let index = match stream_id {
                Some(id) => indices_by_id
                    .get(&id.value)
                    .copied()
                    .ok_or_else(|| no_such_stream(id)),
                None if streams.len() == 1 => Ok(0),
                None => Err(ambiguous_stream(&event)),
            };
            if let Some(index) = diagnostics.take(index) {
                streams[index].events.push(event);
            }
        }
        self.declarations
    }
}

fn no_such_stream(WrittenId { value, span }: WrittenId) -> Diagnostic {
    let error = Diagnostic::error(format!("no stream has the id {value}")).at(span);
    error.help(format!("add `stream {{ id = {value}; }};`"))
}

fn ambiguous_stream(event: &Event) -> Diagnostic {
    let error = Diagnostic::error("this event does not say which stream it belongs to");
    let help = "there are several `stream` blocks: add `stream_id = ...;`";
    error.at(event.span).help(help)
}

/// Checks the names in a block, and declares its types. Gives its attributes, and the type of each of its `scopes`.
fn open<'t, 's, const N: usize>(
    block: &'t Block<'s>,
    known: &[&str],
    scopes: [Scope; N],
    declarer: &mut Declarer<'s, '_>,
) -> (Attributes<'t, 's>, [Option<Struct>; N]) {
    let keys = scopes.map(key_in_block);
    let owner = block.keyword.text;
    let attributes = Attributes::new(owner, &block.entries, known, &keys, declarer.diagnostics);
    let mut types = [const { None }; N];
    declarer.nested(|inner| {
        for entry in &block.entries {
            match entry {
                Entry::Declaration(declaration) => inner.declaration(declaration),
                Entry::Definition(name, specifiers) => {
                    if let Some(index) = keys.iter().position(|key| *key == name.text) {
                        let ty = scope_type(name, specifiers, inner);
                        types[index] = types[index].take().or(ty);
                    }
                }
                Entry::Attribute(..) => {}
            }
        }
    });
    (attributes, types)
}

fn scope_type<'s>(
    name: &Path,
    specifiers: &Specifiers<'s>,
    declarer: &mut Declarer<'s, '_>,
) -> Option<Struct> {
    let ty = declarer.specified(specifiers);
    if let FieldType::Struct(scope) = ty.declared {
        return Some(Struct {
            span: name.span,
            ..scope
        });
    }
    if !ty.is_invalid() {
        let error = Diagnostic::error(format!("`{}` must be a struct", name.text));
        let help = "put the field in `struct { ... }`";
        declarer
            .diagnostics
            .push(error.at(specifiers.span).help(help));
    }
    None
}
