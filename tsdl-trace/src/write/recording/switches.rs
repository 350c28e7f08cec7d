//! Which event classes are recorded at present.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};

use tsdl_metadata::Patterns;
use tsdl_metadata::model::Metadata;

/// The number of slots. It is fixed, so that the slot of a compiled class is a constant and needs no bounds check.
const SLOT_COUNT: usize = 1 << 12;

/// How far apart the slots of two stream classes begin.
const STREAM_CLASS_STRIDE: u64 = 521;

// The state of a slot says which of its classes are on. Nearly always it has one class.
const SOME_ON: u8 = 1;
const SOME_OFF: u8 = 2;
const MIXED: u8 = SOME_ON | SOME_OFF;

#[derive(Debug)]
struct Switch {
    stream_class: u64,
    id: u64,
    name: String,
    log_level: Option<i64>,
    is_on: AtomicBool,
}

/// What the user has asked for.
#[derive(Debug)]
struct Settings {
    /// For each switch, whether the last pattern that matched it has left it on.
    is_chosen: Vec<bool>,
    max_log_level: Option<i64>,
}

#[derive(Debug)]
pub struct Switches {
    slots: [AtomicU8; SLOT_COUNT],
    /// One for each event class, sorted by the id of the stream class and then by its own.
    switches: Vec<Switch>,
    settings: Mutex<Settings>,
}

#[inline(always)]
const fn slot_of(stream_class: u64, id: u64) -> usize {
    let first = stream_class.wrapping_mul(STREAM_CLASS_STRIDE);
    (first.wrapping_add(id) % SLOT_COUNT as u64) as usize
}

impl Switches {
    /// The switches of the classes in `metadata`, all on.
    pub fn new(metadata: &Metadata) -> Self {
        let mut switches = Vec::new();
        for stream in &metadata.streams {
            switches.extend(stream.events.iter().map(|event| Switch {
                stream_class: stream.id,
                id: event.id,
                name: event.name.clone(),
                log_level: event.log_level,
                is_on: AtomicBool::new(true),
            }));
        }
        switches.sort_by_key(|switch| (switch.stream_class, switch.id));
        let settings = Settings {
            is_chosen: vec![true; switches.len()],
            max_log_level: None,
        };
        Self {
            slots: [const { AtomicU8::new(SOME_ON) }; SLOT_COUNT],
            switches,
            settings: Mutex::new(settings),
        }
    }

    #[inline(always)]
    pub fn is_on(&self, stream_class: u64, id: u64) -> bool {
        let state = self.slots[slot_of(stream_class, id)].load(Ordering::Relaxed);
        state != SOME_OFF && (state != MIXED || self.look_up(stream_class, id))
    }

    #[cold]
    fn look_up(&self, stream_class: u64, id: u64) -> bool {
        let key = |switch: &Switch| (switch.stream_class, switch.id);
        let found = self.switches.binary_search_by_key(&(stream_class, id), key);
        found.is_ok_and(|index| self.switches[index].is_on.load(Ordering::Relaxed))
    }

    /// Chooses the classes whose names match `pattern`, or takes that back. Gives their number.
    pub fn choose(&self, pattern: &str, is_chosen: bool) -> usize {
        let pattern = Patterns::new([pattern]);
        let mut settings = self.settings.lock().unwrap_or_else(PoisonError::into_inner);
        let mut count = 0;
        for (switch, choice) in self.switches.iter().zip(&mut settings.is_chosen) {
            if pattern.matches(&switch.name) {
                *choice = is_chosen;
                count += 1;
            }
        }
        self.apply(&settings);
        count
    }

    pub fn set_max_log_level(&self, level: Option<i64>) {
        let mut settings = self.settings.lock().unwrap_or_else(PoisonError::into_inner);
        settings.max_log_level = level;
        self.apply(&settings);
    }

    fn apply(&self, settings: &Settings) {
        let mut states = [0; SLOT_COUNT];
        for (switch, &is_chosen) in self.switches.iter().zip(&settings.is_chosen) {
            let levels = switch.log_level.zip(settings.max_log_level);
            let is_on = is_chosen && levels.is_none_or(|(level, max)| level <= max);
            switch.is_on.store(is_on, Ordering::Relaxed);
            states[slot_of(switch.stream_class, switch.id)] |=
                if is_on { SOME_ON } else { SOME_OFF };
        }
        for (slot, state) in self.slots.iter().zip(states) {
            slot.store(state, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use tsdl_metadata::Source;

    use super::*;

    #[test]
    fn classes_that_share_a_slot_switch_apart() {
        let text = "trace { byte_order = le; };
            stream { event.header := struct { integer { size = 32; } id; }; };
            event { name = far; id = 4097; }; event { name = near; id = 1; };";
        let parsed = Source::from_bytes("metadata", text.as_bytes()).parse();
        let switches = Switches::new(&parsed.unwrap().metadata);
        assert_eq!(slot_of(0, 1), slot_of(0, 4097));
        let states = || [1, 4097].map(|id| switches.is_on(0, id));
        switches.choose("near", false);
        assert_eq!(states(), [false, true]);
        switches.choose("far", false);
        assert_eq!(states(), [false, false]);
        switches.choose("near", true);
        assert_eq!(states(), [true, false]);
    }
}
