//! The tables of events: which table takes a class, and which columns its fields.

use std::sync::Arc;

use anyhow::bail;
use foldhash::HashMap;
use tsdl_metadata::UniqueNames;
use tsdl_trace::{Class, TraceInfo};

use super::format::{Subject, TableFormat};
use super::grouping::Grouping;
use super::layout::{Layout, Routes};
use super::memory::{MemoryLimit, flush_each};
use super::names::Names;
use super::{losses, spans};
use crate::export::file_names::claim_file_name;

struct Table<F: TableFormat> {
    layout: Layout,
    rows: F::Table,
}

/// Where the events of one class go.
pub struct Destination<F: TableFormat> {
    table: usize,
    pub routes: Routes,
    pub event_name: F::Name,
}

/// The destinations of the classes that have had an event.
pub struct Destinations<F: TableFormat> {
    /// By the key of a class, its index in `list`, or [`UNSEEN`] or [`NO_TABLE`].
    places: Vec<u32>,
    list: Vec<Destination<F>>,
}

const UNSEEN: u32 = u32::MAX;
const NO_TABLE: u32 = u32::MAX - 1;

impl<F: TableFormat> Destinations<F> {
    /// The destination of the class with this key, for which [`EventTables::table_of`] has given a table.
    #[inline(always)]
    pub fn of(&self, class_key: u32) -> &Destination<F> {
        &self.list[self.places[class_key as usize] as usize]
    }
}

/// One table, with all that it takes to add rows to it.
pub struct OpenTable<'t, F: TableFormat> {
    pub format: &'t mut F,
    pub names: &'t mut Names<F>,
    pub destinations: &'t Destinations<F>,
    pub rows: &'t mut F::Table,
    /// The index of the first column after those of the fields.
    pub first_trailing: usize,
}

pub struct EventTables<'t, F: TableFormat> {
    /// The traces that were there at the start.
    traces: &'t [Arc<TraceInfo>],
    pub format: F,
    pub names: Names<F>,
    limit: MemoryLimit,
    grouping: Grouping,
    table_names: UniqueNames,
    tables: Vec<Table<F>>,
    tables_by_event_name: HashMap<String, Vec<usize>>,
    /// The classes that were there at the start.
    classes_by_name: HashMap<&'t str, Vec<Class<'t>>>,
    destinations: Destinations<F>,
}

impl<'t, F: TableFormat> EventTables<'t, F> {
    /// Tables that are made as their first events come. A union whose classes are all known is made at once.
    pub fn new(traces: &'t [Arc<TraceInfo>], format: F, grouping: Grouping) -> Self {
        let mut classes_by_name = HashMap::<_, Vec<_>>::default();
        for class in traces.iter().flat_map(|info| info.classes()) {
            classes_by_name.entry(class.name()).or_default().push(class);
        }
        let (reserved, has_complete_union) = match &grouping {
            Grouping::ByName => (&[losses::NAME, spans::NAME][..], false),
            Grouping::United(union) => (&[][..], union.is_complete),
        };
        let mut tables = Self {
            traces,
            format,
            names: Names::new(traces),
            limit: MemoryLimit::default(),
            grouping,
            table_names: UniqueNames::ignoring_case(reserved),
            tables: Vec::new(),
            tables_by_event_name: HashMap::default(),
            classes_by_name,
            destinations: Destinations {
                places: Vec::new(),
                list: Vec::new(),
            },
        };
        if has_complete_union {
            tables.ensure_union(None);
        }
        tables
    }

    /// Passes on rows if they take too much memory, after so many further `events` and `bytes_read` in all.
    #[inline]
    pub fn limit_memory(&mut self, events: usize, bytes_read: u64) {
        if !self.limit.is_due_after(events, bytes_read) {
            return;
        }
        let tables = self.tables.iter_mut().map(|table| &mut table.rows);
        self.limit.enforce(&mut self.format, tables, bytes_read);
    }

    /// Passes on the rows of each table that holds at least `min_bytes`.
    pub fn flush(&mut self, min_bytes: usize) {
        let tables = self.tables.iter_mut().map(|table| &mut table.rows);
        flush_each(&mut self.format, tables, min_bytes);
    }

    /// Closes all tables. No event may follow.
    pub fn close(&mut self) {
        self.ensure_union(None);
        for table in self.tables.drain(..) {
            self.format.close(table.rows);
        }
    }

    fn create(&mut self, event_name: &str, layout: Layout) {
        let name = claim_file_name(&mut self.table_names, event_name);
        let subject = Subject::Events(event_name.into());
        let rows = self.format.create(&name, subject, &layout.columns);
        self.tables.push(Table { layout, rows });
    }

    /// Creates the united table if it is wanted and missing. It also serves the trace of the `first` event's class.
    fn ensure_union(&mut self, first: Option<Class>) {
        let (Grouping::United(union), []) = (&self.grouping, &self.tables[..]) else {
            return;
        };
        let latest = first.into_iter().flat_map(|class| class.trace().classes());
        let known = self.traces.iter().flat_map(|info| info.classes());
        let matching = known
            .chain(latest)
            .filter(|&class| class.is_selected() && union.includes(class));
        self.create(&union.text.clone(), Layout::of_union(matching));
    }

    /// The index of the table for the name of `class`, which is created if none has columns for it.
    fn table_by_name(&mut self, class: Class) -> usize {
        let candidates = self
            .tables_by_event_name
            .entry(class.name().to_owned())
            .or_default();
        let fits = |&table: &usize| self.tables[table].layout.routes(class).is_some();
        if let Some(table) = candidates.iter().copied().find(fits) {
            return table;
        }
        let table = self.tables.len();
        candidates.push(table);
        let namesakes = self.classes_by_name.get(class.name()).into_iter().flatten();
        let layout = Layout::of_namesakes(std::iter::once(class).chain(namesakes.copied()));
        self.create(class.name(), layout);
        table
    }

    /// Finds the table for a new class, if it gets one, and makes that ready for it.
    fn find_destination(&mut self, class: Class) -> anyhow::Result<Option<Destination<F>>> {
        let table = match &self.grouping {
            Grouping::ByName => self.table_by_name(class),
            Grouping::United(union) if union.includes(class) => {
                self.ensure_union(Some(class));
                0
            }
            Grouping::United(_) => return Ok(None),
        };
        let Table { layout, rows } = &mut self.tables[table];
        let Some(routes) = layout.routes(class) else {
            bail!(
                "the event `{}` was declared after its table had begun, and has fields that the table lacks\n  \
                 = help: read a table for each event name",
                class.name()
            );
        };
        for column in layout.with_other_labels(class) {
            F::vary_labels(rows, column);
        }
        Ok(Some(Destination {
            table,
            routes,
            event_name: self.format.prepare_name(class.name()),
        }))
    }

    #[cold]
    fn add_class(&mut self, class: Class) -> anyhow::Result<()> {
        let destination = self.find_destination(class)?;
        let Destinations { places, list } = &mut self.destinations;
        places.resize(places.len().max(class.key() + 1), UNSEEN);
        places[class.key()] = destination.as_ref().map_or(NO_TABLE, |_| list.len() as u32);
        list.extend(destination);
        Ok(())
    }

    /// The index of the table for the `class` with this key, if it gets one. The table is created if it is missing.
    #[inline(always)]
    pub fn table_of<'c>(
        &mut self,
        class_key: u32,
        class: impl FnOnce() -> Class<'c>,
    ) -> anyhow::Result<Option<usize>> {
        let key = class_key as usize;
        if self
            .destinations
            .places
            .get(key)
            .is_none_or(|&place| place == UNSEEN)
        {
            self.add_class(class())?;
        }
        let Destinations { places, list } = &self.destinations;
        Ok(list
            .get(places[key] as usize)
            .map(|destination| destination.table))
    }

    /// The table at `index`.
    #[inline(always)]
    pub fn open(&mut self, index: usize) -> OpenTable<'_, F> {
        let Table { layout, rows } = &mut self.tables[index];
        OpenTable {
            format: &mut self.format,
            names: &mut self.names,
            destinations: &self.destinations,
            rows,
            first_trailing: layout.first_trailing,
        }
    }
}
