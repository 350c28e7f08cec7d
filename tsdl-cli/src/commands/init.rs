//! `tsdl init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, bail};

use crate::console::Console;

const STARTER: &str = include_str!("starter.tsdl");

pub fn run(path: &Path, console: &Console) -> anyhow::Result<()> {
    if path == Path::new("-") {
        return Ok(io::stdout().write_all(STARTER.as_bytes())?);
    }
    let path = if path.is_dir() {
        &path.join("metadata")
    } else {
        path
    };
    let created = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| File::create_new(path));
    if created
        .as_ref()
        .is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    {
        bail!(
            "{} exists\n  = help: name another file, or remove this one",
            path.display()
        );
    }
    // Half a file would stand in the way of the next try.
    let written = created.and_then(|mut file| {
        file.write_all(STARTER.as_bytes())
            .inspect_err(|_| _ = fs::remove_file(path))
    });
    written.with_context(|| path.display().to_string())?;
    console.note(format_args!(
        "created {0}: add your events, and use it with `tsdl_macros::tsdl!({0:?})`",
        path.display().to_string()
    ));
    Ok(())
}
