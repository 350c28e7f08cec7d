//! Finding the ftrace text in an HTML page of systrace.

use super::document::{Block, lines};

/// The tag around each block in a newer page.
const SCRIPT_TAG: &str = "<script class=\"trace-data\"";

/// What stands before the block in an older page, which is a JavaScript string.
const STRING_VARIABLE: &str = "var linuxPerfData = ";

pub fn is_page(text: &str) -> bool {
    let text = text.trim_start();
    let starts_with = |tag: &str| {
        text.get(..tag.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(tag))
    };
    starts_with("<!doctype") || starts_with("<html") || starts_with("<!-- begin trace")
}

/// The parts of `page` that are ftrace text.
pub fn blocks(page: &str) -> Vec<Block<'_>> {
    let mut cursor = Cursor {
        rest: page,
        line: 1,
    };
    // The viewer's own code comes first, and mentions the same tags.
    cursor.advance(page.rfind("<!-- BEGIN TRACE -->").unwrap_or(0));

    let mut blocks = Vec::new();
    if cursor.rest.contains(SCRIPT_TAG) {
        while let Some(block) = cursor.next_block(SCRIPT_TAG, '>') {
            let is_json = block.text.trim_start().starts_with(['{', '[']);
            if !is_json {
                blocks.push(block);
            }
        }
    } else {
        while let Some(mut block) = cursor.next_block(STRING_VARIABLE, '"') {
            block.text = unquote(&block.text).into();
            blocks.push(block);
        }
    }
    blocks
}

/// The lines of a JavaScript string, without the escapes at the end of each and without its closing quote.
fn unquote(string: &str) -> String {
    let mut text = String::new();
    for line in lines(string) {
        text += line
            .trim_end()
            .trim_end_matches("\";")
            .trim_end_matches('\\')
            .trim_end_matches("\\n");
        text.push('\n');
    }
    text
}

/// A place in a page.
struct Cursor<'a> {
    rest: &'a str,
    /// The number of the line in which `rest` starts.
    line: usize,
}

impl<'a> Cursor<'a> {
    /// Moves on by `len` bytes, and gives those.
    fn advance(&mut self, len: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(len);
        let line_ends = passed.matches(['\n', '\r']).count() - passed.matches("\r\n").count();
        self.line += line_ends;
        self.rest = rest;
        passed
    }

    /// The text from the first `delimiter` after the next `opening` to the end of that script.
    fn next_block(&mut self, opening: &str, delimiter: char) -> Option<Block<'a>> {
        self.advance(self.rest.find(opening)?);
        self.advance(self.rest.find(delimiter)? + delimiter.len_utf8());
        let first_line = self.line;
        let text = self.advance(self.rest.find("</script>").unwrap_or(self.rest.len()));
        Some(Block {
            first_line,
            text: text.into(),
        })
    }
}
