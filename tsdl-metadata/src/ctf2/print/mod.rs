//! The model as the fragments of CTF 2. Parsing them gives a model with the same layout.

mod field_classes;
mod object;

use self::field_classes::ClassPrinter;
use self::object::{Object, list, quote};
use super::words::{ATTRIBUTE_NAMESPACES, LOG_LEVELS, RECORD_SEPARATOR, scope_property};
use crate::model::{
    Annotations, ClockClass, EnvValue, EventClass, Field, Float, Identity, Metadata, Scope,
    StreamClass, Type, Version,
};

/// The text for `metadata`, which has no [odd float](odd_float).
pub fn print(metadata: &Metadata) -> String {
    let mut printer = FragmentPrinter {
        metadata,
        classes: ClassPrinter::new(metadata),
    };
    let mut fragments = vec![printer.preamble(), printer.trace()];
    fragments.extend(metadata.clocks.iter().map(|clock| printer.clock(clock)));
    for stream in &metadata.streams {
        fragments.push(printer.stream(stream));
        fragments.extend(
            stream
                .events
                .iter()
                .map(|event| printer.event(event, stream)),
        );
    }
    fragments
        .iter()
        .map(|fragment| format!("{RECORD_SEPARATOR}{fragment}\n"))
        .collect()
}

/// A float of `metadata` that is not one of IEEE 754's, if it has any.
pub fn odd_float(metadata: &Metadata) -> Option<&Field> {
    let mut odd = None;
    for scope in metadata.scopes() {
        scope.walk(&mut |field| {
            if let Type::Float(float) = &field.ty
                && Float::standard(float.bits(), float.order)
                    .is_none_or(|standard| standard.exponent != float.exponent)
            {
                odd = Some(field);
            }
        });
    }
    odd
}

struct FragmentPrinter<'m> {
    metadata: &'m Metadata,
    classes: ClassPrinter<'m>,
}

impl<'m> FragmentPrinter<'m> {
    fn preamble(&self) -> Object {
        let mut fragment = Object::of_type("preamble");
        fragment.add("version", 2);
        fragment.add_some("uuid", self.metadata.packet_uuid().map(|uuid| list(uuid.0)));
        fragment
    }

    fn trace(&mut self) -> Object {
        let metadata = self.metadata;
        let mut annotations = metadata.annotations.clone();
        if let (Version::Ctf1, Some(uuid)) = (metadata.version(), metadata.uuid) {
            // Other tools join the parts of a trace by its name and UID.
            annotations.identity.name = Some(String::new());
            annotations.identity.uid = Some(uuid.to_string());
        }
        let mut fragment = annotated("trace-class", &annotations);
        let mut environment = Object::default();
        for (name, value) in &metadata.environment {
            match value {
                EnvValue::Integer(number) => environment.add(name, number),
                EnvValue::Text(text) => environment.add(name, quote(text)),
            }
        }
        fragment.add_unless_empty("environment", environment);
        self.add_scope(&mut fragment, Scope::PacketHeader, &metadata.packet_header);
        fragment
    }

    fn clock(&self, clock: &ClockClass) -> Object {
        let mut annotations = clock.annotations.clone();
        if self.metadata.version() == Version::Ctf1 {
            annotations.identity.name = Some(clock.name.clone());
            annotations.identity.uid = clock.uuid.map(|uuid| uuid.to_string());
        }
        let mut fragment = annotated("clock-class", &annotations);
        fragment.add("id", quote(&clock.name));
        fragment.add_some("description", clock.description.as_deref().map(quote));
        fragment.add("frequency", clock.timebase.frequency());
        if self.metadata.counts_from_epoch(clock) {
            fragment.add("origin", quote("unix-epoch"));
        } else if let Some(identity) = &clock.origin {
            let mut origin = Object::default();
            add_identity(&mut origin, identity);
            fragment.add("origin", origin);
        }
        let (seconds, cycles) = clock.timebase.offset();
        let mut offset = Object::default();
        offset.add("seconds", seconds);
        offset.add("cycles", cycles);
        fragment.add("offset-from-origin", offset);
        fragment.add_some(
            "precision",
            (!clock.has_unknown_precision).then_some(clock.precision),
        );
        fragment.add_some("accuracy", clock.accuracy);
        fragment
    }

    fn stream(&mut self, stream: &'m StreamClass) -> Object {
        let mut fragment = annotated("data-stream-class", &stream.annotations);
        fragment.add("id", stream.id);
        let clock = stream
            .clock
            .map(|index| quote(&self.metadata.clocks[index].name));
        fragment.add_some("default-clock-class-id", clock);
        self.add_scope(&mut fragment, Scope::PacketContext, &stream.packet_context);
        self.add_scope(&mut fragment, Scope::Header, &stream.header);
        self.add_scope(&mut fragment, Scope::CommonContext, &stream.common_context);
        fragment
    }

    fn event(&mut self, event: &'m EventClass, stream: &StreamClass) -> Object {
        let mut annotations = event.annotations.clone();
        if !event.name.is_empty() {
            annotations.identity.name = Some(event.name.clone());
        }
        // Attributes that were read hold the log level and the URI already.
        if annotations.attributes.is_empty() {
            annotations.attributes.extend(log_attributes(event));
        }
        let mut fragment = annotated("event-record-class", &annotations);
        fragment.add("id", event.id);
        fragment.add("data-stream-class-id", stream.id);
        self.add_scope(
            &mut fragment,
            Scope::SpecificContext,
            &event.specific_context,
        );
        self.add_scope(&mut fragment, Scope::Payload, &event.payload);
        fragment
    }

    fn add_scope(&mut self, fragment: &mut Object, scope: Scope, field: &'m Option<Field>) {
        let class = field.as_ref().map(|field| self.classes.scope(scope, field));
        fragment.add_some(scope_property(scope), class);
    }
}

/// The start of a fragment of the type `kind`.
fn annotated(kind: &str, annotations: &Annotations) -> Object {
    let mut fragment = Object::of_type(kind);
    add_identity(&mut fragment, &annotations.identity);
    let mut attributes = Object::default();
    for (namespace, value) in &annotations.attributes {
        attributes.add(namespace, value);
    }
    fragment.add_unless_empty("attributes", attributes);
    fragment
}

fn add_identity(object: &mut Object, identity: &Identity) {
    object.add_some("namespace", identity.namespace.as_deref().map(quote));
    object.add_some("name", identity.name.as_deref().map(quote));
    object.add_some("uid", identity.uid.as_deref().map(quote));
}

/// The namespace and the attributes that hold the log level and the URI of `event`, if it has either.
fn log_attributes(event: &EventClass) -> Option<(String, String)> {
    let level = event
        .log_level
        .and_then(|level| LOG_LEVELS.get(usize::try_from(level).ok()?));
    let mut attributes = Object::default();
    attributes.add_some("log-level", level.copied().map(quote));
    attributes.add_some("emf-uri", event.emf_uri.as_deref().map(quote));
    (!attributes.is_empty()).then(|| (ATTRIBUTE_NAMESPACES[0].to_owned(), attributes.to_string()))
}
