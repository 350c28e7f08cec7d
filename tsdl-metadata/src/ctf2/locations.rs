//! Field locations, which say where a length or a selector lies.

use std::sync::Arc;

use super::json::Json;
use super::words::ORIGINS;
use crate::declarations::Path;
use crate::diagnostic::Diagnostic;
use crate::model::FieldPath;

pub fn path(location: Json) -> Result<Arc<Path>, Diagnostic> {
    let object = location.object()?;
    object.allow(&[&["origin", "path"]])?;
    let scope = object.optional("origin", |origin| origin.one_of("origin", &ORIGINS))?;
    let steps = object.require("path")?;

    let mut names = Vec::new();
    let mut parents = 0;
    let mut last_name = None;
    for step in steps.elements()? {
        if !step.is_null() {
            names.push(step.text()?.into());
            last_name = Some(step);
            continue;
        }
        last_name = None;
        let undoes_a_name = names.pop().is_some();
        if !undoes_a_name {
            if scope.is_some() {
                return Err(step.error(
                    "this leaves the origin",
                    "remove the `null`, or the `origin`",
                ));
            }
            parents += 1;
        }
    }
    let help = "end it with the name of a member, like `[\"len\"]`";
    let last_name =
        last_name.ok_or_else(|| steps.error("the path does not end in a name", help))?;
    Ok(Arc::new(Path {
        span: last_name.span(),
        parents,
        ..FieldPath { scope, names }.into()
    }))
}
