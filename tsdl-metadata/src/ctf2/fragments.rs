//! The sequence of fragments, each of which adds to the declarations.

use std::collections::HashMap;

use super::clocks;
use super::field_classes::{ClassReader, OrderChange};
use super::json::{Json, Object, Record};
use super::properties::{self, IDENTITY};
use super::words::{
    ATTRIBUTE_NAMESPACES, LOG_LEVELS, RECORD_SEPARATOR, ROLES, roles_in, scope_property, word_for,
};
use crate::declarations::{Declarations, Event, FieldType, Stream, Struct};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::{MAX_BLOCKS, MAX_FRAGMENT_BYTES};
use crate::model::{ByteOrder, EnvValue, Role, Scope, Uuid, Version};
use crate::suggest;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Preamble,
    Alias,
    Trace,
    Clock,
    Stream,
    Event,
}

const KINDS: [(&str, Kind); 6] = [
    ("event-record-class", Kind::Event),
    ("field-class-alias", Kind::Alias),
    ("data-stream-class", Kind::Stream),
    ("clock-class", Kind::Clock),
    ("trace-class", Kind::Trace),
    ("preamble", Kind::Preamble),
];

/// The declarations in `text`. `None` after an error that leaves a whole fragment out, since others may need that.
///
/// With a `forced_order`, the fields that have the byte order of the trace's framing get that one.
pub fn declare(
    text: &str,
    forced_order: Option<ByteOrder>,
    diagnostics: &mut Diagnostics,
) -> Option<Declarations> {
    let declarations = declare_with(text, None, diagnostics)?;
    let from = declarations.byte_order;
    match forced_order {
        Some(to) if to != from && diagnostics.errors == 0 => {
            declare_with(text, Some(OrderChange { from, to }), diagnostics)
        }
        Some(_) | None => Some(declarations),
    }
}

/// Whether the first fragment of `text` is a preamble.
pub fn starts_with_preamble(text: &str) -> bool {
    let is_preamble = |record: Record| {
        let value = record.parse().ok()??;
        let fragment = Json {
            value: &value,
            record: &record,
        }
        .object()
        .ok()?;
        Some(kind(fragment).ok()? == Kind::Preamble)
    };
    records(text).next().and_then(is_preamble).unwrap_or(false)
}

/// The text between the separators, unless it is blank.
fn records(text: &str) -> impl Iterator<Item = Record<'_>> {
    let mut next_start = 0;
    let all = text.split(RECORD_SEPARATOR).map(move |text| {
        let record = Record {
            text,
            start: next_start,
        };
        next_start += text.len() + RECORD_SEPARATOR.len_utf8();
        record
    });
    all.filter(|record| !record.text.trim_start().is_empty())
}

fn kind(fragment: Object) -> Result<Kind, Diagnostic> {
    fragment.require("type")?.one_of("fragment", &KINDS)
}

fn declare_with(
    text: &str,
    order_change: Option<OrderChange>,
    diagnostics: &mut Diagnostics,
) -> Option<Declarations> {
    let mut reader = FragmentReader {
        classes: ClassReader::new(order_change, diagnostics),
        declarations: Declarations {
            version: Version::Ctf2,
            ..Declarations::new(ByteOrder::Little)
        },
        has_preamble: false,
        trace_class: None,
        stream_indices: HashMap::new(),
        is_incomplete: false,
    };
    for (index, record) in records(text).enumerate() {
        if let Err(error) = check_limits(index, &record).and_then(|()| reader.add(&record)) {
            reader.classes.diagnostics.push(error);
            reader.is_incomplete = true;
            // Without a sound preamble, nothing is known of what the other fragments mean.
            if !reader.has_preamble || index >= MAX_BLOCKS {
                return None;
            }
        }
        if reader.classes.diagnostics.is_full() {
            return None;
        }
    }
    reader.finish()
}

fn check_limits(index: usize, record: &Record) -> Result<(), Diagnostic> {
    let message = if index >= MAX_BLOCKS {
        format!("there are more than {MAX_BLOCKS} fragments")
    } else if record.text.len() > MAX_FRAGMENT_BYTES {
        format!(
            "this fragment is larger than {} MiB",
            MAX_FRAGMENT_BYTES >> 20
        )
    } else {
        return Ok(());
    };
    let start = Span::new(record.start, record.start);
    Err(Diagnostic::error(message)
        .at(start)
        .help("check that this is the `metadata` file of a trace"))
}

struct FragmentReader<'d> {
    classes: ClassReader<'d>,
    declarations: Declarations,
    has_preamble: bool,
    /// The place of the trace class.
    trace_class: Option<Span>,
    /// The index of each stream class, by its id.
    stream_indices: HashMap<u64, usize>,
    /// Whether a fragment is missing because of an error.
    is_incomplete: bool,
}

impl FragmentReader<'_> {
    fn add(&mut self, record: &Record) -> Result<(), Diagnostic> {
        let Some(value) = record.parse()? else {
            return Ok(());
        };
        let fragment = Json {
            value: &value,
            record,
        }
        .object()?;
        let kind = kind(fragment)?;
        if (kind == Kind::Preamble) == self.has_preamble {
            let help = r#"start with one fragment `{"type": "preamble", "version": 2}`"#;
            return Err(fragment.require("type")?.error(
                "the first fragment, and no other, must be the preamble",
                help,
            ));
        }
        match kind {
            Kind::Preamble => self.add_preamble(fragment),
            Kind::Alias => self.classes.add_alias(fragment),
            Kind::Trace => self.add_trace_class(fragment),
            Kind::Clock => {
                self.declarations.clocks.push(clocks::clock(fragment)?);
                Ok(())
            }
            Kind::Stream => self.add_stream_class(fragment),
            Kind::Event => self.add_event_class(fragment),
        }
    }

    fn finish(mut self) -> Option<Declarations> {
        if !self.has_preamble {
            let help =
                "a tracer may write its metadata last: let it finish, or copy the file again";
            self.classes
                .diagnostics
                .push(Diagnostic::error("the metadata has no fragment").help(help));
            return None;
        }
        let order = self.classes.framing_order.or(self.classes.first_order);
        self.declarations.byte_order = order.unwrap_or(ByteOrder::Little);
        (!self.is_incomplete).then_some(self.declarations)
    }

    fn add_preamble(&mut self, fragment: Object) -> Result<(), Diagnostic> {
        let version = fragment.require("version")?;
        if version.integer()? != 2 {
            return Err(version.error(
                format!("there is no support for CTF {}", version.source()),
                "the version in JSON is 2",
            ));
        }
        properties::check(fragment, &[&["type", "version", "uuid"]])?;
        self.declarations.uuid = fragment.optional("uuid", uuid)?;
        self.has_preamble = true;
        Ok(())
    }

    fn add_trace_class(&mut self, fragment: Object) -> Result<(), Diagnostic> {
        let place = fragment.require("type")?;
        if let Some(first) = self.trace_class.replace(place.span()) {
            return Err(
                Diagnostic::repeated("there are two trace classes", place.span(), first)
                    .help("remove one"),
            );
        }
        if !self.declarations.streams.is_empty() {
            return Err(place.error(
                "the trace class comes after a data stream class",
                "put it before them all",
            ));
        }
        let own = ["type", "environment", scope_property(Scope::PacketHeader)];
        properties::check(fragment, &[&own, IDENTITY])?;
        self.declarations.annotations = properties::annotations(fragment)?;
        for entry in fragment
            .optional("environment", Json::entries)?
            .into_iter()
            .flatten()
        {
            let value = match entry.value.as_text() {
                Some(text) => EnvValue::Text(text.to_owned()),
                None => EnvValue::Integer(entry.value.within(i64::MIN.into()..=u64::MAX.into())?),
            };
            self.declarations
                .environment
                .push((entry.name.to_owned(), value));
        }
        self.declarations.packet_header = self.scope(fragment, Scope::PacketHeader)?;
        Ok(())
    }

    fn add_stream_class(&mut self, fragment: Object) -> Result<(), Diagnostic> {
        let scopes =
            [Scope::PacketContext, Scope::Header, Scope::CommonContext].map(scope_property);
        properties::check(
            fragment,
            &[&["type", "id", "default-clock-class-id"], &scopes, IDENTITY],
        )?;
        let span = fragment.require("type")?.span();
        let stream = Stream {
            annotations: properties::annotations(fragment)?,
            default_clock: fragment
                .optional("default-clock-class-id", |id| self.clock_index(id))?
                .flatten(),
            packet_context: self.scope(fragment, Scope::PacketContext)?,
            header: self.scope(fragment, Scope::Header)?,
            common_context: self.scope(fragment, Scope::CommonContext)?,
            span,
            id_span: fragment.get("id").map_or(span, Json::span),
            ..Stream::new(fragment.optional("id", Json::unsigned)?.unwrap_or(0))
        };
        self.stream_indices
            .insert(stream.id, self.declarations.streams.len());
        self.declarations.streams.push(stream);
        Ok(())
    }

    /// The index of the clock with this `id`. `None` if its fragment may be one that had an error.
    fn clock_index(&self, id: Json) -> Result<Option<usize>, Diagnostic> {
        let wanted = id.text()?;
        let ids = self
            .declarations
            .clocks
            .iter()
            .map(|clock| clock.class.name.as_str());
        let index = ids.clone().position(|id| id == wanted);
        if index.is_some() || self.is_incomplete {
            return Ok(index);
        }
        let help = suggest::help(
            wanted,
            ids,
            "declare it in a `clock-class` fragment before this one",
        );
        Err(id.error(format!("no clock class has the id `{wanted}`"), help))
    }

    fn add_event_class(&mut self, fragment: Object) -> Result<(), Diagnostic> {
        let scopes = [Scope::SpecificContext, Scope::Payload].map(scope_property);
        properties::check(
            fragment,
            &[&["type", "id", "data-stream-class-id"], &scopes, IDENTITY],
        )?;
        let place = fragment.require("type")?;
        let annotations = properties::annotations(fragment)?;
        let level = attribute(fragment, "log-level");
        let event = Event {
            id: fragment.optional("id", Json::unsigned)?.unwrap_or(0),
            name: annotations.identity.name.clone().unwrap_or_default(),
            annotations,
            log_level: (0..)
                .zip(LOG_LEVELS)
                .find(|(_, name)| Some(*name) == level)
                .map(|(number, _)| number),
            emf_uri: attribute(fragment, "emf-uri").map(str::to_owned),
            specific_context: self.scope(fragment, Scope::SpecificContext)?,
            payload: self.scope(fragment, Scope::Payload)?,
            span: place.span(),
            id_span: fragment.get("id").unwrap_or(place).span(),
        };
        let stream_id = fragment
            .optional("data-stream-class-id", Json::unsigned)?
            .unwrap_or(0);
        match self.stream_indices.get(&stream_id) {
            Some(&index) => self.declarations.streams[index].events.push(event),
            None if self.is_incomplete => {}
            None => {
                let place = fragment.get("data-stream-class-id").unwrap_or(place);
                let help = "declare it in a `data-stream-class` fragment before this one";
                return Err(
                    place.error(format!("no data stream class has the id {stream_id}"), help)
                );
            }
        }
        Ok(())
    }

    /// The struct that `fragment` gives to `scope`, if it gives one.
    fn scope(&mut self, fragment: Object, scope: Scope) -> Result<Option<Struct>, Diagnostic> {
        let Some(value) = fragment.get(scope_property(scope)) else {
            return Ok(None);
        };
        let class = self.classes.class(value);
        for role in class.all_roles.iter() {
            let problem = if !roles_in(scope).contains(&role) {
                Some(("belongs in another scope", "remove it"))
            } else if role == Role::Uuid && self.declarations.uuid.is_none() {
                Some(("needs a UUID", "add `uuid` to the preamble"))
            } else if matches!(role, Role::Timestamp | Role::End)
                && fragment.get("default-clock-class-id").is_none()
            {
                Some((
                    "needs a clock",
                    "add `default-clock-class-id` to the data stream class",
                ))
            } else {
                None
            };
            if let Some((problem, help)) = problem {
                let role = word_for(&ROLES, &role).unwrap_or_default();
                return Err(value.error(
                    format!("a field in here has the role `{role}`, which {problem}"),
                    help,
                ));
            }
        }
        match class.ty {
            FieldType::Struct(inner) => Ok(Some(Struct {
                span: value.span(),
                ..inner
            })),
            FieldType::Invalid => {
                self.is_incomplete = true;
                Ok(None)
            }
            _ => Err(value.error(
                "this must be a structure",
                "make it the one member of a structure",
            )),
        }
    }
}

fn uuid(value: Json) -> Result<Uuid, Diagnostic> {
    let bytes: Result<Vec<u8>, _> = value
        .elements()?
        .map(|byte| byte.within(0..=u8::MAX))
        .collect();
    let bytes = bytes?.try_into();
    bytes
        .map(Uuid)
        .map_err(|_| value.error("a UUID has 16 bytes", "give 16 numbers"))
}

/// The text of the attribute `name` of an event class, in a namespace that is known.
fn attribute<'j>(fragment: Object<'j>, name: &str) -> Option<&'j str> {
    let in_namespace =
        |namespace: &&str| properties::attribute(fragment, namespace, name)?.as_text();
    ATTRIBUTE_NAMESPACES.iter().find_map(in_namespace)
}
