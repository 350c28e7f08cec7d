//! The tree of a filter.

use std::cmp::Ordering;

use super::pattern::Pattern;

/// A part of a filter. A field is an index into the filter's list of fields.
#[derive(Debug)]
pub enum Expression {
    Integer(i64),
    Float(f64),
    /// A string literal that is no operand of a [`Matches`](Self::Matches).
    Text(Pattern),
    Field(usize),
    Unary(Unary, Box<Expression>),
    Bitwise(Bitwise, Box<[Expression; 2]>),
    Compare(Comparison, Box<[Expression; 2]>),
    /// A field that is compared with an integer. It is the commonest test, and so has a node with nothing to follow.
    CompareField {
        field: usize,
        /// The bits of the field that count, as in `flags & 4 == 0`.
        mask: Option<i64>,
        comparison: Comparison,
        constant: i64,
    },
    /// A field that is compared with a string literal by `==`, or by `!=` if it `is_negated`.
    Matches {
        field: usize,
        pattern: Pattern,
        is_negated: bool,
    },
    /// Operands of `&&`.
    All(Vec<Expression>),
    /// Operands of `||`.
    Any(Vec<Expression>),
}

impl Expression {
    /// The expressions that must all hold for this one to.
    #[inline]
    pub fn conditions(&self) -> &[Self] {
        match self {
            Self::All(operands) => operands,
            other => std::slice::from_ref(other),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bitwise {
    ShiftLeft,
    ShiftRight,
    And,
    Xor,
    Or,
}

impl Bitwise {
    /// The result, unless a shift is by less than 0 or more than 63 bits. No shift extends the sign.
    #[inline]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let left = left.cast_unsigned();
        let result = match self {
            Self::ShiftLeft => left.checked_shl(right.try_into().ok()?)?,
            Self::ShiftRight => left.checked_shr(right.try_into().ok()?)?,
            Self::And => left & right.cast_unsigned(),
            Self::Xor => left ^ right.cast_unsigned(),
            Self::Or => left | right.cast_unsigned(),
        };
        Some(result.cast_signed())
    }
}

/// A comparison. Its three bits say whether it holds for less, equal and greater, so that it needs no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less = 0b001,
    Equal = 0b010,
    LessOrEqual = 0b011,
    Greater = 0b100,
    NotEqual = 0b101,
    GreaterOrEqual = 0b110,
}

impl Comparison {
    #[inline(always)]
    pub fn holds_for(self, ordering: Ordering) -> bool {
        let bit = ordering as i8 + 1;
        (self as u8 >> bit) & 1 == 1
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}
