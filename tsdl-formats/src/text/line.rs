//! The text that all events of one class share.

use tsdl_trace::model::{Field, Scope, Type};
use tsdl_trace::{Class, Event, TraceInfo};

use super::style::{self, Style};
use super::values;
use crate::render::visible::is_visible;
use crate::render::{Literal, Template, TextBuffer};
use crate::wording::harmless_name;

pub struct Line {
    /// The process that was traced, and the event's name.
    pub name: Literal,
    pub packet_context: Template,
    common_context: Template,
    specific_context: Template,
    payload: Template,
}

impl Line {
    #[cold]
    pub fn new(class: Class, style: Style, shows_packet_context: bool) -> Self {
        let mut opening = "{";
        let mut scope_template = |scope| match class.scope(scope) {
            Some(field) if is_visible(field) => {
                let template = template(field, opening, style);
                opening = ", {";
                template
            }
            _ => Template::default(),
        };
        let name = style.paint(style::EVENT, &harmless_name(class.name()));
        Self {
            name: Literal::new(format!("{}{name}: ", process(class.trace()))),
            packet_context: if shows_packet_context {
                scope_template(Scope::PacketContext)
            } else {
                Template::default()
            },
            common_context: scope_template(Scope::CommonContext),
            specific_context: scope_template(Scope::SpecificContext),
            payload: scope_template(Scope::Payload),
        }
    }

    /// Appends the scopes that belong to `event` alone.
    #[inline(always)]
    pub fn write_scopes(&self, event: &Event, style: Style, buffer: &mut TextBuffer) {
        values::scope(
            || event.scope(Scope::CommonContext),
            &self.common_context,
            style,
            buffer,
        );
        values::scope(
            || event.scope(Scope::SpecificContext),
            &self.specific_context,
            style,
            buffer,
        );
        values::scope(|| event.scope(Scope::Payload), &self.payload, style, buffer);
    }
}

/// `HOST:PROCESS:(PID) `, with the parts that the trace's environment has.
fn process(trace: &TraceInfo) -> String {
    let mut parts = Vec::new();
    for name in ["hostname", "procname"] {
        if let Some(value) = trace.env(name) {
            parts.push(value.to_string());
        }
    }
    if let Some(pid) = trace.env("vpid") {
        parts.push(format!("({pid})"));
    }
    if parts.is_empty() {
        return String::new();
    }
    harmless_name(&parts.join(":")) + " "
}

/// The template of a scope, which starts with `opening`.
fn template(scope: &Field, opening: &str, style: Style) -> Template {
    let child_prefix = |parent: &Field, child: &Field, is_first: bool| {
        // An element or an option has no name in the text.
        if !matches!(parent.ty, Type::Struct(_)) {
            return Some(String::new());
        }
        if !is_visible(child) {
            return None;
        }
        let comma = if is_first { "" } else { "," };
        Some(format!(
            "{comma} {} = ",
            style.paint(style::NAME, child.name())
        ))
    };
    Template::new(scope, Some(opening.to_owned()), &child_prefix)
}
