//! Adding events to their table, a column at a time.

use super::columns::Rows;
use super::fields::{FieldDecoder, MAX_WALKERS};
use super::table::{Columnar, PART_ROWS, Purpose, Table};
use crate::tables::backlog::{EventFormat, Sources};
use crate::tables::block::Row;
use crate::tables::events::OpenTable;
use crate::tables::layout::{EVENT_NAME, SCOPES, STREAM, THREAD, TIME, TRACE};

impl EventFormat for Columnar {
    fn frees_its_parts(&self) -> bool {
        matches!(self.purpose, Purpose::Parquet)
    }

    fn add_rows(mut table: OpenTable<Self>, mut rows: &[Row], sources: &Sources<Self>) {
        while let Some(first) = rows.first() {
            let room = PART_ROWS - table.rows.row_count;
            let (next, later) = rows.split_at(rows.len().min(MAX_WALKERS).min(room));
            let group = Group {
                rows: next,
                sources,
                has_one_class: next.iter().all(|row| row.class_key == first.class_key),
            };
            group.add_times(table.rows);
            group.add_origins(table.rows);
            group.add_scope::<0>(&mut table);
            group.add_scope::<1>(&mut table);
            group.add_scope::<2>(&mut table);
            group.add_scope::<3>(&mut table);
            group.add_scope::<4>(&mut table);
            group.add_event_names(&mut table);
            group.add_threads(&mut table);
            table.format.end_rows(table.rows, next.len());
            rows = later;
        }
    }
}

/// The next rows of a table. There is at least one.
struct Group<'g> {
    rows: &'g [Row],
    sources: &'g Sources<Columnar>,
    has_one_class: bool,
}

impl Group<'_> {
    /// The runs of rows that are alike, as those of one class must be.
    fn runs(&self, are_alike: impl Fn(&Row, &Row) -> bool) -> impl Iterator<Item = &[Row]> {
        let whole = self.has_one_class.then_some(self.rows);
        let mixed = if self.has_one_class { &[] } else { self.rows };
        whole.into_iter().chain(mixed.chunk_by(are_alike))
    }

    #[inline(never)]
    fn add_times(&self, table: &mut Table) {
        let first = table.row_count;
        let times = self.rows.iter().map(Row::time);
        let is_narrow = |time: Option<i128>| time.is_some_and(|time| i64::try_from(time).is_ok());
        if !table.has_wide_times && times.clone().all(is_narrow) {
            let column = &mut table.columns[TIME];
            column.count(Rows::From(first), self.rows.len());
            column.append_numbers(times.map(|time| (time.unwrap_or(0) as i64).to_le_bytes()));
            return;
        }
        for (row, time) in (first..).zip(times) {
            if let Some(time) = time {
                table.push_time(row, TIME, time);
            }
        }
    }

    #[inline(never)]
    fn add_origins(&self, table: &mut Table) {
        let origins = self.rows.iter().map(|row| self.sources.origin(row));
        let first = table.row_count;
        table.columns[TRACE].fill_names(first, origins.clone().map(|origin| Some(origin.trace)));
        table.columns[STREAM].fill_names(first, origins.map(|origin| Some(origin.stream)));
    }

    /// Adds the fields of the scope at `INDEX` in [`SCOPES`].
    #[inline(never)]
    fn add_scope<const INDEX: usize>(&self, table: &mut OpenTable<Columnar>) {
        let scope = SCOPES[INDEX].scope;
        let type_of = |row: &Row| self.sources.class(row).scope(scope);
        // The classes of one stream class share some scopes, and traces with equal metadata share all.
        let has_same_type = |row: &Row, next: &Row| {
            row.class_key == next.class_key
                || type_of(row).map(std::ptr::from_ref) == type_of(next).map(std::ptr::from_ref)
        };
        let mut end = table.rows.row_count;
        for alike in self.runs(has_same_type) {
            let first_row = end;
            end += alike.len();
            let class_key = alike[0].class_key;
            let routes = &table.destinations.of(class_key).routes[INDEX];
            if routes.is_empty() {
                continue;
            }
            let Some(field) = type_of(&alike[0]) else {
                continue;
            };
            let walkers = alike
                .iter()
                .map(|row| self.sources.walker(row, SCOPES[INDEX].scope));
            let mut decoder = FieldDecoder {
                text_arrays: table.format.text_arrays,
                class_key,
                index_of_name: &mut |text| table.names.of_text(table.format, text),
            };
            decoder.scope(&mut table.rows.columns, first_row, field, routes, walkers);
        }
    }

    fn add_event_names(&self, table: &mut OpenTable<Columnar>) {
        let column = &mut table.rows.columns[table.first_trailing + EVENT_NAME];
        let mut first = table.rows.row_count;
        for alike in self.runs(|row, next| row.class_key == next.class_key) {
            let name = table.destinations.of(alike[0].class_key).event_name;
            column.push_names(first, name, alike.len());
            first += alike.len();
        }
    }

    #[inline(never)]
    fn add_threads(&self, table: &mut OpenTable<Columnar>) {
        let first = table.rows.row_count;
        let threads = || self.rows.iter().map(|row| self.sources.thread(row));
        let word = |id: Option<i64>| id.map(i64::cast_unsigned);
        let columns = &mut table.rows.columns[table.first_trailing + THREAD..];
        columns[0].fill_words(first, threads().map(|cells| word(cells.pid)));
        columns[1].fill_words(first, threads().map(|cells| word(cells.tid)));
        columns[2].fill_names(first, threads().map(|cells| cells.name));
    }
}
