//! Tokens (CTF 1.8, appendix C.1).

use std::borrow::Cow;

use logos::Logos;

use super::budget::Budget;
use super::repeats::{Repeats, SeenIntegers};
use super::semicolons::Semicolons;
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
    /// The integer types so far, if repeats of them are skipped.
    seen_integers: Option<SeenIntegers<'s>>,
    /// How many braces and parentheses are open.
    depth: u32,
    budget: Budget,
    semicolons: Semicolons,
    pub gave_up: bool,
}

impl<'s, 'd> Lexer<'s, 'd> {
    pub fn new(text: &'s str, repeats: Repeats, diagnostics: &'d mut Diagnostics) -> Self {
        Self {
            kinds: Kind::lexer(text),
            diagnostics,
            seen_integers: (repeats == Repeats::Skipped).then(SeenIntegers::default),
            depth: 0,
            budget: Budget::default(),
            semicolons: Semicolons::new(text),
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
        let text = self.kinds.slice();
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
            Kind::Number => Token::Number(self.literal(literal::number(text))),
            Kind::Quoted => Token::Quoted(self.literal(literal::quoted(text))),
            Kind::Punctuation => self.punctuation(text),
            Kind::Comment => {
                self.comment();
                return None;
            }
        })
    }

    /// The value of the current token or, after reporting its fault, a stand-in.
    fn literal<T: Default>(&mut self, value: Result<T, Diagnostic>) -> T {
        let value = value.map_err(|error| error.at(self.span()));
        self.diagnostics.take(value).unwrap_or_default()
    }

    fn repeat(&mut self) -> Option<Token<'s>> {
        if self.depth >= MAX_BRACES {
            return None;
        }
        let seen = self.seen_integers.as_mut()?;
        let repeat = seen.find(self.kinds.span().start, self.kinds.remainder())?;
        self.kinds.bump(repeat.body_len);
        Some(Token::Repeat(repeat.first))
    }

    /// Reports the character that starts no token here, and moves past it.
    fn skip_stray(&mut self) -> Option<()> {
        let rest = self.kinds.source().get(self.kinds.span().start..)?;
        let character = rest.chars().next()?;
        self.diagnostics.push(stray(character).at(self.span()));
        if character == '#' {
            // The rest of a preprocessor's line would only draw false errors.
            let line = self.kinds.remainder().lines().next();
            self.kinds.bump(line.map_or(0, str::len));
        }
        // Each later NUL would be the same fault.
        self.gave_up = character == '\0' || self.diagnostics.is_full();
        Some(())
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
            let Some(kind) = self.kinds.next() else {
                if let Some(warning) = self.semicolons.finish() {
                    self.diagnostics.push(warning);
                }
                return None;
            };
            let Ok(kind) = kind else {
                self.skip_stray()?;
                continue;
            };
            let Some(token) = self.token(kind) else {
                continue;
            };
            let span = self.kinds.span();
            if let Some(warning) = self.semicolons.take(&token, span.end, self.depth) {
                self.diagnostics.push(warning);
            }
            match self.budget.spend(&token, span.len()) {
                Ok(()) => return Some((span.start, token, span.end)),
                Err(error) => self.give_up(error),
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
