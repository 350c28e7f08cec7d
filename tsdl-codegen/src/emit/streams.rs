//! The module of each stream class, and the types of its headers and contexts.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use tsdl_metadata::model::{Field, Metadata, StreamClass};
use tsdl_metadata::plan::{KnownAlignment, StreamPlan};

use super::tokens::{number, option};
use crate::docs;
use crate::names::ident;
use crate::types::{Naming, Types, Value};

pub struct Stream<'m> {
    pub class: &'m StreamClass,
    pub plan: StreamPlan,
    pub module: Ident,
    /// Whether the trace has no other stream class, so that its types need no prefix.
    is_only: bool,
    pub packet_header: Option<Value<'m>>,
    pub packet_context: Option<Value<'m>>,
    pub header: Option<Value<'m>>,
    pub common_context: Option<Value<'m>>,
}

/// What reading or writing adds for a stream class.
pub struct Items {
    /// To stand in its module.
    pub aliases: TokenStream,
    pub implementations: TokenStream,
}

/// The type of a scope, or `()`.
pub fn type_of(scope: &Option<Value>) -> TokenStream {
    scope.as_ref().map_or(quote!(()), |value| value.ty.clone())
}

impl<'m> Stream<'m> {
    pub fn new(metadata: &Metadata, class: &'m StreamClass) -> Self {
        Self {
            class,
            plan: StreamPlan::new(metadata, class),
            module: format_ident!("stream_{}", class.id),
            is_only: metadata.streams.len() == 1,
            packet_header: None,
            packet_context: None,
            header: None,
            common_context: None,
        }
    }

    /// The name, at the top, of the type that this stream's module calls `name`.
    pub fn claim(&self, name: &str, types: &mut Types) -> Ident {
        if self.is_only {
            ident(name)
        } else {
            types
                .names
                .claim(&format!("stream{} {name}", self.class.id), "")
        }
    }

    pub fn define_scopes(&mut self, metadata: &'m Metadata, types: &mut Types) {
        let mut define =
            |field: &'m Option<Field>, name: &str, doc: &str, start: KnownAlignment| {
                let field = field.as_ref()?;
                let naming = Naming::Reusable(self.claim(name, types), doc);
                Some(types.structure(field, naming, start, &|_| false))
            };
        let (class, plan) = (self.class, self.plan);
        (
            self.packet_header,
            self.packet_context,
            self.header,
            self.common_context,
        ) = (
            define(
                &metadata.packet_header,
                "PacketHeader",
                "The header of a packet.",
                KnownAlignment::BYTE,
            ),
            define(
                &class.packet_context,
                "PacketContext",
                "The context of a packet.",
                plan.packet_context,
            ),
            define(
                &class.header,
                "Header",
                "The header of an event.",
                plan.header,
            ),
            define(
                &class.common_context,
                "CommonContext",
                "The context that every event of the stream has.",
                plan.common_context,
            ),
        );
    }

    pub fn items(&self, metadata: &Metadata, parts: impl Iterator<Item = Items>) -> TokenStream {
        let (aliases, implementations): (Vec<_>, Vec<_>) = parts
            .map(|part| (part.aliases, part.implementations))
            .unzip();
        let scopes = [
            ("PacketHeader", &self.packet_header),
            ("PacketContext", &self.packet_context),
            ("Header", &self.header),
            ("CommonContext", &self.common_context),
        ];
        let scopes = scopes.into_iter().filter_map(|(alias, value)| {
            let (alias, name) = (ident(alias), value.as_ref()?.name()?);
            Some(quote!(pub use super::#name as #alias;))
        });
        let timebase = option(
            self.class
                .clock
                .map(|clock| super::tokens::timebase(&metadata.clocks[clock].timebase)),
        );
        let (alignment, has_magic, timestamp_bits) = (
            number(self.plan.format.alignment),
            self.plan.format.has_magic,
            number(self.plan.format.timestamp_bits),
        );
        let (module, id, context) = (
            &self.module,
            number(self.class.id),
            type_of(&self.common_context),
        );
        let (doc, export) = (
            docs::doc(&format!("The stream class with id {id}.")),
            self.is_only.then(|| quote!(pub use self::#module::*;)),
        );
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

            impl rt::StreamClass for #module::Stream {
                type Schema = Schema;
                type CommonContext<'a> = #context;
                const ID: u64 = #id;
                const TIMEBASE: Option<rt::Timebase> = #timebase;
                const FORMAT: sys::Format = sys::Format { alignment: #alignment, has_magic: #has_magic, timestamp_bits: #timestamp_bits };
            }
            #(#implementations)*
        }
    }
}
