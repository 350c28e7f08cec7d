//! What to generate, once the builder's options have been parsed.

use proc_macro2::TokenStream;
use tsdl_metadata::{Comments, Selection};

/// The options that decide what the generated code holds.
pub struct Options<'b> {
    pub readers: bool,
    pub writers: bool,
    /// The patterns of the `selection` as they were given. Generated code repeats them, for binding.
    pub event_patterns: &'b [String],
    pub skipped_field_patterns: &'b [String],
    pub optional_field_patterns: &'b [String],
    pub selection: Selection,
    /// The metadata's comments, which become documentation.
    pub comments: Comments,
    /// The paths of the traits that every struct and enum derives besides its own.
    pub derives: Vec<TokenStream>,
    /// The path of the runtime crate.
    pub runtime: TokenStream,
}
