//! The key `debug_info`, which ends the object of an event that has an address.

use tsdl_analysis::symbols::Location;
use tsdl_trace::Event;

use super::{JsonPrinter, values};
use crate::render::located::{LocatingPrinter, members};
use crate::render::{Printer, TextBuffer};

const LINE_END: &str = "}\n";

impl LocatingPrinter for JsonPrinter<'_> {
    fn located_event(&mut self, event: &Event, location: &Location, buffer: &mut TextBuffer) {
        self.event(event, buffer);
        buffer.truncate(buffer.len() - LINE_END.len());
        buffer.text(",\"debug_info\":{");
        for (index, (name, text)) in members(location).into_iter().enumerate() {
            buffer.fixed_if(index > 0, b",");
            values::string(name.as_bytes(), buffer);
            buffer.fixed(b":");
            if text.is_empty() {
                buffer.fixed(b"null");
            } else {
                values::string(text.as_bytes(), buffer);
            }
        }
        buffer.fixed(b"}");
        buffer.text(LINE_END);
    }
}
