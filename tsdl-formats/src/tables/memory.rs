//! Keeping the rows that wait in memory within a limit.

use super::format::TableFormat;

/// How much one table may hold in memory, and how much all of a set may.
const MAX_TABLE_BYTES: usize = 4 << 20;
const MAX_TOTAL_BYTES: usize = 24 << 20;

/// The memory is looked at after so many events, or so many bytes of input.
const CHECK_EVENTS: usize = 1 << 10;
const CHECK_BYTES: u64 = 1 << 20;

/// A look at the memory visits every table, so with many tables it waits for so many events for each.
const CHECK_EVENTS_PER_TABLE: usize = 16;

/// Says when to look at the memory of some tables, and passes on the rows of those that hold too much.
#[derive(Default)]
pub struct MemoryLimit {
    events_until_check: usize,
    bytes_read_at_check: u64,
}

impl MemoryLimit {
    /// Counts so many further `events`, and says whether it is time to [enforce](Self::enforce) the limit.
    #[inline(always)]
    pub fn is_due_after(&mut self, events: usize, bytes_read: u64) -> bool {
        self.events_until_check = self.events_until_check.saturating_sub(events);
        self.events_until_check == 0 || bytes_read - self.bytes_read_at_check > CHECK_BYTES
    }

    /// Passes on the rows of the largest tables, if one or all together hold too much.
    #[inline(never)]
    pub fn enforce<'a, F: TableFormat<Table: 'a>>(
        &mut self,
        format: &mut F,
        tables: impl Iterator<Item = &'a mut F::Table>,
        bytes_read: u64,
    ) {
        let tables: Vec<_> = tables.collect();
        let sizes = Vec::from_iter(tables.iter().map(|rows| format.buffered_bytes(rows)));
        self.events_until_check = CHECK_EVENTS.max(CHECK_EVENTS_PER_TABLE * tables.len());
        self.bytes_read_at_check = bytes_read;

        let total: usize = sizes.iter().sum();
        let min_bytes = if total > MAX_TOTAL_BYTES {
            let average = total / tables.len();
            MAX_TABLE_BYTES.min(average / 2)
        } else {
            MAX_TABLE_BYTES
        };
        for (rows, size) in tables.into_iter().zip(sizes) {
            if size >= min_bytes {
                format.flush(rows);
            }
        }
    }
}

/// Passes on the rows of each of the `tables` that holds at least `min_bytes`.
pub fn flush_each<'a, F: TableFormat<Table: 'a>>(
    format: &mut F,
    tables: impl Iterator<Item = &'a mut F::Table>,
    min_bytes: usize,
) {
    for rows in tables {
        if format.buffered_bytes(rows) >= min_bytes {
            format.flush(rows);
        }
    }
}
