//! Encoding a recorded scope again, in the compiled layout, and the memory that takes.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use tsdl_metadata::model::{Field, Scope};
use tsdl_runtime::Refusal;
use tsdl_runtime::internal::Output;

use super::moves::Moves;
use super::recipe::{self, MemberRecipe, Recipe};
use crate::events::event::Event;
use crate::events::value::{Struct, Value};
use crate::stream::MAX_WINDOW_BYTES;
use crate::write::{Encoder, Purpose};

/// The memory that a conversion starts with.
const FIRST_BYTES: usize = 256;

/// The most memory that a conversion keeps between events.
const MAX_KEPT_BYTES: usize = 1 << 16;

/// How to encode one recorded scope as a compiled one.
pub struct Conversion {
    compiled: Field,
    recipe: Recipe,
    /// A faster way to follow the recipe, if both scopes are flat.
    moves: Option<Moves>,
    /// The shared slots, from the lowest on, that tell the decoder of the optional members which the recording lacks.
    pub absence_slots: Vec<usize>,
}

/// A scope in the compiled layout, and the values that it takes from other scopes.
#[derive(Default)]
pub struct Converted {
    pub bytes: Vec<u8>,
    pub shared: Vec<u64>,
    /// Whether the conversion succeeded. It fails if the scope would be larger than any event may be.
    pub is_whole: bool,
}

impl Conversion {
    pub fn new(compiled: &Field, recorded: &Field, members: Vec<MemberRecipe>) -> Self {
        Self {
            moves: Moves::new(compiled, recorded, &members),
            compiled: compiled.clone(),
            recipe: Recipe::Struct(members),
            absence_slots: Vec::new(),
        }
    }

    /// Converts `scope` of `event`, with more memory each time that it does not fit.
    #[inline(always)]
    pub fn run(&self, event: &Event, scope: Scope, converted: &mut Converted) {
        loop {
            let result = match &self.moves {
                Some(moves) => moves.run(
                    event.cursor(scope),
                    &mut Output::new(&mut converted.bytes, 0, 0),
                ),
                None => self.follow_recipe(event.scope(scope), converted),
            };
            converted.is_whole = result.is_ok();
            let larger = FIRST_BYTES.max(4 * converted.bytes.len());
            if !matches!(result, Err(Refusal::TooLarge)) || larger > MAX_WINDOW_BYTES {
                break;
            }
            converted.bytes.resize(larger, 0);
        }
        for &slot in &self.absence_slots {
            if converted.shared.len() <= slot {
                converted.shared.resize(slot + 1, 0);
            }
            converted.shared[slot] = 1;
        }
    }

    #[inline(never)]
    fn follow_recipe(&self, recorded: Struct, converted: &mut Converted) -> Result<(), Refusal> {
        let mut out = Output::new(&mut converted.bytes, 0, 0);
        let mut encoder = Encoder::new(&mut out, Purpose::Binding, &[]);
        let result = recipe::follow(
            &mut encoder,
            &self.compiled,
            &self.recipe,
            Value::Struct(recorded),
        );
        encoder.shared().clone_into(&mut converted.shared);
        result
    }
}

/// How to convert those of a class's three scopes that have another layout.
pub struct Conversions {
    pub scopes: [Option<Rc<Conversion>>; 3],
    /// The memory of the last event that was dropped.
    spare: Cell<Option<Box<ConvertedScopes>>>,
}

impl Conversions {
    pub fn new(scopes: [Option<Rc<Conversion>>; 3]) -> Self {
        Self {
            scopes,
            spare: Cell::new(None),
        }
    }

    /// Memory for the scopes of one event.
    #[inline]
    pub fn take_memory(&self) -> Box<ConvertedScopes> {
        self.spare.take().unwrap_or_default()
    }

    /// Keeps the memory of an event that is dropped, for the next.
    #[inline(never)]
    pub fn give_back(self: Rc<Self>, scopes: Option<Box<ConvertedScopes>>) {
        let Some(mut scopes) = scopes else { return };
        for LazyScope { done, spare } in &mut scopes.0 {
            if let Some(converted) = done.take()
                && converted.bytes.len() <= MAX_KEPT_BYTES
            {
                spare.set(Some(converted));
            }
        }
        self.spare.set(Some(scopes));
    }
}

/// The scopes of one event, each of which is converted when it is first asked for.
#[derive(Default)]
pub struct ConvertedScopes([LazyScope; 3]);

#[derive(Default)]
struct LazyScope {
    done: OnceCell<Box<Converted>>,
    /// The memory of an earlier event's scope, to convert into.
    spare: Cell<Option<Box<Converted>>>,
}

impl ConvertedScopes {
    /// The scope at `index`. The first call has `convert` make it.
    #[inline(always)]
    pub fn get(&self, index: usize, convert: impl FnOnce(&mut Converted)) -> &Converted {
        let LazyScope { done, spare } = &self.0[index];
        // `get_or_init` treats making the value as cold, and here it happens for nearly every event.
        done.get().unwrap_or_else(|| {
            let mut fresh = spare.take().unwrap_or_default();
            convert(&mut fresh);
            done.get_or_init(|| fresh)
        })
    }
}
