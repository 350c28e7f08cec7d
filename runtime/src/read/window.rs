//! The part of a stream that is in memory.

/// Consecutive bytes of a stream.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    /// The bytes that are in memory.
    pub bytes: &'a [u8],
    /// The offset of the first byte in the stream.
    pub offset: u64,
    /// The length of the stream, once it is known.
    pub end: Option<u64>,
    /// The most bytes that the reader can hold at once.
    pub capacity: usize,
}

impl<'a> Window<'a> {
    /// A whole stream.
    #[inline]
    pub const fn whole(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            offset: 0,
            end: Some(bytes.len() as u64),
            capacity: usize::MAX,
        }
    }

    /// The bytes from the stream offset `offset` on.
    #[inline]
    pub fn from(&self, offset: u64) -> &'a [u8] {
        offset
            .checked_sub(self.offset)
            .and_then(|index| usize::try_from(index).ok())
            .and_then(|index| self.bytes.get(index..))
            .unwrap_or_default()
    }

    /// Whether the stream is known to end before bit `position`, counted from the offset `origin`.
    pub(super) fn ends_before(&self, origin: u64, position: u64) -> bool {
        self.end
            .is_some_and(|end| end < origin.saturating_add(position.div_ceil(8)))
    }

    /// Whether the window has no room for more bytes than it has from `origin` on.
    pub(super) fn is_full_from(&self, origin: u64) -> bool {
        self.from(origin).len() >= self.capacity
    }
}
