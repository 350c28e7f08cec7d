//! Events as flat lists of their numbers and texts, so that different readers can be compared.

use tsdl_trace::model::{Field, Role, Scope, Type};
use tsdl_trace::{Event, Struct, Value};

/// Whether a list has the lengths and tags that generated structs leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Derived {
    /// As the stream has them.
    Kept,
    /// As generated structs do.
    LeftOut,
}

/// A line with the event's name, cycles and time, and the leaves of each of `scopes`.
pub fn of_event(event: &Event, scopes: &[Scope], derived: Derived) -> String {
    let mut leaves = vec![format!(
        "\"{}\"",
        event.class().name().as_bytes().escape_ascii()
    )];
    if let Some(cycles) = event.cycles() {
        leaves.push(cycles.to_string());
    }
    if let Some(time) = event.time() {
        leaves.push(time.to_string());
    }
    for &scope in scopes {
        let field = event.class().scope(scope).unwrap_or(Field::empty());
        add_struct(&mut leaves, field, &event.scope(scope), derived);
    }
    leaves.join(" ") + "\n"
}

fn add_struct(leaves: &mut Vec<String>, field: &Field, value: &Struct, derived: Derived) {
    for ((member, value), user) in value.iter().zip(field.derived_members()) {
        let is_padding = member.role == Some(Role::Padding);
        let is_left_out = derived == Derived::LeftOut && user.is_some();
        // A copy of CTF 2 in CTF 1.8 gives some fields a length or a tag of their own.
        let is_added = matches!(member.name(), "element_count" | "selected_option");
        if !is_padding && !is_left_out && !is_added {
            add(leaves, member, value, derived);
        }
    }
}

fn add(leaves: &mut Vec<String>, field: &Field, value: Value, derived: Derived) {
    match (&field.ty, value) {
        (_, Value::Struct(inner)) => add_struct(leaves, field, &inner, derived),
        (_, Value::Variant(variant)) => add(leaves, variant.option(), variant.value(), derived),
        (_, Value::Optional(optional)) => {
            if let Some(content) = optional.value() {
                add(leaves, optional.content(), content, derived);
            }
        }
        (_, Value::Boolean(truth)) => leaves.push(u8::from(truth).to_string()),
        (_, Value::Blob(bytes)) => leaves.extend(bytes.iter().map(u8::to_string)),
        (_, Value::Array(array)) => {
            for element in array.iter() {
                add(leaves, array.element(), element, derived);
            }
        }
        (Type::Float(float), Value::Float(value)) if float.bits() == 32 => {
            leaves.push(format!("{:?}", value as f32))
        }
        (Type::Integer(integer), Value::Bits(bits)) if integer.signed && integer.bits <= 128 => {
            let spare = 128 - integer.bits;
            leaves.push(((bits.to_u128() << spare).cast_signed() >> spare).to_string());
        }
        (_, Value::Bits(bits)) if bits.width() <= 128 => leaves.push(bits.to_u128().to_string()),
        (_, value) => leaves.push(format!("{value:?}")),
    }
}

/// The lines of [`of_event`], from the `Debug` form of generated structs: names and punctuation are dropped.
pub fn of_debug(text: &str) -> String {
    text.lines()
        .map(|line| tokens(line).join(" ") + "\n")
        .collect()
}

/// The numbers and quoted texts in `line`.
fn tokens(mut line: &str) -> Vec<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_-+.".contains(letter);
    let mut tokens = Vec::new();
    while let Some(start) = line.find(|letter| letter == '"' || is_in_word(letter)) {
        line = &line[start..];
        let len = if line.starts_with('"') {
            quoted_len(line)
        } else {
            line.find(|letter| !is_in_word(letter))
                .unwrap_or(line.len())
        };
        let (token, rest) = line.split_at(len);
        let is_name = token.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
        match token {
            _ if !is_name => tokens.push(token),
            _ if rest.starts_with(':') => {}
            "NaN" | "inf" => tokens.push(token),
            "false" => tokens.push("0"),
            "true" => tokens.push("1"),
            _ => {}
        }
        line = if is_name { rest } else { without_labels(rest) };
    }
    tokens
}

/// What follows a number, without the labels or flags in brackets that it may have.
fn without_labels(rest: &str) -> &str {
    let Some(labels) = rest.strip_prefix(" (") else {
        return rest;
    };
    // A label may have brackets of its own.
    let mut depth = 0;
    for (index, letter) in labels.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 0 => return &labels[index + 1..],
            ')' => depth -= 1,
            _ => {}
        }
    }
    rest
}

/// The bytes of the quoted text that starts `line`, with both its quotes.
fn quoted_len(line: &str) -> usize {
    let mut index = 1;
    loop {
        match line.as_bytes()[index] {
            b'"' => return index + 1,
            b'\\' => index += 2,
            _ => index += 1,
        }
    }
}
