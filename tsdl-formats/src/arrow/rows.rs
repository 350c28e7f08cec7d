//! Adding events to their table, a column at a time.

use tsdl_trace::{Event, Thread};

use super::columns::Rows;
use super::fields::{FieldDecoder, MAX_WALKERS};
use super::table::{Columnar, PART_ROWS};
use crate::tables::events::OpenTable;
use crate::tables::layout::{EVENT_NAME, SCOPES, STREAM, THREAD, TIME, TRACE};
use crate::tables::names::Names;

/// The index of the default [`ThreadCells`].
pub const NO_THREAD: usize = 0;

pub struct Row {
    pub event: Event,
    /// The index of the [`ThreadCells`] of its thread.
    pub thread: usize,
}

/// What the three columns of a thread hold. The default is for an event that has no thread.
#[derive(Clone, Copy, Default)]
pub struct ThreadCells {
    pid: Option<u64>,
    tid: Option<u64>,
    name: Option<u32>,
}

impl ThreadCells {
    pub fn new(thread: &Thread, names: &mut Names<Columnar>, format: &mut Columnar) -> Self {
        Self {
            pid: thread.pid.map(i64::cast_unsigned),
            tid: thread.tid.map(i64::cast_unsigned),
            name: thread.name.as_ref().map(|text| *names.shared(format, text)),
        }
    }
}

/// Adds `rows`, whose events all belong in `table`.
pub fn add_rows(mut table: OpenTable<Columnar>, mut rows: &[Row], threads: &[ThreadCells]) {
    while !rows.is_empty() {
        let room = PART_ROWS - table.rows.row_count;
        let (next, later) = rows.split_at(rows.len().min(MAX_WALKERS).min(room));
        let has_one_class = {
            let key = next[0].event.class_key();
            next.iter().all(|row| row.event.class_key() == key)
        };
        add_times(&mut table, next);
        add_origins(&mut table, next);
        for scope in 0..SCOPES.len() {
            add_scope(&mut table, next, scope, has_one_class);
        }
        add_event_names(&mut table, next, has_one_class);
        add_threads(&mut table, next, threads);
        table.format.end_rows(table.rows, next.len());
        rows = later;
    }
}

fn add_times(table: &mut OpenTable<Columnar>, rows: &[Row]) {
    let first = table.rows.row_count;
    let times = rows.iter().map(|row| row.event.time());
    let narrow = |time: Option<i128>| i64::try_from(time?).ok();
    if !table.rows.has_wide_times && times.clone().all(|time| narrow(time).is_some()) {
        let column = &mut table.rows.columns[TIME];
        column.count(Rows::From(first), rows.len());
        column.append_numbers(times.map(|time| (time.unwrap_or(0) as i64).to_le_bytes()));
        return;
    }
    for (row, time) in (first..).zip(times) {
        if let Some(time) = time {
            table.rows.push_time(row, TIME, time);
        }
    }
}

fn add_origins(table: &mut OpenTable<Columnar>, rows: &[Row]) {
    let origin_of = |row: &Row| *table.names.origin(table.format, row.event.stream());
    let origins = Vec::from_iter(rows.iter().map(origin_of));
    let places = Rows::From(table.rows.row_count);
    let columns = &mut table.rows.columns;
    columns[TRACE].count(places, rows.len());
    columns[TRACE].append_names(origins.iter().map(|origin| origin.trace));
    columns[STREAM].count(places, rows.len());
    columns[STREAM].append_names(origins.iter().map(|origin| origin.stream));
}

/// Adds the fields of the scope at `index` in [`SCOPES`].
fn add_scope(table: &mut OpenTable<Columnar>, rows: &[Row], index: usize, has_one_class: bool) {
    let scope = SCOPES[index].scope;
    // The classes of one stream class share some scopes, and traces with equal metadata share all.
    let type_of = |row: &Row| row.event.class().scope(scope).map(std::ptr::from_ref);
    let has_same_type = |row: &Row, next: &Row| type_of(row) == type_of(next);
    let mut walkers = Vec::new();
    let mut end = table.rows.row_count;
    for alike in runs(rows, has_one_class, has_same_type) {
        let first_row = end;
        end += alike.len();
        let event = &alike[0].event;
        let routes = &table.destinations.of(event).routes[index];
        let Some(field) = event.class().scope(scope).filter(|_| !routes.is_empty()) else {
            continue;
        };
        walkers.clear();
        walkers.extend(alike.iter().map(|row| row.event.walker(scope)));
        let mut decoder = FieldDecoder {
            text_arrays: table.format.text_arrays,
            class_key: event.class_key(),
            index_of_name: &mut |text| table.names.of_text(table.format, text),
        };
        decoder.scope(
            &mut table.rows.columns,
            first_row,
            field,
            routes,
            &mut walkers,
        );
    }
}

fn add_event_names(table: &mut OpenTable<Columnar>, rows: &[Row], has_one_class: bool) {
    let column = &mut table.rows.columns[table.first_trailing + EVENT_NAME];
    let has_same_class = |row: &Row, next: &Row| row.event.class_key() == next.event.class_key();
    let mut first = table.rows.row_count;
    for alike in runs(rows, has_one_class, has_same_class) {
        let name = table.destinations.of(&alike[0].event).event_name;
        column.push_names(first, name, alike.len());
        first += alike.len();
    }
}

/// The runs of rows that are alike, which all are if they have one class.
fn runs(
    rows: &[Row],
    has_one_class: bool,
    are_alike: impl Fn(&Row, &Row) -> bool,
) -> impl Iterator<Item = &[Row]> {
    let mixed = if has_one_class { &[] } else { rows };
    let whole = has_one_class.then_some(rows);
    whole.into_iter().chain(mixed.chunk_by(are_alike))
}

fn add_threads(table: &mut OpenTable<Columnar>, rows: &[Row], threads: &[ThreadCells]) {
    if rows.iter().all(|row| row.thread == NO_THREAD) {
        return;
    }
    let first = table.rows.row_count;
    let threads = || rows.iter().map(|row| &threads[row.thread]);
    let columns = &mut table.rows.columns[table.first_trailing + THREAD..];
    columns[0].fill_words(first, &Vec::from_iter(threads().map(|cells| cells.pid)));
    columns[1].fill_words(first, &Vec::from_iter(threads().map(|cells| cells.tid)));
    columns[2].fill_names(first, &Vec::from_iter(threads().map(|cells| cells.name)));
}
