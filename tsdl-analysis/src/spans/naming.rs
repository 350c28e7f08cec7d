//! What a span is called.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tsdl_trace::model::{Field, Type};
use tsdl_trace::{Class, Event, Trace, Value};

use super::keys::{KeyFields, SPAN_ID, own_fields};
use crate::fields::{ALL_SCOPES, Member, is_text};
use crate::threads::HostIndex;

/// The fields whose text or label names a span, in order of preference.
const NAME_FIELDS: &[&str] = &[
    "name",
    "func",
    "function",
    "func_name",
    "function_name",
    "symbol",
    "label",
];

/// The fields that hold the address of what runs.
const CODE_FIELDS: &[&str] = &["callback", "callee", "func", "function"];

/// How many names are kept, so that spans of one name share it. Names may be as many as events.
const MAX_KEPT_NAMES: usize = 1 << 16;

/// How the spans that the events of one class begin get their names.
#[derive(Clone)]
pub struct Naming {
    /// What the names of the two events share. It is the span's name if no field gives another.
    pub stem: Arc<str>,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Stem,
    /// The text or the label of a field. A number follows the stem.
    Value(Member),
    /// The stem, and then the value of a field.
    Detail(Member),
    /// The function at the address in a field.
    Code(Member),
}

impl Naming {
    pub fn by_stem(stem: &str) -> Self {
        Self {
            stem: stem.into(),
            source: Source::Stem,
        }
    }

    pub fn by_field(stem: &str, class: Class, name: &str) -> Self {
        Self {
            stem: stem.into(),
            source: Source::Value(Member::stated(class, name)),
        }
    }

    /// The same naming, but with the stem before any text or label.
    pub fn after_stem(self) -> Self {
        let source = match self.source {
            Source::Value(member) => Source::Detail(member),
            other @ (Source::Stem | Source::Detail(_) | Source::Code(_)) => other,
        };
        Self { source, ..self }
    }

    /// The naming that the fields of `class` suggest. The `addr` of a function's entry is that of the function.
    pub fn inferred(stem: &str, class: Class, keys: &KeyFields, is_function: bool) -> Self {
        if keys.contains(SPAN_ID) {
            return Self::by_stem(stem);
        }
        let fields: Vec<_> = own_fields(class).collect();
        let called = |name: &&str| fields.iter().copied().find(|field| field.name() == *name);
        let is_label = |field: &Field| matches!(field.ty, Type::Enumeration(_));
        let is_wordy = |field: &&Field| is_text(field) || is_label(field);
        let has_no_stem = stem.is_empty()
            || class
                .name()
                .strip_prefix(stem)
                .is_some_and(|rest| rest.starts_with(':'));

        let name = NAME_FIELDS.iter().filter_map(called).find(is_wordy);
        let mut all = fields.iter().copied();
        let label = all
            .clone()
            .find(|field| is_label(field) && keys.contains(field.name()));
        let only_hope = all.find(is_wordy).filter(|_| has_no_stem);
        let stem = if stem.is_empty() { class.name() } else { stem };
        if let Some(field) = name.or(label).or(only_hope) {
            return Self::by_field(stem, class, field.name());
        }
        let function_address = is_function.then_some(&"addr");
        match CODE_FIELDS.iter().chain(function_address).find_map(called) {
            Some(field) => Self {
                stem: stem.into(),
                source: Source::Code(Member::any(class, ALL_SCOPES, &[field.name()])),
            },
            None => Self::by_stem(stem),
        }
    }
}

/// The process in which an address has its meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process {
    pub host: HostIndex,
    pub pid: Option<i64>,
}

/// The names that spans have had, and those that the trace has given to addresses.
#[derive(Default)]
pub struct Names {
    kept: HashSet<Arc<str>>,
    /// The last name that was put together, kept for its memory.
    scratch: String,
    /// The names that are a stem and a number, by the address of the stem and the number.
    numbered: HashMap<(*const u8, i128), Arc<str>>,
    callbacks: HashMap<(Process, i64), Arc<str>>,
    /// The address that first had each symbol.
    symbol_owners: HashMap<(Process, Arc<str>), i64>,
    #[cfg(feature = "symbols")]
    symbols: Option<crate::symbols::Symbols>,
}

impl Names {
    /// The names for one reading of `trace`. If its options ask for debug info, they include its symbols.
    #[cfg_attr(not(feature = "symbols"), expect(unused_variables))]
    pub fn new(trace: &Trace) -> Self {
        Self {
            #[cfg(feature = "symbols")]
            symbols: crate::symbols::Symbols::for_trace(trace),
            ..Self::default()
        }
    }

    /// Takes each event, which may say that a binary is loaded.
    #[inline]
    #[cfg_attr(not(feature = "symbols"), expect(unused_variables))]
    pub fn observe(&mut self, event: &Event) {
        #[cfg(feature = "symbols")]
        if let Some(symbols) = &mut self.symbols {
            symbols.observe(event);
        }
    }

    /// Takes the warnings that say why symbols are missing.
    pub fn take_warnings(&mut self) -> Vec<String> {
        #[cfg(feature = "symbols")]
        if let Some(symbols) = &mut self.symbols {
            return symbols.take_warnings();
        }
        Vec::new()
    }

    /// The name of the span that `event` begins.
    #[inline]
    pub fn of(&mut self, naming: &Naming, event: &Event, process: Process) -> Arc<str> {
        let name = match &naming.source {
            Source::Stem => None,
            Source::Value(member) => self.of_value(&naming.stem, false, member.value(event)),
            Source::Detail(member) => self.of_value(&naming.stem, true, member.value(event)),
            Source::Code(member) => member
                .number(event)
                .map(|address| self.of_code(&naming.stem, event, address, process)),
        };
        name.unwrap_or_else(|| Arc::clone(&naming.stem))
    }

    /// Notes the symbol of a callback, as ROS 2 records it. If two callbacks have one, their addresses tell them apart.
    pub fn register(&mut self, process: Process, address: i64, symbol: &[u8]) {
        let mut name = keep(&mut self.kept, &String::from_utf8_lossy(symbol));
        let owner = self.symbol_owners.entry((process, Arc::clone(&name)));
        if *owner.or_insert(address) != address {
            name = format!("{name} {address:#x}").into();
        }
        self.callbacks.insert((process, address), name);
    }

    fn of_value(
        &mut self,
        stem: &Arc<str>,
        keeps_stem: bool,
        value: Option<Value>,
    ) -> Option<Arc<str>> {
        let value = value?;
        let text = if let Value::Enumeration(value) = value {
            value.labels().next().map(Cow::Borrowed)
        } else {
            value
                .as_text()
                .map(|text| String::from_utf8_lossy(text.as_bytes()))
        };
        let Some(text) = text.filter(|text| !text.is_empty()) else {
            let number = value.as_i128()?;
            return Some(self.number(stem, number, || format!("{stem} {number}")));
        };
        if !keeps_stem {
            return Some(keep(&mut self.kept, &text));
        }
        self.scratch.clear();
        self.scratch.extend([stem, " ", &text]);
        Some(keep(&mut self.kept, &self.scratch))
    }

    #[cfg_attr(not(feature = "symbols"), expect(unused_variables))]
    fn of_code(
        &mut self,
        stem: &Arc<str>,
        event: &Event,
        address: i64,
        process: Process,
    ) -> Arc<str> {
        if let Some(name) = self.callbacks.get(&(process, address)) {
            return Arc::clone(name);
        }
        #[cfg(feature = "symbols")]
        if let Some(symbols) = &mut self.symbols
            && let Some(location) = symbols.locate(event, address.cast_unsigned())
        {
            return keep(
                &mut self.kept,
                location.function().unwrap_or(location.bin()),
            );
        }
        self.number(stem, address.into(), || format!("{stem} {address:#x}"))
    }

    fn number(&mut self, stem: &Arc<str>, number: i128, make: impl FnOnce() -> String) -> Arc<str> {
        if self.numbered.len() == MAX_KEPT_NAMES {
            self.numbered.clear();
        }
        let name = self.numbered.entry((stem.as_ptr(), number));
        Arc::clone(name.or_insert_with(|| make().into()))
    }
}

/// `name`, shared with the spans that have had it before.
fn keep(kept: &mut HashSet<Arc<str>>, name: &str) -> Arc<str> {
    if let Some(name) = kept.get(name) {
        return Arc::clone(name);
    }
    if kept.len() == MAX_KEPT_NAMES {
        kept.clear();
    }
    let name = Arc::from(name);
    kept.insert(Arc::clone(&name));
    name
}
