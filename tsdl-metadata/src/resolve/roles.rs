//! Settling the roles of special fields, and the clock of each stream class.

use crate::declarations::{Declarations, Stream};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::{ClockClass, Field, Metadata, Role, Scope, StreamClass, Type, Version};

pub fn settle(declarations: &Declarations, metadata: &mut Metadata, diagnostics: &mut Diagnostics) {
    if let Some(header) = &mut metadata.packet_header {
        // No stream class, and so no clock, is known while the packet header is read.
        header.walk_mut(&mut |field| field.map_to(None));
        diagnostics.take(check_roles(header, Scope::PacketHeader));
    }
    if let Some(second) = declarations.streams.get(1)
        && !metadata.has_stream_ids()
    {
        let error = Diagnostic::error("packets cannot say which of the streams they belong to");
        let help = match declarations.version {
            Version::Ctf1 => "add an integer `stream_id` to the trace's `packet.header`",
            Version::Ctf2 => {
                "add an integer with the role `data-stream-class-id` to the packet header"
            }
        };
        diagnostics.push(error.at(second.span).help(help));
    }
    for (stream, declared) in metadata.streams.iter_mut().zip(&declarations.streams) {
        if declarations.version == Version::Ctf2
            && let Some(context) = &mut stream.packet_context
        {
            context.walk_mut(&mut make_timestamp_the_beginning);
        }
        for (scope, field) in stream.scopes() {
            diagnostics.take(check_roles(field, scope));
        }
        let clock = choose_clock(stream, declared, &mut metadata.clocks);
        stream.clock = diagnostics
            .take(clock.map_err(|error| error.at(declared.span)))
            .flatten();
        mark_timestamps(stream);
        // After other errors, the id may be missing only because its field was dropped.
        if let Some(second) = declared.events.get(1)
            && !stream.has_event_ids()
            && diagnostics.errors == 0
        {
            let message = "events cannot say which of their stream's classes they belong to";
            let help = match declarations.version {
                Version::Ctf1 => "add an integer `id` to the stream's `event.header`",
                Version::Ctf2 => {
                    "add an integer with the role `event-record-class-id` to the event record header"
                }
            };
            diagnostics.push(Diagnostic::error(message).at(second.span).help(help));
        }
    }
}

/// CTF 2 has one role for the time of an event and for the time at which a packet begins.
fn make_timestamp_the_beginning(field: &mut Field) {
    if field.has_role(Role::Timestamp) {
        let roles = field.roles().map(|role| {
            if role == Role::Timestamp {
                Role::Begin
            } else {
                role
            }
        });
        field.set_roles(roles.collect());
    }
}

/// The clock that `field` counts, if it can be a timestamp.
pub fn mapped_clock(field: &Field) -> Option<usize> {
    field.word()?.clock
}

/// Whether `field` is 16 bytes that start on a byte.
pub fn can_be_uuid(field: &Field) -> bool {
    let holds_bytes = if let Type::Array(array) = &field.ty {
        array.element.integer().is_some_and(|byte| byte.bits == 8)
    } else {
        matches!(field.ty, Type::Text(_))
    };
    holds_bytes && field.size == Some(128) && field.alignment == 8
}

/// Checks that each role within `root`, which is the scope `scope`, is on a field that can have it.
fn check_roles(root: &Field, scope: Scope) -> Result<(), Diagnostic> {
    for member in root.members() {
        let mut misfit = None;
        member.walk(&mut |field| {
            let is_member = std::ptr::eq(field, member);
            misfit = misfit.or(field
                .roles()
                .find(|&role| !can_have(field, role, scope, is_member)));
        });
        if let Some(role) = misfit {
            let (name, scope) = (member.name(), scope.path());
            let message = format!("`{name}` in `{scope}` cannot have the role {role:?}");
            let help = "a role needs an integer of at most 64 bits, in the scope that it is for";
            return Err(Diagnostic::error(message).help(help));
        }
    }
    Ok(())
}

/// Whether `field` can have `role` within `scope`. `is_member` says whether it is a member of the scope itself.
fn can_have(field: &Field, role: Role, scope: Scope, is_member: bool) -> bool {
    let is_word =
        field.word().is_some() && matches!(field.ty, Type::Integer(_) | Type::Enumeration(_));
    let is_in_packet_header = scope == Scope::PacketHeader;
    match role {
        Role::Magic => is_in_packet_header && is_member && is_word && field.size == Some(32),
        Role::Uuid => is_in_packet_header && can_be_uuid(field),
        Role::StreamClass | Role::StreamInstance => is_in_packet_header && is_word,
        Role::PacketSize
        | Role::ContentSize
        | Role::Begin
        | Role::End
        | Role::Discarded
        | Role::Sequence
        | Role::Compression
        | Role::Encryption => scope == Scope::PacketContext && is_word,
        Role::EventId => scope == Scope::Header && is_word,
        Role::Timestamp => scope != Scope::PacketHeader && is_word,
        Role::Padding => field.integer().is_some(),
    }
}

fn is_time(field: &Field) -> bool {
    field
        .roles()
        .any(|role| matches!(role, Role::Begin | Role::End | Role::Timestamp))
}

/// The clock of the first mapped field, in the event header if that has one; or else the declared one, or the only one
/// that suits.
fn choose_clock(
    stream: &StreamClass,
    declared: &Stream,
    clocks: &mut Vec<ClockClass>,
) -> Result<Option<usize>, Diagnostic> {
    let framing = [&stream.header, &stream.packet_context];
    let framing: Vec<&Field> = framing.into_iter().flatten().collect();
    if let Some(clock) = first_mapped_clock(framing.iter().copied()) {
        return Ok(Some(clock));
    }
    match declared.default_clock {
        Some(clock) if clock >= clocks.len() => return Err(super::clocks::no_such_clock(clock)),
        Some(clock) => return Ok(Some(clock)),
        None => {}
    }
    // A field in the body of an event only decides for a stream that has no timestamps.
    if !framing.iter().any(|scope| scope.any(&is_time)) {
        return Ok(first_mapped_clock(stream.scopes().map(|(_, field)| field)));
    }
    if clocks.is_empty() {
        clocks.push(ClockClass::new("default"));
    }
    let mut candidates =
        (0..clocks.len()).filter(|&index| clocks.len() == 1 || !clocks[index].maps.is_empty());
    if let (Some(only), None) = (candidates.next(), candidates.next()) {
        return Ok(Some(only));
    }
    let example = &clocks[0].name;
    let error = Diagnostic::error("the timestamps of this stream could belong to several clocks");
    Err(error.help(format!(
        "add `map = clock.{example}.value;` to their integer type"
    )))
}

fn first_mapped_clock<'m>(scopes: impl Iterator<Item = &'m Field>) -> Option<usize> {
    let mut clock = None;
    for scope in scopes {
        scope.walk(&mut |field| clock = clock.or(mapped_clock(field)));
    }
    clock
}

/// Makes every field that counts the stream's clock a timestamp. Those that count another are plain integers.
fn mark_timestamps(stream: &mut StreamClass) {
    let clock = stream.clock;
    for scope in stream.scopes_mut() {
        scope.walk_mut(&mut |field| {
            let mapped = mapped_clock(field);
            if mapped.is_some() && mapped == clock {
                field.role = field.role.or(Some(Role::Timestamp));
            } else if is_time(field) && (mapped.is_some() || clock.is_none()) {
                field.role = None;
            }
            field.map_to(clock.filter(|_| is_time(field)));
        });
    }
}
