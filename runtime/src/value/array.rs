//! Arrays and sequences, decoded one element at a time.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};

use super::{Layout, Le};
use crate::value::Cursor;

/// An array or a sequence: encoded elements in a packet, or a caller's slice.
///
/// `L` says how the elements are encoded. It is inferred, and only appears in type signatures.
///
/// ```
/// let samples: tsdl_runtime::Array<u16> = (&[3, 4]).into();
/// assert_eq!((samples.len(), samples.iter().sum()), (2, 7u16));
/// ```
#[derive(Clone, Copy)]
pub struct Array<'a, T, L = Le>(Storage<'a, T, L>);

/// Where the elements of an array are.
#[derive(Clone, Copy)]
enum Storage<'a, T, L> {
    /// The elements are the caller's, to be written.
    Slice(&'a [T]),
    /// The elements lie in a packet, from the cursor on.
    Encoded {
        cursor: Cursor<'a>,
        len: usize,
        layout: L,
    },
}

impl<'a, T, L> Array<'a, T, L> {
    /// An array of these elements, to write.
    #[inline]
    pub const fn new(elements: &'a [T]) -> Self {
        Self(Storage::Slice(elements))
    }

    /// The number of elements.
    #[inline]
    pub const fn len(&self) -> usize {
        match &self.0 {
            Storage::Slice(elements) => elements.len(),
            Storage::Encoded { len, .. } => *len,
        }
    }

    /// Whether there are no elements.
    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, unless they are encoded.
    #[inline]
    pub(crate) const fn as_slice(&self) -> Option<&'a [T]> {
        if let Storage::Slice(elements) = self.0 {
            Some(elements)
        } else {
            None
        }
    }
}

impl<'a, T: Copy, L: Layout<'a, T>> Array<'a, T, L> {
    /// The `len` elements at the cursor, which moves past them.
    #[doc(hidden)]
    #[inline]
    pub fn decode(cursor: &mut Cursor<'a>, len: u64, layout: L) -> Self {
        let array = Self(Storage::Encoded {
            cursor: *cursor,
            len: len as usize,
            layout,
        });
        match L::SPACING {
            Some((stride, size)) => cursor.skip_elements(len, stride, size),
            None => {
                for _ in 0..len {
                    layout.decode(cursor);
                }
            }
        }
        array
    }

    /// The elements, by value.
    #[inline]
    pub fn iter(&self) -> Elements<'a, T, L> {
        Elements(self.0)
    }

    /// The element at `index`. Where elements differ in size, this walks those before it.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        self.iter().nth(index)
    }
}

impl<'a> Array<'a, u8> {
    /// The bytes, without a copy.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        match self.0 {
            Storage::Slice(bytes) => bytes,
            Storage::Encoded {
                mut cursor, len, ..
            } => cursor.text(len as u64).all_bytes(),
        }
    }
}

/// The iterator over an [`Array`].
#[derive(Clone)]
pub struct Elements<'a, T, L = Le>(Storage<'a, T, L>);

impl<'a, T: Copy, L: Layout<'a, T>> Iterator for Elements<'a, T, L> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        match &mut self.0 {
            Storage::Slice(elements) => elements.split_off_first().copied(),
            Storage::Encoded {
                cursor,
                len,
                layout,
            } => {
                *len = len.checked_sub(1)?;
                Some(layout.decode(cursor))
            }
        }
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<T> {
        let skipped = skipped.min(self.len());
        match (&mut self.0, L::SPACING) {
            (Storage::Slice(elements), _) => {
                *elements = elements.get(skipped..).unwrap_or_default()
            }
            (Storage::Encoded { cursor, len, .. }, Some((stride, size))) => {
                cursor.skip_elements(skipped as u64, stride, size);
                *len -= skipped;
            }
            (Storage::Encoded { .. }, None) => {
                for _ in 0..skipped {
                    self.next();
                }
            }
        }
        self.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(self, first: B, add: F) -> B {
        match self.0 {
            Storage::Slice(elements) => elements.iter().copied().fold(first, add),
            Storage::Encoded {
                cursor,
                len,
                layout,
            } => layout.decode_all(cursor, len).fold(first, add),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = Array(self.0).len();
        (len, Some(len))
    }
}

impl<'a, T: Copy, L: Layout<'a, T>> ExactSizeIterator for Elements<'a, T, L> {}

impl<'a, T: Copy, L: Layout<'a, T>> IntoIterator for Array<'a, T, L> {
    type Item = T;
    type IntoIter = Elements<'a, T, L>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Copy, L: Layout<'a, T>> IntoIterator for &Array<'a, T, L> {
    type Item = T;
    type IntoIter = Elements<'a, T, L>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, L, S: AsRef<[T]> + ?Sized> From<&'a S> for Array<'a, T, L> {
    #[inline]
    fn from(elements: &'a S) -> Self {
        Self::new(elements.as_ref())
    }
}

impl<T, L> Default for Array<'_, T, L> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<'a, T: Copy + fmt::Debug, L: Layout<'a, T>> fmt::Debug for Array<'a, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a, T: Copy + PartialEq, L: Layout<'a, T>> PartialEq for Array<'a, T, L> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<'a, T: Copy + Eq, L: Layout<'a, T>> Eq for Array<'a, T, L> {}

impl<'a, T: Copy + PartialOrd, L: Layout<'a, T>> PartialOrd for Array<'a, T, L> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.iter().partial_cmp(other)
    }
}

impl<'a, T: Copy + Ord, L: Layout<'a, T>> Ord for Array<'a, T, L> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().cmp(other)
    }
}

impl<'a, T: Copy + Hash, L: Layout<'a, T>> Hash for Array<'a, T, L> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|element| element.hash(state));
    }
}
