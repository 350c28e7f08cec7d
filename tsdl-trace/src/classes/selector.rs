//! What the options select of each event class.

use std::sync::Arc;

use tsdl_metadata::model::StreamClass;
use tsdl_metadata::{Patterns, Report};

use crate::filter::{Filter, LinkedFilter, Scopes};
use crate::options::Selection;

/// The options that choose events by their names and fields, parsed.
#[derive(Debug)]
pub(crate) struct Selector {
    pub included: Patterns,
    pub excluded: Patterns,
    /// The filters, or what is wrong with the first that does not parse. Opening then fails.
    pub filters: Result<Vec<Arc<Filter>>, Report>,
}

/// What the options say about one event class.
pub(crate) struct Choice {
    /// Whether its name is selected.
    pub is_selected: bool,
    /// The filters that may hold for its events. There are none unless it is selected.
    pub filters: Vec<LinkedFilter>,
}

impl Selector {
    pub fn new(selection: &Selection) -> Self {
        let filters = selection.filters.iter();
        Self {
            included: Patterns::new(&selection.events),
            excluded: Patterns::new(&selection.excluded),
            filters: filters
                .map(|text| Filter::parse(text).map(Arc::new))
                .collect(),
        }
    }

    pub fn has_patterns(&self) -> bool {
        !self.included.is_empty() || !self.excluded.is_empty()
    }

    pub fn has_filters(&self) -> bool {
        !self.filters.as_ref().is_ok_and(Vec::is_empty)
    }

    /// The choice for each event class of `stream`.
    pub fn choices(&self, stream: &StreamClass) -> Vec<Choice> {
        let events = stream.events.iter();
        events
            .map(|event| self.choice(&Scopes { stream, event }))
            .collect()
    }

    fn choice(&self, scopes: &Scopes) -> Choice {
        let name = &scopes.event.name;
        let is_selected = self.included.chooses(name) && !self.excluded.matches(name);
        let filters = self.filters.iter().flatten().filter(|_| is_selected);
        Choice {
            is_selected,
            filters: filters
                .filter_map(|filter| filter.link(scopes).ok())
                .collect(),
        }
    }
}
