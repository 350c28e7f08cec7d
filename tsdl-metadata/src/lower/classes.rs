//! Building the stream and event classes from their blocks.

use std::collections::{HashMap, HashSet};

use super::blocks::{Blocks, EventBlock, Placed, Scopes, StreamBlock};
use super::declared::TopLevel;
use super::instantiate::{Instantiator, Totals};
use super::references;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::model::{ByteOrder, Field, Metadata, Scope, StreamClass};
use crate::syntax::tree::Word;

/// Where a stream class and its event classes are written, for the errors that only the whole model shows.
#[derive(Default)]
pub struct Places {
    pub stream: Option<Span>,
    pub events: Vec<Span>,
}

pub fn instantiate(
    mut blocks: Blocks,
    top_level: &TopLevel,
    byte_order: ByteOrder,
    diagnostics: &mut Diagnostics,
) -> (Metadata, Vec<Places>) {
    // A later entry of `env` replaces an earlier one.
    let environment: HashMap<_, _> = blocks.environment.iter().cloned().collect();
    let mut seen = HashSet::new();
    let names = blocks
        .environment
        .iter()
        .filter(|(name, _)| seen.insert(name));
    let entries = names
        .map(|(name, _)| (name.clone(), environment[name].clone()))
        .collect();
    let mut totals = Totals {
        diagnostics,
        environment,
        shared_slots: 0,
        fields: 0,
        name_bytes: 0,
    };

    let structs = top_level.structs.iter().filter_map(|(name, ty)| {
        let mut instantiator = Instantiator::new(&mut totals, None, Vec::new());
        instantiator
            .field(*name, ty)
            .filter(|_| !instantiator.is_incomplete && !name.text.is_empty())
    });
    let structs = structs.collect();

    let mut packet_header = scope(&mut totals, Scope::PacketHeader, &blocks.trace_scopes, []);
    let is_implied = blocks.streams.is_empty();
    if is_implied {
        blocks.streams.push(StreamBlock::default());
    }
    let (mut streams, mut places, mut stream_ids) = (Vec::new(), Vec::new(), Ids::default());
    for block in &blocks.streams {
        let id = stream_ids.claim("stream", block.id, block.keyword, totals.diagnostics);
        let mut packet_context = scope(
            &mut totals,
            Scope::PacketContext,
            &block.scopes,
            [&mut packet_header],
        );
        let mut header = scope(
            &mut totals,
            Scope::Header,
            &block.scopes,
            [&mut packet_header, &mut packet_context],
        );
        let common_context = scope(
            &mut totals,
            Scope::CommonContext,
            &block.scopes,
            [&mut packet_header, &mut packet_context, &mut header],
        );
        streams.push(StreamClass {
            id,
            clock: None,
            packet_context,
            header,
            common_context,
            events: Vec::new(),
        });
        places.push(Places {
            stream: (!is_implied).then_some(block.keyword),
            events: Vec::new(),
        });
    }

    let indices: HashMap<_, _> = streams
        .iter()
        .enumerate()
        .map(|(index, stream)| (stream.id, index))
        .collect();
    let mut event_ids: Vec<_> = streams.iter().map(|_| Ids::default()).collect();
    for block in blocks.events {
        let Some(index) = totals
            .diagnostics
            .take(stream_of(&block, &indices, streams.len()))
        else {
            continue;
        };
        let (
            StreamClass {
                packet_context,
                header,
                common_context,
                events,
                ..
            },
            mut class,
        ) = (&mut streams[index], block.class);
        class.id = event_ids[index].claim("event", block.id, block.keyword, totals.diagnostics);
        let earlier = [
            &mut packet_header,
            &mut *packet_context,
            &mut *header,
            &mut *common_context,
        ];
        class.specific_context = scope(&mut totals, Scope::SpecificContext, &block.scopes, earlier);
        let earlier = [
            &mut packet_header,
            packet_context,
            header,
            common_context,
            &mut class.specific_context,
        ];
        class.payload = scope(&mut totals, Scope::Payload, &block.scopes, earlier);
        events.push(class);
        places[index].events.push(block.keyword);
    }

    // After other errors, a path may be unused only because its user was dropped.
    if totals.diagnostics.errors == 0 {
        let is_loose =
            |text: &str| references::split_scope(text).is_none() && !text.starts_with("env.");
        let lost = top_level
            .paths
            .iter()
            .filter(|path| !path.sought.get() && path.body.is_none() && is_loose(&path.text));
        lost.for_each(|path| totals.diagnostics.push(references::missing(path)));
    }
    let metadata = Metadata {
        byte_order,
        uuid: blocks.uuid,
        environment: entries,
        clocks: Vec::new(),
        packet_header,
        streams,
        structs,
        callsites: blocks.callsites,
        shared_slots: totals.shared_slots,
    };
    (metadata, places)
}

/// Instantiates `wanted`, if the block defines it. `earlier` holds all the scopes before it, in order.
fn scope<const N: usize>(
    totals: &mut Totals,
    wanted: Scope,
    scopes: &Scopes,
    earlier: [&mut Option<Field>; N],
) -> Option<Field> {
    let (_, span, ty) = scopes.iter().find(|(scope, ..)| *scope == wanted)?;
    let earlier = Scope::ALL
        .into_iter()
        .zip(earlier)
        .filter_map(|(scope, field)| Some((scope, field.as_mut()?)));
    Instantiator::new(totals, Some(wanted), earlier.collect()).field(
        Word {
            text: "",
            span: *span,
        },
        ty,
    )
}

fn stream_of(
    event: &EventBlock,
    indices: &HashMap<u64, usize>,
    count: usize,
) -> Result<usize, Diagnostic> {
    match event.stream_id {
        None if count == 1 => Ok(0),
        None => Err(
            Diagnostic::error("this event does not say which stream it belongs to")
                .at(event.keyword)
                .help("there are several `stream` blocks: add `stream_id = ...;`"),
        ),
        Some((id, span)) => indices.get(&id).copied().ok_or_else(|| {
            Diagnostic::error(format!("no stream has the id {id}"))
                .at(span)
                .help(format!("add `stream {{ id = {id}; }};`"))
        }),
    }
}

/// The ids in use among the streams, or among the events of one stream.
#[derive(Default)]
struct Ids(HashMap<u64, Span>);

impl Ids {
    /// The id of a block. Without one, it is 0.
    fn claim(
        &mut self,
        kind: &str,
        id: Option<Placed>,
        keyword: Span,
        diagnostics: &mut Diagnostics,
    ) -> u64 {
        let (id, span) = id.unwrap_or((0, keyword));
        let first = *self.0.entry(id).or_insert(span);
        if first != span {
            let error = Diagnostic::repeated(format!("two {kind}s have the id {id}"), span, first);
            diagnostics.push(error.help(format!(
                "give each {kind} an `id` of its own; without one, it is 0"
            )));
        }
        id
    }
}
