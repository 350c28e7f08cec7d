//! Events as rows: a table for each event name, and one of losses. A [`TableFormat`] holds the cells.

pub mod cell;
pub mod layout;

use foldhash::HashMap;
use tsdl_trace::model::Field;
use tsdl_trace::{Class, Event, Loss, Lost, Message, Stream, Struct, Trace, Value};

use self::layout::{ColumnType, Layout, Route, Routes, SCOPES};
use crate::dense_map::{DenseMap, PacketCache};
use crate::export::Export;
use crate::export::file_names::claim_file_name;
use crate::labels::Labels;
use tsdl_metadata::UniqueNames;

/// The name of the table of losses.
const LOSSES: &str = "losses";

/// How much all tables may hold in memory.
const MAX_BUFFERED_BYTES: usize = 16 << 20;

/// The memory is looked at after so many events, or so many bytes of input.
const CHECK_EVENTS: usize = 1 << 10;
const CHECK_BYTES: u64 = 4 << 20;

/// The names of a row's trace and stream.
pub struct Origin {
    pub stream_index: usize,
    pub trace: String,
    pub stream: String,
}

/// A way to hold tables. A row is begun, given some of its cells in any order, and ended; the others are null.
pub trait TableFormat {
    type Table;

    /// Starts a table whose `name` suits a file. It has the events called `event_name`, or else the losses.
    fn create(
        &mut self,
        name: &str,
        event_name: Option<&str>,
        columns: &[ColumnType],
    ) -> anyhow::Result<Self::Table>;

    /// Notes that a column also takes enumerations with other labels than those of its own type.
    fn vary_labels(_table: &mut Self::Table, _column: usize) {}

    fn begin_row(table: &mut Self::Table, time: Option<i128>, origin: &Origin);

    fn cell(table: &mut Self::Table, column: usize, field: &Field, value: Value);

    fn end_row(table: &mut Self::Table) -> anyhow::Result<()>;

    fn buffered_bytes(table: &Self::Table) -> usize;

    /// Frees room that a table has kept from a busier time.
    fn shrink(_table: &mut Self::Table) {}

    /// Passes on the rows so far.
    fn flush(&mut self, table: &mut Self::Table) -> anyhow::Result<()>;

    fn close(&mut self, table: Self::Table) -> anyhow::Result<()>;
}

struct Table<F: TableFormat> {
    layout: Layout,
    rows: F::Table,
}

/// Where the events of one class go.
#[derive(Default)]
struct Destination {
    table: usize,
    routes: Routes,
}

/// Sorts the messages of a trace into tables.
pub struct Tables<'t, F: TableFormat> {
    trace: &'t Trace,
    pub format: F,
    table_names: UniqueNames,
    labels: Labels,
    tables: Vec<Table<F>>,
    tables_by_event_name: HashMap<String, Vec<usize>>,
    /// The classes that were there at the start. Those of one name share a table where their types allow.
    classes_by_name: HashMap<&'t str, Vec<Class<'t>>>,
    /// By the key of the class.
    destinations: DenseMap<Destination>,
    /// For each stream, its latest packet and the cells from that, if they are all integers.
    packet_numbers: PacketCache<Option<Vec<Value<'static>>>>,
    origins: DenseMap<Origin>,
    /// It is `None` once it is closed.
    losses: Option<Table<F>>,
    events_since_check: usize,
    bytes_read_at_check: u64,
}

impl<'t, F: TableFormat> Tables<'t, F> {
    pub fn new(trace: &'t Trace, mut format: F) -> anyhow::Result<Self> {
        let mut classes_by_name = HashMap::<_, Vec<_>>::default();
        for class in trace.traces().flat_map(|info| info.classes()) {
            classes_by_name.entry(class.name()).or_default().push(class);
        }
        let layout = Layout::of_losses();
        let rows = format.create(LOSSES, None, &layout.columns)?;
        Ok(Self {
            trace,
            format,
            table_names: UniqueNames::ignoring_case(&[LOSSES]),
            labels: Labels::new(trace),
            tables: Vec::new(),
            tables_by_event_name: HashMap::default(),
            classes_by_name,
            destinations: DenseMap::default(),
            packet_numbers: PacketCache::default(),
            origins: DenseMap::default(),
            losses: Some(Table { layout, rows }),
            events_since_check: 0,
            bytes_read_at_check: 0,
        })
    }

    /// Gives a new class its table, and makes that ready for it.
    #[cold]
    fn add_class(&mut self, class: Class) -> anyhow::Result<()> {
        let destination = self.find_table(class)?;
        let table = &mut self.tables[destination.table];
        for column in table.layout.with_other_labels(class) {
            F::vary_labels(&mut table.rows, column);
        }
        *self.destinations.slot(class.key()) = Some(destination);
        Ok(())
    }

    /// Finds or creates the table for a class.
    fn find_table(&mut self, class: Class) -> anyhow::Result<Destination> {
        let candidates = self
            .tables_by_event_name
            .entry(class.name().to_owned())
            .or_default();
        for &table in candidates.iter() {
            if let Some(routes) = self.tables[table].layout.routes(class) {
                return Ok(Destination { table, routes });
            }
        }
        let namesakes = self
            .classes_by_name
            .get(class.name())
            .into_iter()
            .flatten()
            .copied();
        let layout = Layout::new(std::iter::once(class).chain(namesakes));
        let routes = layout.routes(class).unwrap_or_default();
        let name = claim_file_name(&mut self.table_names, class.name());
        let rows = self
            .format
            .create(&name, Some(class.name()), &layout.columns)?;
        let table = self.tables.len();
        candidates.push(table);
        self.tables.push(Table { layout, rows });
        Ok(Destination { table, routes })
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

    /// Passes on the rows of the largest tables, if all together hold too much.
    fn limit_memory(&mut self) -> anyhow::Result<()> {
        self.events_since_check = 0;
        self.bytes_read_at_check = self.trace.bytes_read();
        let total: usize = self
            .tables
            .iter()
            .map(|table| F::buffered_bytes(&table.rows))
            .sum();
        if total <= MAX_BUFFERED_BYTES {
            return Ok(());
        }
        let half_of_average = total / self.tables.len() / 2;
        for table in &mut self.tables {
            F::shrink(&mut table.rows);
            if F::buffered_bytes(&table.rows) >= half_of_average {
                self.format.flush(&mut table.rows)?;
            }
        }
        Ok(())
    }

    fn add_loss(&mut self, loss: &Loss) -> anyhow::Result<()> {
        let Some(Table { layout, rows }) = &mut self.losses else {
            return Ok(());
        };
        let start = loss.range.map(|[from, _]| from.time);
        F::begin_row(
            rows,
            start,
            origin(&mut self.origins, &self.labels, &loss.stream),
        );
        let end = loss.range.and_then(|[_, to]| i64::try_from(to.time).ok());
        let kind = if loss.kind == Lost::Events {
            "events"
        } else {
            "packets"
        };
        let cells = [
            end.map(Value::Signed),
            Some(Value::Text(kind.into())),
            loss.count.map(Value::Unsigned),
        ];
        for (column, value) in cells.into_iter().enumerate() {
            if let Some(value) = value {
                F::cell(rows, column, &layout.columns[column].field, value);
            }
        }
        F::end_row(rows)?;
        if F::buffered_bytes(rows) > MAX_BUFFERED_BYTES {
            self.format.flush(rows)?;
        }
        Ok(())
    }
}

impl<F: TableFormat> Export for Tables<'_, F> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        if self.destinations.slot(event.class_key()).is_none() {
            self.add_class(event.class())?;
        }
        let Destination { table, routes } = self
            .destinations
            .get(event.class_key(), Destination::default);
        let rows = &mut self.tables[*table].rows;
        F::begin_row(
            rows,
            event.time(),
            origin(&mut self.origins, &self.labels, event.stream()),
        );
        let [packet_routes, ..] = &*routes;
        if !packet_routes.is_empty() {
            // Most of a packet's context only frames it, and the rest is nearly always numbers.
            let packet = event.packet();
            match self
                .packet_numbers
                .get(packet, || numbers(packet.context(), packet_routes))
            {
                Some(numbers) => {
                    for (route, &number) in packet_routes.iter().zip(numbers) {
                        F::cell(rows, route.column, Field::empty(), number);
                    }
                }
                None => Self::cells(rows, packet.context(), packet_routes),
            }
        }
        Self::scope_cells::<1>(rows, event, routes);
        Self::scope_cells::<2>(rows, event, routes);
        Self::scope_cells::<3>(rows, event, routes);
        Self::scope_cells::<4>(rows, event, routes);
        F::end_row(rows)?;

        self.events_since_check += 1;
        let has_many_events = self.events_since_check >= CHECK_EVENTS.max(self.tables.len());
        if has_many_events || self.trace.bytes_read() - self.bytes_read_at_check > CHECK_BYTES {
            self.limit_memory()?;
        }
        Ok(())
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        match message {
            Message::Loss(loss) => self.add_loss(loss),
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        for table in self.tables.drain(..).chain(self.losses.take()) {
            self.format.close(table.rows)?;
        }
        Ok(())
    }
}

#[inline]
fn origin<'o>(origins: &'o mut DenseMap<Origin>, labels: &Labels, stream: &Stream) -> &'o Origin {
    origins.get(stream.index(), || Origin {
        stream_index: stream.index(),
        trace: labels.trace(stream.trace()),
        stream: Labels::stream(stream).to_owned(),
    })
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
