//! The text that all events of one class share.

use tsdl_trace::model::{Field, Scope, Type};
use tsdl_trace::{Class, Event};

use super::style::{self, Style};
use super::{Options, values};
use crate::render::visible::is_visible;
use crate::render::{Template, TextBuffer};
use crate::wording::harmless_name;

pub struct Line {
    pub packet_context: ScopeText,
    pub common_context: ScopeText,
    pub specific_context: ScopeText,
    pub payload: ScopeText,
}

/// How one scope is shown.
pub struct ScopeText {
    pub template: Template,
    pub style: Style,
}

impl ScopeText {
    /// Appends this `scope` of `event`, if it is shown.
    #[inline(always)]
    pub fn write(&self, event: &Event, scope: Scope, buffer: &mut TextBuffer) {
        values::scope(|| event.scope(scope), &self.template, self.style, buffer);
    }
}

impl Line {
    #[cold]
    pub fn new(class: Class, options: &Options, shows_packet_context: bool) -> Self {
        let names = options.names;
        let mut separator = "";
        let mut scope_text = |scope: Scope, has_names| {
            let style = Style {
                has_names,
                ..Style::of(options)
            };
            let is_wanted = shows_packet_context || scope != Scope::PacketContext;
            let Some(field) = class
                .scope(scope)
                .filter(|field| is_wanted && is_visible(field))
            else {
                let template = Template::default();
                return ScopeText { template, style };
            };
            let opening = if names.scope {
                format!("{separator}{} = {{", scope.path())
            } else {
                format!("{separator}{{")
            };
            separator = ", ";
            let template = template(field, opening, style);
            ScopeText { template, style }
        };
        Self {
            packet_context: scope_text(Scope::PacketContext, names.context),
            common_context: scope_text(Scope::CommonContext, names.context),
            specific_context: scope_text(Scope::SpecificContext, names.context),
            payload: scope_text(Scope::Payload, names.payload),
        }
    }

    /// Appends the specific context and the payload of `event`.
    #[inline(always)]
    pub fn write_scopes_of_class(&self, event: &Event, buffer: &mut TextBuffer) {
        self.specific_context
            .write(event, Scope::SpecificContext, buffer);
        self.payload.write(event, Scope::Payload, buffer);
    }
}

/// Appends what stands before the value of the member called `name`.
pub fn write_member_prefix(name: &str, is_first: bool, style: Style, buffer: &mut TextBuffer) {
    buffer.fixed_if(!is_first, b",");
    buffer.fixed(b" ");
    if style.has_names {
        style.switch(style::NAME, buffer);
        buffer.text(name);
        style.switch(style::RESET, buffer);
        buffer.fixed(b" = ");
    }
}

/// The template of a scope, which starts with `opening`.
fn template(scope: &Field, opening: String, style: Style) -> Template {
    let child_prefix = |parent: &Field, child: &Field, is_first: bool| {
        // An element or an option has no name in the text.
        if !matches!(parent.ty, Type::Struct(_)) {
            return Some(String::new());
        }
        if !is_visible(child) {
            return None;
        }
        let mut prefix = TextBuffer::default();
        write_member_prefix(&harmless_name(child.name()), is_first, style, &mut prefix);
        Some(String::from_utf8_lossy(prefix.as_bytes()).into_owned())
    };
    Template::new(scope, Some(opening), &child_prefix)
}
