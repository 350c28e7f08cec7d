//! Finding the lines of a trace in a file, and sorting them into events, losses, headers and the rest.

use std::borrow::Cow;

use super::line::{self, EventLine};
use crate::import::SAMPLE_BYTES;

/// Whether a file that starts with `bytes` is ftrace text, or a page that may hold some.
pub fn is_likely(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    is_page(&text)
        || lines(&text).any(|line| {
            line.starts_with("# tracer:")
                || line.starts_with("cpus=")
                || line::event(line).is_some()
        })
}

fn is_page(text: &str) -> bool {
    let start = text.trim_start();
    ["<!doctype", "<html", "<!-- begin trace"]
        .iter()
        .any(|tag| {
            start
                .get(..tag.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(tag))
        })
}

/// The lines, whatever ends them.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text).filter(|text| !text.is_empty());
    std::iter::from_fn(move || {
        let text = rest?;
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        rest = text
            .get(
                end + if text[end..].starts_with("\r\n") {
                    2
                } else {
                    1
                }..,
            )
            .filter(|rest| !rest.is_empty());
        Some(&text[..end])
    })
}

/// The parts of a file that are ftrace text, each with the number of its first line.
pub fn blocks(text: &str) -> Vec<(usize, Cow<'_, str>)> {
    if !is_page(text) {
        return vec![(1, text.into())];
    }
    let (mut blocks, mut rest, mut number) = (Vec::new(), text, 1);
    // The viewer's own code comes first, and mentions the same tags.
    let mut skip = |rest: &mut &str, len: usize| {
        number += lines(&[&rest[..len], "."].concat()).count() - 1;
        *rest = &rest[len..];
        number
    };
    skip(&mut rest, text.rfind("<!-- BEGIN TRACE -->").unwrap_or(0));
    let opening = if rest.contains("<script class=\"trace-data\"") {
        ("<script class=\"trace-data\"", ">")
    } else {
        ("var linuxPerfData = ", "\"")
    };
    while let Some(start) = rest
        .find(opening.0)
        .and_then(|tag| Some(tag + rest[tag..].find(opening.1)? + 1))
    {
        let first_line = skip(&mut rest, start);
        let block = &rest[..rest.find("</script>").unwrap_or(rest.len())];
        if opening.1 != ">" {
            // The old form is a JavaScript string, with a backslash at the end of each line.
            let unescaped = lines(block).map(|line| {
                line.trim_end()
                    .trim_end_matches("\";")
                    .trim_end_matches('\\')
                    .trim_end_matches("\\n")
            });
            blocks.push((
                first_line,
                unescaped.map(|line| line.to_owned() + "\n").collect(),
            ));
        } else if !block.trim_start().starts_with(['{', '[']) {
            blocks.push((first_line, block.into()));
        }
        skip(&mut rest, block.len());
    }
    blocks
}

pub enum Record<'a> {
    /// With whether it is the end of a file that lacks its last line end, so that it may be cut short.
    Event(EventLine<'a>, bool),
    Loss {
        cpu: u32,
        count: Option<u64>,
    },
    /// So many events of all CPUs.
    Overwritten(u64),
    /// With its number.
    Unknown(usize, &'a str),
}

/// Passes each record of a block to `handle`. Blank lines, and most headers, hold nothing.
pub fn each_record<'a>(
    (first_line, text): &'a (usize, Cow<str>),
    mut handle: impl FnMut(Record<'a>),
) {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    // A message that has a line end in it goes on in lines of their own.
    let mut message: Option<EventLine> = None;
    for (number, line) in (*first_line..).zip(lines(text)) {
        let trimmed = line.trim();
        let record = match line::event(trimmed).filter(|_| !line.starts_with('#')) {
            Some(event) => Some(Record::Event(
                event,
                offset(line) + line.len() == text.len(),
            )),
            None if line::is_header(trimmed) => line::overwritten(trimmed).map(Record::Overwritten),
            None => Some(
                line::loss(trimmed).map_or(Record::Unknown(number, trimmed), |(cpu, count)| {
                    Record::Loss { cpu, count }
                }),
            ),
        };
        match (record, &mut message) {
            (None, _) => {}
            (Some(Record::Unknown(..)), Some(event)) => {
                event.payload =
                    text[offset(event.payload)..offset(trimmed) + trimmed.len()].trim_start()
            }
            (Some(record), _) => {
                message
                    .take()
                    .into_iter()
                    .for_each(|event| handle(Record::Event(event, false)));
                match record {
                    Record::Event(event, false) if super::payload::is_message(event.name) => {
                        message = Some(event)
                    }
                    record => handle(record),
                }
            }
        }
    }
    message
        .into_iter()
        .for_each(|event| handle(Record::Event(event, false)));
}
