//! Giving special fields their roles, and each stream class its clock. This is the last look at names.

use super::classes::Places;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::model::{ClockClass, Field, Metadata, Role, StreamClass, Type};
use crate::plan::{KnownAlignment, Piece, StreamPlan, cut};

pub fn assign(metadata: &mut Metadata, places: &[Places], diagnostics: &mut Diagnostics) {
    for member in members(&mut metadata.packet_header) {
        member.role = member.role.or(packet_header_role(member));
        member.map_to(None);
    }
    let has_stream_id = metadata
        .packet_header
        .as_ref()
        .and_then(|header| header.member_with(Role::StreamClass))
        .is_some();
    if let (
        false,
        Some(Places {
            stream: Some(second),
            ..
        }),
    ) = (has_stream_id, places.get(1))
    {
        let error =
            Diagnostic::error("packets cannot say which of the streams they belong to").at(*second);
        diagnostics.push(error.help("add an integer `stream_id` to the trace's `packet.header`"));
    }
    for (stream, places) in metadata.streams.iter_mut().zip(places) {
        stream_roles(stream);
        stream.clock = diagnostics
            .take(choose_clock(
                stream,
                &mut metadata.clocks,
                places.stream.unwrap_or_default(),
            ))
            .flatten();
        clock_roles(stream);
        if let (false, 0, Some(&second)) = (
            stream.has_event_ids(),
            diagnostics.errors,
            places.events.get(1),
        ) {
            let error = Diagnostic::error(
                "events cannot say which of their stream's classes they belong to",
            )
            .at(second);
            diagnostics.push(error.help("add an integer `id` to the stream's `event.header`"));
        }
    }
    for (stream, places) in metadata.streams.iter().zip(places) {
        check_byte_orders(metadata, stream, places, diagnostics);
    }
}

fn members(scope: &mut Option<Field>) -> &mut [Field] {
    scope.as_mut().map_or(&mut [], Field::members_mut)
}

/// The field's name, if it is an integer that can have a role.
fn integer_name(field: &Field) -> &str {
    if field.integer().is_some_and(|integer| integer.bits <= 64) {
        field.name()
    } else {
        ""
    }
}

fn mapped_clock(field: &Field) -> Option<usize> {
    field.integer().filter(|integer| integer.bits <= 64)?.clock
}

fn packet_header_role(member: &Field) -> Option<Role> {
    match (integer_name(member), &member.ty) {
        ("magic", _) if member.size == Some(32) => Some(Role::Magic),
        ("stream_id", _) => Some(Role::StreamClass),
        ("stream_instance_id", _) => Some(Role::StreamInstance),
        _ if member.name() != "uuid" || member.size != Some(128) || member.alignment != 8 => None,
        (_, Type::Array(array)) if array.element.integer().is_some_and(|byte| byte.bits == 8) => {
            Some(Role::Uuid)
        }
        (_, Type::Text(_)) => Some(Role::Uuid),
        _ => None,
    }
}

/// Assigns the roles that follow from names alone.
fn stream_roles(stream: &mut StreamClass) {
    let mut taken = Vec::new();
    for member in members(&mut stream.packet_context) {
        let role = match integer_name(member) {
            "packet_size" => Role::PacketSize,
            "content_size" => Role::ContentSize,
            "events_discarded" => Role::Discarded,
            "packet_seq_num" => Role::Sequence,
            "compression_scheme" => Role::Compression,
            "encryption_scheme" => Role::Encryption,
            name if name == "timestamp_begin"
                || (name.ends_with("_begin") && mapped_clock(member).is_some()) =>
            {
                Role::Begin
            }
            name if name == "timestamp_end"
                || (name.ends_with("_end") && mapped_clock(member).is_some()) =>
            {
                Role::End
            }
            _ => continue,
        };
        if !taken.contains(&role) {
            taken.push(*member.role.insert(role));
        }
    }
    if let Some(header) = &mut stream.header {
        header.walk_mut(&mut |field| match integer_name(field) {
            "id" => field.role = Some(Role::EventId),
            "timestamp" => field.role = Some(Role::Timestamp),
            _ => {}
        });
    }
}

/// The scopes of a stream class and of its event classes, with the event header and the packet context first.
pub fn scopes(stream: &mut StreamClass) -> impl Iterator<Item = &mut Field> {
    let of_events = stream
        .events
        .iter_mut()
        .flat_map(|event| [&mut event.specific_context, &mut event.payload]);
    [
        &mut stream.header,
        &mut stream.packet_context,
        &mut stream.common_context,
    ]
    .into_iter()
    .chain(of_events)
    .flatten()
}

fn is_time(field: &Field) -> bool {
    matches!(field.role, Some(Role::Begin | Role::End | Role::Timestamp))
}

/// The clock of the first timestamp or mapped field, in the event header if it has one.
fn choose_clock(
    stream: &mut StreamClass,
    clocks: &mut Vec<ClockClass>,
    place: Span,
) -> Result<Option<usize>, Diagnostic> {
    let (mut mapped, mut has_timestamp) = (None, false);
    for (index, scope) in scopes(stream).enumerate() {
        // A field in an event only decides for a stream that has no timestamps.
        if index < 2 || !has_timestamp {
            scope.walk(&mut |field| {
                (mapped, has_timestamp) = (
                    mapped.or(mapped_clock(field)),
                    has_timestamp || is_time(field),
                )
            });
        }
    }
    if mapped.is_some() || !has_timestamp {
        return Ok(mapped);
    }
    if clocks.is_empty() {
        clocks.push(ClockClass::new("default"));
    }
    let mut with_sync_points = clocks
        .iter()
        .enumerate()
        .filter(|(_, clock)| clocks.len() == 1 || !clock.maps.is_empty());
    match (with_sync_points.next(), with_sync_points.next()) {
        (Some((index, _)), None) => Ok(Some(index)),
        _ => Err(
            Diagnostic::error("the timestamps of this stream could belong to several clocks")
                .at(place)
                .help(format!(
                    "add `map = clock.{}.value;` to their integer type",
                    clocks[0].name
                )),
        ),
    }
}

/// Makes every field that counts the stream's clock a timestamp. Those that count another are plain integers.
fn clock_roles(stream: &mut StreamClass) {
    let clock = stream.clock;
    for scope in scopes(stream) {
        scope.walk_mut(&mut |field| {
            match mapped_clock(field) {
                mapped @ Some(_) if mapped == clock => {
                    field.role = field.role.or(Some(Role::Timestamp))
                }
                Some(_) if is_time(field) => field.role = None,
                _ => {}
            }
            field.map_to(clock.filter(|_| is_time(field)));
        });
    }
}

fn check_byte_orders(
    metadata: &Metadata,
    stream: &StreamClass,
    places: &Places,
    diagnostics: &mut Diagnostics,
) {
    let plan = StreamPlan::new(metadata, stream);
    let own = [
        (&stream.packet_context, plan.packet_context),
        (&stream.header, plan.header),
        (&stream.common_context, plan.common_context),
    ];
    let own = own
        .into_iter()
        .map(|(scope, start)| (scope, start, places.stream.unwrap_or_default()));
    let of_events = stream
        .events
        .iter()
        .zip(&places.events)
        .flat_map(|(event, &place)| {
            let entries = plan.entries(event);
            [
                (&event.specific_context, entries.specific_context, place),
                (&event.payload, entries.payload, place),
            ]
        });
    let has_bit_fields =
        |scope: &&Field| scope.any(&|field| field.alignment < 8 && field.scalar().is_some());
    for (scope, start, place) in own.chain(of_events) {
        if let Some(field) = scope
            .as_ref()
            .filter(has_bit_fields)
            .and_then(|scope| mixed_orders(scope, start))
        {
            let error = Diagnostic::error(format!(
                "`{}` changes the byte order within a byte",
                field.name()
            ))
            .at(place);
            diagnostics.push(
                error.help(
                    "the two orders fill a byte from opposite ends: give the field `align = 8`",
                ),
            );
        }
    }
}

fn mixed_orders(field: &Field, start: KnownAlignment) -> Option<&Field> {
    cut(field, start).into_iter().find_map(|piece| match piece {
        Piece::Run(run) => run.mixed_orders(),
        Piece::Single(field, known) => field
            .children()
            .find_map(|child| mixed_orders(child, known)),
        Piece::Align(_) => None,
    })
}
