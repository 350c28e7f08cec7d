//! A folder with a table for each event name, and one of losses.

mod columns;
mod csv;
mod layout;
mod parquet;

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use tsdl_trace::model::{Field, Scope};
use tsdl_trace::{Class, Event, Handle, Loss, Lost, Message, Stream, Trace, Value};

pub use self::csv::Csv;
use self::layout::{Layout, Routes, SCOPES};
pub use self::parquet::Parquet;
use super::Export;
use super::unique::Unique;
use crate::labels::{Labels, Lazy};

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
    type Table;

    fn create(&mut self, path: PathBuf, columns: &[(String, Field)]) -> anyhow::Result<Self::Table>;

    fn begin_row(table: &mut Self::Table, time: Option<i128>, origin: &Origin);

    fn cell(table: &mut Self::Table, column: usize, field: &Field, value: Value);

    fn end_row(table: &mut Self::Table) -> anyhow::Result<()>;

    fn buffered_bytes(table: &Self::Table) -> usize;

    fn flush(&mut self, table: &mut Self::Table) -> anyhow::Result<()>;

    fn close(&mut self, table: Self::Table) -> anyhow::Result<()>;

    fn finish(&mut self) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct Tables<'t, F: Format> {
    trace: &'t Trace,
    folder: PathBuf,
    format: F,
    files: Unique,
    labels: Labels,
    tables: Vec<(Layout, F::Table)>,
    tables_by_name: HashMap<String, Vec<usize>>,
    /// The classes that were there at the start, by name. Those of one name share a table where their types allow.
    classes_by_name: HashMap<&'t str, Vec<Class<'t>>>,
    /// For each class, its table, the columns of its fields, and the handles of those in its packets.
    routes: Lazy<(usize, Routes, Vec<Rc<Handle>>)>,
    /// For the fields of packets, by name.
    handles: HashMap<String, Rc<Handle>>,
    origins: Lazy<Origin>,
    losses: (Layout, Option<F::Table>),
    unchecked: (usize, u64),
}

impl<'t, F: Format> Tables<'t, F> {
    pub fn new(trace: &'t Trace, folder: &Path) -> anyhow::Result<Self> {
        fs::create_dir(folder)?;
        let (mut format, mut classes_by_name, layout) =
            (F::default(), HashMap::<_, Vec<_>>::default(), Layout::of_losses()?);
        trace
            .traces()
            .flat_map(|info| info.classes())
            .for_each(|class| classes_by_name.entry(class.name()).or_default().push(class));
        let losses = format.create(folder.join("losses").with_extension(F::EXTENSION), &layout.columns)?;
        let (files, labels, (tables, tables_by_name, routes, origins, unchecked)) =
            (Unique::with(&["losses"]), Labels::new(trace), Default::default());
        Ok(Self {
            trace,
            folder: folder.to_owned(),
            format,
            files,
            labels,
            tables,
            tables_by_name,
            classes_by_name,
            routes,
            handles: HashMap::default(),
            origins,
            losses: (layout, Some(losses)),
            unchecked,
        })
    }

    /// Finds or creates the table for a class.
    #[cold]
    fn route(&mut self, class: Class) -> anyhow::Result<(usize, Routes)> {
        let candidates = self.tables_by_name.entry(class.name().to_owned()).or_default();
        if let Some(found) = candidates.iter().find_map(|&index| Some((index, self.tables[index].0.routes(class)?))) {
            return Ok(found);
        }
        let layout = Layout::new(
            std::iter::once(class).chain(self.classes_by_name.get(class.name()).into_iter().flatten().copied()),
        );
        let path = self.folder.join(self.files.claim_file(class.name())).with_extension(F::EXTENSION);
        let (routes, table) = (layout.routes(class).unwrap_or_default(), self.format.create(path, &layout.columns)?);
        candidates.push(self.tables.len());
        self.tables.push((layout, table));
        Ok((self.tables.len() - 1, routes))
    }

    fn handle(&mut self, name: &str) -> Rc<Handle> {
        let make = || Rc::new(self.trace.handle(Scope::PacketContext, name));
        Rc::clone(self.handles.entry(name.to_owned()).or_insert_with(make))
    }

    #[inline]
    fn origin<'o>(origins: &'o mut Lazy<Origin>, labels: &Labels, stream: &Stream) -> &'o Origin {
        origins.get(stream.index(), || Origin {
            index: stream.index(),
            trace: labels.trace(stream.trace()),
            stream: Labels::stream(stream).to_owned(),
        })
    }

    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        if self.routes.slot(event.class_key()).is_none() {
            let (index, routes) = self.route(event.class())?;
            let handles = routes[0]
                .iter()
                .map(|&(member, _)| self.handle(event.packet().context().fields()[member].name()))
                .collect();
            *self.routes.slot(event.class_key()) = Some((index, routes, handles));
        }
        let (index, routes, handles) = self.routes.get(event.class_key(), Default::default);
        let table = &mut self.tables[*index].1;
        F::begin_row(table, event.time(), Self::origin(&mut self.origins, &self.labels, event.stream()));
        // Most of a packet's context only frames it, and is jumped over.
        let of_packet = event.class().scope(Scope::PacketContext).map_or(&[][..], Field::members);
        for (handle, &(member, column)) in handles.iter().zip(&routes[0]) {
            if let Some(value) = event.get(handle) {
                F::cell(table, column, &of_packet[member], value);
            }
        }
        for ((scope, _), routes) in SCOPES.iter().zip(&*routes).skip(1).filter(|(_, routes)| !routes.is_empty()) {
            let mut routes = &routes[..];
            event.scope(*scope).iter().fold(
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

    /// Writes out the largest tables, if all together hold too much.
    fn limit_memory(&mut self) -> anyhow::Result<()> {
        self.unchecked = (0, self.trace.bytes_read());
        let total: usize = self.tables.iter().map(|(_, table)| F::buffered_bytes(table)).sum();
        let least = total / self.tables.len().max(1) / 2;
        let mut large =
            self.tables.iter_mut().filter(|(_, table)| total > MAX_BUFFERED_BYTES && F::buffered_bytes(table) >= least);
        large.try_for_each(|(_, table)| self.format.flush(table))
    }

    fn loss(&mut self, loss: &Loss) -> anyhow::Result<()> {
        let (layout, Some(table)) = &mut self.losses else { return Ok(()) };
        F::begin_row(
            table,
            loss.range.map(|[from, _]| from.time),
            Self::origin(&mut self.origins, &self.labels, &loss.stream),
        );
        let end = loss.range.and_then(|[_, to]| i64::try_from(to.time).ok()).map(Value::Signed);
        let cells = [
            end,
            Some(Value::Text(if loss.kind == Lost::Events { "events" } else { "packets" }.into())),
            loss.count.map(Value::Unsigned),
        ];
        for (column, ((_, field), value)) in layout.columns.iter().zip(cells).enumerate() {
            value.into_iter().for_each(|value| F::cell(table, column, field, value));
        }
        F::end_row(table)?;
        if F::buffered_bytes(table) > MAX_BUFFERED_BYTES { self.format.flush(table) } else { Ok(()) }
    }
}

impl<F: Format> Export for Tables<'_, F> {
    fn keeps_losses(&self) -> bool {
        true
    }

    #[inline]
    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        match message {
            Message::Event(event) => self.event(event),
            Message::Loss(loss) => self.loss(loss),
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        self.tables
            .drain(..)
            .map(|(_, table)| table)
            .chain(self.losses.1.take())
            .try_for_each(|table| self.format.close(table))?;
        self.format.finish()
    }
}

/// The text of a field for a table: an array ends at its first NUL, and bytes that are not UTF-8 become `\xNN`.
#[inline(always)]
fn cell_text<'a>(field: &Field, text: tsdl_trace::Text<'a>) -> std::borrow::Cow<'a, [u8]> {
    let bytes = if field.size.is_some() { text.as_bytes() } else { text.unpadded_bytes() };
    if bytes.is_ascii() || std::str::from_utf8(bytes).is_ok() {
        return bytes.into();
    }
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().bytes().chain(chunk.invalid().escape_ascii())).collect()
}
