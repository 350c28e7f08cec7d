//! From the syntax tree to the model.
//!
//! Declaring follows the text, with its lexical scopes, and gives types that may still refer outwards. Instantiating
//! expands those into each scope, where lengths and tags can be found. Then special fields get their roles.

mod attributes;
mod bit_fields;
mod blocks;
mod classes;
mod clocks;
mod compounds;
mod declare;
mod declared;
mod enumerations;
mod instantiate;
mod references;
mod roles;
mod scalars;

pub use bit_fields::is_padding_name;
pub use declare::is_keyword;

use crate::diagnostic::Diagnostics;
use crate::model::Metadata;
use crate::plan;
use crate::source::Source;
use crate::syntax::tree::Item;

/// The model of `items`. It is only sound if no error was added to `diagnostics`.
pub fn lower(source: &Source, items: &[Item], diagnostics: &mut Diagnostics) -> Metadata {
    let blocks = |keyword: &'static str| {
        items
            .iter()
            .filter_map(Item::block)
            .filter(move |block| block.keyword.text == keyword)
    };
    // Any type may depend on the byte order and the clocks, wherever they stand.
    let byte_order = blocks::byte_order(source, blocks("trace").next(), diagnostics);
    let mut clocks = clocks::declare(blocks("clock"), diagnostics);
    let mut declarer = declare::Declarer::new(byte_order, &clocks.classes, diagnostics);
    let mut declared = blocks::Blocks::default();
    for item in items {
        match item {
            _ if declarer.diagnostics.is_full() => break,
            Item::Block(block) => declared.add(block, &mut declarer),
            Item::Declaration(declaration) => declarer.declaration(declaration),
        }
    }
    let top_level = declarer.finish();

    let (mut metadata, places) =
        classes::instantiate(declared, &top_level, byte_order, diagnostics);
    metadata.clocks = std::mem::take(&mut clocks.classes);
    clocks.link(&mut metadata, diagnostics);
    roles::assign(&mut metadata, &places, diagnostics);
    for scope in metadata
        .packet_header
        .iter_mut()
        .chain(metadata.streams.iter_mut().flat_map(roles::scopes))
    {
        scope.walk_mut(&mut |field| plan::mark_near(field.members_mut()));
    }
    metadata
}
