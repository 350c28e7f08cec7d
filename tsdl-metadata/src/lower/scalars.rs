//! Declaring integers, floats and strings.

use super::attributes::Attributes;
use super::declare::Declarer;
use super::declared::Declared;
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::MAX_INTEGER_BITS;
use crate::model::{ByteOrder, Float, Integer, Type};
use crate::syntax::tree::{Entry, Expression};

const BASES: [(&[&str], u8); 4] = [
    (&["decimal", "dec", "d", "i", "u", "10"], 10),
    (&["hexadecimal", "hex", "x", "p", "16"], 16),
    (&["octal", "oct", "o", "8"], 8),
    (&["binary", "bin", "b", "2"], 2),
];

fn is_text(encoding: &Expression) -> Result<bool, Diagnostic> {
    encoding.one_of(&[(&["none"], false), (&["UTF8"], true), (&["ASCII"], true)])
}

impl<'s> Declarer<'s, '_> {
    pub fn integer(&mut self, keyword: Span, entries: &[Entry<'s>]) -> Declared<'s> {
        let known = [
            "size",
            "align",
            "signed",
            "byte_order",
            "base",
            "encoding",
            "map",
        ];
        let attributes = Attributes::new("integer", entries, &known, &[], self.diagnostics);
        let bits = attributes.require((keyword, "size", "32"), self.diagnostics, |size| {
            size.within(1..=MAX_INTEGER_BITS)
        });
        let (alignment, order) = self.placement(&attributes, bits.unwrap_or(8));
        let signed = attributes
            .get("signed", self.diagnostics, Expression::boolean)
            .unwrap_or(false);
        let base = attributes
            .get("base", self.diagnostics, |base| base.one_of(&BASES))
            .unwrap_or(10);
        let is_text = attributes
            .get("encoding", self.diagnostics, is_text)
            .unwrap_or(false);
        let clock = attributes.get("map", self.diagnostics, |map| {
            let text = map.text()?;
            let name = text
                .strip_prefix("clock.")
                .and_then(|rest| rest.strip_suffix(".value"));
            let name = name.ok_or_else(|| {
                Diagnostic::error("invalid `map`")
                    .at(map.span)
                    .help("write `clock.NAME.value`")
            })?;
            super::clocks::find(self.clocks, name, map.span)
        });
        let Some(bits) = bits else {
            return Declared::Invalid;
        };
        let integer = Integer {
            bits,
            signed,
            order,
            base,
            clock,
        };
        let declared = if is_text && (bits, alignment) == (8, 8) {
            Declared::Character(integer)
        } else {
            Declared::Leaf(Type::Integer(integer), alignment)
        };
        self.integers
            .insert(keyword.start as usize, declared.clone());
        declared
    }

    /// The integer that starts at `first`, again.
    pub fn repeat(&mut self, span: Span, first: usize) -> Declared<'s> {
        let declared = self.integers.get(&first).cloned();
        declared.unwrap_or_else(|| {
            self.invalid(Diagnostic::error("this repeats an invalid type").at(span))
        })
    }

    pub fn float(&mut self, keyword: Span, entries: &[Entry<'s>]) -> Declared<'s> {
        let known = ["exp_dig", "mant_dig", "align", "byte_order"];
        let attributes = Attributes::new("floating_point", entries, &known, &[], self.diagnostics);
        let exponent = attributes.require((keyword, "exp_dig", "8"), self.diagnostics, |digits| {
            digits.within(1..=31)
        });
        let most = 128 - exponent.unwrap_or(1);
        let mantissa =
            attributes.require((keyword, "mant_dig", "24"), self.diagnostics, |digits| {
                digits.within(1..=most)
            });
        let Some((exponent, mantissa)) = exponent.zip(mantissa) else {
            return Declared::Invalid;
        };
        let (alignment, order) = self.placement(&attributes, exponent + mantissa);
        Declared::Leaf(
            Type::Float(Float {
                exponent,
                mantissa,
                order,
            }),
            alignment,
        )
    }

    pub fn string(&mut self, entries: &[Entry<'s>]) -> Declared<'s> {
        Attributes::new("string", entries, &["encoding"], &[], self.diagnostics).get(
            "encoding",
            self.diagnostics,
            is_text,
        );
        Declared::Leaf(Type::String, 8)
    }

    /// The alignment and byte order of a number. By default, whole bytes are byte-packed and the rest bit-packed.
    fn placement(&mut self, attributes: &Attributes, bits: u32) -> (u32, ByteOrder) {
        let alignment = attributes.get("align", self.diagnostics, Expression::alignment);
        let order = attributes.get("byte_order", self.diagnostics, |order| {
            order.byte_order(self.byte_order)
        });
        (
            alignment.unwrap_or(if bits.is_multiple_of(8) { 8 } else { 1 }),
            order.unwrap_or(self.byte_order),
        )
    }
}
