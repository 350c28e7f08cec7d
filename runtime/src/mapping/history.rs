//! Where a track keeps its points and frequencies.

/// A list that grows at its end, and may forget its start.
pub trait History<T> {
    /// Appends an entry.
    fn push(&mut self, entry: T);

    /// The entries that are still known, oldest first.
    fn entries(&self) -> &[T];
}

/// A history of the last two entries, which needs no allocator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Latest<T> {
    /// The newest entry is the last, however many there are.
    entries: [T; 2],
    len: usize,
}

impl<T: Copy> History<T> for Latest<T> {
    fn push(&mut self, entry: T) {
        self.entries = [self.entries[1], entry];
        self.len = self.len.min(1) + 1;
    }

    #[inline]
    fn entries(&self) -> &[T] {
        &self.entries[2 - self.len.min(2)..]
    }
}

#[cfg(feature = "std")]
impl<T> History<T> for std::vec::Vec<T> {
    fn push(&mut self, entry: T) {
        self.push(entry);
    }

    #[inline]
    fn entries(&self) -> &[T] {
        self
    }
}
