//! Checking that the operators of a filter take the types that its fields have in one class.

use tsdl_metadata::model::{Field, Type};

use super::expression::{Expression, Unary};
use super::name::FieldName;
use super::route::Route;

/// What a filter can do with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    /// An integer that also compares with its labels.
    Enumeration,
    Float,
    Text,
    /// Text that only compares with a string literal.
    WideText,
    /// The option of a variant, whose kind only the event tells.
    Varying,
    /// A value that no operator takes. The text is a noun for it.
    Opaque(&'static str),
}

impl Kind {
    pub fn of(field: &Field) -> Self {
        match &field.ty {
            Type::Integer(integer) if integer.bits <= 64 => Self::Integer,
            Type::Float(float) if float.is_native() => Self::Float,
            Type::Integer(_) | Type::Float(_) => Self::Opaque("a number that fits no 64-bit type"),
            Type::Enumeration(_) => Self::Enumeration,
            Type::String | Type::Text(_) => Self::Text,
            Type::Boolean(_) | Type::BitMap(_) => Self::Integer,
            Type::WideText(_) => Self::WideText,
            Type::Blob(_) => Self::Opaque("a BLOB"),
            Type::Variant(_) => Self::Varying,
            Type::Array(_) => Self::Opaque("an array"),
            Type::Struct(_) => Self::Opaque("a struct"),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Integer => "an integer",
            Self::Enumeration => "an enumeration",
            Self::Float => "a float",
            Self::Text => "text",
            Self::WideText => "text in UTF-16 or UTF-32",
            Self::Varying => "a variant",
            Self::Opaque(noun) => noun,
        }
    }
}

/// The kinds that an operator takes.
struct Need {
    noun: &'static str,
    kinds: &'static [Kind],
}

const INTEGER: Need = Need {
    noun: "an integer",
    kinds: &[Kind::Integer, Kind::Enumeration, Kind::Varying],
};
const NUMBER: Need = Need {
    noun: "a number",
    kinds: &[Kind::Integer, Kind::Enumeration, Kind::Float, Kind::Varying],
};
const TEXT: Need = Need {
    noun: "text",
    kinds: &[Kind::Text, Kind::Varying],
};
const TEXT_OR_LABEL: Need = Need {
    noun: "text",
    kinds: &[Kind::Text, Kind::WideText, Kind::Enumeration, Kind::Varying],
};

/// Checks `expression`, whose fields have these `names` and `routes`. The error is a clause about the first misfit.
pub fn check(expression: &Expression, names: &[FieldName], routes: &[Route]) -> Result<(), String> {
    Checker { names, routes }
        .require(expression, &NUMBER)
        .map(drop)
}

struct Checker<'a> {
    names: &'a [FieldName],
    routes: &'a [Route],
}

impl Checker<'_> {
    fn require(&self, expression: &Expression, need: &Need) -> Result<Kind, String> {
        let kind = self.kind(expression)?;
        self.admit(expression, kind, need)
    }

    /// Checks that `expression`, which is of this `kind`, meets the `need`.
    fn admit(&self, expression: &Expression, kind: Kind, need: &Need) -> Result<Kind, String> {
        if need.kinds.contains(&kind) {
            return Ok(kind);
        }
        let (noun, needed) = (kind.noun(), need.noun);
        Err(match expression {
            Expression::Field(field) => {
                format!(
                    "`{}` is {noun}, where {needed} is needed",
                    self.names[*field]
                )
            }
            _ => format!("it has {noun} where {needed} is needed"),
        })
    }

    fn kind(&self, expression: &Expression) -> Result<Kind, String> {
        match expression {
            Expression::Integer(_) => {}
            Expression::Float(_) => return Ok(Kind::Float),
            Expression::Text(pattern) if pattern.only_text().is_some() => return Ok(Kind::Text),
            Expression::Text(_) => {
                return Err(
                    "a string with `*` can only be compared with a field, by `==` or `!=`"
                        .to_owned(),
                );
            }
            Expression::Field(field) => return Ok(self.routes[*field].kind),
            Expression::Unary(Unary::Plus | Unary::Minus, operand) => {
                return self.require(operand, &NUMBER);
            }
            Expression::Unary(Unary::Not, operand) => _ = self.require(operand, &NUMBER)?,
            Expression::Unary(Unary::Complement, operand) => _ = self.require(operand, &INTEGER)?,
            Expression::Bitwise(_, operands) => self.require_all(&operands[..], &INTEGER)?,
            Expression::All(operands) | Expression::Any(operands) => {
                self.require_all(operands, &NUMBER)?;
            }
            Expression::Compare(_, operands) => self.check_comparison(operands)?,
            Expression::CompareField { field, mask, .. } => {
                let need = if mask.is_some() { &INTEGER } else { &NUMBER };
                self.require(&Expression::Field(*field), need)?;
            }
            Expression::Matches { field, .. } => {
                self.require(&Expression::Field(*field), &TEXT_OR_LABEL)?;
            }
        }
        Ok(Kind::Integer)
    }

    fn require_all(&self, operands: &[Expression], need: &Need) -> Result<(), String> {
        let mut operands = operands.iter();
        operands.try_for_each(|operand| self.require(operand, need).map(drop))
    }

    fn check_comparison(&self, [left, right]: &[Expression; 2]) -> Result<(), String> {
        let left_kind = self.kind(left)?;
        let right_kind = self.kind(right)?;
        let has_text = left_kind == Kind::Text || right_kind == Kind::Text;
        let need = if has_text { &TEXT } else { &NUMBER };
        self.admit(left, left_kind, need)?;
        self.admit(right, right_kind, need).map(drop)
    }
}
