//! The steps that frame a scope: they find its end, and look only at lengths, tags and fields with a role.

use std::ops::Deref;

use super::{Access, KnownAlignment, Piece, Run, cut, spacing};
use crate::model::{
    Array, ByteOrder, Encoding, Field, Length, RangeIndex, Role, Slot, Type, ValueRange, ValueSet,
};

/// One step of framing. Names play no part, so scopes with equal layouts have equal steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Move to a multiple of so many bits.
    Align(u32),
    /// Move so many bits on.
    Skip(u64),
    /// Load some integers of a run, and move past it.
    Run {
        /// Where it starts within its first byte, if that is constant.
        phase: Option<u32>,
        /// Its size.
        bits: u32,
        /// The integers.
        loads: Vec<Load>,
    },
    /// Move past a NUL.
    String,
    /// Move past a code unit of this encoding that is zero.
    WideString(Encoding),
    /// Move past a variable-length integer.
    Variable {
        /// Whether it is signed.
        signed: bool,
        /// What framing does with its value. Their offsets, widths and orders do not apply.
        loads: Vec<Load>,
    },
    /// Check the trace's UUID.
    Uuid,
    /// Move past the elements of a sequence, none of which has to be looked at.
    Elements {
        /// How many.
        count: Slot,
        /// The bits from one to the next.
        stride: u64,
        /// The bits of one.
        size: u64,
    },
    /// Take the steps of an element, so many times.
    Repeat(Count, Vec<Step>),
    /// Take the steps of the first branch that has the value of the tag.
    Select {
        /// Where the tag is kept.
        tag: Slot,
        /// Whether an earlier step may have left the tag unset, which is a fault.
        may_be_unset: bool,
        /// The options.
        branches: Branches,
        /// The slots that a branch may fill for later steps. If it does not, they are unset.
        exported: Vec<Slot>,
    },
}

/// How often to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    /// So many times.
    Fixed(u64),
    /// As the slot says.
    Slot(Slot),
}

impl From<&Length> for Count {
    #[inline]
    fn from(length: &Length) -> Self {
        match length {
            Length::Fixed(count) => Self::Fixed(*count),
            Length::Field(reference) => Self::Slot(reference.slot),
        }
    }
}

/// The options of a variant, in their order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branches {
    list: Vec<Branch>,
    index: RangeIndex,
}

impl Branches {
    /// The first that `tag` selects. Its sign is extended to 64 bits.
    #[inline]
    pub fn select(&self, tag: u64) -> Option<&Branch> {
        self.list.get(self.index.first_holder(&self.list, tag)?)
    }
}

impl Deref for Branches {
    type Target = [Branch];

    fn deref(&self) -> &[Branch] {
        &self.list
    }
}

/// An option of a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    /// The tag's values that select it.
    pub ranges: Vec<ValueRange>,
    /// What frames it.
    pub steps: Vec<Step>,
}

impl ValueSet for Branch {
    #[inline]
    fn ranges(&self) -> &[ValueRange] {
        &self.ranges
    }
}

/// An integer that framing needs. One with several roles is loaded once for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Load {
    /// Bits from the start of its run.
    pub offset: u32,
    /// Its width.
    pub bits: u32,
    /// Its byte order.
    pub order: ByteOrder,
    /// Whether its bits lie in the opposite order.
    pub is_reversed: bool,
    /// Whether its sign is extended in slots.
    pub signed: bool,
    /// What it means to the format.
    pub role: Option<Role>,
    /// Where to keep it.
    pub slots: Vec<Slot>,
    /// Whether it has users, and is not [near](Access::Near) them.
    pub is_far: bool,
}

/// The steps that frame a scope, if there is one and it comes at `start`.
pub fn steps(scope: Option<&Field>, start: KnownAlignment) -> Vec<Step> {
    scope
        .map(|field| steps_of(field, start))
        .unwrap_or_default()
}

fn steps_of(field: &Field, start: KnownAlignment) -> Vec<Step> {
    let mut steps = Vec::new();
    for piece in cut(field, start) {
        let step = match piece {
            Piece::Align(alignment) => Step::Align(alignment),
            Piece::Run(run) => run_step(&run),
            Piece::Single(field, start) => single_step(field, start),
        };
        match (steps.last_mut(), step) {
            (_, Step::Skip(0)) => {}
            (Some(Step::Skip(earlier)), Step::Skip(bits)) => *earlier += bits,
            (_, step) => steps.push(step),
        }
    }
    steps
}

fn run_step(run: &Run) -> Step {
    let loads: Vec<Load> = run
        .leaves
        .iter()
        .flat_map(|leaf| loads(leaf.field, leaf.offset))
        .collect();
    if loads.is_empty() {
        return Step::Skip(run.bits.into());
    }
    Step::Run {
        phase: run.phase,
        bits: run.bits,
        loads,
    }
}

/// The loads for `field`, which lies at `offset` in its run. There is none unless framing needs its value.
fn loads(field: &Field, offset: u32) -> Vec<Load> {
    let is_needed = field.has_meaning() || field.users > 0;
    let Some(integer) = field.integer().filter(|_| is_needed) else {
        return Vec::new();
    };
    let for_role = |role| Load {
        offset,
        bits: integer.bits,
        order: integer.order,
        is_reversed: field.is_reversed(),
        signed: integer.signed,
        role,
        slots: Vec::new(),
        is_far: false,
    };
    let mut loads = vec![Load {
        slots: field.slots().collect(),
        is_far: field.users > 0 && field.access != Access::Near,
        ..for_role(field.role.filter(|_| field.has_meaning()))
    }];
    loads.extend(field.further_roles.iter().map(Some).map(for_role));
    loads
}

/// The step for a field that is in no run.
fn single_step(field: &Field, start: KnownAlignment) -> Step {
    if field.role == Some(Role::Uuid) {
        return Step::Uuid;
    }
    if let Some(size) = field.size
        && field.is_data()
    {
        return Step::Skip(size);
    }
    if let Some(integer) = field.variable_integer() {
        return Step::Variable {
            signed: integer.signed,
            loads: loads(field, 0),
        };
    }
    match &field.ty {
        Type::String => Step::String,
        Type::Text(length) => bytes_step(length),
        Type::Blob(blob) => bytes_step(&blob.length),
        Type::WideText(text) => match &text.length {
            Some(length) => bytes_step(length),
            None => Step::WideString(text.encoding),
        },
        Type::Array(array) => array_step(array, start),
        Type::Variant(variant) => {
            let branches = variant.choices.iter().map(|choice| Branch {
                ranges: choice.ranges.clone(),
                steps: steps_of(&choice.field, start),
            });
            Step::Select {
                tag: variant.tag.slot,
                may_be_unset: variant.tag.may_be_absent,
                branches: Branches {
                    list: branches.collect(),
                    index: RangeIndex::default(),
                },
                exported: variant.exported_slots.clone(),
            }
        }
        // These have a size and no role here, and a struct is never one piece.
        Type::Integer(_)
        | Type::Enumeration(_)
        | Type::Boolean(_)
        | Type::BitMap(_)
        | Type::Float(_)
        | Type::Struct(_) => Step::Skip(field.size.unwrap_or(0)),
    }
}

fn bytes_step(length: &Length) -> Step {
    match length {
        Length::Fixed(len) => Step::Skip(len * 8),
        Length::Field(length) => Step::Elements {
            count: length.slot,
            stride: 8,
            size: 8,
        },
    }
}

fn array_step(array: &Array, start: KnownAlignment) -> Step {
    let count = Count::from(&array.length);
    if let Count::Slot(count) = count
        && let Some((stride, size)) = spacing(&array.element)
        && array.element.is_data()
    {
        return Step::Elements {
            count,
            stride,
            size,
        };
    }
    let element_start = start.between_elements(&array.element);
    Step::Repeat(count, steps_of(&array.element, element_start))
}
