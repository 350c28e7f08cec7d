//! Looks a field's name up once for each event class, so that reading it from an event compares no text.

use std::sync::Arc;

use tsdl_metadata::model::Scope;
use tsdl_metadata::plan::member_offsets;

use crate::classes::class::Class;
use crate::classes::context::Context;
use crate::events::event::Event;
use crate::events::value::Value;

/// A field's name, resolved for every event class at once.
///
/// [`Trace::handle`](crate::Trace::handle) makes one, for [`Event::get`].
#[derive(Clone, Debug)]
pub struct Handle {
    scope: Scope,
    /// The parts of the name, between its dots.
    path: Vec<String>,
    /// The input that the handle was made for. The classes of another input have the same keys.
    context: Arc<Context>,
    /// The key of the class that has the first of the `routes`.
    first_key: usize,
    /// The route in each class, in the order of their keys.
    routes: Vec<Route>,
}

/// The way to a handle's field in the events of one class.
#[derive(Clone, Debug)]
enum Route {
    /// The class was not known when the handle was made.
    Unknown,
    /// The class has no such field.
    Absent,
    /// The field is reached by one hop for each part of its name.
    Found(Vec<Hop>),
}

/// The way from a struct to one of its members.
#[derive(Clone, Copy, Debug)]
struct Hop {
    /// The index of the member.
    index: usize,
    /// The offset of the member in bits, if that is constant and all that is needed to read it.
    offset: Option<u64>,
}

/// The hops to the field at `path` in one `scope` of `class`, if there is such a field.
fn find_hops(class: Class, scope: Scope, path: &[String]) -> Option<Vec<Hop>> {
    let mut field = class.scope(scope)?;
    let mut hops = Vec::new();
    for name in path {
        let members = field.members();
        let index = members.iter().position(|member| member.name() == name)?;
        let offset = member_offsets(field).nth(index)?;
        field = &members[index];
        hops.push(Hop {
            index,
            offset: if field.reads_outside { None } else { offset },
        });
    }
    Some(hops)
}

impl Handle {
    /// Resolves `name` in each of `classes`, which belong to the input with this `context`.
    pub(crate) fn new<'a>(
        context: &Arc<Context>,
        classes: impl Iterator<Item = Class<'a>>,
        scope: Scope,
        name: &str,
    ) -> Self {
        let path: Vec<String> = name.split('.').map(str::to_owned).collect();
        let mut routes = Vec::new();
        for class in classes {
            let key = class.key();
            if routes.len() <= key {
                routes.resize(key + 1, Route::Unknown);
            }
            routes[key] = find_hops(class, scope, &path).map_or(Route::Absent, Route::Found);
        }
        Self {
            scope,
            path,
            context: Arc::clone(context),
            first_key: 0,
            routes,
        }
    }

    /// Whether any class that was known when the handle was made has the field.
    pub(crate) fn is_in_any_class(&self) -> bool {
        self.routes
            .iter()
            .any(|route| matches!(route, Route::Found(_)))
    }
}

impl Class<'_> {
    /// A handle for the field at `path` in `scope`, if the class has it. It is fast for the events of this class alone.
    pub fn handle(self, scope: Scope, path: &str) -> Option<Handle> {
        let path: Vec<String> = path.split('.').map(str::to_owned).collect();
        let hops = find_hops(self, scope, &path)?;
        Some(Handle {
            scope,
            path,
            context: Arc::clone(&self.trace().context),
            first_key: self.key(),
            routes: vec![Route::Found(hops)],
        })
    }
}

impl Event {
    /// The field that `handle` stands for, if this event has it.
    #[inline(always)]
    pub fn get(&self, handle: &Handle) -> Option<Value<'_>> {
        let is_same_input = Arc::ptr_eq(&handle.context, &self.trace().context);
        let place = self.class_key().wrapping_sub(handle.first_key);
        match handle.routes.get(place) {
            Some(Route::Found(hops)) if is_same_input => self.follow(handle.scope, hops),
            Some(Route::Absent) if is_same_input => None,
            _ => self.get_by_name(handle),
        }
    }

    /// [`Self::get`] for an event whose class the handle does not know.
    #[cold]
    fn get_by_name(&self, handle: &Handle) -> Option<Value<'_>> {
        let hops = find_hops(self.class(), handle.scope, &handle.path)?;
        self.follow(handle.scope, &hops)
    }

    #[inline(always)]
    fn follow(&self, scope: Scope, hops: &[Hop]) -> Option<Value<'_>> {
        let (last, outer) = hops.split_last()?;
        let mut members = self.scope(scope);
        for hop in outer {
            members = members.inner_at(hop.index, hop.offset)?;
        }
        members.member_at(last.index, last.offset)
    }
}
