//! String literals, in which `*` stands for any text.
//!
//! They differ from the patterns for event names: `?` is an ordinary character, and the text need not be UTF-8.

use tsdl_runtime::Text;

/// A string literal, cut at its wildcards.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// The text before the first wildcard.
    start: Vec<u8>,
    /// The text after each wildcard.
    parts: Vec<Vec<u8>>,
}

impl Pattern {
    pub fn push(&mut self, character: char) {
        let part = self.parts.last_mut().unwrap_or(&mut self.start);
        part.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }

    pub fn push_wildcard(&mut self) {
        self.parts.push(Vec::new());
    }

    /// The one text that it matches, if it has no wildcard.
    pub fn only_text(&self) -> Option<&[u8]> {
        self.parts.is_empty().then_some(&self.start)
    }

    /// Whether it matches all of `text`, up to the first NUL.
    #[inline(always)]
    pub fn matches(&self, text: Text) -> bool {
        // Most texts differ in their first byte, which spares the search for their end.
        if let Some(first) = self.start.first()
            && text.all_bytes().first() != Some(first)
        {
            return false;
        }
        self.matches_bytes(text.as_bytes())
    }

    fn matches_bytes(&self, text: &[u8]) -> bool {
        let Some((end, middle)) = self.parts.split_last() else {
            return text.len() == self.start.len() && starts_with(text, &self.start);
        };
        let Some(end_start) = text.len().checked_sub(end.len()) else {
            return false;
        };
        let (before_end, text_end) = text.split_at(end_start);
        if !starts_with(before_end, &self.start) || !starts_with(text_end, end) {
            return false;
        }
        let mut rest = &before_end[self.start.len()..];
        // The earliest place of each part leaves the most room for those after it.
        for part in middle.iter().filter(|part| !part.is_empty()) {
            let is_part = |window: &[u8]| window[0] == part[0] && window == part;
            match rest.windows(part.len()).position(is_part) {
                Some(start) => rest = &rest[start + part.len()..],
                None => return false,
            }
        }
        true
    }
}

/// Whether `text` starts with `part`. An empty one is not compared: its address is not mapped, and the vector loads of
/// `memcmp` then take longer than framing several events.
#[inline(always)]
fn starts_with(text: &[u8], part: &[u8]) -> bool {
    part.is_empty() || text.starts_with(part)
}

#[cfg(test)]
mod tests {
    use tsdl_metadata::Patterns;

    use super::*;

    #[test]
    fn it_agrees_with_the_patterns_for_names() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = |letters: &[char]| -> String {
            let len = random.usize(..7);
            (0..len)
                .map(|_| letters[random.usize(..letters.len())])
                .collect()
        };
        for _ in 0..5000 {
            let spelling = word(&['a', 'é', '*']);
            let text = word(&['a', 'é']);
            let mut pattern = Pattern::default();
            for character in spelling.chars() {
                match character {
                    '*' => pattern.push_wildcard(),
                    _ => pattern.push(character),
                }
            }
            assert_eq!(
                pattern.matches(Text::new(text.as_bytes())),
                Patterns::new([&spelling]).matches(&text),
                "{spelling} on {text}"
            );
        }
    }
}
