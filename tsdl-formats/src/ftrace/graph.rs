//! The payload of a function graph's line: `DURATION | CALL`, where the call is indented by its depth.

use super::cursor::Cursor;
use super::line::{MICROSECOND_PLACES, is_delay_mark};

/// The blanks for each level of calls. As many follow the bar.
const INDENT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<'a> {
    /// `name() {`
    Entry(&'a str),
    /// `name();`, a function that calls no other.
    Leaf(&'a str),
    /// `}`, which a comment with the function's name may follow.
    Exit(Option<&'a str>),
    /// `/* TEXT */`, which is another event or a message.
    Comment(&'a str),
    /// An arrow that shows where an interrupt begins or ends. Its handler's call says as much.
    Arrow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GraphLine<'a> {
    pub step: Step<'a>,
    pub depth: u64,
    /// In nanoseconds.
    pub duration: Option<u64>,
    /// The value that the function has returned, as it is written.
    pub returned: Option<&'a str>,
    /// The arguments and the place of the call, which newer kernels can print.
    pub arguments: Option<&'a str>,
    pub caller: Option<&'a str>,
}

pub fn read(payload: &str) -> Option<GraphLine<'_>> {
    let mut cursor = Cursor { rest: payload };
    let mut duration = None;
    let mut margin = 0;
    let mut column = cursor;
    column.take_while(is_delay_mark);
    if let Some(whole) = column.number() {
        duration = column.with_fraction(whole, MICROSECOND_PLACES);
        column.skip(" us");
        column.skip_blanks();
    }
    let is_arrow = column.rest.starts_with("==========>") || column.rest.starts_with("<==========");
    if column.skip("|") {
        cursor = column;
        margin = INDENT;
    }
    let depth = (cursor.skip_blanks().len().saturating_sub(margin) / INDENT) as u64;

    let call = cursor.rest;
    let mut arguments = "";
    let mut trailer = "";
    let step = if is_arrow {
        Step::Arrow
    } else if let Some(comment) = call.strip_prefix("/*") {
        Step::Comment(comment.strip_suffix("*/").unwrap_or(comment).trim())
    } else if let Some(rest) = call.strip_prefix('}') {
        trailer = rest;
        Step::Exit(name_in_comment(rest))
    } else {
        let (name, rest) = call.split_once('(')?;
        if let Some(parts) = rest.split_once(");") {
            (arguments, trailer) = parts;
            Step::Leaf(name)
        } else {
            (arguments, trailer) = rest.split_once(") {")?;
            Step::Entry(name)
        }
    };
    Some(GraphLine {
        step,
        depth,
        duration,
        returned: returned_value(trailer),
        arguments: Some(arguments).filter(|arguments| !arguments.is_empty()),
        caller: caller(trailer),
    })
}

/// The name in `/* name */`, `/* name() */`, `/* name = 0 */` or `/* name ret=0 */`.
fn name_in_comment(trailer: &str) -> Option<&str> {
    let (comment, _) = trailer
        .trim_start()
        .strip_prefix("/* ")?
        .split_once(" */")?;
    let (name, _) = comment
        .split_once(" ret=")
        .or(comment.split_once(" = "))
        .unwrap_or((comment, ""));
    Some(name.trim_end_matches("()"))
}

/// The place in `/* <-caller+0x1/0x9 */`, which a returned value may follow.
fn caller(trailer: &str) -> Option<&str> {
    let comment = trailer.trim_start().strip_prefix("/* <-")?;
    let (place, _) = comment.split_once(" ret=").or(comment.split_once(" */"))?;
    Some(place)
}

/// The value in `/* = 0 */`, `/* ret=0 */` or `(ret=0)`.
fn returned_value(trailer: &str) -> Option<&str> {
    let (_, rest) = trailer.rsplit_once('=')?;
    rest.trim_start().split([' ', ')']).next()
}
