//! The payloads of system calls and of probes.

use super::field::{
    Datum, Field, Fields, MAX_FIELDS, Notation, Style, hexadecimal, is_word, words,
};
use super::pairs;

/// The keys of the place that a probe is at, and of the place that its function returns to.
pub const PROBE_LOCATION: &str = "location";
pub const PROBE_CALLER: &str = "caller";

/// Splits the arguments of a system call, `fd: 3, buf: 7ffc`, which are all hexadecimal.
pub fn split_arguments<'a>(arguments: &'a str, fields: &mut Fields<'a>) -> Option<()> {
    if arguments.is_empty() {
        return Some(());
    }
    for argument in arguments.split(", ") {
        let (declaration, value) = argument.split_once(": ")?;
        // The option `verbose` puts the type before the name.
        let name = declaration.rsplit([' ', '*']).next()?;
        if !is_word(name) || fields.len() == MAX_FIELDS {
            return None;
        }
        fields.push(Field::new(name, value, Notation::Hexadecimal));
    }
    Some(())
}

/// Takes the payload of a system call's exit, `0x10`.
pub fn split_return<'a>(payload: &'a str, fields: &mut Fields<'a>) -> Option<()> {
    let field = Field::returned(payload);
    (!field.datum.is_text()).then(|| fields.push(field))
}

/// Splits the payload of `sys_enter`, `NR 1 (1, 7ffc, 10, 0, 0, 0)`.
pub fn split_raw_entry<'a>(payload: &'a str, fields: &mut Fields<'a>) -> Option<()> {
    let (id, arguments) = payload
        .strip_prefix("NR ")?
        .strip_suffix(')')?
        .split_once(" (")?;
    words(arguments).try_for_each(|word| word.map(drop))?;
    fields.push(Field::new("id", id, Notation::Decimal));
    fields.push(Field {
        key: "args",
        text: arguments,
        datum: Datum::Words,
    });
    Some(())
}

/// Splits `(PLACE) key=value` or, of a probe on a return, `(CALLER <- FUNCTION) key=value`.
pub fn split_probe<'a>(payload: &'a str, fields: &mut Fields<'a>) -> Option<()> {
    let (places, arguments) = payload.strip_prefix('(')?.split_once(')')?;
    // A module's name may follow a symbol, in brackets.
    let is_place = |place: &str| {
        let (symbol, _module) = place.split_once(" [").unwrap_or((place, ""));
        !symbol.is_empty() && !symbol.contains([' ', '=', ','])
    };
    match places.split_once(" <- ") {
        Some((left, right)) if is_place(left) && is_place(right) => {
            // trace-cmd prints two bare addresses, and the function's comes first.
            let is_bare = |place: &str| !place.starts_with("0x") && hexadecimal(place).is_some();
            let (location, caller) = if is_bare(left) {
                (left, right)
            } else {
                (right, left)
            };
            fields.push(Field::text(PROBE_LOCATION, location));
            fields.push(Field::text(PROBE_CALLER, caller));
        }
        None if is_place(places) => fields.push(Field::text(PROBE_LOCATION, places)),
        _ => return None,
    }
    let arguments = arguments.trim_ascii_start();
    let is_pairs =
        arguments.is_empty() || pairs::split(arguments, &[], Style::Formatted, fields) == Some("");
    // A probe's strings have quotes, so even an argument that is called `name` is a number without them.
    for field in fields
        .iter_mut()
        .filter(|field| field.datum == Datum::Unread)
    {
        field.datum = Field::new("", field.text, Notation::Told).datum;
    }
    is_pairs.then_some(())
}
