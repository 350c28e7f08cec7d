//! Tokens (CTF 1.8, appendix C.1).

use std::borrow::Cow;

use logos::Logos;

use super::budget::Budget;
use super::repeats::Repeats;
use super::{comments, literal};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_DEPTH;

/// A block and a scalar's attributes add two levels of braces to the deepest type.
const MAX_BRACES: u32 = MAX_DEPTH + 2;

/// C's type keywords (`int`, `unsigned`, ...) are words here: aliases give them all the meaning that they have.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\x0b\x0c]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Kind {
    #[token("align")]
    Align,
    #[token("callsite")]
    #[token("clock")]
    #[token("env")]
    #[token("event")]
    #[token("stream")]
    #[token("trace")]
    Block,
    #[token("enum")]
    Enum,
    #[token("floating_point")]
    FloatingPoint,
    #[token("integer")]
    Integer,
    #[token("string")]
    String,
    #[token("struct")]
    Struct,
    #[token("typealias")]
    Typealias,
    #[token("typedef")]
    Typedef,
    #[token("variant")]
    Variant,
    #[regex(r"([A-Za-z_]|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8})([A-Za-z0-9_]|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8})*")]
    Word,
    #[regex("[0-9][0-9A-Za-z_]*")]
    Number,
    #[regex(r#"L?"([^"\\\n]|\\[^\n])*"?"#, allow_greedy = true)]
    #[regex(r"L?'([^'\\\n]|\\[^\n])*'?", allow_greedy = true)]
    Quoted,
    #[token("/*")]
    Comment,
    #[regex(r"[\[\](){}.*+\-<>:;=,]|\.\.\.|:=|->")]
    Punctuation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'s> {
    Align,
    Block(&'s str),
    Enum,
    FloatingPoint,
    Integer,
    /// A whole `integer { ... }` that is spelled as the one which starts at this position.
    Repeat(usize),
    String,
    Struct,
    Typealias,
    Typedef,
    Variant,
    Word(&'s str),
    Number(u64),
    Quoted(Cow<'s, str>),
    /// One character of punctuation. `->` is `.`.
    Mark(char),
    Ellipsis,
    Define,
}

/// The tokens of a text. A malformed one is reported and stands in as well as it can, so that parsing goes on.
pub struct Lexer<'s, 'd> {
    kinds: logos::Lexer<'s, Kind>,
    diagnostics: &'d mut Diagnostics,
    repeats: Option<Repeats<'s>>,
    depth: u32,
    budget: Budget,
    pub gave_up: bool,
}

impl<'s, 'd> Lexer<'s, 'd> {
    pub fn new(text: &'s str, skips_repeats: bool, diagnostics: &'d mut Diagnostics) -> Self {
        Self {
            kinds: Kind::lexer(text),
            diagnostics,
            repeats: skips_repeats.then(Repeats::default),
            depth: 0,
            budget: Budget::default(),
            gave_up: false,
        }
    }

    fn span(&self) -> Span {
        Span::new(self.kinds.span().start, self.kinds.span().end)
    }

    fn give_up(&mut self, error: Diagnostic) {
        self.diagnostics.push(error.at(self.span()));
        self.gave_up = true;
    }

    fn token(&mut self, kind: Kind) -> Option<Token<'s>> {
        let (text, span) = (self.kinds.slice(), self.span());
        Some(match kind {
            Kind::Align => Token::Align,
            Kind::Block => Token::Block(text),
            Kind::Enum => Token::Enum,
            Kind::FloatingPoint => Token::FloatingPoint,
            Kind::Integer => self.repeat().unwrap_or(Token::Integer),
            Kind::String => Token::String,
            Kind::Struct => Token::Struct,
            Kind::Typealias => Token::Typealias,
            Kind::Typedef => Token::Typedef,
            Kind::Variant => Token::Variant,
            Kind::Word => Token::Word(text),
            Kind::Number => Token::Number(
                self.diagnostics
                    .take(literal::number(text).map_err(|e| e.at(span)))
                    .unwrap_or(0),
            ),
            Kind::Quoted => Token::Quoted(
                self.diagnostics
                    .take(literal::quoted(text).map_err(|e| e.at(span)))
                    .unwrap_or_default(),
            ),
            Kind::Punctuation => self.punctuation(text),
            Kind::Comment => {
                self.comment();
                return None;
            }
        })
    }

    fn repeat(&mut self) -> Option<Token<'s>> {
        let repeats = self.repeats.as_mut().filter(|_| self.depth < MAX_BRACES)?;
        let (first, len) = repeats.find(self.kinds.span().start, self.kinds.remainder())?;
        self.kinds.bump(len);
        Some(Token::Repeat(first))
    }

    fn punctuation(&mut self, text: &str) -> Token<'s> {
        match text {
            "..." => return Token::Ellipsis,
            ":=" => return Token::Define,
            "->" => return Token::Mark('.'),
            "{" | "(" => self.depth += 1,
            "}" | ")" => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.depth > MAX_BRACES {
            self.give_up(
                Diagnostic::error(format!("types nest more than {MAX_DEPTH} deep"))
                    .help("check for a missing `}`"),
            );
        }
        Token::Mark(text.as_bytes()[0].into())
    }

    fn comment(&mut self) {
        let Some(len) = self.kinds.remainder().find("*/") else {
            return self
                .give_up(Diagnostic::error("this comment never ends").help("close it with `*/`"));
        };
        self.kinds.bump(len + 2);
        if let Some(warning) = comments::hidden_declarations(self.kinds.source(), self.kinds.span())
        {
            self.diagnostics.push(warning);
        }
    }
}

impl<'s> Iterator for Lexer<'s, '_> {
    type Item = (usize, Token<'s>, usize);

    fn next(&mut self) -> Option<Self::Item> {
        while !self.gave_up {
            match self.kinds.next()? {
                Ok(kind) => {
                    let Some(token) = self.token(kind) else {
                        continue;
                    };
                    match self.budget.spend(&token, self.kinds.span().len()) {
                        Ok(()) => {
                            return Some((self.kinds.span().start, token, self.kinds.span().end));
                        }
                        Err(error) => self.give_up(error),
                    }
                }
                Err(()) => {
                    let character = self
                        .kinds
                        .source()
                        .get(self.kinds.span().start..)?
                        .chars()
                        .next()?;
                    self.diagnostics.push(stray(character).at(self.span()));
                    // Each later NUL would be the same fault.
                    self.gave_up = character == '\0' || self.diagnostics.is_full();
                }
            }
        }
        None
    }
}

fn stray(character: char) -> Diagnostic {
    Diagnostic::error(format!("unexpected character {character:?}")).help(match character {
        '#' => "TSDL has no preprocessor: run `cpp -P` first, and write comments with `//`",
        '\0' => "metadata is text: if this is UTF-16, save it as UTF-8 or with a byte order mark",
        '\u{201c}' | '\u{201d}' => "write strings with straight quotes",
        _ => "remove it",
    })
}
