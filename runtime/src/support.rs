//! Small functions that generated code calls, so that it need not repeat them.

use core::fmt;

/// What a slot holds if its field lies in an option that was not selected. As a length, it fits no packet.
///
/// No field of fewer than 64 bits has this value, whatever its sign, and the rest of its bits are arbitrary.
pub const UNSET: u64 = 0x9e37_79b9_7f4a_7c15;

/// The index of the class with `id`, in a table of ids and indexes that is sorted by id.
#[inline]
pub fn class_index(table: &[(u64, u32)], id: u64) -> Option<u32> {
    // Unlike that of a `match`, this search has no branch to mispredict.
    let found = table.binary_search_by_key(&id, |&(id, _)| id).ok()?;
    table.get(found).map(|&(_, index)| index)
}

/// The value in a shared slot: a length or a tag that one scope takes from another.
#[inline]
pub fn kept(shared: &[u64], slot: usize) -> u64 {
    shared.get(slot).copied().unwrap_or(0)
}

/// Puts a value in a shared slot.
#[inline]
pub fn keep(shared: &mut [u64], slot: usize, value: u64) {
    if let Some(kept) = shared.get_mut(slot) {
        *kept = value;
    }
}

/// The labels of `value` in a table of lowest value, highest value and label.
pub fn labels<T: PartialOrd>(
    table: &'static [(T, T, &'static str)],
    value: T,
) -> impl Iterator<Item = &'static str> {
    table
        .iter()
        .filter(move |(low, high, _)| *low <= value && value <= *high)
        .map(|(_, _, label)| *label)
}

/// The names of the flags that have a bit in `word`, in a table of bits and names.
pub fn flags(
    table: &'static [(u64, &'static str)],
    word: u64,
) -> impl Iterator<Item = &'static str> {
    table
        .iter()
        .filter(move |(bits, _)| bits & word != 0)
        .map(|(_, name)| *name)
}

/// Writes a `number`, and then its `names` in brackets if it has any: `3 (read | write)`.
pub fn write_named(
    f: &mut fmt::Formatter<'_>,
    number: impl fmt::Display,
    mut names: impl Iterator<Item = &'static str>,
) -> fmt::Result {
    write!(f, "{number}")?;
    let Some(first) = names.next() else {
        return Ok(());
    };
    write!(f, " ({}", first.escape_debug())?;
    for name in names {
        write!(f, " | {}", name.escape_debug())?;
    }
    f.write_str(")")
}

/// Fails to compile unless `generator` is the version of this crate.
pub const fn require_version(generator: &str) {
    let generator = generator.as_bytes();
    let runtime = env!("CARGO_PKG_VERSION").as_bytes();
    // Slices cannot be compared with `==` in a constant.
    let mut same = 0;
    while same < generator.len() && same < runtime.len() && generator[same] == runtime[same] {
        same += 1;
    }
    assert!(
        same == generator.len() && same == runtime.len(),
        concat!(
            "this code was generated for another version than tsdl-runtime ",
            env!("CARGO_PKG_VERSION"),
            ": give every tsdl crate the same version, and generate it again"
        )
    );
}
