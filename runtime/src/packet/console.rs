//! Console text: the banners, prompts and log lines that share a serial line with a stream.

use core::fmt::{self, Write};

use crate::bits::copy;

/// Fewer characters than this are never taken for text by their looks alone.
pub(crate) const MIN_TEXT_BYTES: usize = 4;

/// So many characters in place of an event's header are suspect, even with no space or line end among them.
pub(crate) const SUSPECT_TEXT_BYTES: usize = 8;

/// So many characters are text, even with no space or line end among them.
pub(crate) const CERTAIN_TEXT_BYTES: usize = 32;

const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;

/// The characters at the start of `bytes`: printable UTF-8, line ends, and a terminal's escape sequences.
pub(crate) fn leading_text(bytes: &[u8]) -> &[u8] {
    let mut rest = bytes;
    while let Some(len) = character_len(rest) {
        rest = &rest[len..];
    }
    &bytes[..bytes.len() - rest.len()]
}

/// The length of the character that `bytes` start with, if they start with one.
fn character_len(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b' '..=b'~' | b'\t' | b'\n' | b'\r' | BACKSPACE, ..] => Some(1),
        [ESCAPE] | [ESCAPE, b'[' | b'(' | b'7' | b'8' | b'c', ..] => Some(1),
        [first @ 0xc2..=0xf4, ..] => {
            let len = first.leading_ones() as usize;
            // A character that is cut off may yet be completed.
            let is_valid = match str::from_utf8(bytes.get(..len).unwrap_or(bytes)) {
                Ok(_) => true,
                Err(error) => error.error_len().is_none(),
            };
            is_valid.then_some(len.min(bytes.len()))
        }
        _ => None,
    }
}

/// Whether the last bytes of `event` may be the first of the text that follows it.
pub(crate) fn may_end_in_text(event: &[u8]) -> bool {
    match *event {
        // Text hardly starts with a space, but each address in an Arm microcontroller's RAM ends with one.
        [.., last, b' '] | [.., last] => last.is_ascii() && character_len(&[last]).is_some(),
        [] => false,
    }
}

/// Whether a word or a line of `text` ends after its first few characters, as in nearly all that a console prints.
fn has_break(text: &[u8]) -> bool {
    let mut later = text.iter().skip(MIN_TEXT_BYTES - 1);
    later.any(|&byte| is_break(byte))
}

#[inline(always)]
fn is_break(byte: u8) -> bool {
    matches!(byte, b' ' | b'\r' | b'\n')
}

/// Whether an event that starts with `bytes` may be text instead.
pub(crate) fn may_be_text(bytes: &[u8]) -> bool {
    let mut word = [0; SUSPECT_TEXT_BYTES];
    copy(&mut word, bytes.get(..SUSPECT_TEXT_BYTES).unwrap_or(bytes));
    word_may_be_text(u64::from_le_bytes(word))
}

/// Whether the bytes of `word`, lowest first, are all characters of ASCII, or several that end a word or a line
/// or start an escape sequence.
///
/// The loop that frames events asks this. So it works on one register and makes no call, which would take others.
#[inline(always)]
pub(crate) fn word_may_be_text(mut word: u64) -> bool {
    // The first two bytes start an escape sequence, and the next two are ASCII.
    if word & 0x8080_ffff == u64::from(u16::from_le_bytes([ESCAPE, b'['])) {
        return true;
    }
    for count in 1..=SUSPECT_TEXT_BYTES {
        let [byte, next, ..] = word.to_le_bytes();
        let is_character = match byte {
            b' '..=b'~' | BACKSPACE..=b'\r' => true,
            ESCAPE => next == b'[' || count == SUSPECT_TEXT_BYTES,
            _ => false,
        };
        if !is_character {
            return false;
        }
        if count >= MIN_TEXT_BYTES && is_break(byte) {
            break;
        }
        word >>= 8;
    }
    true
}

/// Whether `bytes` start with a terminal's line end, an escape sequence, or a prompt of one character.
pub(crate) fn starts_with_console_mark(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'\r', b'\n', ..] | [ESCAPE, b'[', ..] | [b'>' | b'$' | b'#' | b'%', b' ', ..]
    )
}

/// Whether `bytes`, which are no event and no packet, are to be called text.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    let text = leading_text(bytes.get(..CERTAIN_TEXT_BYTES).unwrap_or(bytes));
    text.len() == CERTAIN_TEXT_BYTES || has_break(text) || starts_with_console_mark(text)
}

/// The rest of `bytes` from the first text that starts within `len` bytes.
pub(crate) fn find_text(bytes: &[u8], len: usize) -> Option<&[u8]> {
    let mut tails = (0..len.min(bytes.len())).map(|start| &bytes[start..]);
    tails.find(|tail| is_text(tail))
}

/// The start of some text, without its escape sequences.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Excerpt {
    bytes: [u8; Self::CAPACITY],
    len: u8,
    is_shortened: bool,
}

impl Excerpt {
    /// It keeps an error below the size at which clippy asks its users to box it.
    const CAPACITY: usize = 69;

    /// How much of a text is looked at.
    pub const SOURCE_BYTES: usize = 128;

    pub const EMPTY: Self = Self {
        bytes: [0; Self::CAPACITY],
        len: 0,
        is_shortened: false,
    };

    /// An excerpt of the text that `bytes` start with.
    pub fn new(bytes: &[u8]) -> Self {
        let mut rest = leading_text(bytes.get(..Self::SOURCE_BYTES).unwrap_or(bytes));
        let mut excerpt = Self::EMPTY;
        excerpt.is_shortened = rest.len() == Self::SOURCE_BYTES;
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            if let (ESCAPE, [b'[', parameters @ ..]) = (byte, after) {
                let end = parameters.iter().position(u8::is_ascii_alphabetic);
                rest = end.map_or(&[], |end| &parameters[end + 1..]);
            } else if let Some(free) = excerpt.bytes.get_mut(usize::from(excerpt.len)) {
                *free = byte;
                excerpt.len += 1;
            } else {
                excerpt.is_shortened = true;
            }
        }
        excerpt
    }

    pub fn as_str(&self) -> &str {
        let mut chunks = self.bytes[..usize::from(self.len)].utf8_chunks();
        chunks.next().map_or("", |chunk| chunk.valid())
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.as_str())?;
        if self.is_shortened {
            f.write_char('…')?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::format;

    use super::*;

    #[test]
    fn text_ends_at_the_first_byte_that_no_console_prints() {
        assert_eq!(leading_text(b"ok\r\n\0more"), b"ok\r\n");
        assert_eq!(leading_text(b"21 \xc2\xb0C\xc2\x01"), "21 °C".as_bytes());
        assert_eq!(leading_text(b"\x1b[0m\x1bx"), b"\x1b[0m");
    }

    #[test]
    fn an_excerpt_has_no_colours_and_says_if_it_is_shortened() {
        let prompt = Excerpt::new(b"\x1b[1;32mboard:~$ \x1b[m\r\n\x01");
        assert_eq!(format!("{prompt:?}"), r#""board:~$ \r\n""#);
        let long = Excerpt::new("é".repeat(50).as_bytes());
        assert_eq!(format!("{long:?}"), format!("\"{}\"…", "é".repeat(34)));
    }
}
