//! From the text of a filter to its tokens.

use tsdl_metadata::Report;

use super::name::is_name_character;
use super::pattern::Pattern;

/// Each symbol stands before those that it starts with.
const SYMBOLS: [&str; 28] = [
    "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "<", ">", "&", "|", "^", "~", "!", "+", "-",
    "(", ")", "[", "]", ".", "$", "=", "*", "/", "%", ",",
];

/// How many characters of the filter an error quotes.
const QUOTED_CHARACTERS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Integer(u64),
    Float(f64),
    Text(Pattern),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

/// A fault in the text of a filter.
#[derive(Debug)]
pub struct SyntaxError {
    /// The offset in bytes of what is wrong.
    pub offset: usize,
    pub problem: &'static str,
    pub help: &'static str,
}

impl SyntaxError {
    /// The error as a message about `filter`.
    pub fn report(&self, filter: &str) -> Report {
        let rest: String = filter[self.offset..]
            .chars()
            .take(QUOTED_CHARACTERS)
            .collect();
        let place = if rest.is_empty() {
            "at its end".to_owned()
        } else {
            format!("at `{rest}`")
        };
        Report::error(
            format!("in the filter, {place}: {}", self.problem),
            self.help,
        )
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    /// The offset of the token that was taken last.
    pub start: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            rest: text,
            start: 0,
        }
    }

    /// An error at the token that was taken last.
    pub fn error(&self, problem: &'static str, help: &'static str) -> SyntaxError {
        SyntaxError {
            offset: self.start,
            problem,
            help,
        }
    }

    pub fn next_token(&mut self) -> Result<Token<'a>, SyntaxError> {
        self.skip_blanks();
        self.start = self.text.len() - self.rest.len();
        let mut characters = self.rest.chars();
        match (characters.next(), characters.next()) {
            (None, _) => Ok(Token::End),
            (Some('0'..='9'), _) | (Some('.'), Some('0'..='9')) => self.number(),
            (Some(quote @ ('"' | '\'')), _) => self.string(quote),
            (Some('`'), _) => self.quoted_name(),
            (Some(first), _) if is_name_character(first) => {
                let len = self.rest.find(|next| !is_name_character(next));
                Ok(Token::Name(self.take(len.unwrap_or(self.rest.len()))))
            }
            _ => self.symbol(),
        }
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// Skips white space, a byte order mark, and C's comments.
    fn skip_blanks(&mut self) {
        loop {
            let is_blank = |character: char| character.is_whitespace() || character == '\u{feff}';
            self.rest = self.rest.trim_start_matches(is_blank);
            if let Some(comment) = self.rest.strip_prefix("//") {
                self.rest = comment.split_once('\n').map_or("", |(_, rest)| rest);
            } else if let Some(comment) = self.rest.strip_prefix("/*")
                && let Some((_, rest)) = comment.split_once("*/")
            {
                self.rest = rest;
            } else {
                return;
            }
        }
    }

    fn symbol(&mut self) -> Result<Token<'a>, SyntaxError> {
        let Some(symbol) = SYMBOLS
            .iter()
            .find(|symbol| self.rest.starts_with(**symbol))
        else {
            return Err(self.error(
                "this character has no meaning",
                "put text in double quotes, and an unusual name in backticks",
            ));
        };
        self.take(symbol.len());
        Ok(Token::Symbol(symbol))
    }

    fn quoted_name(&mut self) -> Result<Token<'a>, SyntaxError> {
        let Some((name, rest)) = self.rest[1..].split_once('`') else {
            return Err(self.error("this name has no end", "close it with a backtick"));
        };
        self.rest = rest;
        Ok(Token::Name(name))
    }

    fn string(&mut self, quote: char) -> Result<Token<'a>, SyntaxError> {
        let mut pattern = Pattern::default();
        let mut characters = self.rest[1..].chars();
        while let Some(character) = characters.next() {
            match character {
                '*' => pattern.push_wildcard(),
                '\\' => match characters.next() {
                    Some(escaped @ ('*' | '\\' | '"' | '\'')) => pattern.push(escaped),
                    _ => {
                        return Err(self.error(
                            "this string has an unknown escape",
                            r"a backslash may stand before `*`, `\` or a quote",
                        ));
                    }
                },
                _ if character == quote => {
                    self.rest = characters.as_str();
                    return Ok(Token::Text(pattern));
                }
                _ => pattern.push(character),
            }
        }
        Err(self.error("this string has no end", "close it with a quote"))
    }

    fn number(&mut self) -> Result<Token<'a>, SyntaxError> {
        let text = self.take(number_len(self.rest)).to_ascii_lowercase();
        let is_float = !text.starts_with("0x") && text.contains(['.', 'e']);
        let token = if is_float {
            let digits = text.strip_suffix(['f', 'l']).unwrap_or(&text);
            digits.parse().ok().map(Token::Float)
        } else {
            parse_integer(text.trim_end_matches(['u', 'l'])).map(Token::Integer)
        };
        token.ok_or_else(|| {
            self.error(
                "this is no number of up to 64 bits",
                "write a number as in C, such as 42, 0x2a, 052 or 4.2e1, and put text in double quotes",
            )
        })
    }
}

/// The length of the number at the start of `text`, with any letters that cling to it.
fn number_len(text: &str) -> usize {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let mut previous = ' ';
    for (offset, character) in text.char_indices() {
        let follows_exponent = !is_hexadecimal && matches!(previous, 'e' | 'E');
        let is_sign_of_exponent = follows_exponent && matches!(character, '+' | '-');
        if !character.is_ascii_alphanumeric() && character != '.' && !is_sign_of_exponent {
            return offset;
        }
        previous = character;
    }
    text.len()
}

fn parse_integer(text: &str) -> Option<u64> {
    let (digits, base) = match text.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None if text.starts_with('0') => (text, 8),
        None => (text, 10),
    };
    u64::from_str_radix(digits, base).ok()
}
