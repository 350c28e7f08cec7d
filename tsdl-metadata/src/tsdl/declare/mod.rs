//! From the syntax tree to declarations.
//!
//! Declaring follows the text, with its lexical scopes and its aliases. The types that it gives may still refer
//! outwards: resolving finds their lengths and tags wherever they are used.

mod attributes;
mod blocks;
mod clocks;
mod compounds;
mod declarer;
mod enumerations;
mod hints;
mod named_type;
mod scalars;
mod statements;
mod values;

use std::sync::Arc;

use super::syntax::tree::{Block, Item};
use crate::declarations::{Declarations, Path};
use crate::diagnostic::Diagnostics;
use crate::model::ByteOrder;

pub use blocks::trace_byte_order;

/// What a text declares.
pub struct Declared {
    pub declarations: Declarations,
    /// The relative paths that name no field where they are written. Some use of their type must follow each.
    pub loose_paths: Vec<Arc<Path>>,
}

/// The blocks among `items` that start with `keyword`.
pub fn blocks_called<'t, 's>(
    items: &'t [Item<'s>],
    keyword: &'static str,
) -> impl Iterator<Item = &'t Block<'s>> {
    let blocks = items.iter().filter_map(Item::block);
    blocks.filter(move |block| block.keyword.text == keyword)
}

/// The declarations of `items`, in a trace of `byte_order`.
pub fn declare(items: &[Item], byte_order: ByteOrder, diagnostics: &mut Diagnostics) -> Declared {
    // Any type may depend on the clocks, wherever they stand.
    let clocks = clocks::declare(blocks_called(items, "clock"), diagnostics);
    let mut declarer = declarer::Declarer::new(byte_order, &clocks, diagnostics);
    let mut blocks = blocks::Blocks::new(byte_order);
    for item in items {
        if declarer.diagnostics.is_full() {
            break;
        }
        match item {
            Item::Block(block) => blocks.add(block, &mut declarer),
            Item::Declaration(declaration) => declarer.declaration(declaration),
        }
    }
    let (structs, loose_paths) = (declarer.top_level_structs, declarer.loose_paths);
    let declarations = Declarations {
        clocks,
        structs,
        finds_roles_by_name: true,
        ..blocks.finish(diagnostics)
    };
    Declared {
        declarations,
        loose_paths,
    }
}
