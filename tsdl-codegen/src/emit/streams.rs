//! The module of each stream class, and the types of its headers and contexts.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use tsdl_metadata::model::{Field, Metadata, StreamClass};
use tsdl_metadata::plan::{KnownAlignment, StreamPlan};

use crate::docs;
use crate::names::ident;
use crate::tokens::{number, option, timebase};
use crate::typed::{TypedField, type_of};
use crate::types::{Naming, Types};

/// A stream class, and the types of the scopes that it declares.
pub struct Stream<'m> {
    pub class: &'m StreamClass,
    pub plan: StreamPlan,
    pub module: Ident,
    /// The index of its first event class, among all those of the trace.
    pub first_event_index: u32,
    /// Whether the trace has no other stream class, so that its types need no prefix.
    is_only: bool,
    pub packet_header: Option<TypedField<'m>>,
    pub packet_context: Option<TypedField<'m>>,
    pub header: Option<TypedField<'m>>,
    pub common_context: Option<TypedField<'m>>,
}

/// One of the four scopes of a stream class.
pub struct StreamScope<'t, 'm> {
    /// What the stream's module calls its type.
    pub alias: &'static str,
    /// `None` if it is not declared.
    pub typed: Option<&'t TypedField<'m>>,
    pub start: KnownAlignment,
}

/// What reading or writing adds for a stream class.
pub struct Items {
    /// The items that stand in its module.
    pub aliases: TokenStream,
    pub implementations: TokenStream,
}

impl<'m> Stream<'m> {
    /// The stream classes of `metadata`, without types for their scopes yet.
    pub fn all(metadata: &'m Metadata) -> Vec<Self> {
        let mut streams = Vec::new();
        let mut first_event_index = 0;
        for class in &metadata.streams {
            streams.push(Self {
                class,
                plan: StreamPlan::new(metadata, class),
                module: format_ident!("stream_{}", class.id),
                first_event_index,
                is_only: metadata.streams.len() == 1,
                packet_header: None,
                packet_context: None,
                header: None,
                common_context: None,
            });
            first_event_index += class.events.len() as u32;
        }
        streams
    }

    /// The top-level name of the type that this stream's module calls `alias`.
    pub fn claim(&self, alias: &str, types: &mut Types) -> Ident {
        if self.is_only {
            return ident(alias);
        }
        let wanted = format!("stream{} {alias}", self.class.id);
        types.names.claim(&wanted, "")
    }

    /// Defines the structs of the scopes that are declared.
    pub fn define_scopes(&mut self, metadata: &'m Metadata, types: &mut Types) {
        let mut define = |stream: &Self, field: &'m Option<Field>, alias, doc, start| {
            let field = field.as_ref()?;
            let name = stream.claim(alias, types);
            let doc = docs::doc(doc);
            Some(types.structure(field, Naming::Reusable { name, doc }, start))
        };
        self.packet_header = define(
            self,
            &metadata.packet_header,
            "PacketHeader",
            "The header of a packet.",
            KnownAlignment::BYTE,
        );
        self.packet_context = define(
            self,
            &self.class.packet_context,
            "PacketContext",
            "The context of a packet.",
            self.plan.packet_context,
        );
        self.header = define(
            self,
            &self.class.header,
            "Header",
            "The header of an event.",
            self.plan.header,
        );
        self.common_context = define(
            self,
            &self.class.common_context,
            "CommonContext",
            "The context that every event of the stream has.",
            self.plan.common_context,
        );
    }

    /// Its scopes, in the order in which they are read.
    pub fn scopes(&self) -> [StreamScope<'_, 'm>; 4] {
        [
            StreamScope {
                alias: "PacketHeader",
                typed: self.packet_header.as_ref(),
                start: KnownAlignment::BYTE,
            },
            StreamScope {
                alias: "PacketContext",
                typed: self.packet_context.as_ref(),
                start: self.plan.packet_context,
            },
            StreamScope {
                alias: "Header",
                typed: self.header.as_ref(),
                start: self.plan.header,
            },
            StreamScope {
                alias: "CommonContext",
                typed: self.common_context.as_ref(),
                start: self.plan.common_context,
            },
        ]
    }

    /// Its module and its implementations, with the `parts` for reading and for writing.
    pub fn items(&self, metadata: &Metadata, parts: &[Items]) -> TokenStream {
        let module = &self.module;
        let doc = docs::doc(&format!("The stream class with id {}.", self.class.id));
        let scopes = self.scopes().into_iter().filter_map(|scope| {
            let name = scope.typed?.struct_name()?;
            let alias = ident(scope.alias);
            Some(quote!(pub use super::#name as #alias;))
        });
        let aliases = parts.iter().map(|part| &part.aliases);
        let export = self.is_only.then(|| quote!(pub use self::#module::*;));
        let stream_class = self.stream_class_impl(metadata);
        let implementations = parts.iter().map(|part| &part.implementations);
        quote! {
            #doc
            pub mod #module {
                use super::rt;
                #(#scopes)*

                #doc
                #[derive(Clone, Copy, Debug)]
                pub struct Stream;

                #(#aliases)*
            }
            #export

            #stream_class
            #(#implementations)*
        }
    }

    fn stream_class_impl(&self, metadata: &Metadata) -> TokenStream {
        let module = &self.module;
        let context = type_of(self.common_context.as_ref());
        let id = number(self.class.id);
        let clock = self.class.clock.map(|clock| &metadata.clocks[clock]);
        let timebase = option(clock.map(|clock| timebase(&clock.timebase)));
        let alignment = number(self.plan.format.alignment);
        let has_magic = self.plan.format.has_magic;
        let timestamp_bits = number(self.plan.format.timestamp_bits);
        quote! {
            impl rt::StreamClass for #module::Stream {
                type Schema = Schema;
                type CommonContext<'a> = #context;
                const ID: u64 = #id;
                const TIMEBASE: Option<rt::Timebase> = #timebase;
                const FORMAT: sys::Format = sys::Format { alignment: #alignment, has_magic: #has_magic, timestamp_bits: #timestamp_bits };
            }
        }
    }
}
