//! The commonest sequences of steps, fused into shapes that can be passed with no branch on an event's class.
//!
//! Events of different classes follow each other at random, so such a branch would often be mispredicted. A shape
//! therefore does the same work for every event, and what an event lacks is described by values that have no effect:
//! a stride of no bits, a probe that reads 0.

mod header;
mod place;
mod scope;

use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::{Load, Step};
use tsdl_runtime::internal::mask;

pub use header::HeaderShape;
pub use place::{Mode, ModeOf, Place};
pub use scope::ScopeShape;

/// Whether the shape of `steps` has to be passed with [`Mode::PADDED`].
pub fn has_padding(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Align(_) => true,
        Step::Select { branches, .. } => branches.iter().any(|branch| has_padding(&branch.steps)),
        // Steps that repeat have no shape, so their padding does not count.
        Step::Repeat(..) => false,
        Step::Skip(_)
        | Step::Run { .. }
        | Step::String
        | Step::WideString(_)
        | Step::Variable { .. }
        | Step::Uuid
        | Step::Elements { .. } => false,
    })
}

/// Padding up to an alignment, and then a constant number of bits.
#[derive(Clone, Copy)]
struct Stride {
    alignment: u32,
    bits: u64,
}

impl Stride {
    const NOTHING: Self = Self {
        alignment: 1,
        bits: 0,
    };

    /// Removes an alignment and then a skip from the start of `steps`, as far as they are there.
    fn take(steps: &mut &[Step]) -> Self {
        let mut stride = Self::NOTHING;
        if let [Step::Align(alignment), rest @ ..] = steps {
            stride.alignment = *alignment;
            *steps = rest;
        }
        if let [Step::Skip(bits), rest @ ..] = steps {
            stride.bits = *bits;
            *steps = rest;
        }
        stride
    }

    #[inline(always)]
    fn pass(self, place: &mut Place<impl Mode>) {
        place.align(self.alignment);
        place.skip(self.bits);
    }
}

/// The way from a tag or a length to the fields that depend on it.
#[derive(Clone, Copy)]
struct Gap {
    /// The bits up to the end of the run that holds the tag or the length.
    run_bits: u64,
    /// What lies between that run and the fields.
    stride: Stride,
}

impl Gap {
    const NOTHING: Self = Self {
        run_bits: 0,
        stride: Stride::NOTHING,
    };

    #[inline(always)]
    fn pass(self, place: &mut Place<impl Mode>) {
        place.skip(self.run_bits);
        self.stride.pass(place);
    }
}

/// Reads an unsigned integer with one load of 8 bytes.
#[derive(Clone, Copy)]
struct Probe {
    /// 64, less the width of the integer.
    spare_bits: u32,
    mask: u64,
}

impl Probe {
    /// The probe for a field that is absent. It always reads 0.
    const ABSENT: Self = Self {
        spare_bits: 0,
        mask: 0,
    };

    /// The probe for `load`, whose run starts at bit `run_phase` of a byte if that is constant.
    ///
    /// `None` if the integer is signed, is not in the byte `order` and its bit order, may reach into a ninth byte, or has to be noted
    /// for users that are far from it.
    fn new(load: &Load, run_phase: Option<u32>, order: ByteOrder) -> Option<Self> {
        let worst_phase = run_phase.map_or(7, |phase| (phase + load.offset) % 8);
        let fits_one_load = worst_phase + load.bits <= 64;
        if !fits_one_load || load.order != order || load.is_reversed || load.signed || load.is_far {
            return None;
        }
        Some(Self {
            spare_bits: 64 - load.bits,
            mask: mask(load.bits),
        })
    }

    fn is_present(self) -> bool {
        self.mask != 0
    }

    /// The integer that lies `offset` bits after `place`. `None` if fewer than 8 bytes are left there.
    #[inline(always)]
    fn read<M: Mode>(self, place: Place<M>, offset: u64) -> Option<u64> {
        let word = place.word_at(offset)?;
        let low_bits = if M::BIG_ENDIAN {
            word >> self.spare_bits
        } else {
            word
        };
        Some(low_bits & self.mask)
    }
}
