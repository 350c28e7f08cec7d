//! Where an array of characters ends.

use tsdl_trace::model::Field;
use tsdl_trace::{Text, WideText};

/// How much of an array of characters is shown. A sequence has a length of its own, and is always shown whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextArrays {
    /// Up to its first NUL. What follows is often old memory.
    #[default]
    EndAtNul,
    /// Up to the zeros that fill its end.
    Raw,
}

impl TextArrays {
    /// What is shown of `text`, the value of `field`, as UTF-8. Only an array may hold old memory after its NUL.
    pub(crate) fn of_wide(self, field: &Field, text: WideText) -> String {
        if field.size.is_some() && self == Self::EndAtNul {
            return text.chars().collect();
        }
        let mut all: String = text.all_chars().collect();
        if field.size.is_some() {
            all.truncate(all.trim_end_matches('\0').len());
        }
        all
    }

    /// The bytes to show of an array.
    #[inline(always)]
    pub(crate) fn bytes(self, text: Text<'_>) -> &[u8] {
        match self {
            Self::EndAtNul => text.as_bytes(),
            Self::Raw => text.unpadded_bytes(),
        }
    }
}
