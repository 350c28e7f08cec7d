//! Arrays and sequences, decoded one element at a time.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};

use crate::bits::ByteOrder;
use crate::read::Cursor;

/// An array or a sequence: encoded elements in a packet, or a caller's slice.
///
/// `L` says how the elements are encoded. It is inferred, and only appears in type signatures.
///
/// ```
/// let samples: tsdl_runtime::Array<u16> = (&[3, 4]).into();
/// assert_eq!((samples.len(), samples.iter().sum()), (2, 7u16));
/// ```
#[derive(Clone, Copy)]
pub struct Array<'a, T, L = Le>(Source<'a, T, L>);

#[derive(Clone, Copy)]
enum Source<'a, T, L> {
    Slice(&'a [T]),
    Encoded {
        cursor: Cursor<'a>,
        len: usize,
        layout: L,
    },
}

/// An encoding of elements of type `T`. Its value holds the lengths and tags that they take from outside the array.
pub trait Layout<'a, T>: Copy {
    /// The bits from one element to the next, and the bits of an element, if all have the same size.
    const SPACING: Option<(u64, u64)>;

    /// Decodes the next element, after any padding that aligns it.
    fn decode(self, cursor: &mut Cursor<'a>) -> T;

    /// Decodes the next `len` elements.
    #[inline]
    fn decode_all(self, mut cursor: Cursor<'a>, len: usize) -> impl Iterator<Item = T> {
        (0..len).map(move |_| self.decode(&mut cursor))
    }
}

/// Little-endian numbers of Rust's own sizes, side by side.
#[derive(Clone, Copy, Debug)]
pub struct Le;

/// Big-endian numbers of Rust's own sizes, side by side.
#[derive(Clone, Copy, Debug)]
pub struct Be;

/// A number that [`Le`] and [`Be`] can encode.
pub trait Number: Copy {
    /// Its size.
    const BITS: u32;

    /// The number with this encoding.
    fn from_word(word: u64) -> Self;

    /// Its encoding.
    fn to_word(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Number for $ty {
            const BITS: u32 = 8 * size_of::<$ty>() as u32;

            #[inline]
            fn from_word(word: u64) -> Self {
                $from(word as _)
            }

            #[inline]
            fn to_word(self) -> u64 {
                $to(self).into()
            }
        }
    )*};
}

numbers! {
    u8: core::convert::identity::<u8>, core::convert::identity;
    u16: core::convert::identity::<u16>, core::convert::identity;
    u32: core::convert::identity::<u32>, core::convert::identity;
    u64: core::convert::identity::<u64>, core::convert::identity;
    i8: u8::cast_signed, i8::cast_unsigned;
    i16: u16::cast_signed, i16::cast_unsigned;
    i32: u32::cast_signed, i32::cast_unsigned;
    i64: u64::cast_signed, i64::cast_unsigned;
    f32: f32::from_bits, f32::to_bits;
    f64: f64::from_bits, f64::to_bits;
}

macro_rules! number_layouts {
    ($($layout:ty: $order:expr;)*) => {$(
        impl<'a, T: Number> Layout<'a, T> for $layout {
            const SPACING: Option<(u64, u64)> = Some((T::BITS as u64, T::BITS as u64));

            #[inline]
            fn decode(self, cursor: &mut Cursor<'a>) -> T {
                T::from_word(cursor.run(0, T::BITS).load(0, T::BITS, $order))
            }

            #[inline]
            fn decode_all(self, mut cursor: Cursor<'a>, len: usize) -> impl Iterator<Item = T> {
                let bytes = cursor.text((len * size_of::<T>()) as u64).all_bytes();
                bytes.chunks_exact(size_of::<T>()).map(move |bytes| self.decode(&mut Cursor::new(bytes, 0)))
            }
        }
    )*};
}

number_layouts! {
    Le: ByteOrder::Little;
    Be: ByteOrder::Big;
}

impl<'a, T, L> Array<'a, T, L> {
    /// An array of these elements, to write.
    #[inline]
    pub const fn new(elements: &'a [T]) -> Self {
        Self(Source::Slice(elements))
    }

    /// The number of elements.
    #[inline]
    pub const fn len(&self) -> usize {
        match &self.0 {
            Source::Slice(elements) => elements.len(),
            Source::Encoded { len, .. } => *len,
        }
    }

    /// Whether there are no elements.
    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) const fn as_slice(&self) -> Option<&'a [T]> {
        if let Source::Slice(elements) = self.0 {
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
        let array = Self(Source::Encoded {
            cursor: *cursor,
            len: len as usize,
            layout,
        });
        match L::SPACING {
            Some((stride, size)) => cursor.skip_elements(len, stride, size),
            None => (0..len).for_each(|_| _ = layout.decode(cursor)),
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
            Source::Slice(bytes) => bytes,
            Source::Encoded {
                mut cursor, len, ..
            } => cursor.text(len as u64).all_bytes(),
        }
    }
}

/// The iterator over an [`Array`].
#[derive(Clone)]
pub struct Elements<'a, T, L = Le>(Source<'a, T, L>);

impl<'a, T: Copy, L: Layout<'a, T>> Iterator for Elements<'a, T, L> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        match &mut self.0 {
            Source::Slice(elements) => elements.split_off_first().copied(),
            Source::Encoded {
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
            (Source::Slice(elements), _) => _ = elements.split_off(..skipped),
            (Source::Encoded { cursor, len, .. }, Some((stride, size))) => {
                cursor.skip_elements(skipped as u64, stride, size);
                *len -= skipped;
            }
            (Source::Encoded { .. }, None) => (0..skipped).for_each(|_| _ = self.next()),
        }
        self.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(self, first: B, add: F) -> B {
        match self.0 {
            Source::Slice(elements) => elements.iter().copied().fold(first, add),
            Source::Encoded {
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
