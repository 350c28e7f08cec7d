//! Events that wait to be added a table at a time.
//!
//! Among thousands of tables, a single row finds none of its columns in the processor's cache.

use tsdl_trace::{Event, Thread};

use super::table::Columnar;
use crate::dense_map::DenseMap;
use crate::tables::events::EventTables;

/// From so many tables on, waiting is faster.
const MANY_TABLES: usize = 512;

/// The events wait until there are so many for each table, or until so much input has been read.
const EVENTS_PER_TABLE: usize = 24;
const MAX_BYTES: u64 = 8 << 20;

struct Row {
    event: Event,
    /// The index of its thread among those of the backlog.
    thread: Option<usize>,
}

#[derive(Default)]
pub struct Backlog {
    /// By the index of the table.
    rows: DenseMap<Vec<Row>>,
    row_count: usize,
    threads: Vec<Thread>,
    bytes_read: u64,
    bytes_read_when_empty: u64,
}

impl Backlog {
    /// Adds `events` to their tables, now or later. Each comes with an index in `threads`, which may lie beyond them.
    pub fn add(
        &mut self,
        tables: &mut EventTables<Columnar>,
        events: impl Iterator<Item = (Event, usize)>,
        threads: Vec<Thread>,
        bytes_read: u64,
    ) -> anyhow::Result<()> {
        self.bytes_read = bytes_read;
        if tables.table_count() < MANY_TABLES {
            let mut count = 0;
            for (event, thread) in events {
                tables.add(&event, threads.get(thread))?;
                count += 1;
            }
            return tables.limit_memory(count, bytes_read);
        }

        for (event, thread) in events {
            if let Some(table) = tables.table_of(&event)? {
                let thread = (thread < threads.len()).then(|| self.threads.len() + thread);
                self.rows.get(table, Vec::new).push(Row { event, thread });
                self.row_count += 1;
            }
        }
        self.threads.extend(threads);
        let has_enough = self.row_count >= EVENTS_PER_TABLE * tables.table_count();
        if has_enough || bytes_read - self.bytes_read_when_empty > MAX_BYTES {
            self.clear(tables)?;
        }
        Ok(())
    }

    /// Adds all events that wait to their tables.
    pub fn clear(&mut self, tables: &mut EventTables<Columnar>) -> anyhow::Result<()> {
        for table in 0..tables.table_count() {
            let rows = self.rows.get(table, Vec::new);
            for Row { event, thread } in rows.drain(..) {
                tables.add(&event, thread.map(|index| &self.threads[index]))?;
            }
            // A table that had a burst must not keep the room for it.
            rows.shrink_to(4 * EVENTS_PER_TABLE);
        }
        self.threads.clear();
        self.bytes_read_when_empty = self.bytes_read;
        tables.limit_memory(std::mem::take(&mut self.row_count), self.bytes_read)
    }
}
