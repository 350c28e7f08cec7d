//! Which spans to find.

use std::fmt;
use std::str::FromStr;

use tsdl_metadata::{Patterns, Report, closest};
use tsdl_trace::model::Field;
use tsdl_trace::{Class, Trace, TraceInfo};

use crate::fields::scopes_of;

/// Which spans to find. By default, they are those that the names of the events suggest.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SpanOptions {
    pub(super) rules: Vec<SpanRule>,
    pub(super) wants_wakeups: bool,
}

impl SpanOptions {
    /// Finds the spans of this rule, and of any others that are given, in place of those that names suggest.
    pub fn rule(mut self, rule: SpanRule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Finds the times from a thread's wakeup until it runs, in place of the spans that names suggest.
    pub fn wakeups(mut self, wants_wakeups: bool) -> Self {
        self.wants_wakeups = wants_wakeups;
        self
    }

    /// Whether wakeups are wanted.
    pub fn wants_wakeups(&self) -> bool {
        self.wants_wakeups
    }
}

/// A statement of which events begin and end a span. It is parsed from `BEGIN..END[,key=FIELD][,name=FIELD]`.
///
/// `BEGIN` and `END` are patterns for names of events. The two events must agree in each `key`, and the value of `name`
/// in the first names the span. With no `key`, the fields that they share are used, and with an empty one, none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpanRule {
    pub(super) begin: String,
    pub(super) end: String,
    pub(super) keys: Option<Vec<String>>,
    pub(super) name: Option<String>,
}

/// Why a text is no [`SpanRule`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidRule(String);

impl fmt::Display for InvalidRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; write BEGIN..END[,key=FIELD][,name=FIELD]", self.0)
    }
}

impl std::error::Error for InvalidRule {}

impl FromStr for SpanRule {
    type Err = InvalidRule;

    fn from_str(text: &str) -> Result<Self, InvalidRule> {
        let mut parts = text.split(',').map(str::trim);
        let events = parts.next().and_then(|events| events.split_once(".."));
        let Some((begin, end)) = events.filter(|(begin, end)| !begin.is_empty() && !end.is_empty())
        else {
            return Err(InvalidRule("two events are needed".to_owned()));
        };
        let mut rule = Self {
            begin: begin.trim().to_owned(),
            end: end.trim().to_owned(),
            keys: None,
            name: None,
        };
        for part in parts {
            match part.split_once('=') {
                Some(("key", "")) => rule.keys = Some(Vec::new()),
                Some(("key", field)) => rule.keys.get_or_insert_default().push(field.to_owned()),
                Some(("name", field)) if rule.name.is_none() => rule.name = Some(field.to_owned()),
                _ => return Err(InvalidRule(format!("`{part}` is not expected"))),
            }
        }
        Ok(rule)
    }
}

impl SpanRule {
    /// Refuses a rule that names an event or a field which `trace` lacks.
    pub(super) fn check(&self, trace: &Trace) -> Result<(), Report> {
        let classes: Vec<_> = trace.traces().flat_map(TraceInfo::classes).collect();
        let names: Vec<_> = classes.iter().map(|class| class.name()).collect();
        for (pattern, name_field) in [(&self.begin, self.name.as_ref()), (&self.end, None)] {
            let pattern = Patterns::new([pattern]);
            pattern.require_matches("event", &names)?;
            for &class in classes.iter().filter(|class| pattern.chooses(class.name())) {
                for field in self.keys.iter().flatten().chain(name_field) {
                    require_field(class, field)?;
                }
            }
        }
        Ok(())
    }
}

fn require_field(class: Class, name: &str) -> Result<(), Report> {
    let (scopes, bare_name) = scopes_of(name);
    let scopes = scopes.iter().filter_map(|&scope| class.scope(scope));
    let usable = scopes
        .flat_map(Field::members)
        .filter(|field| super::keys::is_comparable(field));
    let names: Vec<_> = usable.map(Field::name).collect();
    if names.contains(&bare_name) {
        return Ok(());
    }
    let help = match closest(bare_name, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`tsdl schema` shows the fields of each event".to_owned(),
    };
    let event = class.name();
    Err(Report::error(
        format!("`{event}` has no integer or text called `{name}`"),
        help,
    ))
}
