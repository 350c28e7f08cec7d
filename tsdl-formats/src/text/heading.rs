//! What stands between an event's time and its fields: facts about its trace and its class, and its name.

use tsdl_trace::Class;

use super::style::{self, Style};
use crate::wording::harmless_name;

/// babeltrace2's names for LTTng's log levels, by their number.
const LOG_LEVELS: [&str; 15] = [
    "EMERG",
    "ALERT",
    "CRIT",
    "ERR",
    "WARNING",
    "NOTICE",
    "INFO",
    "DEBUG_SYSTEM",
    "DEBUG_PROGRAM",
    "DEBUG_PROCESS",
    "DEBUG_MODULE",
    "DEBUG_UNIT",
    "DEBUG_FUNCTION",
    "DEBUG_LINE",
    "DEBUG",
];

/// A fact that can stand before an event's name, as babeltrace2's `--fields` chooses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fact {
    /// The name of the trace.
    Trace,
    /// The trace's `hostname`.
    Hostname,
    /// The trace's `domain`, such as `kernel` or `ust`.
    Domain,
    /// The trace's `procname`.
    Procname,
    /// The trace's `vpid`.
    Vpid,
    /// The log level of the class.
    LogLevel,
    /// The URI of the class in an Eclipse Modeling Framework model.
    EmfUri,
}

impl Fact {
    /// Every fact, in the order in which they are shown.
    pub const ALL: [Self; 7] = [
        Self::Trace,
        Self::Hostname,
        Self::Domain,
        Self::Procname,
        Self::Vpid,
        Self::LogLevel,
        Self::EmfUri,
    ];

    /// The facts that are shown by default.
    pub const DEFAULT: [Self; 3] = [Self::Hostname, Self::Procname, Self::Vpid];

    fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Hostname => "trace:hostname",
            Self::Domain => "trace:domain",
            Self::Procname => "trace:procname",
            Self::Vpid => "trace:vpid",
            Self::LogLevel => "loglevel",
            Self::EmfUri => "model.emf.uri",
        }
    }

    /// Its text for `class`, if the metadata states it.
    fn value(self, class: Class) -> Option<String> {
        let env = |name| class.trace().env(name).map(ToString::to_string);
        match self {
            Self::Trace => class.trace().name().map(str::to_owned),
            Self::Hostname => env("hostname"),
            Self::Domain => env("domain"),
            Self::Procname => env("procname"),
            Self::Vpid => env("vpid").map(|pid| format!("({pid})")),
            Self::LogLevel => {
                let level = usize::try_from(class.log_level()?).ok()?;
                Some(format!("TRACE_{} ({level})", LOG_LEVELS.get(level)?))
            }
            Self::EmfUri => class.model().emf_uri.clone(),
        }
    }
}

/// The heading of the events of `class`, with those of the `wanted` facts that it has.
///
/// Where babeltrace2 omits a separator or doubles one, so does this: scripts have come to expect its text.
pub fn heading(class: Class, wanted: &[Fact], has_names: bool, style: Style) -> String {
    let mut facts = Vec::new();
    for fact in Fact::ALL.into_iter().filter(|fact| wanted.contains(fact)) {
        if let Some(value) = fact.value(class) {
            facts.push((fact, harmless_name(&value)));
        }
    }
    let name = style.paint(style::EVENT, &harmless_name(class.name()));
    if has_names {
        let follows_time = class.stream_class().clock.is_some();
        named_heading(&facts, &name, follows_time)
    } else {
        bare_heading(&facts, &name)
    }
}

fn named_heading(facts: &[(Fact, String)], name: &str, follows_time: bool) -> String {
    let separator = if follows_time { ", " } else { "" };
    let mut text = String::new();
    for (fact, value) in facts {
        text += &format!("{separator}{} = {value}", fact.name());
        if *fact == Fact::Trace {
            text += ", ";
        }
    }
    format!("{text}{separator}name = {name}, ")
}

fn bare_heading(facts: &[(Fact, String)], name: &str) -> String {
    let mut trace = "";
    let mut others = Vec::new();
    for (fact, value) in facts {
        if *fact == Fact::Trace {
            trace = value;
        } else {
            others.push(value.as_str());
        }
    }
    let space = if others.is_empty() { "" } else { " " };
    format!("{trace}{}{space}{name}: ", others.join(":"))
}
