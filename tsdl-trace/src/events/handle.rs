//! A field's place, looked up once.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Scope};
use tsdl_metadata::plan::member_offsets;

use crate::classes::class::Class;
use crate::classes::info::Context;
use crate::events::event::Event;
use crate::events::value::Value;

/// A field's name, resolved for every event class at once. [`Trace::handle`](crate::Trace::handle) makes one, for [`Event::get`].
#[derive(Clone, Debug)]
pub struct Handle {
    scope: Scope,
    path: Vec<String>,
    context: Arc<Context>,
    /// By the key of each class: `None` if it was not known yet, and then the way to the field if it has it.
    routes: Vec<Option<Option<Vec<Hop>>>>,
}

/// The index of a member, and its offset if that is all that is needed to read it.
type Hop = (usize, Option<u64>);

fn route(mut field: &Field, path: &[String]) -> Option<Vec<Hop>> {
    let hop = |name: &String| {
        let index = field
            .members()
            .iter()
            .position(|member| member.name() == name)?;
        let offset = member_offsets(field).nth(index)?;
        field = &field.members()[index];
        Some((index, offset.filter(|_| !field.reads_outside)))
    };
    path.iter().map(hop).collect()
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
            routes.resize(routes.len().max(class.key() + 1), None);
            routes[class.key()] = Some(class.scope(scope).and_then(|field| route(field, &path)));
        }
        Self {
            scope,
            path,
            context: Arc::clone(context),
            routes,
        }
    }

    /// Whether any class that was known when this was made has the field.
    pub(crate) fn is_in_any_class(&self) -> bool {
        self.routes.iter().flatten().any(Option::is_some)
    }
}

impl Event {
    /// The field that `handle` stands for, if this event has it.
    #[inline(always)]
    pub fn get(&self, handle: &Handle) -> Option<Value<'_>> {
        let is_own = Arc::ptr_eq(&handle.context, &self.trace().context);
        match handle.routes.get(self.class_key()).filter(|_| is_own) {
            Some(Some(hops)) => self.follow(handle.scope, hops.as_ref()?),
            _ => self.find(handle),
        }
    }

    #[cold]
    fn find(&self, handle: &Handle) -> Option<Value<'_>> {
        self.follow(
            handle.scope,
            &route(self.class().scope(handle.scope)?, &handle.path)?,
        )
    }

    #[inline(always)]
    fn follow(&self, scope: Scope, hops: &[Hop]) -> Option<Value<'_>> {
        let (&(index, offset), outer) = hops.split_last()?;
        let mut members = self.scope(scope);
        for &(index, offset) in outer {
            members = members.inner_at(index, offset)?;
        }
        members.member_at(index, offset)
    }
}
