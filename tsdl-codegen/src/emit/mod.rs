//! From the plan to Rust tokens.

mod alone;
mod clocks;
mod decode;
mod encode;
mod events;
mod forms;
mod frame;
mod reader;
mod schema;
mod streams;
mod tokens;
mod writer;

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Metadata;

pub use decode::element as decode_element;
pub use tokens::{number, slot_variable};

use crate::builder::Options;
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

/// All items for `metadata`.
pub fn module(metadata: &Metadata, options: &Options, warnings: &mut Vec<String>) -> TokenStream {
    let mut types = Types::new(&RESERVED, &metadata.structs, &options.derives);
    let mut streams: Vec<_> = metadata
        .streams
        .iter()
        .map(|class| streams::Stream::new(metadata, class))
        .collect();
    let events = events::Events::new(&streams, &options.selection, &mut types);
    streams
        .iter_mut()
        .for_each(|stream| stream.define_scopes(metadata, &mut types));

    let mut items = schema::items(metadata, &streams, &events, options, &mut types);
    for stream in &streams {
        let reader = options
            .builder
            .readers
            .then(|| reader::items(metadata, stream));
        let writer = options
            .builder
            .writers
            .then(|| writer::items(stream, &events, options.builder.readers, &mut types));
        let writer =
            writer.and_then(|writer| writer.map_err(|warning| warnings.push(warning)).ok());
        items.extend(stream.items(metadata, reader.into_iter().chain(writer)));
    }
    items.extend(alone::items(metadata, options, &mut types));

    let (runtime, definitions, version) = (
        &options.runtime,
        types.definitions,
        env!("CARGO_PKG_VERSION"),
    );
    quote! {
        #[allow(unused_imports)]
        pub use self::generated::*;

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
    }
}
