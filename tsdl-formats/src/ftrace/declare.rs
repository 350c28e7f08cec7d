//! The classes of an imported ftrace log.

use tsdl_metadata::UniqueNames;
use tsdl_metadata::declarations::{Declarations, Event, FieldType, Length, Member, Struct};
use tsdl_metadata::model::{ByteOrder, ClockClass, Float, Integer};

use super::schema::{Class, Context, Kind};
use crate::framing::unsigned;
use crate::import::log::{declare_stream, declare_trace};

pub fn declare(context: Context, classes: &[Class]) -> Declarations {
    let mut trace = declare_trace("ftrace");
    let stream = declare_stream(&mut trace, ClockClass::new("ftrace"));
    stream.common_context = Some(common_context(context));
    for (id, class) in (0..).zip(classes) {
        let mut event = Event::new(id, class.name);
        event.payload = Some(payload(class));
        stream.events.push(event);
    }
    trace
}

fn common_context(context: Context) -> Struct {
    let pid = if context.lacks_pid {
        field_type(Kind::Signed)
    } else {
        unsigned(32)
    };
    let mut members = vec![
        Member::new("task", FieldType::String),
        Member::new("pid", pid),
        Member::new("cpu", unsigned(32)),
    ];
    if context.has_tgid {
        members.push(Member::new("tgid", field_type(Kind::Signed)));
    }
    if context.has_flags {
        members.push(Member::new("flags", FieldType::String));
    }
    if context.has_instance {
        members.push(Member::new("instance", FieldType::String));
    }
    Struct::new(members)
}

/// A member for each key. A list has one for its length before it.
fn payload(class: &Class) -> Struct {
    let mut unique_names = UniqueNames::default();
    let mut claim = |wanted: &str| {
        unique_names.claim_with(wanted, |number| {
            format!("{wanted}{}", "_".repeat(number as usize - 1))
        })
    };
    // A key keeps its name ahead of a length. Of a key that is repeated, the last value has it.
    let keys = &class.keys;
    let mut own_names = vec![None; keys.len()];
    for (index, key) in keys.iter().enumerate() {
        if !keys[index + 1..].contains(key) {
            own_names[index] = Some(claim(&identifier(key)));
        }
    }
    let mut members = Vec::new();
    for ((key, &kind), own_name) in keys.iter().zip(&class.kinds).zip(own_names) {
        let name = own_name.unwrap_or_else(|| claim(&identifier(key)));
        let mut ty = field_type(kind);
        if kind.is_list() {
            let length_name = claim(&format!("{name}_length"));
            ty = FieldType::array(ty, Length::of_member(length_name.as_str()));
            members.push(Member::new(length_name, unsigned(32)));
        }
        members.push(Member::new(name, ty));
    }
    Struct::new(members)
}

/// `key` as a name that filters, SQL and TSDL take without quotes.
fn identifier(key: &str) -> String {
    let name = key
        .strip_prefix('$')
        .filter(|name| name.starts_with(char::is_alphabetic))
        .unwrap_or(key);
    name.replace([' ', '-', '.', '$'], "_")
}

/// The type of a value of `kind` or, for a list, of each element.
fn field_type(kind: Kind) -> FieldType {
    let order = ByteOrder::Little;
    let word = Integer::unsigned(64, order);
    match kind {
        Kind::Signed | Kind::Integers => FieldType::integer(Integer {
            signed: true,
            ..word
        }),
        Kind::Unsigned(base) => FieldType::integer(Integer { base, ..word }),
        Kind::BareHexadecimal | Kind::Words => FieldType::integer(Integer { base: 16, ..word }),
        Kind::Float => FieldType::Float {
            float: Float {
                exponent: 11,
                mantissa: 53,
                order,
                is_reversed: false,
            },
            alignment: 8,
        },
        Kind::Text | Kind::Frames => FieldType::String,
    }
}
