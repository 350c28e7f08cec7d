//! Payloads of `key=value` pairs.
//!
//! Blanks, commas or semicolons stand between the pairs, and a pair may stand in brackets. A value runs up to the next
//! key, so it may hold blanks. One in quotes may hold anything.

use super::field::{Field, Fields, MAX_FIELDS, MAX_WORD_BYTES, Notation, Style};
use super::known::KnownKey;

/// A key in a payload.
#[derive(Clone, Copy)]
struct Key<'a> {
    name: &'a str,
    notation: Notation,
    /// The offset of the key, or of the bracket before it.
    start: usize,
    value_start: usize,
    /// What closes the bracket that stands before it.
    closer: Option<char>,
    /// Whether blanks stand around its equals sign.
    is_spaced: bool,
}

/// Appends the pairs of `payload` to `fields`, and gives the text before the first. `None` if it is not such pairs.
pub fn split<'a>(
    payload: &'a str,
    known: &[KnownKey],
    style: Style,
    fields: &mut Fields<'a>,
) -> Option<&'a str> {
    let mut key = next_key(payload, 0, known, true)?;
    let prefix = payload[..key.start].trim_ascii_end();
    let is_spaced = key.is_spaced;
    let mut closer = None;
    loop {
        closer = key.closer.or(closer);
        let quoted = quoted_text(&payload[key.value_start..]);
        let search_start = key.value_start + quoted.map_or(0, |text| text.len() + 2);
        let next = next_key(payload, search_start, known, is_spaced);
        let end = next.map_or(payload.len(), |next| next.start);
        let mut value = without_separator(&payload[key.value_start..end]);
        // A bracket that opens with a value may close after later pairs, as in `cmd=(read start=8, len=7)`.
        if closer.is_none()
            && let Some(inner) = value.strip_prefix('(')
            && !inner.contains(')')
            && payload[end..].contains(')')
        {
            value = inner;
            closer = Some(')');
        }
        if let Some(inner) = closer.and_then(|closer| value.strip_suffix(closer)) {
            value = inner;
            closer = None;
        }

        // A key that comes again after several words is part of a sentence.
        let is_sentence = fields
            .iter()
            .any(|earlier| earlier.key == key.name && earlier.text.contains(' '));
        if is_sentence || fields.len() == MAX_FIELDS {
            return None;
        }
        fields.push(match quoted {
            Some(text) if value.len() == text.len() + 2 => Field::text(key.name, text),
            _ => Field::new(key.name, value, key.notation.in_style(style)),
        });
        match next {
            Some(next) => key = next,
            None => return Some(prefix),
        }
    }
}

/// The text between the quotes with which `rest` starts. The kernel escapes no quote, so only a separator tells the end.
#[inline]
fn quoted_text(rest: &str) -> Option<&str> {
    let inner = rest.strip_prefix('"')?;
    let is_end = |&quote: &usize| {
        matches!(
            inner.as_bytes().get(quote + 1),
            None | Some(b' ' | b',' | b';' | b']' | b')')
        )
    };
    let end = memchr::memchr_iter(b'"', inner.as_bytes()).find(is_end)?;
    Some(&inner[..end])
}

/// `text` without what stands between a value and the next key.
#[inline]
fn without_separator(text: &str) -> &str {
    let text = text.trim_ascii_end();
    match text.as_bytes() {
        [.., b',' | b';'] => text[..text.len() - 1].trim_ascii_end(),
        [.., b' ', b'=', b'=', b'>'] => text[..text.len() - 4].trim_ascii_end(),
        _ => text,
    }
}

/// The first key that starts at or after `from`.
#[inline]
fn next_key<'a>(
    payload: &'a str,
    from: usize,
    known: &[KnownKey],
    may_be_spaced: bool,
) -> Option<Key<'a>> {
    let bytes = payload.as_bytes();
    let mut key = (from..bytes.len())
        .filter(|&offset| bytes[offset] == b'=')
        .find_map(|equals| key_before(payload, from, equals, may_be_spaced))?;
    let name_end = key.start + usize::from(key.closer.is_some()) + key.name.len();
    let last_word = key.name;
    for known in known.iter().filter(|known| known.last_word == last_word) {
        if known.key.len() == last_word.len() {
            key.notation = known.notation;
        } else if payload[from..name_end].ends_with(&known.key) {
            key.start = name_end - known.key.len();
            key.name = &payload[key.start..name_end];
            key.notation = known.notation;
            break;
        }
    }
    Some(key)
}

/// The key before the equals sign at `equals`, if there is one that starts at or after `from`.
#[inline]
fn key_before(payload: &str, from: usize, equals: usize, may_be_spaced: bool) -> Option<Key<'_>> {
    let bytes = payload.as_bytes();
    let is_spaced = may_be_spaced && equals > from && bytes[equals - 1..].starts_with(b" = ");
    let end = equals - usize::from(is_spaced);
    let is_of_key =
        |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'$');
    let len = bytes[from..end]
        .iter()
        .rev()
        .take(MAX_WORD_BYTES)
        .take_while(is_of_key)
        .count();
    let name_start = end - len;
    if !matches!(
        bytes[name_start..end],
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..]
    ) {
        return None;
    }
    let closer = match bytes[from..name_start] {
        [] if from == 0 => None,
        [.., b' ' | b'\t' | b'\n' | b',' | b';'] => None,
        [.., b' ', b'['] => Some(']'),
        [.., b' ', b'('] => Some(')'),
        [b'['] if from == 0 => Some(']'),
        [b'('] => Some(')'),
        _ => return None,
    };
    Some(Key {
        name: &payload[name_start..end],
        notation: Notation::Told,
        start: name_start - usize::from(closer.is_some()),
        value_start: equals + 1 + usize::from(is_spaced),
        closer,
        is_spaced,
    })
}
