//! The options that choose events by their names and fields.

use super::Options;

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub events: Vec<String>,
    pub excluded: Vec<String>,
    pub filters: Vec<String>,
}

impl Options {
    /// Reads only the events whose name a pattern matches, such as `sched_*`. The others are never decoded.
    ///
    /// In a recorded trace, a pattern that matches nothing is an error.
    pub fn events(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        let patterns = patterns.into_iter().map(Into::into);
        self.selection.events.extend(patterns);
        self
    }

    /// Leaves out the events whose name a pattern matches, even if [`events`](Self::events) names them.
    ///
    /// In a recorded trace, a pattern that matches nothing is an error.
    pub fn exclude(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        let patterns = patterns.into_iter().map(Into::into);
        self.selection.excluded.extend(patterns);
        self
    }

    /// Reads only the events for which `expression` holds, such as `ret < 0 && $ctx.procname == "post*"`.
    ///
    /// The language is that of LTTng's event filters. It is false for an event that lacks one of its fields. If there
    /// are several filters, an event is read if any holds.
    ///
    /// Opening fails if the expression does not parse or, in a recorded trace, suits no selected class.
    pub fn filter(mut self, expression: impl Into<String>) -> Self {
        self.selection.filters.push(expression.into());
        self
    }
}
