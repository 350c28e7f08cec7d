//! `tsdl gen`, which writes Rust readers and writers for metadata.

use std::io::{self, Write};
use std::path::Path;

use anyhow::bail;
use tsdl_codegen::Builder;

use crate::args::Generate;
use crate::console::Console;
use crate::{input, protected};

pub fn run(arguments: &Generate, console: &Console) -> anyhow::Result<()> {
    let builder = builder(arguments);
    let generated = builder.build()?;
    for warning in &generated.warnings {
        console.warning(warning);
    }
    match &arguments.output {
        Some(output) => {
            check_output(output, &builder, arguments.force)?;
            generated.write(output)?;
        }
        None => io::stdout().write_all(generated.code()?.as_bytes())?,
    }
    Ok(())
}

fn builder(arguments: &Generate) -> Builder {
    let mut builder = Builder::default()
        .events(&arguments.events)
        .skip_fields(&arguments.skip_fields)
        .derive(&arguments.derive)
        .readers(!arguments.no_readers)
        .writers(!arguments.no_writers);
    for file in &arguments.files {
        builder = builder.file(file);
    }
    if let Some(order) = arguments.byte_order {
        builder = builder.byte_order(order.into());
    }
    if let Some(runtime) = &arguments.runtime {
        builder = builder.runtime(runtime);
    }
    builder
}

/// Refuses to replace an input or a file of a trace and, unless it `is_forced`, a file that was not generated.
fn check_output(output: &Path, builder: &Builder, is_forced: bool) -> anyhow::Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let name = output.display();
    if builder
        .files()
        .any(|input| protected::holds(output, &input))
    {
        bail!("{name} is an input\n  = help: name another output");
    }
    if protected::is_trace_file(output) {
        bail!("{name} is part of a trace\n  = help: name another output");
    }
    let is_hand_written = input::sample(output)
        .is_ok_and(|start| !start.is_empty() && !start.starts_with(b"// @generated"));
    if is_hand_written && !is_forced {
        bail!(
            "{name} exists, and was not generated\n  = help: name another file, or replace it with `--force`"
        );
    }
    Ok(())
}
