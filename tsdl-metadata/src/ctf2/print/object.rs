//! JSON text, laid out for people: what is short stands on one line.

use std::fmt::{self, Display, Formatter};

/// The longest contents of an object or an array that stay on one line.
const MAX_INLINE_BYTES: usize = 200;

/// An object, as the text of each of its properties.
#[derive(Default)]
pub struct Object(Vec<String>);

impl Object {
    /// An object whose property `type` is `kind`.
    pub fn of_type(kind: &str) -> Self {
        let mut object = Self::default();
        object.add("type", quote(kind));
        object
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a property whose `value` displays as JSON.
    pub fn add(&mut self, name: &str, value: impl Display) {
        self.0.push(format!("{}: {value}", quote(name)));
    }

    pub fn add_some(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.add(name, value);
        }
    }

    pub fn add_unless_empty(&mut self, name: &str, value: Self) {
        if !value.is_empty() {
            self.add(name, value);
        }
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", contents(&self.0))
    }
}

/// An array of `elements`, which display as JSON.
pub fn list(elements: impl IntoIterator<Item: Display>) -> String {
    let elements: Vec<_> = elements
        .into_iter()
        .map(|element| element.to_string())
        .collect();
    format!("[{}]", contents(&elements))
}

/// What stands between the brackets around `items`.
fn contents(items: &[String]) -> String {
    let inline = items.join(", ");
    if inline.len() <= MAX_INLINE_BYTES && !inline.contains('\n') {
        return inline;
    }
    // A line end cannot stand within a JSON string, so each one starts a line that is to be indented.
    format!("\n  {}\n", items.join(",\n").replace('\n', "\n  "))
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
