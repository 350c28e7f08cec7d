//! Judging one event by a linked filter.
//!
//! `None` stands for a failure, such as an index past the end of a sequence. As in LTTng, a failure makes the whole
//! filter false, even under `!`.

use super::expression::{Comparison, Expression, Unary};
use super::pattern::Pattern;
use super::route::Route;

/// The fields of the event that is judged.
pub trait Fields {
    /// The value at the end of `route`, if the event has one there.
    fn operand(&self, route: &Route) -> Option<Operand<'_>>;

    /// Whether `pattern` matches the text, or one of the labels, at the end of `route`.
    fn matches(&self, route: &Route, pattern: &Pattern) -> Option<bool>;
}

/// A value in a filter. As in LTTng, every integer is cast to a signed one of 64 bits.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Integer(i64),
    Float(f64),
    Text(&'a [u8]),
}

impl Operand<'_> {
    fn integer(self) -> Option<i64> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Float(_) | Self::Text(_) => None,
        }
    }

    fn float(self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            Self::Text(_) => None,
        }
    }
}

/// Whether `expression` is true. The tests of one field are made in line, and only the rest costs a call.
#[inline(always)]
pub fn holds(expression: &Expression, routes: &[Route], fields: &impl Fields) -> Option<bool> {
    match expression {
        Expression::CompareField {
            field,
            mask,
            comparison,
            constant,
        } => match fields.operand(&routes[*field])? {
            Operand::Integer(value) => {
                let masked = value & mask.unwrap_or(!0);
                Some(comparison.holds_for(masked.cmp(constant)))
            }
            _ if mask.is_some() => None,
            other => compare(*comparison, other, Operand::Integer(*constant)),
        },
        Expression::Matches {
            field,
            pattern,
            is_negated,
        } => Some(fields.matches(&routes[*field], pattern)? != *is_negated),
        Expression::All(operands) => Some(!has_outcome(operands, false, routes, fields)?),
        Expression::Any(operands) => has_outcome(operands, true, routes, fields),
        _ => Some(value(expression, routes, fields)?.float()? != 0.0),
    }
}

/// Whether one of `operands` has this `outcome`. Those after the first that has it are not looked at.
#[inline(never)]
fn has_outcome(
    operands: &[Expression],
    outcome: bool,
    routes: &[Route],
    fields: &impl Fields,
) -> Option<bool> {
    for operand in operands {
        if holds(operand, routes, fields)? == outcome {
            return Some(true);
        }
    }
    Some(false)
}

#[inline(always)]
fn compare(comparison: Comparison, left: Operand, right: Operand) -> Option<bool> {
    let ordering = match (left, right) {
        (Operand::Integer(left), Operand::Integer(right)) => left.cmp(&right),
        (Operand::Text(left), Operand::Text(right)) => left.cmp(right),
        _ => match left.float()?.partial_cmp(&right.float()?) {
            Some(ordering) => ordering,
            // As in C, only `!=` holds for a NaN.
            None => return Some(comparison == Comparison::NotEqual),
        },
    };
    Some(comparison.holds_for(ordering))
}

/// The value of `expression`. That of a constant or a field costs no call.
#[inline(always)]
fn value<'a>(
    expression: &'a Expression,
    routes: &[Route],
    fields: &'a impl Fields,
) -> Option<Operand<'a>> {
    match expression {
        Expression::Integer(value) => Some(Operand::Integer(*value)),
        Expression::Field(field) => fields.operand(&routes[*field]),
        _ => computed_value(expression, routes, fields),
    }
}

#[inline(never)]
fn computed_value<'a>(
    expression: &'a Expression,
    routes: &[Route],
    fields: &'a impl Fields,
) -> Option<Operand<'a>> {
    let integer = match expression {
        Expression::Integer(_) | Expression::Field(_) => return value(expression, routes, fields),
        Expression::Float(value) => return Some(Operand::Float(*value)),
        Expression::Text(pattern) => return pattern.only_text().map(Operand::Text),
        Expression::Unary(operator, operand) => {
            return apply_unary(*operator, value(operand, routes, fields)?);
        }
        Expression::Bitwise(operator, operands) => {
            let left = value(&operands[0], routes, fields)?.integer()?;
            let right = value(&operands[1], routes, fields)?.integer()?;
            operator.apply(left, right)?
        }
        Expression::Compare(comparison, operands) => {
            let left = value(&operands[0], routes, fields)?;
            let right = value(&operands[1], routes, fields)?;
            compare(*comparison, left, right)?.into()
        }
        Expression::CompareField { .. }
        | Expression::Matches { .. }
        | Expression::All(_)
        | Expression::Any(_) => holds(expression, routes, fields)?.into(),
    };
    Some(Operand::Integer(integer))
}

fn apply_unary(operator: Unary, operand: Operand) -> Option<Operand> {
    Some(match (operator, operand) {
        (_, Operand::Text(_)) => return None,
        (Unary::Plus, _) => operand,
        (Unary::Minus, Operand::Integer(value)) => Operand::Integer(value.wrapping_neg()),
        (Unary::Minus, Operand::Float(value)) => Operand::Float(-value),
        (Unary::Not, _) => Operand::Integer((operand.float()? == 0.0).into()),
        (Unary::Complement, _) => Operand::Integer(!operand.integer()?),
    })
}
