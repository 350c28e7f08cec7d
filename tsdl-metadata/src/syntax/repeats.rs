//! Integer types that are spelled as an earlier one was. LTTng spells out each, so they are most of its metadata.

use std::collections::HashMap;

/// No tracer's type is longer. It bounds the search for the end of each.
const MAX_BYTES: usize = 256;

/// Where each spelling first starts.
#[derive(Default)]
pub struct Repeats<'s>(HashMap<&'s [u8], usize>);

impl<'s> Repeats<'s> {
    /// Takes the text after the `integer` at `start`. If its body is a repeat, gives the first's start, and its length.
    pub fn find(&mut self, start: usize, rest: &'s str) -> Option<(usize, usize)> {
        let body =
            &rest.as_bytes()[..=rest.bytes().take(MAX_BYTES).position(|byte| byte == b'}')?];
        if let Some(&first) = self.0.get(body) {
            return Some((first, body.len()));
        }
        // In a comment, a string or an inner body, the brace would not be the end.
        if body
            .trim_ascii_start()
            .strip_prefix(b"{")?
            .iter()
            .all(|byte| !b"{/\"'".contains(byte))
        {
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
            "{ size = 8 }",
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
