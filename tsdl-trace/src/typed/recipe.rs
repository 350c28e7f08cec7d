//! Where each compiled field takes its value from, and following that for any scope.

use tsdl_metadata::model::{Field, Type, Variant};
use tsdl_runtime::Refusal;

use crate::events::value::{Struct, Value};
use crate::write::Encoder;

/// Where the value of a compiled field comes from.
#[derive(Clone, Debug)]
pub enum Recipe {
    /// The recorded number or text.
    Copy,
    /// Nowhere: the struct lacks the field, and a length or a tag gets its value from its user.
    Zero,
    /// A recipe for each compiled member.
    Struct(Vec<MemberRecipe>),
    /// The recipe for each element.
    Array(Box<Recipe>),
    /// A recipe for each recorded option.
    Variant(Vec<OptionRecipe>),
}

#[derive(Clone, Debug)]
pub struct MemberRecipe {
    /// The index of the recorded member, if one is used.
    pub recorded: Option<usize>,
    pub recipe: Recipe,
}

#[derive(Clone, Debug)]
pub struct OptionRecipe {
    /// The index of the compiled option.
    pub compiled: usize,
    pub recipe: Recipe,
}

/// Encodes the recorded `value` as the field `compiled`.
#[inline(always)]
pub fn follow(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    value: Value,
) -> Result<(), Refusal> {
    match value {
        Value::Struct(_) | Value::Array(_) | Value::Variant(_) | Value::Optional(_) => {
            compound(encoder, compiled, recipe, &value)
        }
        value => encoder.value(compiled, value),
    }
}

#[inline(always)]
fn members(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipes: &[MemberRecipe],
    recorded: &Struct,
) -> Result<(), Refusal> {
    encoder.align(compiled)?;
    let mut reader = recorded.reader();
    for (member, recipe) in compiled.members().iter().zip(recipes) {
        let Some(index) = recipe.recorded else {
            encoder.zero(member)?;
            continue;
        };
        let encoded = reader.member(
            index,
            #[inline(always)]
            |value| follow(encoder, member, &recipe.recipe, value),
        );
        encoded.ok_or(Refusal::Class)??;
    }
    Ok(())
}

#[inline(never)]
fn compound(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    value: &Value,
) -> Result<(), Refusal> {
    match (&compiled.ty, recipe, value) {
        (Type::Struct(_), Recipe::Struct(recipes), Value::Struct(recorded)) => {
            members(encoder, compiled, recipes, recorded)
        }
        (Type::Array(array), Recipe::Array(recipe), Value::Array(recorded)) => {
            if matches!(**recipe, Recipe::Copy) {
                return encoder.elements(compiled, array, *recorded);
            }
            encoder.begin_array(compiled, &array.length, recorded.len())?;
            for element in recorded {
                compound(encoder, &array.element, recipe, &element)?;
            }
            Ok(())
        }
        (Type::Variant(variant), Recipe::Variant(options), Value::Variant(recorded)) => {
            let option = options.get(recorded.index()).ok_or(Refusal::Class)?;
            encoder.select(variant, option.compiled)?;
            let field = &variant.choices[option.compiled].field;
            follow(encoder, field, &option.recipe, recorded.value())
        }
        (Type::Variant(optional), Recipe::Variant(options), Value::Optional(recorded)) => {
            let Some(content) = recorded.value() else {
                return encoder.select(optional, Variant::ABSENT);
            };
            encoder.select(optional, Variant::PRESENT)?;
            let field = &optional.choices[Variant::PRESENT].field;
            follow(encoder, field, &options[Variant::PRESENT].recipe, content)
        }
        (Type::Blob(_), Recipe::Copy, Value::Array(_)) => encoder.rare_value(compiled, *value),
        // Matching only makes recipes for types of one kind.
        _ => Err(Refusal::Class),
    }
}
