//! The event class of a call: its name, its level and its fields.

use std::sync::Arc;

use tracing_core::{Level, Metadata};
use tsdl_metadata::UniqueNames;
use tsdl_metadata::declarations::{Event, FieldType, Length, Member, Struct};
use tsdl_metadata::model::{ByteOrder, Enumeration, Float, Integer, Mapping, ValueRange};

use crate::columns::{Columns, ValueType};

/// What has happened at a callsite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Occasion {
    Event,
    /// A span was created.
    Begin,
    /// Fields of a span were given values later.
    Record,
    /// A span was said to follow from another.
    Follows,
    /// The last handle of a span was dropped.
    End,
}

impl Occasion {
    /// The names of the ids that its payload starts with.
    fn id_names(self) -> &'static [&'static str] {
        match self {
            Self::Event => &["parent_id"],
            Self::Begin => &["span_id", "parent_id"],
            Self::Follows => &["span_id", "follows_id"],
            Self::Record | Self::End => &["span_id"],
        }
    }

    fn class_name(self, callsite: &Metadata) -> String {
        let name = callsite.name();
        match self {
            Self::Event => event_name(callsite),
            Self::Begin => format!("{name}_begin"),
            Self::Record => format!("{name}_record"),
            Self::Follows => format!("{name}_follows"),
            Self::End => format!("{name}_end"),
        }
    }
}

/// The name that the program gave, or else `TARGET:LINE`.
fn event_name(callsite: &Metadata) -> String {
    match callsite.file().zip(callsite.line()) {
        Some((file, line)) if callsite.name() == format!("event {file}:{line}") => {
            format!("{}:{line}", callsite.target())
        }
        Some(_) | None => callsite.name().to_owned(),
    }
}

/// The class of the calls at `callsite` that have these `columns`.
pub fn declare(callsite: &Metadata, occasion: Occasion, columns: &Columns) -> Event {
    let id_names = occasion.id_names();
    let mut members = Vec::from_iter(id_names.iter().map(|&name| Member::new(name, unsigned(64))));
    // An event with a `span_id` of the user's must not pass for a part of a span.
    let mut names = UniqueNames::new(&[id_names, &["span_id"]].concat());
    let fields = Vec::from_iter(callsite.fields().iter());
    for column in columns.iter() {
        let field = fields.get(column.field as usize);
        let name = names.claim(&field_name(field.map_or("", |field| field.name())));
        let ty = match column.ty {
            ValueType::Signed => FieldType::integer(Integer {
                signed: true,
                ..Integer::unsigned(64, ByteOrder::Little)
            }),
            ValueType::Unsigned => unsigned(64),
            ValueType::Float => double(),
            ValueType::Bool => boolean(),
            ValueType::String => FieldType::String,
            ValueType::Bytes => {
                let len_name = names.claim(&format!("{name}_len"));
                members.push(Member::new(len_name.as_str(), unsigned(32)));
                FieldType::array(unsigned(8), Length::of_member(len_name))
            }
        };
        members.push(Member::new(name, ty));
    }
    let mut class = Event::new(0, occasion.class_name(callsite));
    class.log_level = Some(log_level(*callsite.level()));
    let place = callsite.file().zip(callsite.line());
    class.emf_uri = place.map(|(file, line)| format!("{file}:{line}"));
    class.payload = Some(Struct::new(members));
    class
}

/// `name` as a word that TSDL spells as it is, so that names which differ here differ in the metadata too.
fn field_name(name: &str) -> String {
    let name = name.strip_prefix("r#").unwrap_or(name);
    let mut word = String::new();
    for character in name.chars() {
        if character.is_ascii_alphanumeric() {
            word.push(character);
        } else if character.is_ascii() {
            word.push('_');
        } else {
            word += &format!("_{:x}", u32::from(character));
        }
    }
    if word.is_empty() {
        word += "field";
    }
    word
}

/// The level on the scale of syslog, which LTTng extends to 14 for the finest detail.
fn log_level(level: Level) -> i64 {
    match level {
        Level::ERROR => 3,
        Level::WARN => 4,
        Level::INFO => 6,
        Level::DEBUG => 7,
        Level::TRACE => 14,
    }
}

fn unsigned(bits: u32) -> FieldType {
    FieldType::integer(Integer::unsigned(bits, ByteOrder::Little))
}

fn double() -> FieldType {
    let float = Float {
        exponent: 11,
        mantissa: 53,
        order: ByteOrder::Little,
        is_reversed: false,
    };
    FieldType::Float {
        float,
        alignment: 8,
    }
}

/// CTF 1.8 has no boolean type.
fn boolean() -> FieldType {
    let mapping = |label: &str, value| Mapping {
        label: label.to_owned(),
        ranges: vec![ValueRange {
            low: value,
            high: value,
        }],
    };
    let enumeration = Enumeration::new(
        None,
        Integer::unsigned(8, ByteOrder::Little),
        vec![mapping("false", 0), mapping("true", 1)],
    );
    FieldType::Enumeration {
        enumeration: Arc::new(enumeration),
        alignment: 8,
    }
}
