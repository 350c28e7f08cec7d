//! Finding the lines of a trace in a file, and sorting them into events, losses, headers and the rest.

use std::borrow::Cow;

use super::line::{self, EventLine, LossLine};
use super::page;
use super::payload::is_message;
use crate::import::SAMPLE_BYTES;

/// Whether a file that starts with `bytes` is ftrace text, or a page that may hold some.
pub fn is_likely(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    let is_of_ftrace = |line: &str| {
        line.starts_with("# tracer:") || line.starts_with("cpus=") || line::event(line).is_some()
    };
    page::is_page(&text) || lines(&text).any(is_of_ftrace)
}

/// The lines of `text`, whether LF, CR LF or CR ends them.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let len = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = text.split_at(len);
        let ending_len = if rest.starts_with("\r\n") { 2 } else { 1 };
        text = rest.get(ending_len..).unwrap_or("");
        Some(line)
    })
}

/// The offset in `whole` of `part`, which is a slice of it.
#[inline]
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// A part of a file that is ftrace text.
pub struct Block<'a> {
    /// The number in the file of its first line.
    pub first_line: usize,
    pub text: Cow<'a, str>,
}

/// The parts of a file that are ftrace text.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    if page::is_page(text) {
        return page::blocks(text);
    }
    vec![Block {
        first_line: 1,
        text: text.into(),
    }]
}

/// What a line, or a message of several lines, says.
pub enum Record<'a> {
    Event {
        line: EventLine<'a>,
        /// Whether it is the last line of a file that lacks its last line end.
        may_be_cut: bool,
    },
    Loss(LossLine),
    /// So many events of all CPUs were overwritten.
    Overwritten(u64),
    Unknown {
        line_number: usize,
        text: &'a str,
    },
}

/// Passes each record of `block` to `handle`.
pub fn each_record<'a>(block: &'a Block, mut handle: impl FnMut(Record<'a>)) {
    let text: &str = &block.text;
    let whole_event = |line| Record::Event {
        line,
        may_be_cut: false,
    };
    // A message that has a line end in it goes on in lines of their own, so it waits here for the next record.
    let mut open_message: Option<EventLine> = None;
    for (line_number, line) in (block.first_line..).zip(lines(text)) {
        let is_unterminated = offset_in(text, line) + line.len() == text.len();
        let Some(record) = read_line(line, line_number, is_unterminated) else {
            continue;
        };
        if let Some(message) = &mut open_message {
            if let Record::Unknown { text: more, .. } = record {
                let start = offset_in(text, message.payload);
                let end = offset_in(text, more) + more.len();
                message.payload = text[start..end].trim_start();
                continue;
            }
            handle(whole_event(*message));
            open_message = None;
        }
        match record {
            Record::Event { line, may_be_cut } if !may_be_cut && is_message(line.name) => {
                open_message = Some(line)
            }
            record => handle(record),
        }
    }
    if let Some(message) = open_message {
        handle(whole_event(message));
    }
}

/// The record on one line. Blank lines, and most headers, have none.
#[inline]
fn read_line(line: &str, line_number: usize, may_be_cut: bool) -> Option<Record<'_>> {
    let text = line.trim();
    if !line.starts_with('#')
        && let Some(line) = line::event(text)
    {
        Some(Record::Event { line, may_be_cut })
    } else if line::is_header(text) {
        line::overwritten(text).map(Record::Overwritten)
    } else if let Some(loss) = line::loss(text) {
        Some(Record::Loss(loss))
    } else {
        Some(Record::Unknown { line_number, text })
    }
}
