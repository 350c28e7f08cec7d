//! Sorting lines into events, remarks and the rest. A message or a stack goes on in lines of its own, which are joined.

use std::io;

use super::line::{self, EventLine};
use super::payload::{FRAME_MARK, has_stack, is_message};
use super::prefix;
use super::remark::{self, DUMP_HEADING, Remark};
use super::text::Line;

/// The size at which a payload takes no more lines.
const MAX_JOINED_BYTES: usize = 1 << 16;

/// What a line, or an event of several lines, says.
pub enum Record<'a> {
    Event(&'a EventLine<&'a str>),
    /// An event on a line that lacks its end, with that line.
    Unterminated(&'a EventLine<&'a str>, Line<'a>),
    Remark(Remark<'a>),
    Unknown(Line<'a>),
}

/// Which lines go on with the latest event.
#[derive(Clone, Copy, Default, PartialEq)]
enum Continuation {
    #[default]
    None,
    /// Any line that says nothing else.
    Message,
    Frames,
}

/// Where a line of the kernel's log stands. A dump has a heading, and a rule before and after its events.
#[derive(Clone, Copy, Default, PartialEq)]
enum DumpPlace {
    #[default]
    Outside,
    Heading,
    Events,
}

#[derive(Default)]
pub struct RecordReader {
    /// The latest event, while it waits for its `continuation`.
    open_event: EventLine<String>,
    continuation: Continuation,
    /// Whether the line of the open event is part of a quotation.
    is_quoted: bool,
    dump_place: DumpPlace,
}

impl RecordReader {
    /// Takes in the next line, and passes the records that it completes to `handle`.
    #[inline]
    pub fn add(
        &mut self,
        line: Line,
        handle: &mut impl FnMut(Record) -> io::Result<()>,
    ) -> io::Result<()> {
        let unquoted = prefix::unquoted(line.text);
        let kernel_message = prefix::kernel_message(unquoted);
        let text = kernel_message.unwrap_or(unquoted).trim_ascii();
        // The name of a task may start with the same mark, but no blank follows it there.
        let is_comment = text.starts_with("# ") || text.starts_with("#\t");
        let event = if is_comment { None } else { line::event(text) };
        let Some(event) = event else {
            // Outside a quotation, such marks are part of a message.
            let keeps_marks = self.continuation == Continuation::Message
                && !self.is_quoted
                && unquoted != line.text;
            let text = if keeps_marks {
                line.text.trim_ascii()
            } else {
                text
            };
            return self.add_other(Line { text, ..line }, kernel_message.is_some(), handle);
        };
        self.finish(handle)?;
        if kernel_message.is_some() {
            self.dump_place = DumpPlace::Events;
        }
        if line.may_be_cut {
            return handle(Record::Unterminated(&event, Line { text, ..line }));
        }
        self.continuation = if has_stack(event.payload) {
            Continuation::Frames
        } else if is_message(event.name) && kernel_message.is_none() {
            Continuation::Message
        } else {
            return handle(Record::Event(&event));
        };
        self.open_event.copy_from(&event);
        self.is_quoted = unquoted.len() < line.text.len();
        Ok(())
    }

    /// Takes in a trimmed line that is no event.
    fn add_other(
        &mut self,
        line: Line,
        is_kernel_message: bool,
        handle: &mut impl FnMut(Record) -> io::Result<()>,
    ) -> io::Result<()> {
        let text = line.text;
        if let Some(remark) = remark::remark(text) {
            self.finish(handle)?;
            return handle(Record::Remark(remark));
        }
        if text.starts_with(DUMP_HEADING) {
            self.dump_place = DumpPlace::Heading;
            return Ok(());
        }
        if remark::is_rule(text) && self.dump_place == DumpPlace::Events {
            self.dump_place = DumpPlace::Outside;
        }
        if remark::is_header(text) {
            return Ok(());
        }
        let goes_on = match self.continuation {
            Continuation::None => false,
            Continuation::Message => true,
            Continuation::Frames => text.starts_with(FRAME_MARK) && !line.may_be_cut,
        };
        let payload = &mut self.open_event.payload;
        if goes_on && payload.len() < MAX_JOINED_BYTES {
            payload.push('\n');
            payload.push_str(text);
            return Ok(());
        }
        let bare_line = remark::bare_line(text);
        let is_of_trace = match self.dump_place {
            _ if !is_kernel_message => true,
            DumpPlace::Outside => false,
            DumpPlace::Heading => bare_line.is_some(),
            DumpPlace::Events => true,
        };
        if !is_of_trace {
            return Ok(());
        }
        self.finish(handle)?;
        if let Some(remark) = bare_line {
            handle(Record::Remark(remark))?;
        }
        handle(Record::Unknown(line))
    }

    /// Passes on the event that is waiting, if any is.
    #[inline]
    pub fn finish(&mut self, handle: &mut impl FnMut(Record) -> io::Result<()>) -> io::Result<()> {
        if self.continuation == Continuation::None {
            return Ok(());
        }
        self.continuation = Continuation::None;
        handle(Record::Event(&self.open_event.borrowed()))
    }
}
