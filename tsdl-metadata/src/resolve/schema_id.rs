//! The `env` entry that asks for packets to identify their schema. A slip in it would switch that guard off unseen, and
//! so is an error.

use crate::diagnostic::Diagnostic;
use crate::model::{EnvValue, Metadata};

/// The value of the entry.
const FROM_SCHEMA: &str = "from_schema";

/// Gives `metadata` the identifier of its schema, if it asks for one and states no UUID.
pub fn identify(metadata: &mut Metadata) -> Result<(), Diagnostic> {
    let entry = Metadata::SCHEMA_ID_ENTRY;
    let mut is_asked_for = false;
    for (name, value) in &metadata.environment {
        let text = match value {
            EnvValue::Text(text) => text.as_str(),
            EnvValue::Integer(_) => "",
        };
        if name == entry && text == FROM_SCHEMA {
            is_asked_for = true;
        } else if name == entry || (resembles_entry(name) && letters(text) == letters(FROM_SCHEMA))
        {
            let name = name.escape_debug();
            return Err(Diagnostic::error(format!(
                "`{name}` in `env` is misspelled, or its value is"
            ))
            .help(format!(
                "to have packets identify their schema, write `{entry} = \"{FROM_SCHEMA}\";`"
            )));
        }
    }
    if !is_asked_for || metadata.uuid.is_some() {
        return Ok(());
    }
    if !metadata.has_uuid_field() {
        return Err(Diagnostic::error(format!(
            "`{entry}` in `env` asks for an identifier, but packets have no field for it"
        ))
        .help("add `uint8_t uuid[16];` to `packet.header`"));
    }
    metadata.derive_schema_id();
    Ok(())
}

/// The letters of `text`, in lower case.
fn letters(text: &str) -> String {
    text.to_ascii_lowercase()
        .replace(|character: char| !character.is_ascii_alphabetic(), "")
}

fn resembles_entry(name: &str) -> bool {
    let letters = letters(name);
    letters.starts_with("packet") || letters.ends_with("uid")
}
