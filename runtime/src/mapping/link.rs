//! What the metadata says about a stream's clocks: which map to which, and which events feed the maps.

use crate::clock::Timebase;
use crate::support::kept;

/// A map from a clock to one of its parents.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The link whose parent is this link's child. `None` if the child is the stream's clock.
    pub child: Option<usize>,
    /// Whether this is the child's first map.
    pub is_first: bool,
    /// The frequency that the child declares.
    pub frequency: u64,
    /// How the parent's cycles become nanoseconds.
    pub parent: Timebase,
}

impl Link {
    /// The link that gives events their time: the last in the chain of first maps that `is_mapped`.
    #[inline]
    pub fn root(links: &[Self], is_mapped: impl Fn(usize) -> bool) -> Option<usize> {
        let mut root = None;
        for (index, link) in links.iter().enumerate() {
            if link.is_first && link.child == root && is_mapped(index) {
                root = Some(index);
            }
        }
        root
    }
}

/// What an event says about a clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    /// The clock read `value` when its parent read `parent`.
    Point {
        /// The child's reading.
        value: u64,
        /// The parent's reading.
        parent: u64,
    },
    /// From this event on, the clock runs at so many Hz.
    Frequency(u64),
}

/// An event class that feeds a link.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    /// The index of the class.
    pub class: u32,
    /// The index of the link.
    pub link: usize,
    /// What its events say, with the shared slots that hold the numbers in their place.
    pub slots: Observation,
}

impl Trigger {
    /// What the event that has just been framed says.
    #[inline]
    pub fn read(&self, shared: &[u64]) -> Observation {
        let read = |slot: u64| kept(shared, slot as usize);
        match self.slots {
            Observation::Point { value, parent } => Observation::Point {
                value: read(value),
                parent: read(parent),
            },
            Observation::Frequency(slot) => Observation::Frequency(read(slot)),
        }
    }
}
