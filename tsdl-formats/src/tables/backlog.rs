//! Events that wait to be added a table at a time, so that each column takes many values at once.

use tsdl_trace::model::Scope;
use tsdl_trace::{Class, Excerpt, Walker};

use super::block::{Block, Row};
use super::events::{EventTables, OpenTable};
use super::format::TableFormat;
use super::names::Origin;
use super::threads::ThreadCells;
use crate::dense_map::DenseMap;

/// The events wait until there are so many for each table that has any, or until so much input has been read.
const EVENTS_PER_TABLE: usize = 32;
const MAX_BYTES: u64 = 8 << 20;

/// Beyond so many tables, none keeps the room that a burst of its events took.
const MANY_TABLES: usize = 64;

/// A format that takes the rows of events, on a thread of its own.
pub trait EventFormat: TableFormat + Send + Sized + 'static {
    /// Adds `rows`, whose events all belong in `table`.
    fn add_rows(table: OpenTable<Self>, rows: &[Row], sources: &Sources<Self>);

    /// Whether the memory of a part is freed once that is written. If not, it goes to the caller.
    fn frees_its_parts(&self) -> bool;
}

/// What the indices in some rows refer to.
pub struct Sources<F: TableFormat> {
    excerpts: Vec<Excerpt>,
    /// One for each excerpt.
    origins: Vec<Origin<F::Name>>,
    threads: Vec<ThreadCells<F::Name>>,
}

impl<F: TableFormat> Sources<F> {
    #[inline(always)]
    pub fn excerpt(&self, row: &Row) -> &Excerpt {
        &self.excerpts[row.excerpt as usize]
    }

    #[inline(always)]
    pub fn class(&self, row: &Row) -> Class<'_> {
        self.excerpt(row).class(&row.positions)
    }

    #[inline(always)]
    pub fn walker(&self, row: &Row, scope: Scope) -> Walker<'_> {
        self.excerpt(row).walker(&row.positions, scope)
    }

    #[inline(always)]
    pub fn origin(&self, row: &Row) -> &Origin<F::Name> {
        &self.origins[row.excerpt as usize]
    }

    #[inline(always)]
    pub fn thread(&self, row: &Row) -> &ThreadCells<F::Name> {
        &self.threads[row.thread as usize]
    }
}

pub struct Backlog<F: TableFormat> {
    /// By the index of the table.
    rows: DenseMap<Vec<Row>>,
    /// The indices of the tables that have any.
    tables: Vec<usize>,
    row_count: usize,
    sources: Sources<F>,
    /// The excerpts of the events that are in their tables.
    pub spent: Vec<Excerpt>,
    bytes_read: u64,
    bytes_read_when_empty: u64,
}

impl<F: EventFormat> Backlog<F> {
    pub fn new() -> Self {
        Self {
            rows: DenseMap::default(),
            tables: Vec::new(),
            row_count: 0,
            sources: Sources {
                excerpts: Vec::new(),
                origins: Vec::new(),
                threads: Vec::new(),
            },
            spent: Vec::new(),
            bytes_read: 0,
            bytes_read_when_empty: 0,
        }
    }

    /// Moves the events of `block` to their tables, now or later.
    pub fn add(
        &mut self,
        tables: &mut EventTables<F>,
        block: &mut Block,
        bytes_read: u64,
    ) -> anyhow::Result<()> {
        self.bytes_read = bytes_read;
        let EventTables { names, format, .. } = tables;
        let sources = &mut self.sources;
        let first_excerpt = sources.excerpts.len() as u32;
        let first_thread = sources.threads.len() as u32;
        for excerpt in block.excerpts.drain(..) {
            let origin = names.origin(format, excerpt.packet().stream());
            sources.origins.push(origin.clone());
            sources.excerpts.push(excerpt);
        }
        for thread in block.threads.drain(..) {
            sources
                .threads
                .push(ThreadCells::new(&thread, names, format));
        }

        if first_thread > 0 {
            for row in &mut block.rows {
                row.excerpt += first_excerpt;
                row.thread += first_thread;
            }
        }
        for row in &block.rows {
            let Some(table) = tables.table_of(row.class_key, || sources.class(row))? else {
                continue;
            };
            let rows = self.rows.get(table, Vec::new);
            if rows.is_empty() {
                self.tables.push(table);
            }
            rows.push(*row);
        }
        self.row_count += block.rows.len();
        block.rows.clear();

        let has_enough = self.row_count >= EVENTS_PER_TABLE * self.tables.len();
        if has_enough || bytes_read - self.bytes_read_when_empty > MAX_BYTES {
            self.clear(tables);
        }
        Ok(())
    }

    /// Adds all events that wait to their tables.
    pub fn clear(&mut self, tables: &mut EventTables<F>) {
        // The columns of tables that were made in turn lie near each other in memory.
        self.tables.sort_unstable();
        for table in self.tables.drain(..) {
            let rows = self.rows.get(table, Vec::new);
            F::add_rows(tables.open(table), rows, &self.sources);
            rows.clear();
            if table >= MANY_TABLES {
                rows.shrink_to(4 * EVENTS_PER_TABLE);
            }
        }
        self.spent.append(&mut self.sources.excerpts);
        self.sources.origins.clear();
        self.sources.threads.clear();
        self.bytes_read_when_empty = self.bytes_read;
        tables.limit_memory(std::mem::take(&mut self.row_count), self.bytes_read);
    }
}
