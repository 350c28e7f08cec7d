//! Declaring integers, floats and strings.

use super::attributes::{Attributes, Required};
use super::clocks::find_clock;
use super::declarer::Declarer;
use super::named_type::TsdlType;
use crate::declarations::{Clock, FieldType};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::{MAX_EXPONENT_BITS, MAX_FLOAT_BITS, MAX_INTEGER_BITS};
use crate::model::{ByteOrder, Float, Integer};
use crate::tsdl::syntax::tree::{Entry, Expression};

const INTEGER_ATTRIBUTES: &[&str] = &[
    "size",
    "align",
    "signed",
    "byte_order",
    "base",
    "encoding",
    "map",
];

const FLOAT_ATTRIBUTES: &[&str] = &["exp_dig", "mant_dig", "align", "byte_order"];

const BASES: [(&[&str], u8); 4] = [
    (&["decimal", "dec", "d", "i", "u", "10"], 10),
    (&["hexadecimal", "hex", "x", "p", "16"], 16),
    (&["octal", "oct", "o", "8"], 8),
    (&["binary", "bin", "b", "2"], 2),
];

fn is_text(encoding: &Expression) -> Result<bool, Diagnostic> {
    encoding.one_of(&[(&["none"], false), (&["UTF8"], true), (&["ASCII"], true)])
}

/// The index of the clock that `map` names.
fn mapped_clock(map: &Expression, clocks: &[Clock]) -> Result<usize, Diagnostic> {
    let text = map.text()?;
    let name = text
        .strip_prefix("clock.")
        .and_then(|rest| rest.strip_suffix(".value"));
    match name {
        Some(name) => find_clock(clocks, name, map.span),
        None => {
            let error = Diagnostic::error("invalid `map`").at(map.span);
            Err(error.help("write `clock.NAME.value`"))
        }
    }
}

impl<'s> Declarer<'s, '_> {
    pub fn integer(&mut self, keyword: Span, entries: &[Entry<'s>]) -> TsdlType {
        let attributes = Attributes::new(
            "integer",
            entries,
            INTEGER_ATTRIBUTES,
            &[],
            self.diagnostics,
        );
        let size = Required::new("size", "32", keyword);
        let bits = attributes.require(size, self.diagnostics, |size| {
            size.within(1..=MAX_INTEGER_BITS)
        });
        let (alignment, order) = self.placement(&attributes, bits.unwrap_or(8));
        let signed = attributes.get("signed", self.diagnostics, Expression::boolean);
        let base = attributes.get("base", self.diagnostics, |base| base.one_of(&BASES));
        let is_text = attributes.get("encoding", self.diagnostics, is_text);
        let clock = attributes.get("map", self.diagnostics, |map| {
            mapped_clock(map, self.clocks)
        });
        let Some(bits) = bits else {
            return TsdlType::INVALID;
        };
        let integer = Integer {
            signed: signed.unwrap_or(false),
            base: base.unwrap_or(10),
            clock,
            ..Integer::unsigned(bits, order)
        };
        let ty = TsdlType {
            is_character: is_text == Some(true) && bits == 8 && alignment == 8,
            ..FieldType::Integer { integer, alignment }.into()
        };
        self.integers.insert(keyword.start as usize, ty.clone());
        ty
    }

    /// The integer that starts at the position `first` in the text, again.
    pub fn repeat(&mut self, span: Span, first: usize) -> TsdlType {
        match self.integers.get(&first) {
            Some(ty) => ty.clone(),
            None => self.invalid(Diagnostic::error("this repeats an invalid type").at(span)),
        }
    }

    pub fn float(&mut self, keyword: Span, entries: &[Entry<'s>]) -> TsdlType {
        let attributes = Attributes::new(
            "floating_point",
            entries,
            FLOAT_ATTRIBUTES,
            &[],
            self.diagnostics,
        );
        let exp_dig = Required::new("exp_dig", "8", keyword);
        let exponent = attributes.require(exp_dig, self.diagnostics, |digits| {
            digits.within(1..=MAX_EXPONENT_BITS)
        });
        let mant_dig = Required::new("mant_dig", "24", keyword);
        let most = MAX_FLOAT_BITS - exponent.unwrap_or(1);
        let mantissa =
            attributes.require(mant_dig, self.diagnostics, |digits| digits.within(1..=most));
        let (Some(exponent), Some(mantissa)) = (exponent, mantissa) else {
            return TsdlType::INVALID;
        };
        let (alignment, order) = self.placement(&attributes, exponent + mantissa);
        let float = Float {
            exponent,
            mantissa,
            order,
            is_reversed: false,
        };
        FieldType::Float { float, alignment }.into()
    }

    pub fn string(&mut self, entries: &[Entry<'s>]) -> TsdlType {
        let attributes = Attributes::new("string", entries, &["encoding"], &[], self.diagnostics);
        // The encoding must be valid, but makes no difference.
        attributes.get("encoding", self.diagnostics, is_text);
        FieldType::String.into()
    }

    /// The alignment and byte order of a number of `bits` bits.
    fn placement(&mut self, attributes: &Attributes, bits: u32) -> (u32, ByteOrder) {
        let native = self.byte_order;
        let alignment = attributes.get("align", self.diagnostics, Expression::alignment);
        let order = attributes.get("byte_order", self.diagnostics, |order| {
            order.byte_order(native)
        });
        (
            alignment.unwrap_or(FieldType::packed_alignment(bits)),
            order.unwrap_or(native),
        )
    }
}
