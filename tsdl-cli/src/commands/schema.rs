//! `tsdl schema`, which shows the event classes of a trace.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};

use tsdl_formats::open::Request;
use tsdl_formats::schema::{self, RustNames};
use tsdl_formats::wording::harmless;
use tsdl_trace::{Class, Trace, TraceInfo};

use crate::args::Schema;
use crate::console::Console;

pub fn run(arguments: &Schema, console: &Console) -> anyhow::Result<()> {
    let mut request = Request::new(&arguments.inputs);
    request.metadata.clone_from(&arguments.metadata);
    if arguments.raw {
        let text = metadata_texts(&request, io::stdout().is_terminal(), console)?.concat();
        return Ok(io::stdout().write_all(text.as_bytes())?);
    }
    request.options = arguments.event_names.apply(Trace::options());
    let trace = request.open_classes(console)?;

    let mut names = HashMap::new();
    for info in trace.traces() {
        names.extend(info.classes().map(Class::key).zip(rust_names(info)));
    }
    let text = schema::describe(&trace, &|class| names.get(&class.key()).cloned());
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The Rust names of each class of `info`.
fn rust_names(info: &TraceInfo) -> impl Iterator<Item = RustNames> {
    let outlines = tsdl_codegen::outlines(info.metadata());
    outlines.into_iter().map(|outline| RustNames {
        name: outline.name,
        fields: outline.fields,
    })
}

/// The text of the metadata of each trace, made harmless if it `is_for_terminal`.
pub fn metadata_texts(
    request: &Request,
    is_for_terminal: bool,
    console: &Console,
) -> anyhow::Result<Vec<String>> {
    let mut texts = request.metadata_texts(console)?;
    if texts.len() > 1 {
        console.warning(format_args!(
            "this is the metadata of {} traces or chunks, one after another\n  = help: for one alone, name its folder",
            texts.len()
        ));
    }
    if is_for_terminal {
        for text in &mut texts {
            *text = harmless(&text.replace("\r\n", "\n"));
        }
    }
    Ok(texts)
}
