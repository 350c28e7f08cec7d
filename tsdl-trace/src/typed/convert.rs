//! Encoding a recorded scope again, in the compiled layout.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Length, Type};
use tsdl_metadata::plan::member_offsets;
use tsdl_runtime::Refusal;
use tsdl_runtime::internal::Output;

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

#[derive(Clone, Debug)]
pub struct Conversion {
    compiled: Arc<Field>,
    recipe: Recipe,
    /// The offset of each recorded member, where that is all that is needed to read it.
    offsets: Vec<Option<u64>>,
}

/// A scope in the compiled layout, and the values that it takes from other scopes.
#[derive(Clone, Debug, Default)]
pub struct Converted {
    pub bytes: Vec<u8>,
    pub shared: Vec<u64>,
}

impl Conversion {
    pub fn new(compiled: Arc<Field>, recorded: &Field, recipe: Recipe) -> Self {
        let offsets = recorded
            .members()
            .iter()
            .zip(member_offsets(recorded))
            .map(|(member, offset)| offset.filter(|_| !member.reads_outside));
        Self { compiled, recipe, offsets: offsets.collect() }
    }

    /// `None` if it would be larger than any event may be.
    pub fn run(&self, recorded: &Struct) -> Option<Converted> {
        let mut capacity = self.compiled.size.map_or(256, |bits| bits.div_ceil(8) as usize + 8);
        while capacity <= crate::stream::MAX_WINDOW_BYTES {
            let mut bytes = vec![0; capacity];
            let mut out = Output::<false>::new(&mut bytes, 0, 0);
            let mut encoder = Encoder::new(&mut out);
            match members(&mut encoder, &self.compiled, &self.recipe, recorded, &self.offsets) {
                Ok(()) => return Some(Converted { shared: encoder.into_shared(), bytes }),
                Err(Refusal::TooLarge) => capacity *= 4,
                Err(_) => break,
            }
        }
        None
    }
}

#[inline]
fn members(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    recorded: &Struct,
    offsets: &[Option<u64>],
) -> Result<(), Refusal> {
    let Recipe::Struct(recipes) = recipe else { return Err(Refusal::Class) };
    encoder.align(compiled)?;
    // Members are mostly in the same order, so one walk serves until a member lies behind it.
    let (mut walk, mut passed) = (recorded.iter(), 0);
    for (member, (index, recipe)) in compiled.members().iter().zip(recipes) {
        let Some(index) = *index else {
            encoder.zero(member)?;
            continue;
        };
        let value = match offsets.get(index).copied().flatten() {
            offset @ Some(_) => recorded.member_at(index, offset),
            None if index < passed => recorded.member_at(index, None),
            None => walk.nth(index - std::mem::replace(&mut passed, index + 1)).map(|(_, value)| value),
        };
        field(encoder, member, recipe, &value.ok_or(Refusal::Class)?)?;
    }
    Ok(())
}

#[inline]
fn field(encoder: &mut Encoder<false>, compiled: &Field, recipe: &Recipe, value: &Value) -> Result<(), Refusal> {
    if let Recipe::Copy = recipe { encoder.plain(compiled, value) } else { compound(encoder, compiled, recipe, value) }
}

fn compound(encoder: &mut Encoder<false>, compiled: &Field, recipe: &Recipe, value: &Value) -> Result<(), Refusal> {
    match (&compiled.ty, recipe, value) {
        (_, Recipe::Struct(_), Value::Struct(recorded)) => members(encoder, compiled, recipe, recorded, &[]),
        (Type::Array(array), Recipe::Array(recipe), Value::Array(recorded)) => {
            encoder.align(compiled)?;
            if let Length::Field(length) = &array.length {
                encoder.settle(length.slot, recorded.len() as u64)?;
            }
            recorded.iter().try_for_each(|element| field(encoder, &array.element, recipe, &element))
        }
        (Type::Variant(variant), Recipe::Variant(options), Value::Variant(recorded)) => {
            let (index, recipe) = options.get(recorded.index()).ok_or(Refusal::Class)?;
            encoder.select(variant, *index)?;
            field(encoder, &variant.choices[*index].field, recipe, &recorded.value())
        }
        _ => Err(Refusal::Class),
    }
}
