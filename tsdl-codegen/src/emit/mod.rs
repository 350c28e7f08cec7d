//! The items of a generated module: the structs of events, and the traits that let the runtime read and write them.

mod clocks;
mod events;
mod reader;
mod schema;
mod scope_enums;
mod standalone;
mod streams;
mod writer;

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Metadata;
use tsdl_metadata::{Comments, Selection};

use self::events::EventStruct;
use self::streams::Stream;
use crate::docs;
use crate::options::Options;
use crate::types::Types;

/// Names that the metadata's types cannot have: those of generated items, and those that generated code uses bare.
const RESERVED: [&str; 25] = [
    "BE",
    "CommonContext",
    "Err",
    "Event",
    "Feed",
    "Header",
    "HeaderFields",
    "LE",
    "METADATA",
    "None",
    "Ok",
    "Option",
    "Other",
    "Packet",
    "PacketContext",
    "PacketFields",
    "PacketHeader",
    "Payload",
    "Reader",
    "Result",
    "Schema",
    "Some",
    "SpecificContext",
    "Stream",
    "Writer",
];

/// The most event structs that the documentation of the module lists.
const MAX_LISTED_EVENTS: usize = 50;

/// The structs of the events that `selection` chooses, with the names that [`module`] gives them.
pub fn event_structs<'m>(metadata: &'m Metadata, selection: &Selection) -> Vec<EventStruct<'m>> {
    let comments = Comments::default();
    let mut types = Types::new(&RESERVED, metadata, &comments, &[]);
    events::define(metadata, &Stream::all(metadata), selection, &mut types)
}

/// The code for one trace.
pub struct Module {
    pub tokens: TokenStream,
    /// The names that had to change.
    pub notes: Vec<String>,
}

/// All items for `metadata`.
pub fn module(metadata: &Metadata, options: &Options, warnings: &mut Vec<String>) -> Module {
    // Whatever claims a name first keeps it, so the order of these steps decides the names that programs use.
    let mut types = Types::new(&RESERVED, metadata, &options.comments, &options.derives);
    let mut streams = Stream::all(metadata);
    let events = events::define(metadata, &streams, &options.selection, &mut types);
    for stream in &mut streams {
        stream.define_scopes(metadata, &mut types);
    }

    let mut items = schema::items(metadata, &streams, &events, options, &mut types);
    for stream in &streams {
        let mut parts = Vec::new();
        if options.readers {
            parts.push(reader::items(metadata, stream));
        }
        if options.writers {
            match writer::items(stream, &events, options.readers, &mut types) {
                Ok(writer) => parts.push(writer),
                Err(warning) => warnings.push(warning),
            }
        }
        items.extend(stream.items(metadata, &parts));
    }
    items.extend(standalone::items(metadata, options, &mut types));

    let contents = table_of_contents(&events, &streams);
    let runtime = &options.runtime;
    let definitions = types.definitions;
    let version = env!("CARGO_PKG_VERSION");
    let tokens = quote! {
        #[doc(inline)]
        #[allow(unused_imports)]
        pub use self::generated::*;

        #contents
        // Programs use only part of this, and a lint that is added to clippy must not break their builds.
        #[allow(
            dead_code, irrefutable_let_patterns, unreachable_code, unreachable_patterns, unreachable_pub, unused_braces, unused_imports, unused_mut,
            unused_variables, clippy::all, clippy::nursery, clippy::pedantic, clippy::restriction
        )]
        mod generated {
            use ::core::prelude::v1::*;
            use #runtime as rt;
            use self::rt::internal as sys;
            use self::sys::{BE, LE};

            const _: () = sys::require_version(#version);

            #definitions
            #items
        }
    };
    Module {
        tokens,
        notes: types.renames.into_notes(),
    }
}

/// The documentation of the module `generated`, which links to its main items.
///
/// Rustdoc inlines no re-export within a private module, which a binary's usually is. There, this is what its page shows.
fn table_of_contents(events: &[EventStruct], streams: &[Stream]) -> TokenStream {
    let structs = events
        .iter()
        .take(MAX_LISTED_EVENTS)
        .map(|event| &event.name);
    let modules = streams.iter().map(|stream| &stream.module);
    let link = |name| format!("[`{name}`]");
    let links = Vec::from_iter(structs.chain(modules).map(link));
    docs::doc(&format!(
        "The items for the metadata, such as {}.",
        links.join(", ")
    ))
}
