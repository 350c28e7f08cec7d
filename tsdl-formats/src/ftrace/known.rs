//! What is known of an event's payload before any is seen. `tools/ftrace/derive.py` derives the tables from the kernel's
//! own formats.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::field::Notation;
use super::forms::{FORMS, Form};

const NOTATIONS: &str = include_str!("notations.txt");
const DERIVED_FORMS: &str = include_str!("forms.txt");

/// The name under which the table of notations lists the keys that are doubtful in any event.
const ANY_EVENT: &str = "*";

/// A key whose notation the text does not show, or that has several words.
pub struct KnownKey {
    /// The word before the equals sign.
    pub last_word: &'static str,
    /// All its words.
    pub key: String,
    pub notation: Notation,
}

impl KnownKey {
    /// Reads an entry such as `work+struct=hex`.
    fn parse(entry: &'static str) -> Option<Self> {
        let (words, notation) = entry.split_once('=')?;
        Some(Self {
            last_word: words.rsplit('+').next()?,
            key: words.replace('+', " "),
            notation: Notation::named(notation),
        })
    }
}

pub struct KnownEvent {
    /// The first that fits counts.
    pub forms: Vec<Form>,
    pub keys: Vec<KnownKey>,
}

/// What the tables say of one event. A log has few of the thousands, so each is parsed when it is first needed.
#[derive(Default)]
struct Listing {
    forms: Vec<&'static str>,
    keys: &'static str,
    parsed: OnceLock<KnownEvent>,
}

static LISTINGS: LazyLock<HashMap<&str, Listing>> = LazyLock::new(|| {
    let mut listings = HashMap::<_, Listing>::default();
    for (events, keys) in rows(NOTATIONS) {
        for event in events.split(' ') {
            listings.entry(event).or_default().keys = keys;
        }
    }
    for (events, form) in FORMS.iter().copied().chain(rows(DERIVED_FORMS)) {
        for event in events.split(' ') {
            listings.entry(event).or_default().forms.push(form);
        }
    }
    listings
});

/// The names of events on each line of `table`, and what it says of them.
fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = table.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(": "))
}

#[inline]
pub fn event(name: &str) -> Option<&'static KnownEvent> {
    let listing = LISTINGS.get(name)?;
    Some(listing.parsed.get_or_init(|| {
        KnownEvent {
            forms: listing.forms.iter().copied().map(Form::parse).collect(),
            keys: listing
                .keys
                .split(' ')
                .filter_map(KnownKey::parse)
                .collect(),
        }
    }))
}

/// Whether nothing tells the base of `key` in this event, and the kernel's events mostly give it one that is not 10.
pub fn is_doubtful(event_name: &str, key: &str) -> bool {
    !is_listed(event_name, key) && is_listed(ANY_EVENT, key)
}

/// Whether nothing tells the base of `key` in this event, and it names an address or a set of bits, as `dst_addr` does.
pub fn suggests_hexadecimal(event_name: &str, key: &str) -> bool {
    const ENDINGS: [&str; 7] = ["addr", "address", "ptr", "base", "mask", "flags", "reg"];
    let stem = key.trim_end_matches(|c: char| c.is_ascii_digit());
    ENDINGS.iter().any(|ending| stem.ends_with(ending)) && !is_listed(event_name, key)
}

fn is_listed(event_name: &str, key: &str) -> bool {
    event(event_name).is_some_and(|event| {
        event.keys.iter().any(|known| known.key == key)
            || event.forms.iter().any(|form| form.has_field(key))
    })
}
