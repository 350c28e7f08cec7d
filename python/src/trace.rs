//! An opened trace, and the ways to read it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::prelude::*;
use tsdl_analysis::SpanOptions;
use tsdl_formats::arrow::Choice;
use tsdl_formats::stats::{Statistics, TimeZone};
use tsdl_formats::wording::counted;
use tsdl_formats::{Notice, Observer};
use tsdl_metadata::UniqueNames;

use crate::arguments::{OneOrMany, values};
use crate::class::EventClass;
use crate::errors::value_error;
use crate::events::Events;
use crate::source::Source;
use crate::table::{Batches, Table};
use crate::worker::{Outbox, Worker};

/// One or more traces, read as one. Iterating over it gives its events in time order.
///
/// A recorded trace can be read any number of times, also by several threads at once. A live one can be read once.
#[pyclass(frozen, module = "tsdl")]
pub struct Trace {
    source: Arc<Source>,
}

impl Trace {
    pub fn new(source: Arc<Source>) -> Self {
        Self { source }
    }

    fn selected_classes(&self) -> impl Iterator<Item = tsdl_trace::Class<'_>> {
        let classes = self.source.trace.traces().flat_map(|info| info.classes());
        classes.filter(|class| class.is_selected())
    }
}

#[pymethods]
impl Trace {
    fn __iter__(&self) -> PyResult<Events> {
        Events::start(&self.source)
    }

    /// The table of the events with this name, or of all whose name a pattern such as "sched_*" matches.
    ///
    /// It has the columns of all their classes, and `event_name` tells them apart.
    fn table(&self, py: Python<'_>, name: String) -> PyResult<Table> {
        Table::unread(py, &self.source, Choice::Events(name))
    }

    /// Reads all tables into memory in one pass, and gives them by name.
    ///
    /// There is one for each name that some event has, and "losses" and "spans". Classes of one name whose types differ
    /// get a table each, and a name that is taken gets a number.
    fn tables(&self, py: Python<'_>) -> PyResult<BTreeMap<String, Table>> {
        let mut batches = Batches::start(&self.source, Choice::All)?;
        let mut rows_by_table = BTreeMap::<_, Vec<_>>::new();
        let mut tables = BTreeMap::new();
        let mut keys = UniqueNames::new(&["losses", "spans"]);
        while let Some(batch) = batches.next(py)? {
            let schema = batch.rows.schema();
            let rows = rows_by_table.entry(Arc::clone(&batch.table)).or_default();
            rows.push(batch.rows);
            if batch.is_last {
                let table = Table::in_memory(schema, std::mem::take(rows));
                let key = match batch.event_name {
                    Some(name) => keys.claim(&name),
                    None => batch.table.to_string(),
                };
                tables.insert(key, table);
            }
        }
        Ok(tables)
    }

    /// The table of spans, in the order in which they end: name, start_ns, duration_ns, pid, tid and comm.
    ///
    /// A span that never ends has no duration. By default, begins and ends are found by their names, and `span` states
    /// them as "BEGIN..END[,key=FIELD][,name=FIELD]". With `wakeups`, a span is the time that a woken thread waits for a
    /// CPU, and the table also has waker_pid, waker_tid and waker_comm.
    #[pyo3(signature = (span=None, *, wakeups=false))]
    fn spans(
        &self,
        py: Python<'_>,
        span: Option<OneOrMany<String>>,
        wakeups: bool,
    ) -> PyResult<Table> {
        let mut options = SpanOptions::default().wakeups(wakeups);
        for rule in values(span) {
            options = options.rule(rule.parse().map_err(value_error)?);
        }
        Table::unread(py, &self.source, Choice::Spans(options))
    }

    /// The table of the events and packets that the tracer discarded.
    #[getter]
    fn losses(&self, py: Python<'_>) -> PyResult<Table> {
        Table::unread(py, &self.source, Choice::Losses)
    }

    /// The event classes that were declared when the trace was opened, apart from those that the options leave out.
    #[getter]
    fn classes(&self, py: Python<'_>) -> Vec<EventClass> {
        let classes = self.selected_classes();
        classes
            .map(|class| EventClass::new(py, class, self.source.text_arrays))
            .collect()
    }

    /// Reads the trace, and gives the text of `tsdl stats`: its span, its losses, and the count of each event name.
    fn stats(&self, py: Python<'_>) -> PyResult<String> {
        let source = self.source.begin_pass()?;
        Worker::run(py, source.policy, move |outbox| {
            let observer = DamageNoter {
                outbox,
                is_damaged: AtomicBool::new(false),
            };
            let statistics = Statistics::collect(&source.trace, &observer);
            Ok(statistics.report(&TimeZone::system(), observer.is_damaged.into_inner()))
        })
    }

    fn __repr__(&self) -> String {
        let names: HashSet<_> = self.selected_classes().map(|class| class.name()).collect();
        let names = counted(names.len() as u64, "event name");
        let streams = counted(self.source.trace.streams().len() as u64, "stream");
        let kind = if self.source.is_live() { ", live" } else { "" };
        format!("<tsdl.Trace{kind}: {names}, {streams}>")
    }

    /// What a notebook shows. Showing a live trace must not use it up.
    fn _repr_html_(&self, py: Python<'_>) -> PyResult<Option<String>> {
        if self.source.is_live() {
            return Ok(None);
        }
        let escaped = py
            .import("html")?
            .call_method1("escape", (self.stats(py)?,))?;
        Ok(Some(format!("<pre>{escaped}</pre>")))
    }
}

/// The observer for a summary, which tells of damage and losses itself and so needs no exception for them.
struct DamageNoter<'a> {
    outbox: &'a Outbox<String>,
    is_damaged: AtomicBool,
}

impl Observer for DamageNoter<'_> {
    fn notice(&self, notice: Notice) {
        self.is_damaged
            .fetch_or(notice.is_error(), Ordering::Relaxed);
        if !matches!(notice, Notice::Loss(_)) {
            self.outbox.warn(notice);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.outbox.is_cancelled()
    }
}
