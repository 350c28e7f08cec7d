//! Tables as Arrow batches and as Parquet files. The `parquet` crate's own reader judges the pages.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::SerializedFileReader;
use parquet::record::Field as Cell;
use tempfile::TempDir;
use tsdl_formats::arrow::{RecordBatch, RecordBatches, text_bytes};
use tsdl_formats::{Notice, TextArrays};
use tsdl_tests::folder_with;
use tsdl_tests::process::Run;
use tsdl_tests::random::RandomTrace;
use tsdl_trace::model::{Field, Role};
use tsdl_trace::{Struct, Trace, Value, WideNumber};

use crate::fixtures::{bare_trace, rows};

fn refuse(notice: Notice) {
    assert!(!notice.is_error(), "{notice}");
}

/// Converts the trace at `path`, checks that each file holds the rows of its table's batches, and gives the number of
/// rows in each row group of each table.
fn assert_parquet_equals_batches(path: &Path) -> BTreeMap<String, Vec<i64>> {
    let trace = Trace::open(path).unwrap();
    let mut tables = BTreeMap::<String, Vec<RecordBatch>>::new();
    for batch in RecordBatches::new(&trace, TextArrays::EndAtNul, &refuse).unwrap() {
        let batch = batch.unwrap();
        tables
            .entry(batch.table.to_string())
            .or_default()
            .push(batch.rows);
    }
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("out");
    tsdl_formats::parquet::write(&trace, &folder, TextArrays::EndAtNul, &refuse).unwrap();
    assert_eq!(folder.read_dir().unwrap().count(), tables.len());

    let mut row_groups = BTreeMap::new();
    for (name, batches) in tables {
        let file = File::open(folder.join(&name).with_extension("parquet")).unwrap();
        let builder = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        let groups = builder.metadata().row_groups().iter();
        let sizes: Vec<_> = groups.map(|group| group.num_rows()).collect();
        let empty = RecordBatch::new_empty(builder.schema().clone());
        let mut reader = builder.with_batch_size(usize::MAX).build().unwrap();
        let whole = reader.next().map_or(empty, Result::unwrap);
        let mut start = 0;
        for batch in batches {
            let is_equal = whole.slice(start, batch.num_rows()) == batch;
            assert!(is_equal, "{name} of {}, from row {start}", path.display());
            start += batch.num_rows();
        }
        assert_eq!(start, whole.num_rows());
        row_groups.insert(name, sizes);
    }
    row_groups
}

/// A cell in a form that does not depend on the width of its column. A struct has only the members that are not null.
fn show_cell(cell: &Cell) -> String {
    match cell {
        Cell::Float(number) => format!("{:?}", f64::from(*number)),
        Cell::Double(number) => format!("{number:?}"),
        Cell::Str(text) => text.clone(),
        Cell::ListInternal(list) => format!("[{}]", join(list.elements().iter().map(show_cell))),
        Cell::Group(members) => {
            let cells = members.get_column_iter().enumerate();
            let present = cells.filter(|(_, (_, cell))| **cell != Cell::Null);
            show_members(present.map(|(index, (_, cell))| (index, show_cell(cell))))
        }
        other => other.to_string(),
    }
}

/// What [`show_cell`] gives for the cell of `value`.
fn show_value(field: &Field, value: Value) -> String {
    match value {
        Value::Unsigned(_) | Value::Signed(_) | Value::Float(_) => format!("{value:?}"),
        Value::Bits(bits) => match WideNumber::new(field, bits) {
            WideNumber::Float(number) => format!("{number:?}"),
            integer => integer.to_string(),
        },
        Value::Text(text) => {
            let chunks = text_bytes(field, text, TextArrays::EndAtNul).utf8_chunks();
            let escaped =
                chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
            escaped.collect()
        }
        Value::Enumeration(value) => {
            let labels = Vec::from_iter(value.labels());
            let label = (!labels.is_empty()).then(|| labels.join("|"));
            show_members(
                [value.value().to_string()]
                    .into_iter()
                    .chain(label)
                    .enumerate(),
            )
        }
        Value::Array(array) => {
            let elements = array
                .iter()
                .map(|element| show_value(array.element(), element));
            format!("[{}]", join(elements))
        }
        Value::Struct(inner) if inner.fields().is_empty() => "true".to_owned(),
        Value::Struct(inner) => {
            let members = inner.iter().map(|(field, value)| show_value(field, value));
            show_members(members.enumerate())
        }
        Value::Variant(variant) => show_members(
            [(
                variant.index(),
                show_value(variant.option(), variant.value()),
            )]
            .into_iter(),
        ),
        other => panic!("CTF 1.8 has no {other:?}"),
    }
}

fn show_members(members: impl Iterator<Item = (usize, String)>) -> String {
    format!(
        "{{{}}}",
        join(members.map(|(index, text)| format!("{index}: {text}")))
    )
}

fn join(texts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(texts).join(", ")
}

/// Checks that the last fields of each row are those that its event gives one by one, from its contexts on.
fn assert_rows_equal_events(path: &Path) {
    const TRAILING_COLUMNS: usize = 4;
    let trace = Trace::open(path).unwrap();
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("out");
    tsdl_formats::parquet::write(&trace, &folder, TextArrays::EndAtNul, &refuse).unwrap();

    let mut tables = BTreeMap::new();
    for event in trace.events() {
        let event = event.unwrap();
        let name = event.class().name();
        let rows = tables.entry(name.to_owned()).or_insert_with(|| {
            let file = File::open(folder.join(name).with_extension("parquet")).unwrap();
            SerializedFileReader::new(file).unwrap().into_iter()
        });
        let scopes = [
            event.common_context(),
            event.specific_context(),
            event.payload(),
        ];
        let members = scopes.iter().flat_map(Struct::iter);
        let data = members.filter(|(field, _)| field.role != Some(Role::Padding));
        let expected = Vec::from_iter(data.map(|(field, value)| show_value(field, value)));

        let row = rows.next().unwrap().unwrap();
        let cells = Vec::from_iter(row.get_column_iter().map(|(_, cell)| show_cell(cell)));
        let end = cells.len() - TRAILING_COLUMNS;
        assert_eq!(
            cells[end - expected.len()..end],
            expected,
            "{}",
            path.display()
        );
    }
    assert!(tables.into_values().all(|mut rows| rows.next().is_none()));
}

#[test]
fn rows_hold_the_events_of_random_schemas() {
    for seed in 0..200 {
        assert_rows_equal_events(RandomTrace::new(seed).folder().path());
    }
}

#[test]
fn a_length_outlasts_the_lengths_and_tags_within_the_fields_before_its_user() {
    let fields = "u8 outer;
        struct { enum : u8 { a, b } tag; variant <tag> { u8 a; string b; } choice; } inner[2];
        struct { u8 n; u8 list[n]; } nested;
        string texts[outer];";
    let mut rng = fastrand::Rng::with_seed(3);
    let mut stream = Vec::new();
    for _ in 0..1000 {
        let outer = rng.u8(..4);
        stream.push(outer);
        for _ in 0..2 {
            let choices: [&[u8]; 3] = [b"\0\x07", b"\x01plain\0", b"\x01\xff\0"];
            stream.extend(choices[rng.usize(..choices.len())]);
        }
        let len = rng.u8(..70);
        stream.extend((0..=len).rev());
        for _ in 0..outer {
            stream.extend((0..rng.u8(..70)).map(|_| rng.u8(b'a'..=b'z')));
            stream.push(0);
        }
    }
    assert_rows_equal_events(bare_trace("e", fields, &stream).path());
}

#[test]
fn parquet_holds_the_batches_of_random_schemas() {
    for seed in 0..60 {
        let row_groups = assert_parquet_equals_batches(RandomTrace::new(seed).folder().path());
        let row_count: i64 = row_groups.values().flatten().sum();
        assert!(row_count >= RandomTrace::EVENTS as i64, "seed {seed}");
    }
}

#[test]
fn parquet_holds_runs_and_differences_of_every_size() {
    let fields =
        "integer { size = 64; } wide; integer { size = 32; signed = true; } narrow; string text;
        enum : u8 { a, b } tag; variant <tag> { u8 a; struct { u8 n; u8 list[n]; } b; } choice;";
    let mut rng = fastrand::Rng::with_seed(1);
    let mut stream = Vec::new();
    for bits in 0..=64 {
        for _ in 0..10 {
            let tag = rng.u8(..2);
            let text = format!("{}\0", rng.u16(..300));
            for _ in 0..rng.usize(..40) {
                let number = rng.u64(..).unbounded_shr(64 - bits);
                stream.extend(number.to_le_bytes());
                stream.extend((number as u32).to_le_bytes());
                stream.extend(text.bytes());
                let len = rng.u8(..30);
                stream.extend([tag, len]);
                stream.extend((0..tag * len).map(|_| rng.u8(..)));
            }
        }
    }
    let row_groups = assert_parquet_equals_batches(bare_trace("e", fields, &stream).path());
    assert_eq!(row_groups["e"].len(), 1);
}

#[test]
fn columns_that_seldom_change_keep_their_changes() {
    let fields = "integer { size = 32; } number; string same; string last_differs; string splits;";
    for len in [1, 2, 128, 129, 130, 257, 1000] {
        let mut stream = Vec::new();
        for row in 1..=len {
            stream.extend(u32::to_le_bytes(row / 129));
            stream.extend(b"same\0");
            stream.extend(if row == len { b"b\0" } else { b"a\0" });
            stream.extend(["aa\0", "a\0", "aaa\0"][row as usize % 3].bytes());
        }
        assert_rows_equal_events(bare_trace("e", fields, &stream).path());
    }
}

/// A trace of `events` events, which take turns among `classes` classes and each have a distinct text of `len` bytes.
fn many_classes(classes: u8, events: usize, len: usize) -> TempDir {
    let mut metadata = "trace { byte_order = le; }; stream { event.header := struct { integer { size = 8; } id; }; };".to_owned();
    for id in 0..classes {
        metadata +=
            &format!("event {{ name = e{id}; id = {id}; fields := struct {{ string text; }}; }};");
    }
    let mut stream = Vec::new();
    for (index, id) in (0..events).zip((0..classes).cycle()) {
        stream.push(id);
        stream.extend(format!("{index:0len$}\0").bytes());
    }
    folder_with(&[("metadata", metadata.as_bytes()), ("stream", &stream)])
}

#[test]
fn tables_that_outgrow_memory_together_still_get_whole_row_groups() {
    let row_groups = assert_parquet_equals_batches(many_classes(20, 1000, 60_000).path());
    for id in 0..20 {
        assert_eq!(row_groups[&format!("e{id}")], [50]);
    }
}

#[test]
fn new_columns_give_way_to_fields_of_the_same_name() {
    let trace = bare_trace("tick", "u8 event_name;", &[7]);
    let parent = tempfile::tempdir().unwrap();
    let out = parent.path().join("out");
    tsdl!("convert", trace.path(), "--to=csv", "-o", out).text();
    let row = rows(out.join("tick.csv")).remove(0);
    assert_eq!(
        [&row["event_name"], &row["event_name_2"], &row["event_tid"]],
        ["7", "tick", ""]
    );
}

#[test]
fn rows_know_their_threads_and_spans_get_a_table() {
    let log = "a-1 [000] 1.0: job_begin: job=7\nb-2 [001] 1.5: job_end: job=7\nb-2 [001] 2.0: job_begin: job=8\n";
    let parent = folder_with(&[("log", log.as_bytes())]);
    let out = parent.path().join("out");
    tsdl!("convert", parent.path().join("log"), "--to=csv", "-o", out).text();
    let end = rows(out.join("job_end.csv")).remove(0);
    assert_eq!(
        [&end["event_name"], &end["event_tid"], &end["event_comm"]],
        ["job_end", "2", "b"]
    );
    let spans = rows(out.join("spans.csv"));
    let cells = Vec::from_iter(
        spans
            .iter()
            .map(|span| [&span["start_ns"], &span["duration_ns"]]),
    );
    assert_eq!(cells, [["1000000000", "500000000"], ["2000000000", ""]]);
}

#[test]
fn each_row_keeps_its_thread_among_many_that_take_turns() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut log = String::new();
    let mut tid = 1;
    for index in 0..7000 {
        if rng.bool() {
            tid = rng.u32(1..600);
        }
        log += &format!("t{tid}-{tid} [000] 1.{index:06}: tick: own_comm=t{tid}\n");
    }
    let input = tsdl_formats::import("log", log.as_bytes()).unwrap().input;
    let trace = Trace::options().open_all([input]).unwrap();
    let mut batches = RecordBatches::new(&trace, TextArrays::EndAtNul, &refuse).unwrap();
    let ticks = batches.next().unwrap().unwrap().rows;
    assert_eq!(ticks.num_rows(), 7000);
    assert_eq!(&ticks["event_comm"], &ticks["own_comm"]);
}

#[test]
fn the_rows_of_very_many_tables_keep_their_order_and_threads() {
    const TABLES: usize = 600;
    const ROWS: usize = 40;
    let mut log = String::new();
    for index in 0..TABLES * ROWS {
        let (tid, table) = (1 + index % 7, index % TABLES);
        log += &format!("t{tid}-{tid} [000] 1.{index:06}: e{table}: own_comm=t{tid}\n");
    }
    let input = tsdl_formats::import("log", log.as_bytes()).unwrap().input;
    let trace = Trace::options().open_all([input]).unwrap();
    let batches = RecordBatches::new(&trace, TextArrays::EndAtNul, &refuse).unwrap();
    let mut row_count = 0;
    for (table, batch) in batches.take(TABLES).enumerate() {
        let rows = batch.unwrap().rows;
        assert_eq!(&rows["event_comm"], &rows["own_comm"]);
        let times = rows["time_ns"].to_data();
        let expected = (0..ROWS).map(|row| (1_000_000 + row * TABLES + table) as i64 * 1000);
        assert_eq!(times.buffer::<i64>(0), Vec::from_iter(expected));
        row_count += rows.num_rows();
    }
    assert_eq!(row_count, TABLES * ROWS);
}
