//! The fields of an event, as the arguments of a slice or an instant.

use tsdl_analysis::threads::HostIndex;
use tsdl_trace::model::{Field, Scope};
use tsdl_trace::{Class, Event, Value, WideNumber};

use super::output::Output;
use super::schema::{debug_annotation as annotation, track_event};
use super::wire::Fields;
use crate::render::{TextArrays, hexadecimal_pair};

/// How the payloads of one class are written.
pub struct Arguments {
    payload: Option<Node>,
    text_arrays: TextArrays,
    host: HostIndex,
}

/// What is worked out once for a field.
struct Node {
    /// The number of the field's name.
    name: u64,
    is_hexadecimal: bool,
    children: Vec<Node>,
}

impl Node {
    fn new(field: &Field, host: HostIndex, output: &mut Output) -> Self {
        Self {
            name: output.field_name(host, field.name()),
            is_hexadecimal: field.integer().is_some_and(|integer| integer.base == 16),
            children: field
                .children()
                .map(|child| Self::new(child, host, output))
                .collect(),
        }
    }
}

impl Arguments {
    pub fn new(
        class: Class,
        text_arrays: TextArrays,
        host: HostIndex,
        output: &mut Output,
    ) -> Self {
        let payload = class.scope(Scope::Payload);
        Self {
            payload: payload.map(|field| Node::new(field, host, output)),
            text_arrays,
            host,
        }
    }

    /// Adds the payload of `event` to the fields of a track event, which may be those of a span's earlier events.
    #[inline]
    pub fn write(&self, event: &Event, output: &mut Output, out: &mut Fields) {
        let Some(payload) = &self.payload else {
            return;
        };
        let mut writer = Writer {
            text_arrays: self.text_arrays,
            host: self.host,
            output,
        };
        let earlier_len = out.len();
        let mut nodes = payload.children.iter();
        event.payload().iter().for_each(|(field, value)| {
            if let Some(node) = nodes.next() {
                let start = out.len();
                writer.named(field, value, node, track_event::DEBUG_ANNOTATIONS, out);
                // The end of a span usually repeats the keys of its begin.
                out.drop_if_repeated(start, earlier_len);
            }
        });
    }
}

struct Writer<'o> {
    text_arrays: TextArrays,
    host: HostIndex,
    output: &'o mut Output,
}

impl Writer<'_> {
    /// Adds a named annotation, in the field with this `number`.
    #[inline]
    fn named(&mut self, field: &Field, value: Value, node: &Node, number: u32, out: &mut Fields) {
        out.message(number, |out| {
            out.unsigned(annotation::NAME_IID, node.name);
            self.value(field, value, node, out);
        });
    }

    fn value(&mut self, field: &Field, value: Value, node: &Node, out: &mut Fields) {
        match value {
            Value::Unsigned(value) if node.is_hexadecimal => {
                out.unsigned(annotation::POINTER_VALUE, value)
            }
            Value::Unsigned(value) => out.unsigned(annotation::UINT_VALUE, value),
            Value::Signed(value) => out.signed(annotation::INT_VALUE, value),
            Value::Float(value) => out.double(annotation::DOUBLE_VALUE, value),
            Value::Bits(bits) => {
                out.text(
                    annotation::STRING_VALUE,
                    &WideNumber::new(field, bits).to_string(),
                );
            }
            Value::Enumeration(value) => {
                match (value.labels().next(), u64::try_from(value.value())) {
                    (Some(label), _) => out.text(annotation::STRING_VALUE, label),
                    (None, Ok(number)) => out.unsigned(annotation::UINT_VALUE, number),
                    (None, Err(_)) => out.signed(annotation::INT_VALUE, value.value() as i64),
                }
            }
            // Text of a fixed size is an array of characters, and usually one of a few names.
            Value::Text(text) if field.size.is_some() => {
                let text = String::from_utf8_lossy(self.text_arrays.bytes(text));
                match self.output.text_value(self.host, &text) {
                    Some(iid) => out.unsigned(annotation::STRING_VALUE_IID, iid),
                    None => out.text(annotation::STRING_VALUE, &text),
                }
            }
            Value::Text(text) => out.text(
                annotation::STRING_VALUE,
                &String::from_utf8_lossy(text.all_bytes()),
            ),
            Value::Boolean(truth) => out.unsigned(annotation::BOOL_VALUE, truth.into()),
            Value::BitMap(map) => out.unsigned(annotation::POINTER_VALUE, map.bits()),
            Value::WideText(text) => out.text(
                annotation::STRING_VALUE,
                &self.text_arrays.of_wide(field, text),
            ),
            Value::Blob(bytes) => {
                let digits = bytes
                    .iter()
                    .flat_map(|&byte| hexadecimal_pair(byte))
                    .map(char::from);
                out.text(annotation::STRING_VALUE, &String::from_iter(digits));
            }
            Value::Optional(optional) => match optional.value() {
                Some(content) => self.value(optional.content(), content, &node.children[0], out),
                None => out.text(annotation::STRING_VALUE, "<none>"),
            },
            // An annotation must have a value.
            Value::Array(array) if array.is_empty() => out.text(annotation::STRING_VALUE, "[]"),
            Value::Struct(inner) if inner.fields().is_empty() => {
                out.text(annotation::STRING_VALUE, "{}")
            }
            Value::Array(array) => array.iter().for_each(|element| {
                out.message(annotation::ARRAY_VALUES, |out| {
                    self.value(array.element(), element, &node.children[0], out);
                });
            }),
            Value::Struct(inner) => {
                for ((field, value), node) in inner.iter().zip(&node.children) {
                    self.named(field, value, node, annotation::DICT_ENTRIES, out);
                }
            }
            Value::Variant(variant) => {
                let option = &node.children[variant.index()];
                self.named(
                    variant.option(),
                    variant.value(),
                    option,
                    annotation::DICT_ENTRIES,
                    out,
                );
            }
        }
    }
}

/// Adds an argument that no event has to the fields of a track event.
pub fn write_text(name: &str, text: &str, out: &mut Fields) {
    out.message(track_event::DEBUG_ANNOTATIONS, |out| {
        out.text(annotation::NAME, name);
        out.text(annotation::STRING_VALUE, text);
    });
}
