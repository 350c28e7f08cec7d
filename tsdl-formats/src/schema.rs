//! The event classes of a trace, with the names and types of the fields that a filter can test.
//!
//! ```
//! use tsdl_formats::{import, schema};
//!
//! let log = b"a-1 [000] 1.5: tick: state=idle\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let text = schema::describe(&trace, &|_| None);
//! assert!(text.ends_with("tick (id 0)\n  state  string\n"), "{text}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use tsdl_trace::model::{Field, Scope, Type, ValueRange};
use tsdl_trace::{Class, FilterField, Trace};

use crate::labels::Labels;
use crate::render::visible::is_visible;
use crate::wording::harmless_name;

/// The widest that a column is padded, so that one long cell does not widen every row.
const MAX_WIDTH: usize = 64;

/// What generated code calls an event class and its fields.
#[derive(Clone, Debug, Default)]
pub struct RustNames {
    /// The name of the struct.
    pub name: String,
    /// For each member of the payload, its declaration in the struct if it has one there.
    pub fields: Vec<Option<String>>,
}

/// The selected classes of `trace`, each with the Rust names that `rust_names` gives for it.
///
/// The contexts that the events of a stream class share stand once, before those events.
pub fn describe(trace: &Trace, rust_names: &dyn Fn(Class) -> Option<RustNames>) -> String {
    let labels = Labels::new(trace);
    let mut paragraphs = Vec::new();
    for info in trace.traces() {
        let mut stream_id = None;
        for class in info.classes().filter(|class| class.is_selected()) {
            let mut fields = class.filter_fields();
            fields.retain(|named| is_visible(named.field));
            let (shared, own): (Vec<_>, Vec<_>) = fields.iter().partition(|named| {
                matches!(named.scope, Scope::PacketContext | Scope::CommonContext)
            });
            let id = class.stream_class().id;
            if stream_id != Some(id) {
                stream_id = Some(id);
                let heading = format!("Trace {}, stream class {id}", labels.trace(info));
                paragraphs.push(paragraph(&heading, &shared, |_| None));
            }
            paragraphs.push(describe_class(class, &own, rust_names(class)));
        }
    }
    paragraphs.join("\n")
}

fn describe_class(class: Class, fields: &[&FilterField], rust: Option<RustNames>) -> String {
    let mut facts = vec![format!("id {}", class.id())];
    facts.extend(class.log_level().map(|level| format!("log level {level}")));
    facts.extend(rust.as_ref().map(|rust| format!("struct {}", rust.name)));
    let heading = format!("{} ({})", class.name(), facts.join(", "));
    paragraph(&heading, fields, |field| {
        let mut members = class.scope(Scope::Payload)?.members().iter();
        let index = members.position(|member| std::ptr::eq(member, field))?;
        rust.as_ref()?.fields.get(index)?.clone()
    })
}

/// A heading, and a line for each field: its name, its type and what `in_rust` gives for it.
fn paragraph(
    heading: &str,
    fields: &[&FilterField],
    in_rust: impl Fn(&Field) -> Option<String>,
) -> String {
    let names: Vec<_> = fields
        .iter()
        .map(|named| harmless_name(&named.name))
        .collect();
    let types: Vec<_> = fields
        .iter()
        .map(|named| harmless_name(&named.field.ty.to_string()))
        .collect();
    let name_width = width(&names);
    let type_width = width(&types);

    let mut text = harmless_name(heading) + "\n";
    for ((named, name), ty) in fields.iter().zip(names).zip(types) {
        let rust = in_rust(named.field).unwrap_or_default();
        text += format!("  {name:name_width$}  {ty:type_width$}  {rust}").trim_end();
        text.push('\n');
        for label in labels(named.field) {
            text += &format!("  {:name_width$}    {label}\n", "");
        }
    }
    text
}

fn width(cells: &[String]) -> usize {
    let widths = cells.iter().map(|cell| cell.chars().count());
    widths.max().unwrap_or(0).min(MAX_WIDTH)
}

/// Each label of `field` with its values, if it is an enumeration.
fn labels(field: &Field) -> Vec<String> {
    let Type::Enumeration(enumeration) = &field.ty else {
        return Vec::new();
    };
    let mut labels = Vec::new();
    for mapping in &enumeration.mappings {
        let ranges: Vec<_> = mapping.ranges.iter().map(describe_range).collect();
        labels.push(format!("{:?} = {}", mapping.label, ranges.join(", ")));
    }
    labels
}

fn describe_range(range: &ValueRange) -> String {
    if range.low == range.high {
        range.low.to_string()
    } else {
        format!("{} to {}", range.low, range.high)
    }
}
