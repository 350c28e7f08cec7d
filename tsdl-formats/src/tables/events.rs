//! The tables of events: which table takes a class, and the cells of an event's row.

use anyhow::bail;
use foldhash::HashMap;
use tsdl_metadata::{Patterns, UniqueNames};
use tsdl_trace::{Class, Event, Struct, Thread, Trace, Value};

use super::format::{Subject, TableFormat};
use super::layout::{self, Layout, Route, Routes, SCOPES};
use super::names::Names;
use super::threads::fill_thread;
use crate::dense_map::{DenseMap, PacketCache};
use crate::export::file_names::claim_file_name;

/// Which classes share a table.
pub enum Grouping {
    /// Those of one name do, where their types allow.
    ByName,
    /// Those whose name matches do, and the others have no table.
    United { text: String, pattern: Patterns },
}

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
    trace: &'t Trace,
    grouping: Grouping,
    table_names: UniqueNames,
    tables: Vec<Table<F>>,
    tables_by_event_name: HashMap<String, Vec<usize>>,
    /// The classes that were there at the start.
    classes_by_name: HashMap<&'t str, Vec<Class<'t>>>,
    /// By the key of the class. A class without a table has `None`.
    destinations: DenseMap<Option<Destination<F>>>,
    /// For each stream, its latest packet and the cells from that, if they are all integers.
    packet_numbers: PacketCache<Option<Vec<Value<'static>>>>,
}

fn classes(trace: &Trace) -> impl Iterator<Item = Class<'_>> {
    trace.traces().flat_map(|info| info.classes())
}

impl<'t, F: TableFormat> EventTables<'t, F> {
    /// Tables that are made as their first events come. None gets one of the `reserved` names.
    pub fn new(trace: &'t Trace, grouping: Grouping, reserved: &[&str]) -> Self {
        let mut classes_by_name = HashMap::<_, Vec<_>>::default();
        for class in classes(trace) {
            classes_by_name.entry(class.name()).or_default().push(class);
        }
        Self {
            trace,
            grouping,
            table_names: UniqueNames::ignoring_case(reserved),
            tables: Vec::new(),
            tables_by_event_name: HashMap::default(),
            classes_by_name,
            destinations: DenseMap::default(),
            packet_numbers: PacketCache::default(),
        }
    }

    /// One table of the events whose name matches the pattern `text`.
    pub fn united(trace: &'t Trace, format: &mut F, text: &str) -> anyhow::Result<Self> {
        let pattern = Patterns::new([text]);
        // A live trace declares its classes as it goes, so its table waits for the first event.
        let is_recorded = trace.size().is_some();
        if is_recorded {
            let selected = classes(trace).filter(|class| class.is_selected());
            let names: Vec<_> = selected.map(Class::name).collect();
            pattern.require_matches("event", &names)?;
        }
        let text = text.to_owned();
        let mut tables = Self::new(trace, Grouping::United { text, pattern }, &[]);
        if is_recorded {
            tables.ensure_union(format, None);
        }
        Ok(tables)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut F::Table> {
        self.tables.iter_mut().map(|table| &mut table.rows)
    }

    pub fn close(mut self, format: &mut F) -> anyhow::Result<()> {
        self.ensure_union(format, None);
        for table in self.tables {
            format.close(table.rows)?;
        }
        Ok(())
    }

    fn create(&mut self, format: &mut F, event_name: &str, layout: Layout) {
        let name = claim_file_name(&mut self.table_names, event_name);
        let rows = format.create(&name, Subject::Events(event_name.into()), &layout.columns);
        self.tables.push(Table { layout, rows });
    }

    /// Creates the united table if it is wanted and missing. It also serves the trace of the `first` event's class.
    fn ensure_union(&mut self, format: &mut F, first: Option<Class>) {
        let (Grouping::United { text, pattern }, []) = (&self.grouping, &self.tables[..]) else {
            return;
        };
        let latest = first.into_iter().flat_map(|class| class.trace().classes());
        let known = self.trace.traces().flat_map(|info| info.classes());
        let matching = known
            .chain(latest)
            .filter(|class| class.is_selected() && pattern.matches(class.name()));
        self.create(format, &text.clone(), Layout::of_union(matching));
    }

    /// The index of the table for the name of `class`, which is created if none has columns for it.
    fn table_by_name(&mut self, format: &mut F, class: Class) -> usize {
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
        self.create(format, class.name(), layout);
        table
    }

    /// Finds the table for a new class, if it gets one, and makes that ready for it.
    #[cold]
    fn find_destination(
        &mut self,
        format: &mut F,
        class: Class,
    ) -> anyhow::Result<Option<Destination<F>>> {
        let table = match &self.grouping {
            Grouping::ByName => self.table_by_name(format, class),
            Grouping::United { pattern, .. } if pattern.matches(class.name()) => {
                self.ensure_union(format, Some(class));
                0
            }
            Grouping::United { .. } => return Ok(None),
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
            event_name: format.prepare_name(class.name()),
        }))
    }

    /// Adds the row for `event`, if its class has a table.
    #[inline]
    pub fn add(
        &mut self,
        format: &mut F,
        names: &mut Names<F>,
        event: &Event,
        thread: Option<&Thread>,
    ) -> anyhow::Result<()> {
        let key = event.class_key();
        if self.destinations.slot(key).is_none() {
            *self.destinations.slot(key) = Some(self.find_destination(format, event.class())?);
        }
        let Some(Some(destination)) = self.destinations.slot(key) else {
            return Ok(());
        };
        let Table { layout, rows } = &mut self.tables[destination.table];
        let routes = &destination.routes;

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
                        F::plain_cell(rows, route.column, Some(number));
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
fn numbers(members: Struct, routes: &[Route]) -> Option<Vec<Value<'static>>> {
    let number = |route: &Route| match members.member(route.member)? {
        Value::Unsigned(number) => Some(Value::Unsigned(number)),
        Value::Signed(number) => Some(Value::Signed(number)),
        _ => None,
    };
    routes.iter().map(number).collect()
}
