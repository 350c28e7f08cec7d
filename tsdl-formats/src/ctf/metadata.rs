//! The metadata of a clean copy: the same events, under framing that can tell any id and any time.

use std::collections::HashMap;

use anyhow::anyhow;
use tsdl_metadata::Source;
use tsdl_metadata::model::{
    ClockClass, EnvValue, Field, Integer, Metadata, Role, Slot, StreamClass, Timebase, Type,
};
use tsdl_trace::TraceInfo;

/// Any time within this many seconds of the origin, and 200 years of events after it, fit babeltrace2's 64 bits.
const MAX_OFFSET_SECONDS: i128 = 4_000_000_000;

const FRAMING: &str = "
typealias integer { size = 8; } := uint8_t;
typealias integer { size = 32; } := uint32_t;
typealias integer { size = 64; } := uint64_t;
trace {
    byte_order = le;
    packet.header := struct { uint32_t magic; uint8_t uuid[16]; uint64_t stream_id; uint64_t stream_instance_id; };
};
stream {
    packet.context := struct {
        uint64_t packet_size; uint64_t content_size; uint64_t timestamp_begin; uint64_t timestamp_end;
        uint64_t packet_seq_num; uint64_t events_discarded;
    };
    event.header := struct { uint32_t id; uint64_t timestamp; };
};";

/// The metadata for a copy of `trace`, whose stream classes count these clocks. Also whether an offset had to go.
pub fn clean(
    trace: &TraceInfo,
    clocks: impl Fn(u64) -> Option<Option<usize>>,
) -> anyhow::Result<(Metadata, bool)> {
    let (framing, mut metadata) = (
        Source::from_bytes("framing", FRAMING.as_bytes())
            .parse()?
            .metadata,
        trace.metadata().clone(),
    );
    let has_uuid = metadata.uuid.is_some();
    reframe(
        &mut metadata.packet_header,
        &framing.packet_header,
        |member| has_uuid || member.role != Some(Role::Uuid),
        None,
    );
    for stream in &mut metadata.streams {
        let (own, clock) = (stream.clock, clocks(stream.id).unwrap_or(stream.clock));
        let has_place = |member: &Field| {
            clock.is_some()
                || member
                    .integer()
                    .is_none_or(|integer| integer.clock.is_none())
        };
        keep_needed_header(stream);
        reframe(
            &mut stream.packet_context,
            &framing.streams[0].packet_context,
            has_place,
            clock,
        );
        reframe(
            &mut stream.header,
            &framing.streams[0].header,
            has_place,
            clock,
        );
        let is_wide = stream.events.iter().any(|event| event.id > u32::MAX.into());
        for member in stream
            .header
            .iter_mut()
            .flat_map(Field::members_mut)
            .filter(|member| is_wide && member.role == Some(Role::EventId))
        {
            if let Type::Integer(integer) = &mut member.ty {
                *integer = Integer {
                    bits: 64,
                    ..*integer
                };
            }
        }
        // A field that counts the stream's own clock cannot move another.
        body_scopes(stream)
            .filter(|_| clock != own)
            .for_each(|scope| scope.walk_mut(&mut |field| field.map_to(None)));
    }
    let mut has_moved = false;
    for clock in &mut metadata.clocks {
        let (seconds, cycles) = clock.timebase.offset();
        let mut timebase = clock.timebase;
        if seconds.abs() > MAX_OFFSET_SECONDS {
            (timebase, has_moved) = (Timebase::new(timebase.frequency(), 0, cycles.into()), true);
            metadata.environment.push((
                format!("dropped_offset_s_{}", metadata.environment.len()),
                EnvValue::Integer(seconds),
            ));
        }
        *clock = ClockClass {
            timebase,
            maps: Vec::new(),
            frequency_update: None,
            ..clock.clone()
        };
    }
    // Going through text settles sizes, roles and slots again.
    let parsed = Source::from_bytes("the new metadata", metadata.to_string().as_bytes()).parse();
    let parsed = parsed.map_err(|report| {
        anyhow!("a length or a tag is a field that frames packets, which a clean copy cannot keep\n{report}")
    })?;
    Ok((parsed.metadata, has_moved))
}

/// Makes all of the event header plain data, if its id or its time is entwined with fields that are.
fn keep_needed_header(stream: &mut StreamClass) {
    let is_needed = |header: &&mut Field| {
        header.members().iter().any(Field::mixes_data)
            || header.any(&|field| field.has_meaning() && field.shared_slot.is_some())
    };
    let Some(header) = stream.header.as_mut().filter(is_needed) else {
        return;
    };
    let mut names = HashMap::new();
    header.walk_mut(&mut |field| {
        if field.has_meaning() {
            *field = field.renamed(&format!("original_{}", field.name()));
            field.role = None;
            field.map_to(None);
            names.extend(
                field
                    .slots()
                    .map(|slot| (slot, field.spelling().to_owned())),
            );
        }
    });
    let follow = |scope: &mut Field, names: &HashMap<Slot, String>| {
        scope.walk_mut(&mut |field| {
            if let Some(reference) = field.reference_mut()
                && let Some(name) = names.get(&reference.slot)
            {
                let start = reference.path.rfind('.').map_or(0, |dot| dot + 1);
                reference.path = format!("{}{name}", &reference.path[..start]).into();
            }
        })
    };
    follow(header, &names);
    names.retain(|slot, _| matches!(slot, Slot::Shared(_)));
    body_scopes(stream).for_each(|scope| follow(scope, &names));
}

/// The contexts and the payloads.
fn body_scopes(stream: &mut StreamClass) -> impl Iterator<Item = &mut Field> {
    let of_events = stream
        .events
        .iter_mut()
        .flat_map(|event| [&mut event.specific_context, &mut event.payload]);
    of_events.chain([&mut stream.common_context]).flatten()
}

/// Replaces the members of `scope` that frame by those of `framing` that `is_wanted`, whose times count `clock`.
fn reframe(
    scope: &mut Option<Field>,
    framing: &Option<Field>,
    is_wanted: impl Fn(&Field) -> bool,
    clock: Option<usize>,
) {
    let (Some(mut framed), kept) = (framing.clone(), scope.take()) else {
        return;
    };
    if let Type::Struct(inner) = &mut framed.ty {
        inner.members.retain(is_wanted);
        inner
            .members
            .iter_mut()
            .filter(|member| {
                member
                    .integer()
                    .is_some_and(|integer| integer.clock.is_some())
            })
            .for_each(|member| member.map_to(clock));
        let framing_names: Vec<_> = inner
            .members
            .iter()
            .map(|member| member.name().to_owned())
            .collect();
        let members = kept
            .iter()
            .flat_map(Field::members)
            .filter(|member| member.is_data());
        inner.members.extend(members.map(|member| {
            if framing_names.iter().any(|name| name == member.name()) {
                member.renamed(&format!("_original_{}", member.name()))
            } else {
                member.clone()
            }
        }));
    }
    *scope = Some(framed);
}
