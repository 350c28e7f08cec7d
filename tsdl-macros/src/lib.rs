//! The [`tsdl!`] macro: zero-copy Rust readers and writers for Common Trace Format traces, from their TSDL metadata.
//!
//! ```
//! mod app {
//!     tsdl_macros::tsdl!(text = r#"
//!         typealias integer { size = 16; } := uint16_t;
//!         trace { byte_order = le; };
//!         event { name = "app:request"; fields := struct { uint16_t status; string path; }; };
//!     "#);
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut bytes = Vec::new();
//! let mut writer = app::Writer::new([0; 256], || 0, &mut bytes, ());
//! writer.write(&app::AppRequest { status: 500, path: "/login".into() })?;
//! writer.finish()?;
//!
//! let event = app::Reader::new(&bytes).next().unwrap()?;
//! assert!(matches!(event.payload(), app::Payload::AppRequest(request) if request.path == "/login"));
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]

mod options;

use std::io::{self, Write};

use proc_macro::TokenStream;
use proc_macro2::Span;
use quote::{quote, quote_spanned};
use tsdl_codegen::Report;

/// Generates readers and writers from TSDL metadata. Call it once in a module; the code needs `tsdl-runtime`.
///
/// It takes one or more paths, which are joined as one metadata, and then options. A path is absolute, or relative to
/// the package's `Cargo.toml`. It names a metadata file, text or packetized, or the folder that holds one.
///
/// | Option | Effect |
/// |---|---|
/// | `events = ["sched_*"]` | Only these events get a struct. The others read as `Payload::Other`. |
/// | `skip_fields = ["sched_switch.prev_*"]` | These payload fields are left out. Their events get no writer. |
/// | `optional_fields = ["sample.unit"]` | These payload fields are `None` in a recording that lacks them. Their events get no writer. |
/// | `readers = false`, `writers = false` | Only the other half is generated. |
/// | `derive = [serde::Serialize]` | Every struct and enum derives these too. |
/// | `byte_order = be` | The trace's byte order is this (`le` or `be`), whatever the metadata says. |
/// | `runtime = crate::ctf` | The runtime is here, and not at `::tsdl_runtime`. |
/// | `text = "..."` | This TSDL follows the files, or stands for them. |
///
/// Warnings about the metadata arrive as the `deprecated` lint, the only one that a macro can raise. A name that
/// had to change draws a note in the output of the build.
#[proc_macro]
pub fn tsdl(input: TokenStream) -> TokenStream {
    let options::Call { builder, span } = syn::parse_macro_input!(input as options::Call);
    // Including each file makes cargo rebuild when it changes, also after an error.
    let files = builder
        .files()
        .filter(|file| file.is_file())
        .map(|file| file.display().to_string());
    let dependencies = quote!(#(const _: &[u8] = ::core::include_bytes!(#files);)*);
    let items = match builder.build() {
        Ok(generated) => {
            // A lint would fail the builds that deny warnings, and a name that has changed is no fault.
            for note in &generated.notes {
                writeln!(io::stderr(), "{note}").ok();
            }
            let mut items = warnings(&generated.warnings, span);
            items.extend(generated.tokens);
            items
        }
        Err(report) => compile_error(&report, span),
    };
    quote!(#dependencies #items).into()
}

/// Items that each raise one warning at `span`, by using a deprecated type whose note is the message.
fn warnings(messages: &[String], span: Span) -> proc_macro2::TokenStream {
    let notes = messages.iter().map(|message| format!("\n{message}"));
    quote_spanned! {span=>
        #(const _: () = {
            #[deprecated(note = #notes)]
            struct Metadata;
            let _ = Metadata;
        };)*
    }
}

fn compile_error(report: &Report, span: Span) -> proc_macro2::TokenStream {
    let text = report.to_string();
    // The compiler puts its own "error: " in front.
    let message = match text.strip_prefix("error: ") {
        Some(rest) => rest.to_owned(),
        None => format!("invalid metadata\n{text}"),
    };
    syn::Error::new(span, message).into_compile_error()
}
