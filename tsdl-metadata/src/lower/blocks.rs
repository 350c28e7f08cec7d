//! Declaring the `trace`, `env`, `stream`, `event` and `callsite` blocks.

use super::attributes::Attributes;
use super::declare::Declarer;
use super::declared::Declared;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::model::{ByteOrder, Callsite, EnvValue, EventClass, Scope, Uuid};
use crate::source::Source;
use crate::syntax::tree::{Block, Entry, Expression};

/// The scopes that one block defines, each with the place of its name.
pub type Scopes<'s> = Vec<(Scope, Span, Declared<'s>)>;

/// A number, and where it is written.
pub type Placed = (u64, Span);

#[derive(Default)]
pub struct Blocks<'s> {
    trace: Option<Span>,
    pub uuid: Option<Uuid>,
    pub trace_scopes: Scopes<'s>,
    pub environment: Vec<(String, EnvValue)>,
    pub streams: Vec<StreamBlock<'s>>,
    pub events: Vec<EventBlock<'s>>,
    pub callsites: Vec<Callsite>,
}

#[derive(Default)]
pub struct StreamBlock<'s> {
    pub keyword: Span,
    pub id: Option<Placed>,
    pub scopes: Scopes<'s>,
}

pub struct EventBlock<'s> {
    pub keyword: Span,
    pub id: Option<Placed>,
    pub stream_id: Option<Placed>,
    /// Without its id and scopes.
    pub class: EventClass,
    pub scopes: Scopes<'s>,
}

/// The trace's byte order.
pub fn byte_order(
    source: &Source,
    trace: Option<&Block>,
    diagnostics: &mut Diagnostics,
) -> ByteOrder {
    if let Some(order) = source.byte_order {
        return order;
    }
    let Some(trace) = trace else {
        let name = source
            .files
            .first()
            .map_or("the metadata", |file| &file.name);
        let help = "add `trace { major = 1; minor = 8; byte_order = le; };` or, if this is a fragment, give the main file first";
        diagnostics.push(Diagnostic::error(format!("{name} has no `trace` block")).help(help));
        return ByteOrder::Little;
    };
    let read = |value: &Expression| {
        let order = value.one_of(&[
            (&["le"], ByteOrder::Little),
            (&["be", "network"], ByteOrder::Big),
        ])?;
        let error = || {
            Diagnostic::error("the metadata packets have the other byte order")
                .at(value.span)
                .help("both must be the trace's")
        };
        source
            .packet_order
            .is_none_or(|packets| packets == order)
            .then_some(order)
            .ok_or_else(error)
    };
    Attributes::unchecked(&trace.entries)
        .require((trace.keyword.span, "byte_order", "le"), diagnostics, read)
        .unwrap_or(ByteOrder::Little)
}

fn placed(value: &Expression) -> Result<Placed, Diagnostic> {
    Ok((value.unsigned()?, value.span))
}

impl<'s> Blocks<'s> {
    pub fn add(&mut self, block: &Block<'s>, declarer: &mut Declarer<'s, '_>) {
        let keyword = block.keyword.span;
        match block.keyword.text {
            "trace" => {
                let known = ["major", "minor", "uuid", "byte_order"];
                let (attributes, scopes) = open(block, &known, &[Scope::PacketHeader], declarer);
                if let Some(first) = self.trace.replace(keyword) {
                    declarer.diagnostics.push(
                        Diagnostic::repeated("there are two `trace` blocks", keyword, first)
                            .help("remove one"),
                    );
                }
                attributes.get("major", declarer.diagnostics, |major| {
                    major
                        .within(0..=1)
                        .map_err(|error| error.help("only CTF 1.8 is supported"))
                });
                attributes.get("minor", declarer.diagnostics, Expression::unsigned);
                (self.uuid, self.trace_scopes) = (
                    attributes.get("uuid", declarer.diagnostics, Expression::uuid),
                    scopes,
                );
            }
            "env" => {
                for (name, value) in Attributes::unchecked(&block.entries).iter() {
                    let value = value
                        .number()
                        .map(EnvValue::Integer)
                        .or_else(|_| value.text().map(EnvValue::Text));
                    self.environment.extend(
                        declarer
                            .diagnostics
                            .take(value)
                            .map(|value| (name.text.to_string(), value)),
                    );
                }
            }
            "stream" => {
                let (attributes, scopes) = open(
                    block,
                    &["id"],
                    &[Scope::PacketContext, Scope::Header, Scope::CommonContext],
                    declarer,
                );
                self.streams.push(StreamBlock {
                    keyword,
                    id: attributes.get("id", declarer.diagnostics, placed),
                    scopes,
                });
            }
            "event" => self.events.push(event(block, declarer)),
            "callsite" => {
                let (attributes, _) = open(
                    block,
                    &["name", "func", "file", "line", "ip"],
                    &[],
                    declarer,
                );
                let [name, function, file] = ["name", "func", "file"].map(|key| {
                    attributes
                        .get(key, declarer.diagnostics, Expression::text)
                        .unwrap_or_default()
                });
                let [line, address] = ["line", "ip"].map(|key| {
                    attributes
                        .get(key, declarer.diagnostics, Expression::unsigned)
                        .unwrap_or(0)
                });
                self.callsites.push(Callsite {
                    name,
                    function,
                    file,
                    line,
                    address,
                });
            }
            _ => {}
        }
    }
}

fn event<'s>(block: &Block<'s>, declarer: &mut Declarer<'s, '_>) -> EventBlock<'s> {
    let known = ["name", "id", "stream_id", "loglevel", "model.emf.uri"];
    let (attributes, scopes) = open(
        block,
        &known,
        &[Scope::SpecificContext, Scope::Payload],
        declarer,
    );
    let (keyword, diagnostics) = (block.keyword.span, &mut *declarer.diagnostics);
    let class = EventClass {
        name: attributes
            .require(
                (keyword, "name", "\"app:start\""),
                diagnostics,
                Expression::text,
            )
            .unwrap_or_default(),
        log_level: attributes.get("loglevel", diagnostics, Expression::signed),
        emf_uri: attributes.get("model.emf.uri", diagnostics, Expression::text),
        ..EventClass::default()
    };
    let [id, stream_id] = ["id", "stream_id"].map(|key| attributes.get(key, diagnostics, placed));
    EventBlock {
        keyword,
        id,
        stream_id,
        class,
        scopes,
    }
}

/// Checks the names in a block, and declares its types and scopes.
fn open<'t, 's>(
    block: &'t Block<'s>,
    known: &[&str],
    allowed: &[Scope],
    declarer: &mut Declarer<'s, '_>,
) -> (Attributes<'t, 's>, Scopes<'s>) {
    let keys: Vec<_> = allowed.iter().map(|scope| scope.key()).collect();
    let attributes = Attributes::new(
        block.keyword.text,
        &block.entries,
        known,
        &keys,
        declarer.diagnostics,
    );
    let mut scopes = Vec::new();
    declarer.nested(|inner| {
        for entry in &block.entries {
            match entry {
                Entry::Declaration(declaration) => inner.declaration(declaration),
                Entry::Definition(name, specifiers) => {
                    let Some(index) = keys.iter().position(|key| *key == name.text) else {
                        continue;
                    };
                    let ty = match inner.specified(specifiers) {
                        ty @ (Declared::Struct(..) | Declared::Invalid) => ty,
                        _ => inner.invalid(
                            Diagnostic::error(format!("`{}` must be a struct", name.text))
                                .at(specifiers.span)
                                .help("put the field in `struct { ... }`"),
                        ),
                    };
                    scopes.push((allowed[index], name.span, ty));
                }
                Entry::Attribute(..) => {}
            }
        }
    });
    (attributes, scopes)
}
