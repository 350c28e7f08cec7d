//! How to read the events of one recorded class as compiled structs.

use std::rc::Rc;

use tsdl_metadata::model::Scope;

use super::convert::{Conversion, Conversions};

/// Stands for no compiled class: the generated decoders give `Other` or `None` for it.
pub const UNBOUND: u32 = u32::MAX;

/// One of the scopes that have generated structs. As a number, it is the scope's index among conversions.
#[derive(Clone, Copy)]
pub enum TypedScope {
    CommonContext,
    SpecificContext,
    Payload,
}

impl From<TypedScope> for Scope {
    #[inline(always)]
    fn from(scope: TypedScope) -> Self {
        match scope {
            TypedScope::CommonContext => Self::CommonContext,
            TypedScope::SpecificContext => Self::SpecificContext,
            TypedScope::Payload => Self::Payload,
        }
    }
}

/// A recorded scope that can be read as a compiled one.
#[derive(Clone)]
pub struct BoundScope {
    /// The index of the compiled event class or, for a common context, stream class.
    pub class: u32,
    pub conversion: Option<Rc<Conversion>>,
}

/// The bit of `Binding::classes` that says that the specific context is unbound.
const NO_SPECIFIC_CONTEXT: u64 = 1 << 32;

/// The first bit of the stream class in `Binding::classes`.
const STREAM_CLASS_SHIFT: u32 = 33;

#[derive(Clone)]
pub struct Binding {
    /// The compiled event class in the low 32 bits, then [`NO_SPECIFIC_CONTEXT`], then the compiled stream class. As one
    /// word, they stay in a register while an event is moved.
    classes: u64,
    /// The conversions, unless every scope has the compiled layout. Events then count no reference.
    pub conversions: Option<Rc<Conversions>>,
}

impl Binding {
    pub fn new(
        common_context: Option<BoundScope>,
        specific_context: Option<BoundScope>,
        payload: Option<BoundScope>,
    ) -> Self {
        let class = |scope: &Option<BoundScope>| {
            u64::from(scope.as_ref().map_or(UNBOUND, |scope| scope.class))
        };
        let mut classes = (class(&common_context) << STREAM_CLASS_SHIFT) | class(&payload);
        if specific_context.is_none() {
            classes |= NO_SPECIFIC_CONTEXT;
        }
        let conversions =
            [common_context, specific_context, payload].map(|scope| scope?.conversion);
        let needs_conversion = conversions.iter().any(Option::is_some);
        Self {
            classes,
            conversions: needs_conversion.then(|| Rc::new(Conversions::new(conversions))),
        }
    }

    /// The index of the compiled stream class or event class that decodes `scope`, or [`UNBOUND`].
    #[inline(always)]
    pub fn class(&self, scope: TypedScope) -> u32 {
        match scope {
            // A signed shift restores the top bit of `UNBOUND`.
            TypedScope::CommonContext => (self.classes.cast_signed() >> STREAM_CLASS_SHIFT) as u32,
            TypedScope::SpecificContext if self.classes & NO_SPECIFIC_CONTEXT != 0 => UNBOUND,
            TypedScope::SpecificContext | TypedScope::Payload => self.classes as u32,
        }
    }
}

impl Default for Binding {
    fn default() -> Self {
        Self::new(None, None, None)
    }
}
