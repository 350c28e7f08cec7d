//! Cutting fields into runs at constant offsets.

use tsdl_runtime::internal::MAX_RUN_BYTES;

use super::KnownAlignment;
use crate::model::{ByteOrder, Field, Type};

const MAX_RUN_BITS: u32 = MAX_RUN_BYTES as u32 * 8;

/// A part of a scope. Structs leave no trace here: their members follow each other in order.
#[derive(Clone, Debug)]
pub enum Piece<'m> {
    /// Padding, of a size that depends on the position, up to a multiple of so many bits.
    Align(u32),
    /// Fields and padding of constant size.
    Run(Run<'m>),
    /// Any field that is no struct and lies in no run, such as a string or an array. It is already aligned, at the known
    /// position.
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
            let joins_word = |[previous, next]: &[Leaf; 2]| {
                self.may_share_byte(previous, next)
                    && next.order() == first.order()
                    && next.end() - first.offset <= 64
            };
            let len = 1 + neighbours(rest).take_while(joins_word).count();
            rest.split_off(..len)
        })
    }

    /// Whether two numbers, one after the other, may have bits in the same byte.
    fn may_share_byte(&self, previous: &Leaf, next: &Leaf) -> bool {
        if previous.order().is_none() || next.order().is_none() {
            return false;
        }
        self.phase.is_none_or(|phase| {
            let end_of_last_byte = (phase + previous.end()).next_multiple_of(8);
            phase + next.offset < end_of_last_byte
        })
    }

    /// A field that starts within a byte that a field of the other byte order has begun. Their bits would overlap.
    pub fn mixed_orders(&self) -> Option<&'m Field> {
        // Without a phase, nothing is known of which fields share a byte.
        self.phase?;
        let [_, clashing] = neighbours(&self.leaves).find(|[previous, next]| {
            self.may_share_byte(previous, next) && previous.order() != next.order()
        })?;
        Some(clashing.field)
    }
}

/// Each leaf with the one after it.
fn neighbours<'m>(leaves: &[Leaf<'m>]) -> impl Iterator<Item = [Leaf<'m>; 2]> {
    leaves.windows(2).map(|pair| [pair[0], pair[1]])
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
            Some(padding) if padding <= MAX_RUN_BITS => self.extend_run(padding, None),
            _ => {
                self.known = self.known.aligned(alignment);
                self.pieces.push(Piece::Align(alignment));
            }
        }
    }

    /// Adds a field.
    pub fn push(&mut self, field: &'m Field) {
        self.align(field.alignment);
        let most_bits_in_run = match &field.ty {
            Type::Struct(inner) => {
                for member in &inner.members {
                    self.push(member);
                }
                return;
            }
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Float(_) => 64,
            Type::Text(_) if field.role.is_none() => MAX_RUN_BITS,
            Type::Text(_)
            | Type::WideText(_)
            | Type::Blob(_)
            | Type::String
            | Type::Array(_)
            | Type::Variant(_) => 0,
        };
        match field.size {
            Some(bits) if (1..=most_bits_in_run.into()).contains(&bits) => {
                self.extend_run(bits as u32, Some(field));
            }
            _ => {
                self.pieces.push(Piece::Single(field, self.known));
                self.known = self.known.after(field);
            }
        }
    }

    /// Makes the last run `bits` longer, after starting one if need be. The bits hold `field`, or else padding.
    fn extend_run(&mut self, bits: u32, field: Option<&'m Field>) {
        let has_room =
            |piece: &mut Piece| matches!(piece, Piece::Run(run) if run.bits + bits <= MAX_RUN_BITS);
        let mut run = match self.pieces.pop_if(has_room) {
            Some(Piece::Run(run)) => run,
            _ => Run {
                phase: self.known.phase(),
                bits: 0,
                leaves: Vec::new(),
            },
        };
        if let Some(field) = field {
            run.leaves.push(Leaf {
                offset: run.bits,
                bits,
                field,
            });
        }
        run.bits += bits;
        self.known = self.known.advanced(bits.into());
        self.pieces.push(Piece::Run(run));
    }

    /// The pieces.
    pub fn finish(self) -> Vec<Piece<'m>> {
        self.pieces
    }
}
