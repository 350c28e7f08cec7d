//! Clock classes.

use super::{Annotations, Identity, Timebase, Uuid};

/// A clock.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClockClass {
    /// Its name, which CTF 2 calls its id.
    pub name: String,
    /// Its identity and attributes.
    pub annotations: Annotations,
    /// Its UUID.
    pub uuid: Option<Uuid>,
    /// What it is.
    pub description: Option<String>,
    /// Its frequency and its offset from the origin.
    pub timebase: Timebase,
    /// The uncertainty of its values, in cycles.
    pub precision: u64,
    /// Whether the metadata leaves the precision open, which only CTF 2 can. It is then 0 here.
    pub has_unknown_precision: bool,
    /// The greatest error of its values, in cycles.
    pub accuracy: Option<u64>,
    /// Whether its origin is the Unix epoch.
    pub absolute: bool,
    /// Its origin, if that is another one that has a name.
    pub origin: Option<Identity>,
    /// The events that relate it to other clocks. The first map's parent gives events their time.
    pub maps: Vec<SyncMap>,
    /// The field that announces a new frequency.
    pub frequency_update: Option<EventField>,
}

impl ClockClass {
    /// A clock of 1 GHz that starts at its origin.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            uuid: None,
            description: None,
            timebase: Timebase::new(tsdl_runtime::internal::NANOSECONDS, 0, 0),
            precision: 0,
            has_unknown_precision: false,
            accuracy: None,
            absolute: false,
            origin: None,
            annotations: Annotations::default(),
            maps: Vec::new(),
            frequency_update: None,
        }
    }
}

/// Sync points: each event that holds both fields says that the clock read `value` when its parent read `parent_value`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncMap {
    /// The index of the parent clock.
    pub parent: usize,
    /// The parent's reading.
    pub parent_value: EventField,
    /// This clock's reading.
    pub value: EventField,
}

/// An integer member of the payload of the events with a certain name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventField {
    /// The event's name.
    pub event: String,
    /// The member's name.
    pub field: String,
    /// The shared slot in which framing keeps its value.
    pub slot: u32,
}
