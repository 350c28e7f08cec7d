//! The stream classes that the fast framer is tested on: every header with every context and every set of payloads.

use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;

use crate::framing::Program;

const LTTNG_COMPACT_HEADER: &str = "
    enum : u5 { compact = 0 ... 30, extended = 31 } id;
    variant <id> {
        struct { time27 timestamp; } compact;
        struct { u32 id; time64 timestamp; } extended;
    } v;";

const LTTNG_LARGE_HEADER: &str = "
    enum : u16 { compact = 0 ... 65534, extended = 65535 } id;
    variant <id> {
        struct { time32 timestamp; } compact;
        struct { u32 id; time64 timestamp; } extended;
    } v;";

const HEADERS: [&str; 5] = [
    LTTNG_COMPACT_HEADER,
    LTTNG_LARGE_HEADER,
    "u8 id; time64 timestamp;",
    "time32 timestamp; u8 cpu; u16 id; u8 flags;",
    "u8 id;",
];

const COMMON_CONTEXTS: [&str; 3] = ["", "u32 pid; letter name[5];", "u8 cpu; string name;"];

const CONSTANT_PAYLOADS: &[&str] = &["", "u8 a;", "u8 a; u64 b; u16 c;", "u32 a[3]; u8 b;"];

const VARYING_PAYLOADS: &[&str] = &[
    "",
    "u8 a; u64 b;",
    "string a;",
    "u8 a; string b; u32 c;",
    // The string starts at the end of the block that is searched for its terminator, or beyond it.
    "u8 a[60]; string b;",
    "u8 a[70]; string b;",
    "string a; u16 b; string c; string d;",
    "u8 n; u32 a[n];",
    "u16 a; u32 n; u8 b; u64 c[n]; u8 d;",
    "string a; u8 b; u16 n; letter c[n]; u32 d; u64 m; u16 e[m];",
];

const BIT_FIELD_PAYLOADS: &[&str] = &[
    "u5 a;",
    "u5 n; u3 a[n];",
    "u3 a; u5 n; u3 b; u5 c[n]; u3 d;",
];

/// Payloads that only the steps can frame.
const UNCOMMON_PAYLOADS: [&str; 5] = [
    "enum : u8 { a, b } tag; variant <tag> { u8 a; string b; } v;",
    "u8 n; string a[n];",
    "u8 n; u8 a[n]; u8 b[n];",
    "swapped16 n; u8 a[n];",
    "u8 n; struct { integer { size = 8; align = 16; } a; } b[n];",
];

/// A trace with one stream class. The classes that the fast framer can frame come first.
pub struct Layout {
    /// What to call the layout when a test fails.
    pub name: String,
    pub metadata: Metadata,
    pub program: Program,
    /// How many classes have common shapes.
    pub common_classes: usize,
}

/// How the integers of a trace are stored.
#[derive(Clone, Copy, Debug)]
struct Storage {
    is_big_endian: bool,
    /// Whether integers of whole bytes are aligned to their size, and not only to a byte.
    is_padded: bool,
}

pub fn all() -> Vec<Layout> {
    let mut layouts = Vec::new();
    for is_big_endian in [false, true] {
        for is_padded in [false, true] {
            let storage = Storage {
                is_big_endian,
                is_padded,
            };
            for header in HEADERS {
                for context in COMMON_CONTEXTS {
                    for payloads in [CONSTANT_PAYLOADS, VARYING_PAYLOADS] {
                        layouts.push(layout(storage, header, context, payloads));
                    }
                }
            }
            // With this header, an event can start at any bit.
            let bit_header = "u5 id; time27 timestamp;";
            layouts.push(layout(storage, bit_header, "", BIT_FIELD_PAYLOADS));
        }
    }
    layouts
}

fn layout(storage: Storage, header: &str, context: &str, payloads: &[&str]) -> Layout {
    let mut text = types(storage);
    text += &format!(
        "stream {{ event.header := struct {{ {header} }}; event.context := struct {{ {context} }}; }};"
    );
    let mut bodies = Vec::new();
    for fields in payloads.iter().chain(&UNCOMMON_PAYLOADS) {
        bodies.push(format!("fields := struct {{ {fields} }};"));
    }
    bodies.push("context := struct { u8 a; }; fields := struct { u8 b; };".to_owned());
    for (index, body) in bodies.iter().enumerate() {
        // An id differs from the index of its class, and some ids have no class.
        let id = index + index / 2;
        text += &format!("event {{ name = e{id}; id = {id}; {body} }};");
    }

    let source = Source::from_bytes("metadata", text.as_bytes());
    let metadata = source.parse().unwrap().metadata;
    let program = Program::new(&metadata, &metadata.streams[0], 0);
    Layout {
        name: format!("{storage:?}, header {{ {header} }}, context {{ {context} }}, {payloads:?}"),
        metadata,
        program,
        common_classes: payloads.len(),
    }
}

/// The start of the metadata: the trace, its clock, and the types that the layouts use.
fn types(storage: Storage) -> String {
    let order = if storage.is_big_endian { "be" } else { "le" };
    let other_order = if storage.is_big_endian { "le" } else { "be" };
    let mut text = format!(
        "trace {{ major = 1; minor = 8; byte_order = {order}; }};
        clock {{ name = c; }};
        typealias integer {{ size = 8; encoding = UTF8; }} := letter;
        typealias integer {{ size = 16; byte_order = {other_order}; }} := swapped16;"
    );
    for bits in [3, 5, 8, 16, 27, 32, 64] {
        let alignment = if bits % 8 != 0 {
            1
        } else if storage.is_padded {
            bits
        } else {
            8
        };
        let integer = format!("size = {bits}; align = {alignment};");
        text += &format!("typealias integer {{ {integer} }} := u{bits};");
        text += &format!("typealias integer {{ {integer} map = clock.c.value; }} := time{bits};");
    }
    text
}
