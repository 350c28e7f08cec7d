//! A table that is filled as it is used.

/// A table by the key of a class or the index of a stream, whose entries are made when they are first used.
#[derive(Debug)]
pub struct DenseMap<T>(Vec<Option<T>>);

impl<T> Default for DenseMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> DenseMap<T> {
    /// The entry at `index`. If there is none, `make` gives it.
    #[inline(always)]
    pub fn get(&mut self, index: usize, make: impl FnOnce() -> T) -> &mut T {
        self.slot(index).get_or_insert_with(make)
    }

    /// The place for the entry at `index`.
    #[inline(always)]
    pub fn slot(&mut self, index: usize) -> &mut Option<T> {
        if self.0.len() <= index {
            self.grow(index);
        }
        &mut self.0[index]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, index: usize) {
        self.0.resize_with(index + 1, || None);
    }

    /// The entries, in the order of their indices.
    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flatten()
    }
}
