//! Where an array of characters ends.

use tsdl_trace::Text;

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
    /// The bytes to show of an array.
    #[inline(always)]
    pub(crate) fn bytes(self, text: Text<'_>) -> &[u8] {
        match self {
            Self::EndAtNul => text.as_bytes(),
            Self::Raw => text.unpadded_bytes(),
        }
    }
}
