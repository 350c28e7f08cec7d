//! `tsdl init`, which writes a starter metadata file.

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
    let file = if path.is_dir() {
        path.join("metadata")
    } else {
        path.to_owned()
    };
    let name = file.display().to_string();
    match create(&file) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{name} exists\n  = help: name another file, or remove this one")
        }
        result => result.with_context(|| name.clone())?,
    }
    console.note(format_args!(
        "created {name}: add your events, and use it with `tsdl_macros::tsdl!({name:?})`"
    ));
    Ok(())
}

fn create(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let written = File::create_new(path)?.write_all(STARTER.as_bytes());
    if written.is_err() {
        // Half a file would stand in the way of the next try. The error to report is that of the write.
        fs::remove_file(path).ok();
    }
    written
}
