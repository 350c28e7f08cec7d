//! Making a handle for a field of an opened input.

use tsdl_metadata::model::{Field, Scope};
use tsdl_metadata::{Report, closest};

use super::trace::Trace;
use crate::events::handle::Handle;
use crate::report::error::{Error, ErrorKind};

impl Trace {
    /// A handle for the field at `path` in `scope`. Dots in the path lead into structs.
    ///
    /// # Errors
    /// If no class has such a field, and no more metadata can come.
    pub fn handle(&self, scope: Scope, path: &str) -> Result<Handle, Error> {
        let classes = self.traces().flat_map(|trace| trace.classes());
        let handle = Handle::new(&self.context, classes, scope, path);
        if self.is_all_declared() && !handle.is_in_any_class() {
            return Err(ErrorKind::Selection(self.describe_absent_field(scope, path)).into());
        }
        Ok(handle)
    }

    fn describe_absent_field(&self, scope: Scope, name: &str) -> Report {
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
