//! A field's place, looked up once.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Scope};
use tsdl_metadata::plan::member_offsets;
use tsdl_metadata::{Report, closest};

use crate::error::{Error, ErrorKind};
use crate::event::Event;
use crate::info::Context;
use crate::trace::Trace;
use crate::value::Value;

/// A field's name, resolved for every event class at once. [`Trace::handle`] makes one, for [`Event::get`].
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

impl Trace {
    /// A handle for the field at `path` in `scope`. Dots in the path lead into structs.
    ///
    /// # Errors
    /// If no class has such a field, and no more metadata can come.
    pub fn handle(&self, scope: Scope, path: &str) -> Result<Handle, Error> {
        let (name, path, mut routes) = (
            path,
            path.split('.').map(str::to_owned).collect::<Vec<_>>(),
            Vec::new(),
        );
        for class in self.traces().flat_map(|trace| trace.classes()) {
            routes.resize(routes.len().max(class.key() + 1), None);
            routes[class.key()] = Some(class.scope(scope).and_then(|field| route(field, &path)));
        }
        if self.is_all_declared() && routes.iter().flatten().all(Option::is_none) {
            return Err(ErrorKind::Selection(self.no_field(scope, name)).into());
        }
        Ok(Handle {
            scope,
            path,
            context: Arc::clone(&self.context),
            routes,
        })
    }

    fn no_field(&self, scope: Scope, name: &str) -> Report {
        let scopes = self
            .traces()
            .flat_map(|trace| trace.classes())
            .filter_map(|class| class.scope(scope));
        let help = match closest(name, scopes.flat_map(Field::members).map(Field::name)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => {
                "check the scope: `tsdl print --format json` shows the fields of each".to_owned()
            }
        };
        Report::error(
            format!("no event has the field `{name}` in `Scope::{scope:?}`"),
            help,
        )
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
