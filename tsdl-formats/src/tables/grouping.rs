//! Which event classes share a table.

use tsdl_metadata::{Patterns, Report};
use tsdl_trace::{Class, Trace, TraceInfo};

use super::Choice;

#[derive(Clone)]
pub enum Grouping {
    /// The classes of one name share a table, where their types allow.
    ByName,
    /// Some classes share the only table.
    United(Union),
}

/// The classes with one name, or with the names that a pattern matches.
#[derive(Clone)]
pub struct Union {
    pub text: String,
    /// It is `None` if the text is the name of an event.
    pattern: Option<Patterns>,
    /// Whether all classes are known from the start. A live trace declares them as it goes.
    pub is_complete: bool,
}

impl Union {
    pub fn includes(&self, class: Class) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.matches(class.name()),
            None => class.name() == self.text,
        }
    }
}

impl Grouping {
    /// Whether `class` gets a table.
    pub fn includes(&self, class: Class) -> bool {
        match self {
            Self::ByName => true,
            Self::United(union) => union.includes(class),
        }
    }

    /// The grouping for `choice`, if that has tables of events.
    pub fn of(trace: &Trace, choice: &Choice) -> Result<Option<Self>, Report> {
        let text = match choice {
            Choice::All => return Ok(Some(Self::ByName)),
            Choice::Losses | Choice::Spans(_) => return Ok(None),
            Choice::Events(text) => text,
        };
        let classes = trace.traces().flat_map(TraceInfo::classes);
        let selected = classes.filter(|class| class.is_selected());
        let names: Vec<_> = selected.map(Class::name).collect();
        let pattern = Patterns::new([text]);
        let is_complete = trace.size().is_some();
        if is_complete {
            pattern.require_matches("event", &names)?;
        }
        Ok(Some(Self::United(Union {
            text: text.clone(),
            pattern: (!names.contains(&text.as_str())).then_some(pattern),
            is_complete,
        })))
    }
}
