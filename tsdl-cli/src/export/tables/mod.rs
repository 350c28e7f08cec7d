//! A folder with a table for each event name, and one of losses.

mod cell;
mod columns;
mod csv;
mod layout;
mod parquet;

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use tsdl_trace::model::Field;
use tsdl_trace::{Class, Event, Loss, Lost, Message, Packet, Stream, Struct, Trace, Value};

pub use self::csv::Csv;
use self::layout::{Layout, Routes, SCOPES};
pub use self::parquet::Parquet;
use super::Export;
use super::unique::Unique;
use crate::console::{Console, counted};
use crate::format::TextArrays;
use crate::labels::Labels;
use crate::lazy::Lazy;

/// How much all tables may hold in memory, and after how many events that is looked at.
const MAX_BUFFERED_BYTES: usize = 16 << 20;
const CHECK_PERIOD: usize = 1 << 10;

/// The names of a row's trace and stream.
pub struct Origin {
    pub index: usize,
    pub trace: String,
    pub stream: String,
}

/// A file format for tables. A row is begun, given some of its cells in any order, and ended; the others are null.
pub trait Format: Default {
    const EXTENSION: &'static str;
    /// Whether it holds times of over 64 bits.
    const HAS_WIDE_TIMES: bool;
    type Table;

    fn create(
        &mut self,
        path: PathBuf,
        columns: &[(String, Field)],
        text_arrays: TextArrays,
    ) -> anyhow::Result<Self::Table>;

    /// Notes that a column also takes enumerations with other labels than those of its own type.
    fn vary_labels(_table: &mut Self::Table, _column: usize) {}

    fn begin_row(table: &mut Self::Table, time: Option<i128>, origin: &Origin);

    fn cell(table: &mut Self::Table, column: usize, field: &Field, value: Value);

    fn end_row(table: &mut Self::Table) -> anyhow::Result<()>;

    fn buffered_bytes(table: &Self::Table) -> usize;

    /// Frees room that a table has kept from a busier time.
    fn shrink(_table: &mut Self::Table) {}

    fn flush(&mut self, table: &mut Self::Table) -> anyhow::Result<()>;

    fn close(&mut self, table: Self::Table) -> anyhow::Result<()>;

    fn finish(&mut self) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct Tables<'t, F: Format> {
    trace: &'t Trace,
    console: &'t Console,
    text_arrays: TextArrays,
    /// How many events have a time that the format cannot hold.
    lost_times: u64,
    folder: PathBuf,
    format: F,
    files: Unique,
    labels: Labels,
    tables: Vec<(Layout, F::Table)>,
    tables_by_name: HashMap<String, Vec<usize>>,
    /// The classes that were there at the start, by name. Those of one name share a table where their types allow.
    classes_by_name: HashMap<&'t str, Vec<Class<'t>>>,
    /// For each class, its table and the columns of its fields.
    routes: Lazy<(usize, Routes)>,
    packets: Lazy<(Packet, Option<Vec<Value<'static>>>)>,
    origins: Lazy<Origin>,
    losses: (Layout, Option<F::Table>),
    unchecked: (usize, u64),
}

impl<'t, F: Format> Tables<'t, F> {
    pub fn new(
        trace: &'t Trace,
        folder: &Path,
        text_arrays: TextArrays,
        console: &'t Console,
    ) -> anyhow::Result<Self> {
        fs::create_dir(folder)?;
        let (mut format, mut classes_by_name, layout) = (
            F::default(),
            HashMap::<_, Vec<_>>::default(),
            Layout::of_losses()?,
        );
        trace
            .traces()
            .flat_map(|info| info.classes())
            .for_each(|class| classes_by_name.entry(class.name()).or_default().push(class));
        let losses = format.create(
            folder.join("losses").with_extension(F::EXTENSION),
            &layout.columns,
            text_arrays,
        )?;
        let (files, labels, (tables, tables_by_name, routes, origins, unchecked)) = (
            Unique::with(&["losses"]),
            Labels::new(trace),
            Default::default(),
        );
        Ok(Self {
            trace,
            console,
            text_arrays,
            lost_times: 0,
            folder: folder.to_owned(),
            format,
            files,
            labels,
            tables,
            tables_by_name,
            classes_by_name,
            routes,
            packets: Lazy::default(),
            origins,
            losses: (layout, Some(losses)),
            unchecked,
        })
    }

    /// The table for a class, made ready for it.
    #[cold]
    fn route(&mut self, class: Class) -> anyhow::Result<(usize, Routes)> {
        let (index, routes) = self.find_table(class)?;
        let (layout, table) = &mut self.tables[index];
        layout
            .with_other_labels(class)
            .for_each(|column| F::vary_labels(table, column));
        Ok((index, routes))
    }

    /// Finds or creates the table for a class.
    fn find_table(&mut self, class: Class) -> anyhow::Result<(usize, Routes)> {
        let candidates = self
            .tables_by_name
            .entry(class.name().to_owned())
            .or_default();
        if let Some(found) = candidates
            .iter()
            .find_map(|&index| Some((index, self.tables[index].0.routes(class)?)))
        {
            return Ok(found);
        }
        let layout = Layout::new(
            std::iter::once(class).chain(
                self.classes_by_name
                    .get(class.name())
                    .into_iter()
                    .flatten()
                    .copied(),
            ),
        );
        let path = self
            .folder
            .join(self.files.claim_file(class.name()))
            .with_extension(F::EXTENSION);
        let (routes, table) = (
            layout.routes(class).unwrap_or_default(),
            self.format
                .create(path, &layout.columns, self.text_arrays)?,
        );
        candidates.push(self.tables.len());
        self.tables.push((layout, table));
        Ok((self.tables.len() - 1, routes))
    }

    #[inline]
    fn origin<'o>(origins: &'o mut Lazy<Origin>, labels: &Labels, stream: &Stream) -> &'o Origin {
        origins.get(stream.index(), || Origin {
            index: stream.index(),
            trace: labels.trace(stream.trace()),
            stream: Labels::stream(stream).to_owned(),
        })
    }

    /// Gives the row its cells from the scope at `INDEX` in [`SCOPES`].
    #[inline(always)]
    fn scope<const INDEX: usize>(table: &mut F::Table, event: &Event, routes: &Routes) {
        if !routes[INDEX].is_empty() {
            Self::cells(table, event.scope(SCOPES[INDEX].0), &routes[INDEX]);
        }
    }

    #[inline(never)]
    fn cells(table: &mut F::Table, members: Struct, mut routes: &[(usize, usize)]) {
        members.iter().fold(
            0,
            #[inline(always)]
            |member, (field, value)| {
                if let [(wanted, column), rest @ ..] = routes
                    && *wanted == member
                {
                    F::cell(table, *column, field, value);
                    routes = rest;
                }
                member + 1
            },
        );
    }

    /// Writes out the largest tables, if all together hold too much.
    fn limit_memory(&mut self) -> anyhow::Result<()> {
        self.unchecked = (0, self.trace.bytes_read());
        let total: usize = self
            .tables
            .iter()
            .map(|(_, table)| F::buffered_bytes(table))
            .sum();
        if total <= MAX_BUFFERED_BYTES {
            return Ok(());
        }
        self.tables
            .iter_mut()
            .for_each(|(_, table)| F::shrink(table));
        let least = total / self.tables.len() / 2;
        let mut large = self
            .tables
            .iter_mut()
            .filter(|(_, table)| F::buffered_bytes(table) >= least);
        large.try_for_each(|(_, table)| self.format.flush(table))
    }

    fn loss(&mut self, loss: &Loss) -> anyhow::Result<()> {
        let (layout, Some(table)) = &mut self.losses else {
            return Ok(());
        };
        F::begin_row(
            table,
            loss.range.map(|[from, _]| from.time),
            Self::origin(&mut self.origins, &self.labels, &loss.stream),
        );
        let end = loss
            .range
            .and_then(|[_, to]| i64::try_from(to.time).ok())
            .map(Value::Signed);
        let cells = [
            end,
            Some(Value::Text(
                if loss.kind == Lost::Events {
                    "events"
                } else {
                    "packets"
                }
                .into(),
            )),
            loss.count.map(Value::Unsigned),
        ];
        for (column, ((_, field), value)) in layout.columns.iter().zip(cells).enumerate() {
            value
                .into_iter()
                .for_each(|value| F::cell(table, column, field, value));
        }
        F::end_row(table)?;
        if F::buffered_bytes(table) > MAX_BUFFERED_BYTES {
            self.format.flush(table)
        } else {
            Ok(())
        }
    }
}

impl<F: Format> Export for Tables<'_, F> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        if self.routes.slot(event.class_key()).is_none() {
            *self.routes.slot(event.class_key()) = Some(self.route(event.class())?);
        }
        let ((index, routes), packet) = (
            self.routes.get(event.class_key(), Default::default),
            event.packet(),
        );
        let table = &mut self.tables[*index].1;
        if !F::HAS_WIDE_TIMES
            && event
                .time()
                .is_some_and(|time| i64::try_from(time).is_err())
        {
            self.lost_times += 1;
        }
        F::begin_row(
            table,
            event.time(),
            Self::origin(&mut self.origins, &self.labels, event.stream()),
        );
        if !routes[0].is_empty() {
            // Most of a packet's context only frames it, and the rest is nearly always numbers.
            match self
                .packets
                .for_packet(packet, || numbers(packet.context(), &routes[0]))
            {
                Some(numbers) => {
                    for (&(_, column), &number) in routes[0].iter().zip(numbers) {
                        F::cell(table, column, Field::empty(), number);
                    }
                }
                None => Self::cells(table, packet.context(), &routes[0]),
            }
        }
        Self::scope::<1>(table, event, routes);
        Self::scope::<2>(table, event, routes);
        Self::scope::<3>(table, event, routes);
        Self::scope::<4>(table, event, routes);
        F::end_row(table)?;
        self.unchecked.0 += 1;
        if self.unchecked.0 >= CHECK_PERIOD.max(self.tables.len())
            || self.trace.bytes_read() - self.unchecked.1 > 4 << 20
        {
            self.limit_memory()
        } else {
            Ok(())
        }
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        if let Message::Loss(loss) = message {
            self.loss(loss)
        } else {
            Ok(())
        }
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        if self.lost_times > 0 {
            self.console.error(format_args!(
                "`time_ns` is null for {}, whose times lie over 292 years from their clock's origin\n  \
                 = help: move them with `--clock-offset`, or convert to CSV",
                counted(self.lost_times, "event")
            ));
        }
        self.tables
            .drain(..)
            .map(|(_, table)| table)
            .chain(self.losses.1.take())
            .try_for_each(|table| self.format.close(table))?;
        self.format.finish()
    }
}

/// The members that `routes` lead from, if they are all integers.
#[cold]
fn numbers(members: Struct, routes: &[(usize, usize)]) -> Option<Vec<Value<'static>>> {
    let number = |&(member, _): &(usize, usize)| match members.member(member)? {
        Value::Unsigned(number) => Some(Value::Unsigned(number)),
        Value::Signed(number) => Some(Value::Signed(number)),
        _ => None,
    };
    routes.iter().map(number).collect()
}
