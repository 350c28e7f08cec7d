//! Names of events that differ only in a word such as `begin` or `end`.

use foldhash::HashSet;

/// Each word that begins a span, with one that ends it.
const PAIRS: [[&str; 2]; 14] = [
    ["entry", "exit"],
    ["entry", "return"],
    ["enter", "exit"],
    ["enter", "leave"],
    ["begin", "end"],
    ["begin", "finish"],
    ["begin", "done"],
    ["start", "end"],
    ["start", "stop"],
    ["start", "finish"],
    ["start", "done"],
    ["started", "ended"],
    ["started", "stopped"],
    ["started", "finished"],
];

/// What stands between the words of a name.
const SEPARATORS: [char; 5] = ['_', ':', '.', '-', ' '];

/// How many words of a name, from its end, are looked at. Each that is in [`PAIRS`] costs a copy of the name.
const MAX_WORDS: usize = 16;

/// Where in a span an event lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Begin,
    End,
    /// The event only adds fields to the span.
    Within,
    /// The event takes the begin back, so the span gets no duration.
    Cancel,
}

/// A name, split into a word from [`PAIRS`] and the rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    pub word: &'static str,
    pub stem: String,
}

/// Every way in which some names can be read as one side of a span.
pub struct Readings(HashSet<Reading>);

impl Readings {
    pub fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        Self(names.flat_map(readings).collect())
    }

    /// The side that `name` is, with the reading of the name that begins its span, if another name is the other side.
    pub fn side_of(&self, name: &str) -> Option<(Side, Reading)> {
        for reading in readings(name) {
            let with_word = |word| Reading {
                word,
                stem: reading.stem.clone(),
            };
            for [begin, end] in PAIRS {
                if reading.word == begin && self.0.contains(&with_word(end)) {
                    return Some((Side::Begin, reading));
                }
                if reading.word == end && self.0.contains(&with_word(begin)) {
                    return Some((Side::End, with_word(begin)));
                }
            }
        }
        None
    }
}

/// A reading of `name` for each of its words that begins or ends a span, with the last word first.
fn readings(name: &str) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut end = name.len();
    for piece in pieces(name).into_iter().rev().take(MAX_WORDS) {
        let start = end - piece.len();
        let written = piece.trim_end_matches(SEPARATORS);
        let mut words = PAIRS.as_flattened().iter();
        if let Some(word) = words.find(|word| word.eq_ignore_ascii_case(written)) {
            let rest = [&name[..start], &name[end..]].concat();
            readings.push(Reading {
                word,
                stem: rest.trim_end_matches(SEPARATORS).to_owned(),
            });
        }
        end = start;
    }
    readings
}

/// The words of `name` in lower case, whether separators or capitals divide them.
pub fn words(name: &str) -> Vec<String> {
    let lower = |piece: &str| piece.trim_end_matches(SEPARATORS).to_ascii_lowercase();
    pieces(name).into_iter().map(lower).collect()
}

/// The words of `name`, each with the separator that follows it.
fn pieces(name: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for piece in name.split_inclusive(SEPARATORS) {
        let bytes = piece.as_bytes();
        let mut start = 0;
        for index in 1..bytes.len() {
            let follows_lower = bytes[index - 1].is_ascii_lowercase();
            let precedes_lower = bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[index].is_ascii_uppercase() && (follows_lower || precedes_lower) {
                pieces.push(&piece[start..index]);
                start = index;
            }
        }
        pieces.push(&piece[start..]);
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_side_may_be_any_word_of_a_name_that_has_a_partner() {
        let cases = [
            ("func_entry_fast", Some((Side::Begin, "func_fast"))),
            ("func_exit_fast", Some((Side::End, "func_fast"))),
            ("ros2:job_start", Some((Side::Begin, "ros2:job"))),
            ("ros2:job_END", Some((Side::End, "ros2:job"))),
            ("GCStart", Some((Side::Begin, "GC"))),
            ("GCStop", Some((Side::End, "GC"))),
            ("lone_begin", None),
            ("restart", None),
        ];
        let readings = Readings::new(cases.iter().map(|&(name, _)| name));
        for (name, expected) in cases {
            let found = readings.side_of(name);
            let found = found
                .as_ref()
                .map(|(side, reading)| (*side, &*reading.stem));
            assert_eq!(found, expected, "{name}");
        }
    }
}
