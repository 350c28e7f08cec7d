//! Handles that many classes use. Each is resolved for all classes, and so must be made only once.

use std::rc::Rc;

use foldhash::HashMap;
use tsdl_trace::model::Scope;
use tsdl_trace::{Handle, Trace};

pub struct Handles<'t> {
    trace: &'t Trace,
    made: HashMap<(Scope, String), Option<Rc<Handle>>>,
}

impl<'t> Handles<'t> {
    pub fn new(trace: &'t Trace) -> Self {
        Self {
            trace,
            made: HashMap::default(),
        }
    }

    pub fn get(&mut self, scope: Scope, name: &str) -> Option<Rc<Handle>> {
        self.made
            .entry((scope, name.to_owned()))
            .or_insert_with(|| self.trace.handle(scope, name).ok().map(Rc::new))
            .clone()
    }
}
