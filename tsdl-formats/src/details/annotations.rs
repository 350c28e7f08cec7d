//! What CTF 2 adds to a class or a trace: the parts of its identity, and its attributes.

use serde_json::{Map, Value};
use tsdl_trace::model::Identity;

use super::numbers::{self, Grouped};
use super::values::{new_line, write_float};
use crate::render::TextBuffer;
use crate::wording::{harmless, harmless_name};

/// babeltrace2 acts on the attributes in its own namespace, and does not show them.
const BABELTRACE_NAMESPACE: &str = "babeltrace.org,2020";

/// A title such as ``Event class `tick` (Namespace `app`, ID 1)``, with only the parts that are known.
pub fn title(kind: &str, name: Option<&str>, identity: &Identity, id: Option<u64>) -> String {
    let mut title = kind.to_owned();
    if let Some(name) = name {
        title += &format!(" `{}`", harmless_name(name));
    }
    let mut parts = Vec::new();
    if let Some(namespace) = &identity.namespace {
        parts.push(format!("Namespace `{}`", harmless_name(namespace)));
    }
    if let Some(uid) = &identity.uid {
        parts.push(format!("UID `{}`", harmless_name(uid)));
    }
    if let Some(id) = id {
        parts.push(format!("ID {}", Grouped(id.into())));
    }
    if !parts.is_empty() {
        title += &format!(" ({})", parts.join(", "));
    }
    title
}

/// Appends the `attributes`, each a namespace with the JSON text of its value, if there are any.
pub fn write_attributes(attributes: &[(String, String)], indent: usize, buffer: &mut TextBuffer) {
    let shown = attributes
        .iter()
        .filter(|(namespace, _)| namespace != BABELTRACE_NAMESPACE);
    let parsed = shown.map(|(namespace, json)| {
        // A value that is nested too deeply, or holds too large a number, is shown as its text.
        let value = serde_json::from_str(json).unwrap_or_else(|_| Value::from(json.as_str()));
        (namespace.clone(), value)
    });
    let entries = Map::from_iter(parsed);
    if entries.is_empty() {
        return;
    }
    buffer.display(format_args!("{:indent$}User attributes:", ""));
    write_value(&Value::Object(entries), indent + 2, buffer);
    buffer.fixed(b"\n");
}

/// Appends a value after its colon. What it holds goes at `indent`.
fn write_value(value: &Value, indent: usize, buffer: &mut TextBuffer) {
    match value {
        Value::Null => buffer.text(" Null"),
        Value::Bool(true) => buffer.text(" Yes"),
        Value::Bool(false) => buffer.text(" No"),
        Value::Number(number) => {
            buffer.fixed(b" ");
            match number.as_i128() {
                Some(integer) => numbers::decimal(integer, buffer),
                None => write_float(number.as_f64().unwrap_or(f64::INFINITY), buffer),
            }
        }
        Value::String(text) if text.is_empty() => {}
        Value::String(text) => buffer.display(format_args!(" {}", harmless(text))),
        Value::Array(elements) if elements.is_empty() => buffer.text(" Empty"),
        Value::Array(elements) => {
            buffer.display(format_args!(" Length {}:", Grouped(elements.len() as i128)));
            for (index, element) in (0..).zip(elements) {
                new_line(indent, buffer);
                buffer.display(format_args!("[{}]:", Grouped(index)));
                write_value(element, indent + 2, buffer);
            }
        }
        Value::Object(entries) if entries.is_empty() => buffer.text(" Empty"),
        Value::Object(entries) => {
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|(name, _)| *name);
            for (name, entry) in entries {
                new_line(indent, buffer);
                buffer.display(format_args!("{}:", harmless_name(name)));
                write_value(entry, indent + 2, buffer);
            }
        }
    }
}
