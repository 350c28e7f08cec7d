//! Encoding a recorded scope again, in the compiled layout.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use tsdl_metadata::model::{Field, Type};
use tsdl_runtime::Refusal;
use tsdl_runtime::internal::Output;

use super::moves::Moves;
use crate::events::value::{Struct, Value};
use crate::stream::MAX_WINDOW_BYTES;
use crate::write::{Encoder, Purpose};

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
    /// The same, faster.
    moves: Option<Moves>,
}

/// How to convert those of a class's three scopes that have another layout.
pub struct Conversions {
    pub scopes: [Option<Rc<Conversion>>; 3],
    /// The memory of the last event that was dropped.
    spare: Cell<Option<Box<Store>>>,
}

/// The converted scopes of one event.
#[derive(Default)]
pub struct Store([Kept; 3]);

#[derive(Default)]
struct Kept {
    done: OnceCell<Box<Converted>>,
    /// Memory for that.
    spare: Cell<Option<Box<Converted>>>,
}

impl Conversions {
    pub fn new(scopes: [Option<Rc<Conversion>>; 3]) -> Self {
        Self {
            scopes,
            spare: Cell::new(None),
        }
    }

    #[inline]
    pub fn take_store(&self) -> Box<Store> {
        self.spare.take().unwrap_or_default()
    }

    #[inline(never)]
    pub fn take_back(self: Rc<Self>, store: Option<Box<Store>>) {
        let Some(mut store) = store else { return };
        for Kept { done, spare } in &mut store.0 {
            done.take()
                .filter(|done| done.bytes.len() <= BYTES.1)
                .into_iter()
                .for_each(|done| spare.set(Some(done)));
        }
        self.spare.set(Some(store));
    }
}

impl Store {
    /// The scope at `place`, which `convert` is asked for the first time.
    #[inline(always)]
    pub fn get(&self, place: usize, convert: impl FnOnce(&mut Converted)) -> &Converted {
        let Kept { done, spare } = &self.0[place];
        done.get().unwrap_or_else(|| {
            let mut fresh = spare.take().unwrap_or_default();
            convert(&mut fresh);
            done.get_or_init(|| fresh)
        })
    }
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
        let moves = if let Recipe::Struct(recipes) = &recipe {
            Moves::new(&compiled, recorded, recipes)
        } else {
            None
        };
        Self {
            compiled,
            recipe,
            moves,
        }
    }

    #[inline(never)]
    fn follow_recipe(
        &self,
        recorded: Struct,
        out: &mut Output<false>,
        shared: &mut Vec<u64>,
    ) -> Result<(), Refusal> {
        let mut encoder = Encoder::new(out, Purpose::Binding, &[]);
        let result = field(
            &mut encoder,
            &self.compiled,
            &self.recipe,
            Value::Struct(recorded),
        );
        *shared = encoder.into_shared();
        result
    }

    #[inline(never)]
    pub fn run(&self, recorded: Struct, converted: &mut Converted) {
        loop {
            let result = match &self.moves {
                Some(moves) => moves.run(
                    recorded.start(),
                    &mut Output::new(&mut converted.bytes, 0, 0),
                ),
                None => self.follow_recipe(
                    recorded,
                    &mut Output::new(&mut converted.bytes, 0, 0),
                    &mut converted.shared,
                ),
            };
            converted.is_whole = result.is_ok();
            let larger = BYTES.0.max(4 * converted.bytes.len());
            if !matches!(result, Err(Refusal::TooLarge)) || larger > MAX_WINDOW_BYTES {
                return;
            }
            converted.bytes.resize(larger, 0);
        }
    }
}

#[inline(always)]
fn members(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    recorded: &Struct,
) -> Result<(), Refusal> {
    let Recipe::Struct(recipes) = recipe else {
        return Err(Refusal::Class);
    };
    encoder.align(compiled)?;
    let mut reader = recorded.reader();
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
fn field(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    value: Value,
) -> Result<(), Refusal> {
    match value {
        Value::Struct(_) | Value::Array(_) | Value::Variant(_) => {
            compound(encoder, compiled, recipe, &value)
        }
        value => encoder.value(compiled, value),
    }
}

#[inline(never)]
fn compound(
    encoder: &mut Encoder<false>,
    compiled: &Field,
    recipe: &Recipe,
    value: &Value,
) -> Result<(), Refusal> {
    match (&compiled.ty, recipe, value) {
        (_, Recipe::Struct(_), Value::Struct(recorded)) => {
            members(encoder, compiled, recipe, recorded)
        }
        (Type::Array(array), Recipe::Array(recipe), Value::Array(recorded))
            if matches!(**recipe, Recipe::Copy) =>
        {
            encoder.elements(compiled, array, *recorded)
        }
        (Type::Array(array), Recipe::Array(recipe), Value::Array(recorded)) => {
            encoder.begin_array(compiled, &array.length, recorded.len())?;
            recorded
                .iter()
                .try_for_each(|element| compound(encoder, &array.element, recipe, &element))
        }
        (Type::Variant(variant), Recipe::Variant(options), Value::Variant(recorded)) => {
            let (index, recipe) = options.get(recorded.index()).ok_or(Refusal::Class)?;
            encoder.select(variant, *index)?;
            field(
                encoder,
                &variant.choices[*index].field,
                recipe,
                recorded.value(),
            )
        }
        _ => Err(Refusal::Class),
    }
}
