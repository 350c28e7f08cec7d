//! Events that wait to be added a table at a time, so that each column takes many values at once.

use tsdl_trace::{Event, Thread};

use super::rows::{NO_THREAD, Row, ThreadCells, add_rows};
use super::table::Columnar;
use crate::dense_map::DenseMap;
use crate::tables::events::EventTables;

/// The events wait until there are so many for each table that has any, or until so much input has been read.
const EVENTS_PER_TABLE: usize = 32;
const MAX_BYTES: u64 = 8 << 20;

/// Beyond so many tables, none keeps the room that a burst of its events took.
const MANY_TABLES: usize = 64;

#[derive(Default)]
pub struct Backlog {
    /// By the index of the table.
    rows: DenseMap<Vec<Row>>,
    /// The indices of the tables that have any.
    tables: Vec<usize>,
    row_count: usize,
    threads: Vec<ThreadCells>,
    bytes_read: u64,
    bytes_read_when_empty: u64,
}

impl Backlog {
    /// Adds `events` to their tables, now or later. Each comes with an index in `threads`, which may lie beyond them.
    pub fn add(
        &mut self,
        tables: &mut EventTables<Columnar>,
        events: impl Iterator<Item = (Event, usize)>,
        threads: &[Thread],
        bytes_read: u64,
    ) -> anyhow::Result<()> {
        self.bytes_read = bytes_read;
        if self.threads.is_empty() {
            self.threads.push(ThreadCells::default());
        }
        let first_thread = self.threads.len();
        let cells_of = |thread| ThreadCells::new(thread, &mut tables.names, &mut tables.format);
        self.threads.extend(threads.iter().map(cells_of));

        for (event, thread) in events {
            let Some(table) = tables.table_of(&event)? else {
                continue;
            };
            let rows = self.rows.get(table, Vec::new);
            if rows.is_empty() {
                self.tables.push(table);
            }
            let thread = if thread < threads.len() {
                first_thread + thread
            } else {
                NO_THREAD
            };
            rows.push(Row { event, thread });
            self.row_count += 1;
        }
        let has_enough = self.row_count >= EVENTS_PER_TABLE * self.tables.len();
        if has_enough || bytes_read - self.bytes_read_when_empty > MAX_BYTES {
            self.clear(tables)?;
        }
        Ok(())
    }

    /// Adds all events that wait to their tables.
    pub fn clear(&mut self, tables: &mut EventTables<Columnar>) -> anyhow::Result<()> {
        // The columns of tables that were made in turn lie near each other in memory.
        self.tables.sort_unstable();
        for table in self.tables.drain(..) {
            let rows = self.rows.get(table, Vec::new);
            add_rows(tables.open(table), rows, &self.threads);
            rows.clear();
            if table >= MANY_TABLES {
                rows.shrink_to(4 * EVENTS_PER_TABLE);
            }
        }
        self.threads.clear();
        self.bytes_read_when_empty = self.bytes_read;
        tables.limit_memory(std::mem::take(&mut self.row_count), self.bytes_read)
    }
}
