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
        self.tokens += if matches!(token, Token::Repeat(_)) {
            len
        } else {
            1
        };
        // A bit field's colon stands for the name that it may lack.
        let is_word = matches!(token, Token::Mark(':'))
            || !matches!(
                token,
                Token::Mark(_) | Token::Number(_) | Token::Ellipsis | Token::Define
            );
        let (is_name, is_equals) = (
            is_word && !self.is_in_value,
            matches!(token, Token::Mark('=')),
        );
        self.names =
            self.names + usize::from(is_name) - usize::from(is_equals && self.follows_name);
        (self.follows_name, self.is_in_value) =
            (is_name, is_equals || matches!(token, Token::Mark('.')));
        match self {
            Self {
                tokens: ..=MAX_TOKENS,
                names: ..=MAX_NAMES,
                ..
            } => Ok(()),
            Self {
                tokens: ..=MAX_TOKENS,
                ..
            } => Err(exceeded(MAX_NAMES, "names outside attributes")),
            _ => Err(exceeded(MAX_TOKENS, "tokens")),
        }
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
