//! The prepared text of each event class, of which equal classes of several traces share the most.

use std::rc::Rc;

use tsdl_trace::{Class, Event};

use super::Literal;
use crate::dense_map::DenseMap;

/// The text that names a class and its trace.
pub type Heading = Literal<64>;

/// The text that all events of one class have.
pub struct Prepared<T> {
    pub heading: Heading,
    /// What follows from the class's types alone.
    pub line: Rc<T>,
}

pub struct Lines<T> {
    by_key: DenseMap<Prepared<T>>,
    by_shared_key: DenseMap<Rc<T>>,
}

impl<T> Default for Lines<T> {
    fn default() -> Self {
        Self {
            by_key: DenseMap::default(),
            by_shared_key: DenseMap::default(),
        }
    }
}

impl<T> Lines<T> {
    /// The text for the class of `event`. Its parts are made when they are first needed.
    #[inline(always)]
    pub fn get(
        &mut self,
        event: &Event,
        heading: impl FnOnce(Class) -> Heading,
        line: impl FnOnce(Class) -> T,
    ) -> &Prepared<T> {
        self.by_key.get(event.class_key(), || {
            prepare(event, &mut self.by_shared_key, heading, line)
        })
    }
}

#[cold]
#[inline(never)]
fn prepare<T>(
    event: &Event,
    by_shared_key: &mut DenseMap<Rc<T>>,
    heading: impl FnOnce(Class) -> Heading,
    line: impl FnOnce(Class) -> T,
) -> Prepared<T> {
    let class = event.class();
    let shared = by_shared_key.get(class.shared_key(), || Rc::new(line(class)));
    Prepared {
        heading: heading(class),
        line: Rc::clone(shared),
    }
}
