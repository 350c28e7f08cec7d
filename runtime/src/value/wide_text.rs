//! Text in UTF-16 or UTF-32, which borrows from a packet or from the caller.

use core::cmp::Ordering;
use core::fmt::{self, Write};
use core::hash::{Hash, Hasher};

use crate::bits::{ByteOrder, load};

/// An encoding of text whose code units are wider than a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// UTF-16, with units in this byte order.
    Utf16(ByteOrder),
    /// UTF-32, with units in this byte order.
    Utf32(ByteOrder),
}

impl Encoding {
    /// The bytes of one code unit.
    #[inline]
    pub const fn unit_bytes(self) -> usize {
        match self {
            Self::Utf16(_) => 2,
            Self::Utf32(_) => 4,
        }
    }

    /// The order of the bytes of a code unit.
    #[inline]
    pub const fn order(self) -> ByteOrder {
        let (Self::Utf16(order) | Self::Utf32(order)) = self;
        order
    }

    /// The number of `bytes` before the first code unit that is zero, if there is one.
    pub(crate) fn find_nul(self, bytes: &[u8]) -> Option<usize> {
        let mut units = bytes.chunks_exact(self.unit_bytes());
        let index = units.position(|unit| unit.iter().all(|&byte| byte == 0))?;
        Some(index * self.unit_bytes())
    }

    /// Removes one code unit from the start of `bytes`, if they have a whole one.
    fn take_unit(self, bytes: &mut &[u8]) -> Option<u32> {
        let unit = bytes.split_off(..self.unit_bytes())?;
        Some(load(unit, 0, 8 * unit.len() as u32, self.order()) as u32)
    }

    /// Removes one character from the start of `bytes`. What encodes none gives the replacement character.
    fn take_character(self, bytes: &mut &[u8]) -> char {
        let Some(first) = self.take_unit(bytes) else {
            *bytes = &[];
            return char::REPLACEMENT_CHARACTER;
        };
        if let Some(character) = char::from_u32(first) {
            return character;
        }
        let mut after_pair = *bytes;
        if matches!(self, Self::Utf16(_))
            && let Some(second) = self.take_unit(&mut after_pair)
            && let Some(Ok(character)) = char::decode_utf16([first as u16, second as u16]).next()
        {
            *bytes = after_pair;
            return character;
        }
        char::REPLACEMENT_CHARACTER
    }

    /// The code units of `character`.
    pub(crate) fn units(self, character: char) -> impl Iterator<Item = u32> {
        let mut pair = [0; 2];
        let (units, count) = match self {
            Self::Utf16(_) => {
                let count = character.encode_utf16(&mut pair).len();
                (pair.map(u32::from), count)
            }
            Self::Utf32(_) => ([character.into(), 0], 1),
        };
        units.into_iter().take(count)
    }
}

/// A string in UTF-16 or UTF-32. To write one, convert a `&str`: the writer encodes it as its field needs.
///
/// As with [`Text`](crate::Text), the part before the first NUL is what displays, compares and hashes.
///
/// ```
/// use tsdl_runtime::{ByteOrder, Encoding, WideText};
/// let name = WideText::encoded(b"h\0i\0\0\0", Encoding::Utf16(ByteOrder::Little));
/// assert_eq!(name, "hi");
/// assert_eq!(name, WideText::from("hi"));
/// ```
#[derive(Clone, Copy)]
pub struct WideText<'a>(Storage<'a>);

#[derive(Clone, Copy)]
enum Storage<'a> {
    /// The text is the caller's, to be written.
    Given(&'a str),
    /// The text lies in a packet.
    Encoded(&'a [u8], Encoding),
}

impl<'a> WideText<'a> {
    /// The text that `bytes` hold in `encoding`.
    #[inline]
    pub const fn encoded(bytes: &'a [u8], encoding: Encoding) -> Self {
        Self(Storage::Encoded(bytes, encoding))
    }

    /// The characters before the first NUL. What is not valid in the encoding becomes the replacement character.
    pub fn chars(self) -> impl Iterator<Item = char> + use<'a> {
        self.all_chars().take_while(|&character| character != '\0')
    }

    /// Every character of the field, also past a NUL. A string's terminator is not one of them.
    pub fn all_chars(self) -> impl Iterator<Item = char> + use<'a> {
        let mut rest = self.0;
        core::iter::from_fn(move || match &mut rest {
            Storage::Given(text) => {
                let mut characters = text.chars();
                let first = characters.next();
                *text = characters.as_str();
                first
            }
            Storage::Encoded([], _) => None,
            Storage::Encoded(bytes, encoding) => Some(encoding.take_character(bytes)),
        })
    }

    /// The same text without its first NUL and all that follows.
    pub fn before_nul(self) -> Self {
        Self(match self.0 {
            Storage::Given(text) => Storage::Given(text.split('\0').next().unwrap_or(text)),
            Storage::Encoded(bytes, encoding) => {
                let before = encoding.find_nul(bytes).and_then(|len| bytes.get(..len));
                Storage::Encoded(before.unwrap_or(bytes), encoding)
            }
        })
    }

    /// Every byte of the field, if it was read from one that has this `encoding`.
    pub fn bytes_in(self, encoding: Encoding) -> Option<&'a [u8]> {
        match self.0 {
            Storage::Encoded(bytes, own) if own == encoding => Some(bytes),
            Storage::Encoded(..) | Storage::Given(_) => None,
        }
    }

    /// The number of bytes that all of it takes in `encoding`.
    pub fn len_in(self, encoding: Encoding) -> usize {
        if let Some(bytes) = self.bytes_in(encoding) {
            return bytes.len();
        }
        let units = self
            .all_chars()
            .flat_map(|character| encoding.units(character));
        units.count() * encoding.unit_bytes()
    }
}

impl<'a> From<&'a str> for WideText<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(Storage::Given(text))
    }
}

impl Default for WideText<'_> {
    fn default() -> Self {
        "".into()
    }
}

impl fmt::Display for WideText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chars()
            .try_for_each(|character| f.write_char(character))
    }
}

impl fmt::Debug for WideText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.chars() {
            write!(f, "{}", character.escape_debug())?;
        }
        f.write_char('"')
    }
}

impl PartialEq for WideText<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.chars().eq(other.chars())
    }
}

impl Eq for WideText<'_> {}

impl PartialEq<&str> for WideText<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.chars().eq(other.chars())
    }
}

impl PartialOrd for WideText<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for WideText<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.chars().cmp(other.chars())
    }
}

impl Hash for WideText<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.chars()
            .chain(['\0'])
            .for_each(|character| character.hash(state));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_encodes_no_character_is_replaced_and_its_neighbours_stay() {
        let utf16 = |bytes| WideText::encoded(bytes, Encoding::Utf16(ByteOrder::Big));
        assert_eq!(utf16(b"\xd8\x3e\xdd\x80\0a"), "\u{1f980}a");
        assert_eq!(utf16(b"\xd8\x3e\0a\0"), "\u{fffd}a\u{fffd}");
        let utf32 = WideText::encoded(b"\0\0\x11\0a\0\0\0", Encoding::Utf32(ByteOrder::Little));
        assert_eq!(utf32, "\u{fffd}a");
    }
}
