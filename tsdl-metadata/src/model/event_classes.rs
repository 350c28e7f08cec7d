//! The list of a stream class's events, which traces with equal lists can share.

use std::ops::Deref;
use std::slice;
use std::sync::Arc;

use super::{EventClass, Metadata};

/// The event classes of a stream class. It dereferences to a slice of them, and a clone shares their memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EventClasses(Arc<Vec<EventClass>>);

impl EventClasses {
    /// The classes, for resolving to change.
    pub(crate) fn make_mut(&mut self) -> &mut Vec<EventClass> {
        Arc::make_mut(&mut self.0)
    }
}

impl Deref for EventClasses {
    type Target = [EventClass];

    #[inline]
    fn deref(&self) -> &[EventClass] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a EventClasses {
    type Item = &'a EventClass;
    type IntoIter = slice::Iter<'a, EventClass>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl Metadata {
    /// Whether it lays out packets and events as `other` does, with the same names.
    ///
    /// The processes of one program give such traces, each with its own UUID, environment and clock offset.
    pub fn has_classes_of(&self, other: &Self) -> bool {
        self.byte_order == other.byte_order
            && self.packet_header == other.packet_header
            && self.streams == other.streams
    }

    /// Keeps its event classes in the memory of the first of `others` that [has the same](Self::has_classes_of).
    pub fn share_classes<'a>(&mut self, mut others: impl Iterator<Item = &'a Self>) {
        if let Some(twin) = others.find(|other| self.has_classes_of(other)) {
            self.streams.clone_from(&twin.streams);
        }
    }
}
