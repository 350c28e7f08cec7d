//! The values of attributes as text.

use crate::model::ByteOrder;
use crate::tsdl::names::is_word;

/// `text` as a TSDL string. A NUL ends it, as it ends any.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        if character.is_control() {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                quoted += &format!("\\{byte:03o}");
            }
            continue;
        }
        if matches!(character, '"' | '\\') {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    quoted + "\""
}

/// `text`, which holds `name`. It is in quotes only if `name` needs them, since other tools refuse a quoted path.
pub fn quote_if_needed(text: String, name: &str) -> String {
    if is_word(name) { text } else { quote(&text) }
}

pub fn order_name(order: ByteOrder) -> &'static str {
    match order {
        ByteOrder::Little => "le",
        ByteOrder::Big => "be",
    }
}
