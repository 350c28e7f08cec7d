//! The properties that many kinds of object have: attributes, extensions, identities, alignments and ranges.

use super::json::{Json, Object};
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_ALIGNMENT;
use crate::model::{Annotations, Identity, ValueRange};

/// The properties of an [`Identity`].
pub const IDENTITY: &[&str] = &["namespace", "name", "uid"];

const EXTRAS: &[&str] = &["attributes", "extensions"];

/// Checks that `object` has only the `known` properties, and attributes. It must use no extension.
pub fn check(object: Object, known: &[&[&str]]) -> Result<(), Diagnostic> {
    const MOST_LISTS: usize = 4;
    let mut lists = [EXTRAS; MOST_LISTS + 1];
    lists[..known.len()].copy_from_slice(known);
    object.allow(&lists[..=known.len()])?;
    object.optional("attributes", Json::object)?;
    object.optional("extensions", refuse_extensions)?;
    Ok(())
}

/// An extension may change the format itself, so a reader that does not know it must not go on.
fn refuse_extensions(extensions: Json) -> Result<(), Diagnostic> {
    for namespace in extensions.entries()? {
        if let Some(extension) = namespace.value.entries()?.next() {
            let message = format!(
                "the extension `{}` of `{}` is not supported",
                extension.name, namespace.name
            );
            let help =
                "an extension may change how streams are encoded: record the trace without it";
            return Err(Diagnostic::error(message)
                .at(extension.name_span)
                .help(help));
        }
    }
    Ok(())
}

pub fn identity(object: Object) -> Result<Identity, Diagnostic> {
    Ok(Identity {
        namespace: object.optional_string("namespace")?,
        name: object.optional_string("name")?,
        uid: object.optional_string("uid")?,
    })
}

pub fn annotations(fragment: Object) -> Result<Annotations, Diagnostic> {
    let namespaces = fragment
        .optional("attributes", Json::entries)?
        .into_iter()
        .flatten();
    let attributes = namespaces.map(|namespace| {
        (
            namespace.name.to_owned(),
            namespace.value.source().to_owned(),
        )
    });
    Ok(Annotations {
        identity: identity(fragment)?,
        attributes: attributes.collect(),
    })
}

/// The attribute `name` of `object` in `namespace`. One of the wrong form is as none: attributes cannot be invalid.
pub fn attribute<'j>(object: Object<'j>, namespace: &str, name: &str) -> Option<Json<'j>> {
    let attributes = object.get("attributes")?.object().ok()?;
    attributes.get(namespace)?.object().ok()?.get(name)
}

/// The alignment in the property `name`, in bits.
pub fn alignment(object: Object, name: &str) -> Result<u32, Diagnostic> {
    let Some(value) = object.get(name) else {
        return Ok(1);
    };
    let bits = value.within(1..=MAX_ALIGNMENT)?;
    if bits.is_power_of_two() {
        Ok(bits)
    } else {
        Err(value.error(
            format!("the alignment {bits} is not a power of two"),
            "it counts bits: a byte is 8",
        ))
    }
}

/// A set of integer ranges, none of whose values is below `lowest`.
pub fn ranges(set: Json, lowest: i128) -> Result<Vec<ValueRange>, Diagnostic> {
    const HELP: &str =
        "write the lowest and the highest value of each range, like `[[0, 3], [7, 7]]`";
    let mut ranges = Vec::new();
    for range in set.elements()? {
        let mut ends = range.elements()?;
        let (Some(low), Some(high), None) = (ends.next(), ends.next(), ends.next()) else {
            return Err(range.error("a range needs two numbers", HELP));
        };
        let limits = lowest..=u64::MAX.into();
        let (low, high) = (low.within(limits.clone())?, high.within(limits)?);
        if low > high {
            return Err(range.error("the range is empty", HELP));
        }
        ranges.push(ValueRange { low, high });
    }
    if ranges.is_empty() {
        return Err(set.error("there is no range here", HELP));
    }
    Ok(ranges)
}
