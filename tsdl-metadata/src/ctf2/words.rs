//! The names that CTF 2 has for the things of the model. Reading and printing use the same tables.

use crate::model::{ByteOrder, Encoding, Role, Scope};

/// The character before each fragment (RFC 7464).
pub const RECORD_SEPARATOR: char = '\x1e';

/// The media type of a BLOB that names none.
pub const DEFAULT_MEDIA_TYPE: &str = "application/octet-stream";

pub const BYTE_ORDERS: [(&str, ByteOrder); 2] = [
    ("little-endian", ByteOrder::Little),
    ("big-endian", ByteOrder::Big),
];

/// Each bit order, with the byte order whose default it is.
pub const BIT_ORDERS: [(&str, ByteOrder); 2] = [
    ("first-to-last", ByteOrder::Little),
    ("last-to-first", ByteOrder::Big),
];

/// The encodings. UTF-8 is not a wide one.
pub const ENCODINGS: [(&str, Option<Encoding>); 5] = [
    ("utf-8", None),
    ("utf-16le", Some(Encoding::Utf16(ByteOrder::Little))),
    ("utf-16be", Some(Encoding::Utf16(ByteOrder::Big))),
    ("utf-32le", Some(Encoding::Utf32(ByteOrder::Little))),
    ("utf-32be", Some(Encoding::Utf32(ByteOrder::Big))),
];

/// The origins of field locations.
pub const ORIGINS: [(&str, Scope); 6] = [
    ("packet-header", Scope::PacketHeader),
    ("packet-context", Scope::PacketContext),
    ("event-record-header", Scope::Header),
    ("event-record-common-context", Scope::CommonContext),
    ("event-record-specific-context", Scope::SpecificContext),
    ("event-record-payload", Scope::Payload),
];

/// The roles. In a packet's context, resolving makes a timestamp the packet's beginning.
pub const ROLES: [(&str, Role); 11] = [
    ("packet-magic-number", Role::Magic),
    ("metadata-stream-uuid", Role::Uuid),
    ("data-stream-class-id", Role::StreamClass),
    ("data-stream-id", Role::StreamInstance),
    ("packet-total-length", Role::PacketSize),
    ("packet-content-length", Role::ContentSize),
    ("default-clock-timestamp", Role::Timestamp),
    ("packet-end-default-clock-timestamp", Role::End),
    ("discarded-event-record-counter-snapshot", Role::Discarded),
    ("packet-sequence-number", Role::Sequence),
    ("event-record-class-id", Role::EventId),
];

/// The namespaces whose attributes give an event class its log level and its URI.
pub const ATTRIBUTE_NAMESPACES: [&str; 2] = ["babeltrace.org,2020", "lttng.org,2009"];

/// LTTng's log levels, in the order of their numbers.
pub const LOG_LEVELS: [&str; 15] = [
    "emergency",
    "alert",
    "critical",
    "error",
    "warning",
    "notice",
    "info",
    "debug:system",
    "debug:program",
    "debug:process",
    "debug:module",
    "debug:unit",
    "debug:function",
    "debug:line",
    "debug",
];

/// The name that `table` has for `thing`.
pub fn word_for<T: PartialEq>(table: &[(&'static str, T)], thing: &T) -> Option<&'static str> {
    let (word, _) = table.iter().find(|(_, candidate)| candidate == thing)?;
    Some(word)
}

/// The property of a fragment that holds the field class of `scope`.
pub const fn scope_property(scope: Scope) -> &'static str {
    match scope {
        Scope::PacketHeader => "packet-header-field-class",
        Scope::PacketContext => "packet-context-field-class",
        Scope::Header => "event-record-header-field-class",
        Scope::CommonContext => "event-record-common-context-field-class",
        Scope::SpecificContext => "specific-context-field-class",
        Scope::Payload => "payload-field-class",
    }
}

/// The roles that fields of `scope` may have.
pub const fn roles_in(scope: Scope) -> &'static [Role] {
    match scope {
        Scope::PacketHeader => &[
            Role::Magic,
            Role::Uuid,
            Role::StreamClass,
            Role::StreamInstance,
        ],
        Scope::PacketContext => &[
            Role::PacketSize,
            Role::ContentSize,
            Role::Timestamp,
            Role::End,
            Role::Discarded,
            Role::Sequence,
        ],
        Scope::Header => &[Role::EventId, Role::Timestamp],
        Scope::CommonContext | Scope::SpecificContext | Scope::Payload => &[],
    }
}

/// The namespace and the name of the attribute that marks an integer as the padding between C bit fields.
pub const PADDING_ATTRIBUTE: (&str, &str) = ("tsdl", "padding");
