//! Where the scopes of a stream class start, and the facts that hold for all of them.

use tsdl_runtime::internal::{Format, PacketFormat, Scalar};

use super::KnownAlignment;
use crate::model::{EventClass, Field, Metadata, Role, StreamClass};

/// The roles of the fields that a writer changes once a packet is open.
pub const LATE_ROLES: [Role; 4] = PacketFormat::LATE_ROLES;

/// The layout of a stream class, above its single scopes.
#[derive(Clone, Copy, Debug)]
pub struct StreamPlan {
    /// Where the packet context starts. The packet header starts at [`KnownAlignment::BYTE`].
    pub packet_context: KnownAlignment,
    /// Where each event starts.
    pub header: KnownAlignment,
    /// Where the common context starts.
    pub common_context: KnownAlignment,
    /// Where the specific context starts.
    pub specific_context: KnownAlignment,
    /// What readers need to know.
    pub format: Format,
    /// What writers need to know.
    pub packet_format: PacketFormat,
}

/// Where the scopes of an event class start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventEntries {
    /// The specific context.
    pub specific_context: KnownAlignment,
    /// The payload.
    pub payload: KnownAlignment,
}

fn after(start: KnownAlignment, scope: &Option<Field>) -> KnownAlignment {
    scope
        .as_ref()
        .map_or(start, |scope| start.after(scope).coarse())
}

impl StreamPlan {
    /// Plans one stream class of `metadata`.
    pub fn new(metadata: &Metadata, stream: &StreamClass) -> Self {
        let packet_context = after(KnownAlignment::BYTE, &metadata.packet_header);
        let header = event_start(after(packet_context, &stream.packet_context), stream);
        let common_context = after(header, &stream.header);
        let alignment = strictest_alignment(metadata, stream);
        let packet_header = metadata.packet_header.as_ref();
        let first_scope = stream.header.as_ref().or(stream.common_context.as_ref());
        let aligns_to_bytes = first_scope.is_some_and(|scope| scope.alignment >= 8);
        Self {
            packet_context,
            header,
            common_context,
            specific_context: after(common_context, &stream.common_context),
            format: Format {
                alignment,
                has_magic: packet_header
                    .is_some_and(|scope| scope.member_with(Role::Magic).is_some()),
                timestamp_bits: widest_timestamp(stream).unwrap_or(64),
            },
            packet_format: PacketFormat {
                late_fields: LATE_ROLES.map(|role| packet_field(stream, role)),
                alignment,
                events_share_bytes: header != KnownAlignment::BYTE && !aligns_to_bytes,
            },
        }
    }

    /// Where the scopes of one of the stream class's events start.
    pub fn entries(&self, event: &EventClass) -> EventEntries {
        EventEntries {
            specific_context: self.specific_context,
            payload: after(self.specific_context, &event.specific_context),
        }
    }
}

/// What is known of the start of any event, if the `first` starts there.
///
/// Events start on bytes if the first one does, and each that does also ends on one.
fn event_start(first: KnownAlignment, stream: &StreamClass) -> KnownAlignment {
    let after_header = after(KnownAlignment::BYTE, &stream.header);
    let body = after(after_header, &stream.common_context);
    let end = |event: &EventClass| after(after(body, &event.specific_context), &event.payload);
    stream
        .events
        .iter()
        .map(end)
        .fold(first, KnownAlignment::or)
}

/// The strictest alignment of any field in a packet of `stream`, in bytes.
fn strictest_alignment(metadata: &Metadata, stream: &StreamClass) -> u32 {
    let mut bytes = 1;
    let scopes = stream.scopes().map(|(_, field)| field);
    for scope in metadata.packet_header.iter().chain(scopes) {
        scope.walk(&mut |field| bytes = bytes.max(field.alignment / 8));
    }
    bytes
}

/// The bits of the widest timestamp in the event header.
fn widest_timestamp(stream: &StreamClass) -> Option<u32> {
    let mut widest = None;
    stream.header.as_ref()?.walk(&mut |field| {
        if field.has_role(Role::Timestamp) {
            widest = widest.max(field.integer().map(|integer| integer.bits));
        }
    });
    widest
}

/// The width and byte order of the member of the packet context that has `role`.
fn packet_field(stream: &StreamClass, role: Role) -> Option<Scalar> {
    let member = stream.packet_context.as_ref()?.member_with(role)?;
    let (bits, order) = member.scalar()?;
    Some(Scalar { bits, order })
}
