//! Integer types that are spelled as an earlier one was. LTTng spells out each, so they are most of its metadata.
//!
//! Skipping them saves about a quarter of the time that checking the metadata of a kernel trace takes.

use std::collections::HashMap;

/// No tracer's type is longer. It bounds the search for the end of each.
const MAX_BYTES: usize = 256;

/// What the lexer does with an integer type that it has seen before.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    /// It gives one token for the whole type.
    Skipped,
    /// It reads the type again, so that diagnostics can point into each copy.
    Read,
}

/// The bodies of the integer types so far, each with the position at which its first `integer` starts.
#[derive(Default)]
pub struct SeenIntegers<'s>(HashMap<&'s [u8], usize>);

/// An integer type that has been seen before.
pub struct Repeat {
    /// Where the first one starts.
    pub first: usize,
    pub body_len: usize,
}

impl<'s> SeenIntegers<'s> {
    /// Looks at `rest`, which is the text after the `integer` at `start`, and remembers its body if that is new.
    pub fn find(&mut self, start: usize, rest: &'s str) -> Option<Repeat> {
        let closing_brace = rest.bytes().take(MAX_BYTES).position(|byte| byte == b'}')?;
        let body = &rest.as_bytes()[..=closing_brace];
        if let Some(&first) = self.0.get(body) {
            return Some(Repeat {
                first,
                body_len: body.len(),
            });
        }
        // In a comment, a string or an inner body, the brace would not be the end.
        let attributes = body.trim_ascii_start().strip_prefix(b"{")?;
        if !attributes.iter().any(|byte| b"{/\"'".contains(byte)) {
            self.0.insert(body, start);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    fn source(bodies: &[&str]) -> Source {
        let fields = bodies
            .iter()
            .enumerate()
            .map(|(index, body)| format!("\ninteger {body} field{index};"));
        let event = format!(
            "event {{ name = e; fields := struct {{ {} }}; }};",
            String::from_iter(fields)
        );
        Source::from_bytes(
            "text",
            format!("trace {{ byte_order = le; }}; {event}").as_bytes(),
        )
    }

    #[test]
    fn only_the_same_body_is_the_same_type() {
        let [narrow, wide] = ["{ size = 8; }", "{ size = 80; }"];
        let hidden = [
            "{ /* } */ size = 3; }",
            "{ /* } */ size = 4; }",
            "{ // }\nsize = 5; }",
            "{ // }\nsize = 6; }",
        ];
        let metadata = source(&[[narrow, wide, narrow, wide], hidden].concat())
            .parse()
            .unwrap()
            .metadata;
        let fields = metadata.streams[0].events[0]
            .payload
            .as_ref()
            .unwrap()
            .members();
        assert!(
            fields
                .iter()
                .map(|field| field.integer().unwrap().bits)
                .eq([8, 80, 8, 80, 3, 4, 5, 6])
        );
    }

    #[test]
    fn each_repeat_of_a_fault_is_reported() {
        for faulty in [
            "{ size = 0; }",
            "{ size = = 8; }",
            "{ size = 8; colour = red; }",
        ] {
            let report = source(&[faulty; 2])
                .parse()
                .map_or_else(|errors| errors, |parsed| parsed.warnings)
                .to_string();
            assert!(
                report.contains("text:2:") && report.contains("text:3:"),
                "{report}"
            );
        }
    }
}
