//! Finding a comment that swallows declarations by accident.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Span};

/// Warns of a comment that opens beside code and runs on over field declarations.
///
/// That is a remark set in a column beside the fields. A comment that is meant to hide them opens on its own line.
pub fn hidden_declarations(text: &str, comment: Range<usize>) -> Option<Diagnostic> {
    let mut lines = text[comment.clone()].split_inclusive('\n');
    let mut offset = comment.start + lines.next()?.len();
    let mut hidden = Vec::new();
    for line in lines {
        if let Some((declaration, _)) = line
            .split_once(';')
            .filter(|(before, _)| is_declaration(before))
        {
            hidden.push(Span::new(
                offset + declaration.len() - declaration.trim_start().len(),
                offset + declaration.len() + 1,
            ));
        }
        offset += line.len();
    }
    let (first, last) = (hidden.first()?, hidden.last()?);
    if !text[..comment.start]
        .trim_end_matches([' ', '\t'])
        .ends_with(['{', ';'])
    {
        return None;
    }
    let plural = if hidden.len() == 1 { "" } else { "s" };
    let warning = Diagnostic::warning(format!("this comment hides {} field declaration{plural}", hidden.len()))
        .label(Span::new(comment.start, comment.start + 2), "the comment opens here")
        .label(first.to(*last), "not declared")
        .help("if the stream holds these fields, end the comment on each line; if not, open it on a line of its own");
    Some(warning)
}

/// Whether the text reads like `type name`, with pointers or dimensions.
fn is_declaration(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && (2..=4).contains(&text.split_whitespace().count())
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || " \t_*[]".contains(character))
}
