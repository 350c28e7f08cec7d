//! The tables of events: which table takes a class, and the cells of an event's row.

use std::sync::Arc;

use anyhow::bail;
use foldhash::HashMap;
use tsdl_metadata::UniqueNames;
use tsdl_trace::{Class, Event, Struct, Thread, TraceInfo, Value};

use super::format::{Number, Subject, TableFormat};
use super::grouping::Grouping;
use super::layout::{self, Layout, Route, Routes, SCOPES};
use super::memory::{MemoryLimit, flush_each};
use super::names::Names;
use super::threads::fill_thread;
use super::{losses, spans};
use crate::dense_map::{DenseMap, PacketCache};
use crate::export::file_names::claim_file_name;

struct Table<F: TableFormat> {
    layout: Layout,
    rows: F::Table,
}

/// Where the events of one class go.
struct Destination<F: TableFormat> {
    table: usize,
    routes: Routes,
    event_name: F::Name,
}

pub struct EventTables<'t, F: TableFormat> {
    /// The traces that were there at the start.
    traces: &'t [Arc<TraceInfo>],
    pub format: F,
    names: Names<F>,
    limit: MemoryLimit,
    grouping: Grouping,
    table_names: UniqueNames,
    tables: Vec<Table<F>>,
    tables_by_event_name: HashMap<String, Vec<usize>>,
    /// The classes that were there at the start.
    classes_by_name: HashMap<&'t str, Vec<Class<'t>>>,
    /// By the key of the class. A class without a table has `None`.
    destinations: DenseMap<Option<Destination<F>>>,
    /// For each stream, its latest packet and the cells from that, if they are all integers.
    packet_numbers: PacketCache<Option<Vec<Number>>>,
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
            destinations: DenseMap::default(),
            packet_numbers: PacketCache::default(),
        };
        if has_complete_union {
            tables.ensure_union(None);
        }
        tables
    }

    /// Passes on rows if they take too much memory, after so many further `events` and `bytes_read` in all.
    #[inline]
    pub fn limit_memory(&mut self, events: usize, bytes_read: u64) -> anyhow::Result<()> {
        if !self.limit.is_due_after(events, bytes_read) {
            return Ok(());
        }
        let tables = self.tables.iter_mut().map(|table| &mut table.rows);
        self.limit.enforce(&mut self.format, tables, bytes_read)
    }

    /// Passes on the rows of each table that holds at least `min_bytes`.
    pub fn flush(&mut self, min_bytes: usize) -> anyhow::Result<()> {
        let tables = self.tables.iter_mut().map(|table| &mut table.rows);
        flush_each(&mut self.format, tables, min_bytes)
    }

    /// Closes all tables. No event may follow.
    pub fn close(&mut self) -> anyhow::Result<()> {
        self.ensure_union(None);
        for table in self.tables.drain(..) {
            self.format.close(table.rows)?;
        }
        Ok(())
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
    #[cold]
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

    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    /// The index of the table for `event`, if its class gets one. The table is created if it is missing.
    #[inline(always)]
    pub fn table_of(&mut self, event: &Event) -> anyhow::Result<Option<usize>> {
        let key = event.class_key();
        if self.destinations.slot(key).is_none() {
            *self.destinations.slot(key) = Some(self.find_destination(event.class())?);
        }
        let destination = self.destinations.slot(key).iter().flatten().next();
        Ok(destination.map(|destination| destination.table))
    }

    /// Adds the row for `event`, if its class has a table.
    #[inline]
    pub fn add(&mut self, event: &Event, thread: Option<&Thread>) -> anyhow::Result<()> {
        self.table_of(event)?;
        let Some(Some(destination)) = self.destinations.slot(event.class_key()) else {
            return Ok(());
        };
        let Table { layout, rows } = &mut self.tables[destination.table];
        let routes = &destination.routes;
        let Self { format, names, .. } = self;

        if let Some(time) = event.time() {
            F::time_cell(rows, layout::TIME, time);
        }
        let origin = names.origin(format, event.stream());
        F::name_cell(rows, layout::TRACE, &origin.trace);
        F::name_cell(rows, layout::STREAM, &origin.stream);

        let [packet_routes, ..] = routes;
        if !packet_routes.is_empty() {
            // Most of a packet's context only frames it, and the rest is nearly always numbers.
            let packet = event.packet();
            let read_numbers = || numbers(packet.context(), packet_routes);
            match self.packet_numbers.get(packet, read_numbers) {
                Some(numbers) => {
                    for (route, &number) in packet_routes.iter().zip(numbers) {
                        F::number_cell(rows, route.column, number);
                    }
                }
                None => Self::cells(rows, packet.context(), packet_routes),
            }
        }
        Self::scope_cells::<1>(rows, event, routes);
        Self::scope_cells::<2>(rows, event, routes);
        Self::scope_cells::<3>(rows, event, routes);
        Self::scope_cells::<4>(rows, event, routes);

        let trailing = layout.first_trailing;
        F::name_cell(rows, trailing + layout::EVENT_NAME, &destination.event_name);
        if let Some(thread) = thread {
            fill_thread(format, names, rows, trailing + layout::THREAD, thread);
        }
        format.end_row(rows)
    }

    /// Gives the row its cells from the scope at `INDEX` in [`SCOPES`].
    #[inline(always)]
    fn scope_cells<const INDEX: usize>(rows: &mut F::Table, event: &Event, routes: &Routes) {
        if !routes[INDEX].is_empty() {
            Self::cells(rows, event.scope(SCOPES[INDEX].scope), &routes[INDEX]);
        }
    }

    #[inline(never)]
    fn cells(rows: &mut F::Table, members: Struct, mut routes: &[Route]) {
        members.iter().fold(
            0,
            #[inline(always)]
            |member, (field, value)| {
                if let [route, later_routes @ ..] = routes
                    && route.member == member
                {
                    F::cell(rows, route.column, field, value);
                    routes = later_routes;
                }
                member + 1
            },
        );
    }
}

/// The members that `routes` lead from, if they are all integers.
#[cold]
fn numbers(members: Struct, routes: &[Route]) -> Option<Vec<Number>> {
    let number = |route: &Route| match members.member(route.member)? {
        Value::Unsigned(number) => Some(Number::Unsigned(number)),
        Value::Signed(number) => Some(Number::Signed(number)),
        _ => None,
    };
    routes.iter().map(number).collect()
}
