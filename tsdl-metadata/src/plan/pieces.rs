//! Cutting fields into runs at constant offsets.

use tsdl_runtime::internal::MAX_RUN_BYTES;

use super::KnownAlignment;
use crate::model::{ByteOrder, Field, Type};

const MAX_RUN_BITS: u32 = MAX_RUN_BYTES as u32 * 8;

/// A stretch of a scope. Structs leave no trace here: their members follow each other in order.
#[derive(Clone, Debug)]
pub enum Piece<'m> {
    /// Padding, of a size that depends on the position, up to a multiple of so many bits.
    Align(u32),
    /// Fields and padding of constant size.
    Run(Run<'m>),
    /// A string, an array, a variant, a number of over 64 bits, or long text; already aligned, at the known position.
    Single(&'m Field, KnownAlignment),
}

/// Numbers of up to 64 bits and short text arrays, which one bounds check covers.
#[derive(Clone, Debug)]
pub struct Run<'m> {
    /// Where it starts within its first byte, if that is constant.
    pub phase: Option<u32>,
    /// Its size, with padding.
    pub bits: u32,
    /// Its fields.
    pub leaves: Vec<Leaf<'m>>,
}

/// A field in a run.
#[derive(Clone, Copy, Debug)]
pub struct Leaf<'m> {
    /// Bits from the start of the run.
    pub offset: u32,
    /// Its size.
    pub bits: u32,
    /// The field.
    pub field: &'m Field,
}

impl Leaf<'_> {
    /// The offset of the bit after it.
    pub fn end(&self) -> u32 {
        self.offset + self.bits
    }

    /// Its byte order, unless it is text.
    pub fn order(&self) -> Option<ByteOrder> {
        self.field.scalar().map(|(_, order)| order)
    }
}

impl<'m> Run<'m> {
    /// The leaves in groups that one load or store can move: bit fields that share bytes, and all others alone.
    pub fn words(&self) -> impl Iterator<Item = &[Leaf<'m>]> {
        let mut rest = self.leaves.as_slice();
        std::iter::from_fn(move || {
            let first = rest.first()?;
            let joins = |pair: &[Leaf]| {
                self.may_share_byte(pair)
                    && pair[1].order() == first.order()
                    && pair[1].end() - first.offset <= 64
            };
            rest.split_off(..1 + rest.windows(2).take_while(|pair| joins(pair)).count())
        })
    }

    fn may_share_byte(&self, pair: &[Leaf]) -> bool {
        let is_numbers = pair[0].order().and(pair[1].order()).is_some();
        is_numbers
            && self.phase.is_none_or(|phase| {
                (phase + pair[0].end()).div_ceil(8) * 8 > phase + pair[1].offset
            })
    }

    /// A field that starts within a byte that a field of the other byte order has begun. Their bits would overlap.
    pub fn mixed_orders(&self) -> Option<&'m Field> {
        let clashes = |pair: &&[Leaf]| {
            self.phase.is_some() && self.may_share_byte(pair) && pair[0].order() != pair[1].order()
        };
        self.leaves
            .windows(2)
            .find(clashes)
            .map(|pair| pair[1].field)
    }
}

/// The pieces of `field`, if it comes at `start`.
pub fn cut(field: &Field, start: KnownAlignment) -> Vec<Piece<'_>> {
    let mut cutter = Cutter::new(start);
    cutter.push(field);
    cutter.finish()
}

/// Cuts one field after another into pieces.
#[derive(Clone, Debug)]
pub struct Cutter<'m> {
    known: KnownAlignment,
    pieces: Vec<Piece<'m>>,
}

impl<'m> Cutter<'m> {
    /// Nothing yet, at `start`.
    pub fn new(start: KnownAlignment) -> Self {
        Self {
            known: start,
            pieces: Vec::new(),
        }
    }

    /// Adds padding up to a multiple of `alignment` bits.
    pub fn align(&mut self, alignment: u32) {
        match self.known.padding(alignment) {
            Some(0) => {}
            Some(padding) if padding <= MAX_RUN_BITS => _ = self.extend_run(padding),
            _ => {
                self.known = self.known.aligned(alignment);
                self.pieces.push(Piece::Align(alignment));
            }
        }
    }

    /// Adds a field.
    pub fn push(&mut self, field: &'m Field) {
        self.align(field.alignment);
        let largest = match &field.ty {
            Type::Struct(inner) => {
                return inner.members.iter().for_each(|member| self.push(member));
            }
            Type::Integer(_) | Type::Enumeration(_) | Type::Float(_) => 64,
            Type::Text(_) if field.role.is_none() => MAX_RUN_BITS,
            _ => 0,
        };
        match field
            .size
            .and_then(|size| u32::try_from(size).ok())
            .filter(|bits| (1..=largest).contains(bits))
        {
            Some(bits) => {
                if let Some(run) = self.extend_run(bits) {
                    run.leaves.push(Leaf {
                        offset: run.bits - bits,
                        bits,
                        field,
                    });
                }
            }
            None => {
                self.pieces.push(Piece::Single(field, self.known));
                self.known = self.known.after(field);
            }
        }
    }

    /// Makes the last run `bits` longer, after starting one if need be.
    fn extend_run(&mut self, bits: u32) -> Option<&mut Run<'m>> {
        if !matches!(self.pieces.last(), Some(Piece::Run(run)) if run.bits + bits <= MAX_RUN_BITS) {
            self.pieces.push(Piece::Run(Run {
                phase: self.known.phase(),
                bits: 0,
                leaves: Vec::new(),
            }));
        }
        self.known = self.known.advanced(bits.into());
        let Some(Piece::Run(run)) = self.pieces.last_mut() else {
            return None;
        };
        run.bits += bits;
        Some(run)
    }

    /// The pieces.
    pub fn finish(self) -> Vec<Piece<'m>> {
        self.pieces
    }
}
