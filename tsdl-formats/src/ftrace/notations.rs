//! What the kernel's own formats say about the keys of its events. `tools/ftrace/notations.py` derives the table.

use super::field::Notation;

const TABLE: &str = include_str!("notations.txt");

/// A key whose notation the text does not show, or that has several words.
#[derive(Clone)]
pub struct KnownKey {
    /// The word before the equals sign.
    pub last_word: &'static str,
    /// All its words.
    pub key: String,
    pub notation: Notation,
}

/// Each event of the table, with its keys.
pub fn events() -> impl Iterator<Item = (&'static str, Vec<KnownKey>)> {
    let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
    lines
        .filter_map(|line| line.split_once(": "))
        .flat_map(|(events, entries)| {
            let keys: Vec<_> = entries.split(' ').filter_map(known_key).collect();
            events.split(' ').map(move |event| (event, keys.clone()))
        })
}

/// Reads an entry such as `work+struct=hex`.
fn known_key(entry: &'static str) -> Option<KnownKey> {
    let (words, notation) = entry.split_once('=')?;
    Some(KnownKey {
        last_word: words.rsplit('+').next()?,
        key: words.replace('+', " "),
        notation: match notation {
            "told" => Notation::Told,
            "decimal" => Notation::Decimal,
            "hex" => Notation::Hexadecimal,
            "octal" => Notation::Octal,
            _ => Notation::Text,
        },
    })
}
