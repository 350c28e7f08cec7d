//! Finding the ftrace text in an HTML page of systrace.

/// The comment after the viewer's own code, which mentions the same tags as the data.
const BEGIN_COMMENT: &str = "<!-- BEGIN TRACE -->";

/// The tag around each block in a newer page.
const SCRIPT_TAG: &str = "<script class=\"trace-data\"";

/// What stands before the block in an older page, which is a JavaScript string.
const STRING_VARIABLE: &str = "var linuxPerfData = \"";

/// How the blocks start that hold JSON or a list of processes.
const OTHER_BLOCKS: [&str; 3] = ["{", "[", "PROCESS DUMP"];

pub fn is_page(text: &str) -> bool {
    let text = text.trim_start();
    let starts_with = |tag: &str| {
        text.get(..tag.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(tag))
    };
    starts_with("<!doctype") || starts_with("<html") || starts_with("<!-- begin trace")
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    /// In a block that has had only blank lines.
    BlockStart,
    Text,
    /// In a JavaScript string of ftrace text.
    String,
    OtherBlock,
}

/// A page that is read line by line.
#[derive(Default)]
pub struct Page {
    place: Place,
    /// Whether any block of text was found.
    pub has_text: bool,
}

impl Page {
    /// The ftrace text in the next line, if it has any.
    pub fn text_in<'a>(&mut self, mut line: &'a str) -> Option<&'a str> {
        if self.place == Place::Outside {
            line = self.open_block(line)?;
        }
        let (text, after_block) = match line.split_once("</script>") {
            Some((text, rest)) => (text, Some(rest)),
            None => (line, None),
        };
        if self.place == Place::BlockStart && !text.trim().is_empty() {
            let is_other = OTHER_BLOCKS
                .iter()
                .any(|start| text.trim_start().starts_with(start));
            self.place = if is_other {
                Place::OtherBlock
            } else {
                Place::Text
            };
        }
        let found = match self.place {
            Place::Text => Some(text),
            Place::String => Some(unquote(text)),
            Place::Outside | Place::BlockStart | Place::OtherBlock => None,
        };
        self.has_text |= found.is_some();
        if let Some(rest) = after_block {
            self.place = Place::Outside;
            self.open_block(rest);
        }
        found
    }

    /// Enters the block that starts `line`, and gives the rest of that.
    fn open_block<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let line = line
            .rsplit_once(BEGIN_COMMENT)
            .map_or(line, |(_, rest)| rest)
            .trim_start();
        if let Some(attributes) = line.strip_prefix(SCRIPT_TAG) {
            let (_, rest) = attributes.split_once('>')?;
            self.place = Place::BlockStart;
            return Some(rest);
        }
        let script = line.strip_prefix("<script>").unwrap_or(line);
        let rest = script.trim_start().strip_prefix(STRING_VARIABLE)?;
        self.place = Place::String;
        Some(rest)
    }
}

/// A line of a JavaScript string, without the escapes at its end and without a closing quote.
fn unquote(line: &str) -> &str {
    line.trim_end()
        .trim_end_matches("\";")
        .trim_end_matches('\\')
        .trim_end_matches("\\n")
}
