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
        if let Some((declaration, _)) = line.split_once(';')
            && is_declaration(declaration)
        {
            let indent = declaration.len() - declaration.trim_start().len();
            hidden.push(Span::new(offset + indent, offset + declaration.len() + 1));
        }
        offset += line.len();
    }
    let all_hidden = hidden.first()?.to(*hidden.last()?);
    let before_comment = text[..comment.start].trim_end_matches([' ', '\t']);
    if !before_comment.ends_with(['{', ';']) {
        return None;
    }
    let plural = if hidden.len() == 1 { "" } else { "s" };
    let message = format!(
        "this comment hides {} field declaration{plural}",
        hidden.len()
    );
    let opening = Span::new(comment.start, comment.start + 2);
    let help = "if the stream holds these fields, end the comment on each line; if not, open it on a line of its own";
    let warning = Diagnostic::warning(message)
        .label(opening, "the comment opens here")
        .label(all_hidden, "not declared")
        .help(help);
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
