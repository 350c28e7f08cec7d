//! What is known of a position without seeing the data.

use super::spacing;
use crate::model::{Field, Type};

/// A position, in bits, is `remainder` more than a multiple of `modulus`, a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KnownAlignment {
    modulus: u32,
    remainder: u32,
}

impl KnownAlignment {
    /// Any bit.
    pub const ANYWHERE: Self = Self {
        modulus: 1,
        remainder: 0,
    };
    /// The start of a byte.
    pub const BYTE: Self = Self {
        modulus: 8,
        remainder: 0,
    };

    /// The position within its byte.
    pub fn phase(self) -> Option<u32> {
        (self.modulus >= 8).then_some(self.remainder % 8)
    }

    /// Only whether it is the start of a byte. Scopes and elements start from that, so that more of them are alike.
    pub fn coarse(self) -> Self {
        if self.phase() == Some(0) {
            Self::BYTE
        } else {
            Self::ANYWHERE
        }
    }

    /// What is known of a position that is either of two.
    pub fn or(self, other: Self) -> Self {
        // The remainders agree in as many low bits as their difference has zeros there.
        let agreeing_bits = (self.remainder ^ other.remainder).trailing_zeros();
        let agreed = 1u32.checked_shl(agreeing_bits).unwrap_or(u32::MAX);
        let modulus = self.modulus.min(other.modulus).min(agreed);
        Self {
            modulus,
            remainder: self.remainder % modulus,
        }
    }

    /// The padding up to a multiple of `alignment`, if that is constant.
    pub(super) fn padding(self, alignment: u32) -> Option<u32> {
        (alignment <= self.modulus).then(|| self.remainder.wrapping_neg() % alignment)
    }

    /// What is known after padding up to a multiple of `alignment`.
    pub fn aligned(self, alignment: u32) -> Self {
        match self.padding(alignment) {
            Some(padding) => self.advanced(padding.into()),
            None => Self {
                modulus: alignment,
                remainder: 0,
            },
        }
    }

    pub(super) fn advanced(self, bits: u64) -> Self {
        Self {
            remainder: (bits as u32).wrapping_add(self.remainder) % self.modulus,
            ..self
        }
    }

    /// What is known after `field`, if it comes next.
    pub fn after(self, field: &Field) -> Self {
        let start = self.aligned(field.alignment);
        if let Some(size) = field.size {
            return start.advanced(size);
        }
        match &field.ty {
            Type::Struct(inner) => inner.members.iter().fold(start, Self::after),
            Type::Variant(variant) => {
                let ends = variant
                    .choices
                    .iter()
                    .map(|choice| start.after(&choice.field));
                ends.reduce(Self::or).unwrap_or(start)
            }
            Type::Array(array) => match spacing(&array.element) {
                // A sequence may have no element, one, or more.
                Some((stride, size)) => start.or(start.advanced(stride)).or(start.advanced(size)),
                None => start.between_elements(&array.element),
            },
            Type::String | Type::Text(_) | Type::WideText(_) | Type::Blob(_) => Self::BYTE,
            // A number that has no size is a variable number of bytes.
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Float(_) => Self::BYTE,
        }
    }

    /// What is known before each element of an array that starts here.
    pub fn between_elements(self, element: &Field) -> Self {
        if self.coarse() == Self::BYTE {
            Self::BYTE.after(element).coarse()
        } else {
            Self::ANYWHERE
        }
    }
}
