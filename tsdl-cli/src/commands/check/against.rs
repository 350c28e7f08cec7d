//! `tsdl check NEW --against OLD`, which lists the changes between two versions of metadata.

use std::io::{self, Write};
use std::path::PathBuf;

use tsdl_formats::wording::counted;
use tsdl_metadata::{Parsed, Report, Source};
use tsdl_trace::SchemaChange;

use crate::args::Check;
use crate::console::{Console, WrongCall};

pub fn run(arguments: &Check, console: &Console) -> anyhow::Result<()> {
    let new = parse(&arguments.inputs.inputs)?;
    for warning in new.warnings.messages() {
        console.warning(warning);
    }
    let old = parse(&arguments.against)?;
    let optional_fields = Vec::from_iter(arguments.optional_fields.iter().map(String::as_str));
    let changes = SchemaChange::between(&old.metadata, &new.metadata, &optional_fields)
        .map_err(|report| WrongCall::new(report.to_string()))?;

    let listed = list(&changes);
    let breaking_count = changes.iter().filter(|change| change.is_breaking()).count();
    // The status must tell of a break even if nobody reads the list to its end.
    if breaking_count > 0 {
        let mut message = counted(breaking_count as u64, "breaking change");
        if changes.iter().any(|change| change.field_comes_or_goes) {
            message += "\n  = help: a field of a payload may come or go if programs take it as optional: name it with `--optional-fields`";
        }
        if new.metadata.packet_uuid().is_none() {
            message += "\n  = help: a layout may change if packets identify their schema, as those of `tsdl init` do";
        }
        console.error(message);
        return Ok(listed?);
    }
    listed?;
    writeln!(io::stdout(), "ok: nothing breaks old traces or old readers")?;
    Ok(())
}

fn list(changes: &[SchemaChange]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for change in changes {
        writeln!(out, "{change}")?;
    }
    Ok(())
}

/// The metadata in `paths`, joined. A folder stands for its file `metadata`.
fn parse(paths: &[PathBuf]) -> Result<Parsed, Report> {
    let file = |path: &PathBuf| {
        if path.is_dir() {
            path.join("metadata")
        } else {
            path.clone()
        }
    };
    Source::from_files(paths.iter().map(file)).parse()
}
