//! How the elements of an array are encoded.

use crate::bits::ByteOrder;
use crate::value::Cursor;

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
    /// The size of the number, in bits.
    const BITS: u32;

    /// The number with this encoding.
    fn from_word(word: u64) -> Self;

    /// The encoding of the number.
    fn to_word(self) -> u64;
}

/// Implements [`Number`] for each type, given its conversions from and to the unsigned integer of its size.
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
                // Chunks of a constant size need no bounds check, so the caller's loop can be vectorised.
                bytes
                    .chunks_exact(size_of::<T>())
                    .map(move |bytes| self.decode(&mut Cursor::new(bytes, 0)))
            }
        }
    )*};
}

number_layouts! {
    Le: ByteOrder::Little;
    Be: ByteOrder::Big;
}
