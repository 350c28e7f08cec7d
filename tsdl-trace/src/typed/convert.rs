//! Encoding a recorded scope again, in the compiled layout.

use std::cell::Cell;

use tsdl_metadata::model::{Field, Scope, Type};
use tsdl_metadata::plan::member_offsets;
use tsdl_runtime::Refusal;
use tsdl_runtime::internal::Output;

use crate::event::Event;
use crate::stream::MAX_WINDOW_BYTES;
use crate::value::{Struct, Value};
use crate::write::Encoder;

/// Where the value of a compiled field comes from.
#[derive(Clone, Debug)]
pub enum Recipe {
    /// The recorded number or text.
    Copy,
    /// Nowhere: the struct lacks the field, and a length or a tag gets its value from its user.
    Zero,
    /// For each compiled member, the index of the recorded one.
    Struct(Vec<(Option<usize>, Recipe)>),
    Array(Box<Recipe>),
    /// For each recorded option, the index of the compiled one.
    Variant(Vec<(usize, Recipe)>),
}

pub struct Conversion {
    compiled: Field,
    recipe: Recipe,
    /// The offset of each recorded member, where that is all that is needed to read it.
    offsets: Vec<Option<u64>>,
    /// The memory of the last event that was dropped.
    spare: Cell<Option<Box<Converted>>>,
}

/// A scope in the compiled layout, and the values that it takes from other scopes.
#[derive(Default)]
pub struct Converted {
    pub bytes: Vec<u8>,
    pub shared: Vec<u64>,
    /// Not if it would be larger than any event may be.
    pub is_whole: bool,
}

/// The memory that a conversion starts with, and the most that it keeps between events.
const BYTES: (usize, usize) = (256, 1 << 16);

impl Conversion {
    pub fn new(compiled: Field, recorded: &Field, recipe: Recipe) -> Self {
        let offsets = recorded
            .members()
            .iter()
            .zip(member_offsets(recorded))
            .map(|(member, offset)| offset.filter(|_| !member.reads_outside));
        Self { compiled, recipe, offsets: offsets.collect(), spare: Cell::new(None) }
    }

    #[inline(never)]
    pub fn run(&self, event: &Event, scope: Scope) -> Box<Converted> {
        let (mut converted, recorded) = (self.spare.take().unwrap_or_default(), event.scope(scope));
        loop {
            let mut out = Output::<false>::new(&mut converted.bytes, 0, 0);
            let mut encoder = Encoder::new(&mut out);
            let result = members(&mut encoder, &self.compiled, &self.recipe, &recorded, &self.offsets);
            converted.is_whole = result.is_ok();
            if self.compiled.reads_outside {
                converted.shared = encoder.into_shared();
            }
            let larger = BYTES.0.max(4 * converted.bytes.len());
            if !matches!(result, Err(Refusal::TooLarge)) || larger > MAX_WINDOW_BYTES {
                return converted;
            }
            converted.bytes.resize(larger, 0);
        }
    }

    #[inline]
    pub fn take_back(&self, converted: Box<Converted>) {
        self.spare.set((converted.bytes.len() <= BYTES.1).then_some(converted));
    }
}

#[inline(always)]
fn members(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    recorded: &Struct,
    offsets: &[Option<u64>],
) -> Result<(), Refusal> {
    let Recipe::Struct(recipes) = recipe else { return Err(Refusal::Class) };
    encoder.align(compiled)?;
    let mut reader = recorded.reader(offsets);
    for (member, (index, recipe)) in compiled.members().iter().zip(recipes) {
        match index {
            Some(index) => reader
                .member(
                    *index,
                    #[inline(always)]
                    |value| field(encoder, member, recipe, value),
                )
                .ok_or(Refusal::Class)??,
            None => encoder.zero(member)?,
        }
    }
    Ok(())
}

#[inline(always)]
fn field(encoder: &mut Encoder<false>, compiled: &Field, recipe: &Recipe, value: Value) -> Result<(), Refusal> {
    match value {
        Value::Struct(_) | Value::Array(_) | Value::Variant(_) => compound(encoder, compiled, recipe, &value),
        value => encoder.value(compiled, value),
    }
}

#[inline(never)]
fn compound(encoder: &mut Encoder<false>, compiled: &Field, recipe: &Recipe, value: &Value) -> Result<(), Refusal> {
    match (&compiled.ty, recipe, value) {
        (_, Recipe::Struct(_), Value::Struct(recorded)) => members(encoder, compiled, recipe, recorded, &[]),
        (Type::Array(_), Recipe::Array(recipe), _) if matches!(**recipe, Recipe::Copy) => {
            encoder.other(compiled, *value)
        }
        (Type::Array(array), Recipe::Array(recipe), Value::Array(recorded)) => {
            encoder.begin_array(compiled, &array.length, recorded.len())?;
            recorded.iter().try_for_each(|element| compound(encoder, &array.element, recipe, &element))
        }
        (Type::Variant(variant), Recipe::Variant(options), Value::Variant(recorded)) => {
            let (index, recipe) = options.get(recorded.index()).ok_or(Refusal::Class)?;
            encoder.select(variant, *index)?;
            field(encoder, &variant.choices[*index].field, recipe, recorded.value())
        }
        _ => Err(Refusal::Class),
    }
}
