//! Parsing the macro's arguments.

use proc_macro2::Span;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitBool, LitStr, Path, Token, bracketed};
use tsdl_codegen::{Builder, ByteOrder};

/// One call of the macro.
pub struct Call {
    pub builder: Builder,
    /// Where errors and warnings point.
    pub span: Span,
}

impl Parse for Call {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let span = input.span();
        let mut builder =
            Builder::default().root(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        while !input.is_empty() {
            builder = if input.peek(LitStr) {
                builder.file(input.parse::<LitStr>()?.value())
            } else {
                option(builder, input)?
            };
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(Self { builder, span })
    }
}

/// Parses one `name = value`, and applies it to `builder`.
fn option(builder: Builder, input: ParseStream) -> syn::Result<Builder> {
    let name: Ident = input.parse().map_err(|error| {
        Error::new(
            error.span(),
            "expected the path of a metadata file, or an option",
        )
    })?;
    if input.peek(Token![!]) {
        return Err(Error::new(
            name.span(),
            "a path is a string literal, and starts at the folder of `Cargo.toml`",
        ));
    }
    input.parse::<Token![=]>()?;
    let spell = |path: &Path| path.to_token_stream().to_string();
    Ok(match name.to_string().as_str() {
        "events" => builder.events(list(input, LitStr::value)?),
        "skip_fields" => builder.skip_fields(list(input, LitStr::value)?),
        "optional_fields" => builder.optional_fields(list(input, LitStr::value)?),
        "readers" => builder.readers(input.parse::<LitBool>()?.value),
        "writers" => builder.writers(input.parse::<LitBool>()?.value),
        "derive" => builder.derive(list(input, spell)?),
        "runtime" => builder.runtime(spell(&input.parse()?)),
        "text" => builder.text(input.parse::<LitStr>()?.value()),
        "byte_order" => builder.byte_order(byte_order(input)?),
        _ => {
            let known = "events, skip_fields, optional_fields, readers, writers, derive, byte_order, runtime and text";
            return Err(Error::new(
                name.span(),
                format!("unknown option `{name}`: the options are {known}"),
            ));
        }
    })
}

fn byte_order(input: ParseStream) -> syn::Result<ByteOrder> {
    let order: Ident = input.parse()?;
    match order.to_string().as_str() {
        "le" => Ok(ByteOrder::Little),
        "be" => Ok(ByteOrder::Big),
        _ => Err(Error::new(order.span(), "expected `le` or `be`")),
    }
}

/// Parses `[a, b]`, and gives each item as text.
fn list<T: Parse>(input: ParseStream, text: impl Fn(&T) -> String) -> syn::Result<Vec<String>> {
    let items;
    bracketed!(items in input);
    Ok(items
        .parse_terminated(T::parse, Token![,])?
        .iter()
        .map(text)
        .collect())
}
