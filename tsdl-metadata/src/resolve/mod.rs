//! From declarations to the model.
//!
//! Each scope's type is expanded into fields of its own, and lengths and tags are found on the way. Then the clocks are
//! linked to the events that they name, and special fields get their roles.

mod bit_fields;
mod byte_orders;
mod classes;
mod clocks;
mod instantiate;
mod locations;
mod references;
mod roles;
mod schema_id;
mod shapes;
mod standard_names;
#[cfg(test)]
mod tests;
mod variants;
mod versions;

use std::collections::HashSet;

pub(crate) use bit_fields::is_padding_name;
pub(crate) use references::missing_field;
pub(crate) use shapes::{check_range, too_deep, too_many_members};

use crate::declarations::Declarations;
use crate::diagnostic::{Diagnostics, Span};
use crate::model::Metadata;
use crate::plan;
use crate::report::{Report, SourceText};

impl Declarations {
    /// Checks the declarations, and gives their model.
    ///
    /// # Errors
    /// Everything that is wrong with them, such as a length that names no field or two events with one id.
    pub fn resolve(&self) -> Result<Metadata, Report> {
        let mut diagnostics = Diagnostics::default();
        shapes::check(self, &mut diagnostics);
        if diagnostics.errors == 0 {
            let resolved = resolve(self, &mut diagnostics);
            diagnostics.take(versions::check(&resolved.metadata));
            if diagnostics.errors == 0 {
                return Ok(resolved.metadata);
            }
        }
        Err(Report::new(&SourceText::default(), diagnostics))
    }
}

pub(crate) struct Resolved {
    /// The model. It is only sound if no error was reported.
    pub metadata: Metadata,
    /// The places of the paths that some use of their type has followed.
    pub followed_paths: HashSet<Span>,
}

/// Resolves declarations whose types have valid shapes, as a parser has checked them or [`shapes::check`] has.
pub(crate) fn resolve(declarations: &Declarations, diagnostics: &mut Diagnostics) -> Resolved {
    let mut resolved = classes::instantiate(declarations, diagnostics);
    let metadata = &mut resolved.metadata;
    clocks::link(&declarations.clocks, metadata, diagnostics);
    if declarations.finds_roles_by_name {
        standard_names::assign_roles(metadata);
    }
    roles::settle(declarations, metadata, diagnostics);
    byte_orders::check(declarations, metadata, diagnostics);
    plan::mark_near_fields(metadata);
    if diagnostics.errors == 0 {
        diagnostics.take(schema_id::identify(metadata));
    }
    resolved
}
