//! Refusing metadata that has too many parts, before they fill the memory.

use super::lexer::Token;
use super::tree::Item;
use crate::diagnostic::Diagnostic;
use crate::limits::{MAX_BLOCKS, MAX_NAMES, MAX_TOKENS};

#[derive(Default)]
pub struct Budget {
    tokens: usize,
    /// The names and keywords, but for those of attributes, which take far less memory.
    names: usize,
    follows_name: bool,
    is_in_value: bool,
}

impl Budget {
    /// Counts a token of `len` bytes.
    #[inline]
    pub fn spend(&mut self, token: &Token, len: usize) -> Result<(), Diagnostic> {
        // A repeat may count too much: that only leads to the pass that does not skip any.
        let is_repeat = matches!(token, Token::Repeat(_));
        self.tokens += if is_repeat { len } else { 1 };
        // A bit field's colon stands for the name that it may lack.
        let is_word = match token {
            Token::Mark(mark) => *mark == ':',
            Token::Number(_) | Token::Ellipsis | Token::Define => false,
            _ => true,
        };
        let is_name = is_word && !self.is_in_value;
        let is_equals = matches!(token, Token::Mark('='));
        // Only the `=` after it shows that a name was that of an attribute.
        let ends_attribute_name = is_equals && self.follows_name;
        self.names += usize::from(is_name);
        self.names -= usize::from(ends_attribute_name);
        self.follows_name = is_name;
        self.is_in_value = is_equals || matches!(token, Token::Mark('.'));
        if self.tokens > MAX_TOKENS {
            return Err(exceeded(MAX_TOKENS, "tokens"));
        }
        if self.names > MAX_NAMES {
            return Err(exceeded(MAX_NAMES, "names outside attributes"));
        }
        Ok(())
    }
}

/// Refuses too many blocks, which take far more memory as classes than in the tree.
pub fn check_blocks(items: &[Item]) -> Result<(), Diagnostic> {
    match items.iter().filter_map(Item::block).nth(MAX_BLOCKS) {
        Some(block) => Err(exceeded(MAX_BLOCKS, "blocks").at(block.keyword.span)),
        None => Ok(()),
    }
}

#[cold]
fn exceeded(limit: usize, what: &str) -> Diagnostic {
    Diagnostic::error(format!("the metadata has more than {limit} {what}"))
        .help("enable fewer events, or name repeated types with `typealias`")
}
