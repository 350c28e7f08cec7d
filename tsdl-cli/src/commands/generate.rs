//! `tsdl gen`

use std::io::{self, Write};

use anyhow::bail;
use tsdl_codegen::Builder;

use crate::args::Generate;
use crate::console::Console;
use crate::input;

pub fn run(arguments: &Generate, console: &Console) -> anyhow::Result<()> {
    let mut builder = arguments
        .files
        .iter()
        .fold(Builder::default(), Builder::file);
    builder = builder
        .events(&arguments.events)
        .skip_fields(&arguments.skip_fields)
        .derive(&arguments.derive);
    builder = builder
        .readers(!arguments.no_readers)
        .writers(!arguments.no_writers);
    if let Some(order) = arguments.byte_order {
        builder = builder.byte_order(order.into());
    }
    if let Some(runtime) = &arguments.runtime {
        builder = builder.runtime(runtime);
    }
    let generated = builder.build()?;
    generated
        .warnings
        .iter()
        .for_each(|warning| console.warning(warning));
    let Some(path) = &arguments.output else {
        return Ok(io::stdout().write_all(generated.code()?.as_bytes())?);
    };
    if !arguments.force
        && path.is_file()
        && input::sample(path)
            .is_ok_and(|old| !old.is_empty() && !old.starts_with(b"// @generated"))
    {
        bail!(
            "{} exists, and was not generated\n  = help: name another file, or replace it with `--force`",
            path.display()
        );
    }
    Ok(generated.write(path)?)
}
