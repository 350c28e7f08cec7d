//! The comments that describe what a text declares, for the documentation of generated code.
//!
//! A comment belongs to the declaration right below it, or to the one that ends before it on its line.

use std::collections::HashMap;
use std::hash::Hash;

use super::syntax::tree::{
    Block, Declaration, Entry, Enumerator, Item, Specifier, Specifiers, Value, Word,
};
use super::syntax::{self, Repeats};
use crate::diagnostic::{Diagnostics, Span};
use crate::model::{Enumeration, EventClass, Field};

/// The most characters of a comment that are kept, since generated code may repeat it for each use of a type.
const MAX_CHARS: usize = 4000;

const TAB_WIDTH: usize = 4;

/// What the comments of TSDL say about its events, types, fields and labels.
#[derive(Clone, Debug, Default)]
pub struct Comments {
    /// By the position of the field's name.
    fields: HashMap<u32, String>,
    events: Unambiguous<String>,
    types: Unambiguous<String>,
    labels: Unambiguous<Vec<String>, HashMap<String, String>>,
}

impl Comments {
    /// The comments of `text`. If that is not valid TSDL, some are missed.
    pub(crate) fn find(text: &str) -> Self {
        let items = syntax::parse(text, Repeats::Skipped, &mut Diagnostics::default());
        let mut finder = Finder {
            text,
            tokens: syntax::token_spans(text),
            comments: Self::default(),
        };
        for item in &items {
            match item {
                Item::Block(block) => finder.block(block),
                Item::Declaration(declaration) => finder.declaration(declaration),
            }
        }
        finder.comments
    }

    /// The comment on a member of a struct, or on an option of a variant.
    pub fn on_field(&self, field: &Field) -> Option<&str> {
        self.fields.get(&field.name.position()?).map(String::as_str)
    }

    /// The comment on the block of `event`.
    pub fn on_event(&self, event: &EventClass) -> Option<&str> {
        self.events.get(&event.name).map(String::as_str)
    }

    /// The comment on the struct, variant or enumeration that is declared as `name`.
    pub fn on_type(&self, name: &str) -> Option<&str> {
        self.types.get(&name.to_owned()).map(String::as_str)
    }

    /// The comments on the labels of `enumeration`, by label.
    pub fn on_labels(&self, enumeration: &Enumeration) -> Option<&HashMap<String, String>> {
        let labels = enumeration.mappings.iter().map(|mapping| &*mapping.label);
        self.labels.get(&label_set(labels))
    }
}

/// What an enumeration is known by: its labels, sorted and each once.
fn label_set<'a>(labels: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut set = Vec::from_iter(labels.map(str::to_owned));
    set.sort();
    set.dedup();
    set
}

/// Comments by a key that several declarations may have. If those differ in their comments, the key has none.
#[derive(Clone, Debug, Default)]
struct Unambiguous<K, V = String>(HashMap<K, Option<V>>);

impl<K: Eq + Hash, V: PartialEq> Unambiguous<K, V> {
    fn add(&mut self, key: K, comment: Option<V>) {
        let disagrees = self.0.get(&key).is_some_and(|known| *known != comment);
        self.0.insert(key, comment.filter(|_| !disagrees));
    }

    fn get(&self, key: &K) -> Option<&V> {
        self.0.get(key)?.as_ref()
    }
}

/// Walks a syntax tree, and looks at the text between the tokens around each declaration.
struct Finder<'s> {
    text: &'s str,
    tokens: Vec<Span>,
    comments: Comments,
}

impl<'s> Finder<'s> {
    fn block(&mut self, block: &Block) {
        for entry in &block.entries {
            match entry {
                Entry::Attribute(key, value) => {
                    if block.keyword.text == "event"
                        && key.text == "name"
                        && let Value::Quoted(name) | Value::Path(name) = &value.value
                    {
                        let comment = self.above(self.token_at(block.keyword.span));
                        self.comments.events.add(name.to_string(), comment);
                    }
                }
                Entry::Definition(_, specifiers) => self.types(specifiers, None),
                Entry::Declaration(declaration) => self.declaration(declaration),
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Alias(alias) => {
                // The keyword `typealias` comes before the target.
                let first = self.token_at(alias.target.span).saturating_sub(1);
                let comment = self.around(first, alias.alias.span);
                self.types(&alias.target, comment.as_ref());
                if let [Specifier::Word(name)] = &alias.alias.parts[..] {
                    self.comments.types.add(name.text.to_owned(), comment);
                }
            }
            Declaration::Plain(specifiers, declarators) => {
                let first = self.token_at(specifiers.span);
                let is_typedef = matches!(specifiers.parts.first(), Some(Specifier::Typedef));
                let names = declarators.iter().filter_map(|declarator| declarator.name);
                let mut of_type = None;
                if declarators.is_empty() || is_typedef {
                    of_type = self.around(first, specifiers.span);
                }
                self.types(specifiers, of_type.as_ref());
                for (index, Word { text, span }) in names.enumerate() {
                    // Of several names in one declaration, the first has the comment above it.
                    let comment = if index == 0 {
                        self.around(first, span)
                    } else {
                        self.beside(span)
                    };
                    if is_typedef {
                        self.comments.types.add(text.to_owned(), comment);
                    } else if let Some(comment) = comment {
                        self.comments.fields.insert(span.start, comment);
                    }
                }
            }
        }
    }

    /// Looks into the bodies among `specifiers`. Those that have a name get `comment`.
    fn types(&mut self, specifiers: &Specifiers, comment: Option<&String>) {
        for part in &specifiers.parts {
            let name = match part {
                Specifier::Struct(compound, _) | Specifier::Variant(compound, _) => {
                    let Some(body) = &compound.body else { continue };
                    for declaration in body {
                        self.declaration(declaration);
                    }
                    compound.name
                }
                Specifier::Enum(enumeration) => {
                    let Some(body) = &enumeration.body else {
                        continue;
                    };
                    self.labels(body);
                    enumeration.name
                }
                Specifier::Typedef
                | Specifier::Word(_)
                | Specifier::Integer(..)
                | Specifier::Repeat(..)
                | Specifier::Float(..)
                | Specifier::String(..) => None,
            };
            if let Some(name) = name {
                self.comments.types.add(name.text.into(), comment.cloned());
            }
        }
    }

    fn labels(&mut self, enumerators: &[Enumerator]) {
        let mut by_label = HashMap::new();
        for Enumerator { label, span, .. } in enumerators {
            if let Some(comment) = self.around(self.token_at(*span), *span) {
                by_label.insert(label.to_string(), comment);
            }
        }
        let labels = label_set(enumerators.iter().map(|enumerator| &*enumerator.label));
        self.comments.labels.add(labels, Some(by_label));
    }

    /// The index of the token that `span` starts with.
    fn token_at(&self, span: Span) -> usize {
        self.tokens
            .partition_point(|token| token.start < span.start)
    }

    /// The white space and the comments before the token at `index`, or after the last.
    fn gap(&self, index: usize) -> Gap<'s> {
        let previous = index
            .checked_sub(1)
            .and_then(|index| self.tokens.get(index));
        let start = previous.map_or(0, |token| token.end as usize);
        let next = self.tokens.get(index);
        let end = next.map_or(self.text.len(), |token| token.start as usize);
        Gap::read(&self.text[start..end], previous.is_some())
    }

    /// The comments above the token at `first`, and beside the end of the declaration that goes on after `last`.
    fn around(&self, first: usize, last: Span) -> Option<String> {
        match (self.above(first), self.beside(last)) {
            (Some(above), Some(beside)) => Some(format!("{above}\n\n{beside}")),
            (above, beside) => above.or(beside),
        }
    }

    /// The comments that lead up to the token at `index` with no blank line, and do not follow code on their line.
    fn above(&self, index: usize) -> Option<String> {
        let gap = self.gap(index);
        let mut lines = Vec::new();
        for comment in &gap.comments[gap.trailing_count..] {
            if comment.line_ends_before > 1 {
                lines.clear();
            }
            if !is_signature(comment.text) {
                lines.extend(comment.lines());
            }
        }
        joined(&lines).filter(|_| gap.last_line_ends <= 1)
    }

    /// The comment that follows the rest of the declaration after `last`, on the same line.
    fn beside(&self, last: Span) -> Option<String> {
        let mut index = self.tokens.partition_point(|token| token.start < last.end);
        let mut is_past_end = false;
        loop {
            let gap = self.gap(index);
            if gap.trailing_count > 0 {
                let trailing = gap.comments[..gap.trailing_count].iter();
                return joined(&Vec::from_iter(trailing.flat_map(Comment::lines)));
            }
            let token = self.tokens.get(index)?;
            let token = &self.text[token.start as usize..token.end as usize];
            if is_past_end || token == "}" {
                return None;
            }
            is_past_end = matches!(token, ";" | ",");
            index += 1;
        }
    }
}

/// Whether `comment` is the one that starts a metadata file.
fn is_signature(comment: &str) -> bool {
    comment.trim().starts_with("CTF 1.")
}

fn joined(lines: &[&str]) -> Option<String> {
    let text: String = lines.join("\n").trim().chars().take(MAX_CHARS).collect();
    (!text.is_empty()).then_some(text)
}

/// What stands between two tokens.
struct Gap<'s> {
    comments: Vec<Comment<'s>>,
    /// How many of them belong to the code before: those on its line, and those that go on from one of these further to
    /// the right than the code after.
    trailing_count: usize,
    /// The number of line ends after the last comment.
    last_line_ends: usize,
}

struct Comment<'s> {
    /// The number of line ends since the token or the comment before.
    line_ends_before: usize,
    /// The width of the white space before it on its line.
    indent: usize,
    /// What stands within its marks.
    text: &'s str,
}

impl<'s> Gap<'s> {
    fn read(mut rest: &'s str, follows_code: bool) -> Self {
        let mut comments = Vec::<Comment>::new();
        loop {
            let (space, from_mark) = rest.split_at(rest.len() - rest.trim_start().len());
            let line_ends = space.matches('\n').count();
            let last_line = space.rsplit('\n').next().unwrap_or_default();
            let indent = last_line.len() + (TAB_WIDTH - 1) * last_line.matches('\t').count();
            let (text, after) = if let Some(line) = from_mark.strip_prefix("//") {
                line.split_at(line.find('\n').unwrap_or(line.len()))
            } else if let Some(block) = from_mark.strip_prefix("/*") {
                block.split_once("*/").unwrap_or((block, ""))
            } else {
                let is_trailing =
                    |(index, comment): &(usize, &Comment)| match comment.line_ends_before {
                        0 => follows_code,
                        1 => follows_code && *index > 0 && comment.indent > indent + TAB_WIDTH,
                        _ => false,
                    };
                return Self {
                    trailing_count: comments.iter().enumerate().take_while(is_trailing).count(),
                    comments,
                    last_line_ends: line_ends,
                };
            };
            comments.push(Comment {
                line_ends_before: line_ends,
                indent,
                text,
            });
            rest = after;
        }
    }
}

impl<'s> Comment<'s> {
    /// Its lines, without the further marks of `///`, `/**`, `//!<` and a column of stars.
    fn lines(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        let without_marks = |line: &'s str| {
            let line = line.trim_end_matches('*');
            line.trim_start().trim_start_matches(['*', '/']).trim()
        };
        let text = self.text.trim_start_matches(['*', '/', '!']);
        let text = text.strip_prefix("< ").unwrap_or(text);
        text.split('\n').map(without_marks)
    }
}
