//! Clocks as they are declared, with the events that relate them to each other still to be found.

use crate::diagnostic::Span;
use crate::model::ClockClass;

/// A clock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clock {
    /// Its name, frequency and origin. Resolving replaces the maps and the frequency update in it by those below.
    pub class: ClockClass,
    /// The events that relate it to other clocks.
    pub maps: Vec<SyncMap>,
    /// The field that announces a new frequency.
    pub frequency_update: Option<PayloadField>,
    pub(crate) span: Span,
}

impl From<ClockClass> for Clock {
    fn from(class: ClockClass) -> Self {
        Self {
            class,
            maps: Vec::new(),
            frequency_update: None,
            span: Span::default(),
        }
    }
}

/// Sync points: each event that holds both fields says that the clock read `value` when its parent read `parent_value`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SyncMap {
    /// The index of the parent clock.
    pub parent: usize,
    /// The parent's reading.
    pub parent_value: PayloadField,
    /// This clock's reading.
    pub value: PayloadField,
    pub(crate) span: Span,
    pub(crate) parent_span: Span,
}

impl SyncMap {
    /// A map to the clock at the index `parent`.
    pub fn new(parent: usize, parent_value: PayloadField, value: PayloadField) -> Self {
        Self {
            parent,
            parent_value,
            value,
            span: Span::default(),
            parent_span: Span::default(),
        }
    }
}

/// A member of the payload of the events with a certain name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PayloadField {
    /// The event's name.
    pub event: String,
    /// The member's name.
    pub field: String,
    pub(crate) span: Span,
}

impl PayloadField {
    /// The member `field` of the events called `event`.
    pub fn new(event: impl Into<String>, field: impl Into<String>) -> Self {
        Self {
            event: event.into(),
            field: field.into(),
            span: Span::default(),
        }
    }
}
