//! Text that borrows from a packet or from the caller.

use core::cmp::Ordering;
use core::fmt::{self, Write};
use core::hash::{Hash, Hasher};
use core::str::Utf8Error;

use crate::bits::IS_SMALL;
use crate::nul::find_nul;

/// A string, or an array or sequence of characters.
///
/// As in C, the text ends at its first NUL: that part is what displays, compares and hashes. No byte is lost, though,
/// and none has to be UTF-8.
///
/// ```
/// let name = tsdl_runtime::Text::new(b"bash\0old");
/// assert_eq!(name, "bash");
/// assert_eq!(name.to_str(), Ok("bash"));
/// assert_eq!(name.all_bytes().len(), 8);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    /// Text made of these bytes.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes before the first NUL.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        find_nul(self.0)
            .and_then(|end| self.0.get(..end))
            .unwrap_or(self.0)
    }

    /// Every byte of the field, also past a NUL. A string's terminator is not one of them.
    #[inline]
    pub const fn all_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Every byte up to the zeros that fill the rest of the field.
    #[inline]
    pub fn unpadded_bytes(self) -> &'a [u8] {
        let mut bytes = self.0;
        // Large processors pass eight bytes of padding at a time.
        while !IS_SMALL && let Some((rest, last)) = bytes.split_last_chunk() {
            let zeros = u64::from_le_bytes(*last).leading_zeros() as usize / 8;
            if zeros < 8 {
                return bytes.get(..bytes.len() - zeros).unwrap_or(rest);
            }
            bytes = rest;
        }
        while let [rest @ .., 0] = bytes {
            bytes = rest;
        }
        bytes
    }

    /// The text before the first NUL.
    ///
    /// # Errors
    /// If it is not UTF-8. `to_string` never fails: it replaces what is invalid.
    #[inline]
    pub fn to_str(self) -> Result<&'a str, Utf8Error> {
        core::str::from_utf8(self.as_bytes())
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Text<'a> {
    #[inline]
    fn from(text: &'a T) -> Self {
        Self(text.as_ref())
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Ok(text) = self.to_str() {
            return f.pad(text);
        }
        for chunk in self.as_bytes().utf8_chunks() {
            f.write_str(chunk.valid())?;
            if !chunk.invalid().is_empty() {
                f.write_char(char::REPLACEMENT_CHARACTER)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.unpadded_bytes().escape_ascii())
    }
}

impl PartialEq for Text<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl Eq for Text<'_> {}

impl PartialEq<str> for Text<'_> {
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl PartialOrd for Text<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl Hash for Text<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}
