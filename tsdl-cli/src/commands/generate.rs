//! `tsdl gen`, which writes Rust readers and writers for metadata.

mod folders;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use tsdl_codegen::{Builder, Generated};
use tsdl_formats::foreign_format;
use tsdl_metadata::Source;

use crate::args::Generate;
use crate::console::{Console, WrongCall};
use crate::{input, protected};

pub fn run(arguments: &Generate, console: &Console) -> anyhow::Result<()> {
    let generated = match &arguments.files[..] {
        [folder] if folders::must_be_searched(folder) => generate_all(folder, arguments, console)?,
        files => generate_joined(files, arguments, console)?,
    };
    for warning in &generated.warnings {
        console.warning(warning);
    }
    for note in &generated.notes {
        console.note(note);
    }
    match &arguments.output {
        Some(output) => {
            check_output(output, arguments)?;
            generated.write(output)?;
        }
        None => io::stdout().write_all(generated.code()?.as_bytes())?,
    }
    Ok(())
}

/// The code for `paths`, which are the parts of one trace's metadata.
fn generate_joined(
    paths: &[PathBuf],
    arguments: &Generate,
    console: &Console,
) -> anyhow::Result<Generated> {
    let mut builder = builder(arguments)
        .events(&arguments.events)
        .skip_fields(&arguments.skip_fields)
        .optional_fields(&arguments.optional_fields);
    for path in paths {
        if path.is_file()
            && let Some(error) = foreign_format(path)
        {
            return Err(error.into());
        }
        builder = builder.file(folders::only_metadata(path, console)?);
    }
    build(&builder)
}

/// The code for the traces below `folder`. If they differ, each gets a module.
fn generate_all(
    folder: &Path,
    arguments: &Generate,
    console: &Console,
) -> anyhow::Result<Generated> {
    let mut modules = Vec::new();
    for part in folders::select(folder, arguments, console)? {
        let builder = builder(arguments)
            .file(&part.file)
            .events(part.events)
            .skip_fields(part.skipped_fields)
            .optional_fields(part.optional_fields);
        modules.push((part.name, build(&builder)?));
    }
    if modules.len() == 1 {
        return Ok(modules.remove(0).1);
    }
    Ok(Generated::in_modules(modules))
}

/// A builder with the options that do not depend on the metadata.
fn builder(arguments: &Generate) -> Builder {
    let mut builder = Builder::default()
        .derive(&arguments.derive)
        .readers(!arguments.no_readers)
        .writers(!arguments.no_writers);
    if let Some(order) = arguments.byte_order {
        builder = builder.byte_order(order.into());
    }
    if let Some(runtime) = &arguments.runtime {
        builder = builder.runtime(runtime);
    }
    builder
}

fn build(builder: &Builder) -> anyhow::Result<Generated> {
    builder.build().map_err(|report| {
        // If the metadata is valid, an option is at fault.
        if Source::from_files(builder.files()).parse().is_ok() {
            WrongCall::new(report.to_string()).into()
        } else {
            report.into()
        }
    })
}

/// Refuses to replace an input or a file of a trace and, unless it is forced, a file that was not generated.
fn check_output(output: &Path, arguments: &Generate) -> anyhow::Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let metadata_of = |path: &PathBuf| {
        if path.is_dir() {
            path.join("metadata")
        } else {
            path.clone()
        }
    };
    protected::check_file(
        output,
        &Vec::from_iter(arguments.files.iter().map(metadata_of)),
    )?;
    let is_hand_written = input::sample(output)
        .is_ok_and(|start| !start.is_empty() && !start.starts_with(b"// @generated"));
    if is_hand_written && !arguments.force {
        bail!(
            "{} exists, and was not generated\n  = help: name another file, or replace it with `--force`",
            output.display()
        );
    }
    Ok(())
}
