//! The classes of an imported ftrace log.

use tsdl_metadata::UniqueNames;
use tsdl_metadata::declarations::{Declarations, Event, FieldType, Member, Struct};
use tsdl_metadata::model::{ByteOrder, ClockClass, Integer};

use super::schema::{Kind, Schema};
use crate::framing::unsigned;
use crate::import::log::{declare_stream, declare_trace};

pub fn declare(schema: &Schema) -> Declarations {
    let mut trace = declare_trace("ftrace");
    let stream = declare_stream(&mut trace, ClockClass::new("ftrace"));
    stream.common_context = Some(context(schema));
    for (id, (name, keys)) in (0..).zip(schema.classes()) {
        let mut event = Event::new(id, name);
        event.payload = Some(payload(&keys));
        stream.events.push(event);
    }
    trace
}

fn context(schema: &Schema) -> Struct {
    let mut members = vec![
        Member::new("task", FieldType::String),
        Member::new("pid", unsigned(32)),
        Member::new("cpu", unsigned(32)),
    ];
    if schema.has_tgid {
        members.push(Member::new("tgid", field_type(Kind::Signed)));
    }
    if schema.has_flags {
        members.push(Member::new("flags", FieldType::String));
    }
    Struct::new(members)
}

/// A member for each key or, if that holds a list, for each element.
fn payload(keys: &[(&str, Kind)]) -> Struct {
    let mut names = UniqueNames::default();
    let mut claim = |wanted: &str| {
        names.claim_with(wanted, |number| {
            format!("{wanted}{}", "_".repeat(number as usize - 1))
        })
    };
    // A key keeps its name ahead of the elements of a list. Of a key that is repeated, the last value has it.
    let mut plain_names = vec![None; keys.len()];
    for (index, &(key, kind)) in keys.iter().enumerate() {
        let is_last = keys[index + 1..].iter().all(|(later, _)| *later != key);
        if is_last && !matches!(kind, Kind::List(_)) {
            plain_names[index] = Some(claim(key));
        }
    }
    let mut members = Vec::new();
    for (&(key, kind), plain_name) in keys.iter().zip(plain_names) {
        if let Kind::List(len) = kind {
            for index in 0..len {
                members.push(Member::new(
                    claim(&format!("{key}{index}")),
                    field_type(kind),
                ));
            }
        } else {
            let name = plain_name.unwrap_or_else(|| claim(key));
            members.push(Member::new(name, field_type(kind)));
        }
    }
    Struct::new(members)
}

/// The type of a value of `kind` or, for a list, of each element.
fn field_type(kind: Kind) -> FieldType {
    let word = Integer::unsigned(64, ByteOrder::Little);
    match kind {
        Kind::Signed | Kind::List(_) => FieldType::integer(Integer {
            signed: true,
            ..word
        }),
        Kind::Unsigned => FieldType::integer(word),
        Kind::Hexadecimal => FieldType::integer(Integer { base: 16, ..word }),
        Kind::Text => FieldType::String,
    }
}
