//! babeltrace2's `debug_info`, which ends the common context of an event.

use tsdl_analysis::symbols::Location;
use tsdl_trace::Event;

use super::line::write_member_prefix;
use super::style::{RESET, Style, VALUE};
use super::{TextPrinter, values};
use crate::render::TextBuffer;
use crate::render::located::{LocatingPrinter, members};

const SCOPE_END: &str = " }";

impl LocatingPrinter for TextPrinter<'_> {
    fn located_event(&mut self, event: &Event, location: &Location, buffer: &mut TextBuffer) {
        let line = self.start_line(event, buffer);
        let context = &line.common_context;
        if context.template.prefix.is_some() {
            buffer.truncate(buffer.len() - SCOPE_END.len());
            write_last_member(location, false, context.style, buffer);
            line.write_scopes_of_class(event, buffer);
        } else {
            // The address is in the payload, and the trace has only one process.
            line.write_scopes_of_class(event, buffer);
            buffer.text(", {");
            write_last_member(location, true, context.style, buffer);
        }
        buffer.fixed(b"\n");
    }
}

/// Appends `debug_info` to a scope that is open, and closes that.
fn write_last_member(location: &Location, is_first: bool, style: Style, buffer: &mut TextBuffer) {
    write_member_prefix("debug_info", is_first, style, buffer);
    buffer.fixed(b"{");
    for (index, (name, text)) in members(location).into_iter().enumerate() {
        write_member_prefix(name, index == 0, style, buffer);
        style.switch(VALUE, buffer);
        values::write_quoted(text.as_bytes(), style, buffer);
        style.switch(RESET, buffer);
    }
    buffer.text(SCOPE_END);
    buffer.text(SCOPE_END);
}
