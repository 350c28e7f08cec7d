//! Building the stream and event classes, with their scopes expanded.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::Resolved;
use super::instantiate::{Instantiator, Totals};
use crate::declarations::{Declarations, Event, Stream, Struct};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::model::{EnvValue, EventClass, EventClasses, Field, Metadata, Scope, StreamClass};

/// The model of `declarations`, with no clocks yet.
pub fn instantiate(declarations: &Declarations, diagnostics: &mut Diagnostics) -> Resolved {
    let environment = latest_entries(&declarations.environment);
    let mut totals = Totals::new(declarations.version, &environment, diagnostics);
    let structs = standalone_structs(declarations, &mut totals);
    let declared_header = &declarations.packet_header;
    let mut packet_header = scope(&mut totals, Scope::PacketHeader, declared_header, []);

    let mut streams = Vec::new();
    let mut stream_ids = Ids::new("stream");
    for stream in &declarations.streams {
        stream_ids.claim(stream.id, stream.id_span, totals.diagnostics);
        streams.push(stream_class(&mut totals, stream, &mut packet_header));
    }
    for (stream, class) in declarations.streams.iter().zip(&mut streams) {
        let mut event_ids = Ids::new("event");
        for event in &stream.events {
            event_ids.claim(event.id, event.id_span, totals.diagnostics);
            let event = event_class(&mut totals, event, &mut packet_header, class);
            class.events.make_mut().push(event);
        }
    }
    if streams.is_empty() {
        streams.push(StreamClass::default());
    }

    let Totals {
        shared_slots,
        followed_paths,
        ..
    } = totals;
    let metadata = Metadata {
        version: declarations.version,
        annotations: declarations.annotations.clone(),
        byte_order: declarations.byte_order,
        uuid: declarations.uuid,
        schema_id: None,
        environment,
        clocks: Vec::new(),
        packet_header,
        streams,
        structs,
        callsites: declarations.callsites.clone(),
        shared_slots,
    };
    Resolved {
        metadata,
        followed_paths,
    }
}

/// Each name once, at the place of its first entry and with the value of its last.
fn latest_entries(entries: &[(String, EnvValue)]) -> Vec<(String, EnvValue)> {
    let mut latest: HashMap<_, _> = entries.iter().map(|(name, value)| (name, value)).collect();
    entries
        .iter()
        .filter_map(|(name, _)| Some((name.clone(), latest.remove(name)?.clone())))
        .collect()
}

/// The named structs that need nothing from outside themselves. Those with no name are only checked.
fn standalone_structs(declarations: &Declarations, totals: &mut Totals) -> Vec<Field> {
    let mut structs = Vec::new();
    for member in &declarations.structs {
        let mut instantiator = Instantiator::new(totals, None, Vec::new());
        if let Some(field) = instantiator.member(member)
            && !instantiator.is_incomplete
            && !field.spelling().is_empty()
        {
            structs.push(field);
        }
    }
    structs
}

/// A stream class with no event classes yet.
fn stream_class(
    totals: &mut Totals,
    stream: &Stream,
    packet_header: &mut Option<Field>,
) -> StreamClass {
    let earlier = [&mut *packet_header];
    let mut packet_context = scope(
        totals,
        Scope::PacketContext,
        &stream.packet_context,
        earlier,
    );
    let earlier = [&mut *packet_header, &mut packet_context];
    let mut header = scope(totals, Scope::Header, &stream.header, earlier);
    let earlier = [packet_header, &mut packet_context, &mut header];
    let common_context = scope(
        totals,
        Scope::CommonContext,
        &stream.common_context,
        earlier,
    );
    StreamClass {
        id: stream.id,
        annotations: stream.annotations.clone(),
        clock: None,
        packet_context,
        header,
        common_context,
        events: EventClasses::default(),
    }
}

fn event_class(
    totals: &mut Totals,
    event: &Event,
    packet_header: &mut Option<Field>,
    stream: &mut StreamClass,
) -> EventClass {
    let earlier = [
        &mut *packet_header,
        &mut stream.packet_context,
        &mut stream.header,
        &mut stream.common_context,
    ];
    let mut specific_context = scope(
        totals,
        Scope::SpecificContext,
        &event.specific_context,
        earlier,
    );
    let earlier = [
        packet_header,
        &mut stream.packet_context,
        &mut stream.header,
        &mut stream.common_context,
        &mut specific_context,
    ];
    let payload = scope(totals, Scope::Payload, &event.payload, earlier);
    EventClass {
        id: event.id,
        name: event.name.clone(),
        annotations: event.annotations.clone(),
        log_level: event.log_level,
        emf_uri: event.emf_uri.clone(),
        specific_context,
        payload,
    }
}

/// Expands `declared` as the scope `which`. `earlier` holds all the scopes before that one, in order.
fn scope<const N: usize>(
    totals: &mut Totals,
    which: Scope,
    declared: &Option<Struct>,
    earlier: [&mut Option<Field>; N],
) -> Option<Field> {
    let declared = declared.as_ref()?;
    let earlier = Scope::ALL
        .into_iter()
        .zip(earlier)
        .filter_map(|(scope, field)| Some((scope, field.as_mut()?)));
    Instantiator::new(totals, Some(which), earlier.collect()).scope(declared)
}

/// The ids in use among the streams, or among the events of one stream.
struct Ids {
    kind: &'static str,
    places: HashMap<u64, Span>,
}

impl Ids {
    fn new(kind: &'static str) -> Self {
        Self {
            kind,
            places: HashMap::new(),
        }
    }

    fn claim(&mut self, id: u64, span: Span, diagnostics: &mut Diagnostics) {
        let kind = self.kind;
        match self.places.entry(id) {
            Entry::Vacant(free) => {
                free.insert(span);
            }
            Entry::Occupied(first) => {
                let message = format!("two {kind}s have the id {id}");
                let help = format!("give each {kind} an `id` of its own; without one, it is 0");
                diagnostics.push(Diagnostic::repeated(message, span, *first.get()).help(help));
            }
        }
    }
}
