//! Small functions that generated code calls, so that it need not repeat them.

use core::fmt;

/// What a slot holds if its field lies in an option that was not selected. As a length, it fits no packet.
pub const UNSET: u64 = u64::MAX;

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
