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
        // Events start on bytes if the first one does, and each that does also ends on one.
        let body = after(
            after(KnownAlignment::BYTE, &stream.header),
            &stream.common_context,
        );
        let ends = stream
            .events
            .iter()
            .map(|event| after(after(body, &event.specific_context), &event.payload));
        let header = ends.fold(
            after(packet_context, &stream.packet_context),
            KnownAlignment::or,
        );
        let common_context = after(header, &stream.header);

        let own_scopes = [
            &metadata.packet_header,
            &stream.packet_context,
            &stream.header,
            &stream.common_context,
        ];
        let event_scopes = stream
            .events
            .iter()
            .flat_map(|event| [&event.specific_context, &event.payload]);
        let mut alignment = 1;
        for scope in own_scopes.into_iter().chain(event_scopes).flatten() {
            scope.walk(&mut |field| alignment = alignment.max(field.alignment / 8));
        }
        let mut timestamp_bits = None;
        if let Some(scope) = &stream.header {
            scope.walk(&mut |field| {
                timestamp_bits =
                    timestamp_bits.max(field.size.filter(|_| field.role == Some(Role::Timestamp)))
            });
        }
        let has_magic = metadata
            .packet_header
            .as_ref()
            .and_then(|scope| scope.member_with(Role::Magic))
            .is_some();
        let late_fields = LATE_ROLES.map(|role| {
            let (bits, order) = stream
                .packet_context
                .as_ref()?
                .member_with(role)?
                .scalar()?;
            Some(Scalar { bits, order })
        });
        let first_scope = stream.header.as_ref().or(stream.common_context.as_ref());
        let events_share_bytes =
            header != KnownAlignment::BYTE && first_scope.is_none_or(|scope| scope.alignment < 8);
        Self {
            packet_context,
            header,
            common_context,
            specific_context: after(common_context, &stream.common_context),
            format: Format {
                alignment,
                has_magic,
                timestamp_bits: timestamp_bits.unwrap_or(64) as u32,
            },
            packet_format: PacketFormat {
                late_fields,
                alignment,
                events_share_bytes,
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
