"""Tables, as the libraries for data frames take them."""

import struct
from pathlib import Path

import duckdb
import polars
import pyarrow
import pyarrow.parquet
import pytest
import tsdl
from support import RECORDING, TICK, event, packet, rows, run_program, ticks, write_trace


def test_each_library_reads_a_table_any_number_of_times() -> None:
    trace = tsdl.open(RECORDING)
    expected = [event["status"] for event in trace if event.name == "app:request"]
    requests = trace.table("app:request")
    assert len(expected) == 107
    assert polars.DataFrame(requests)["status"].to_list() == expected
    assert pyarrow.table(requests)["status"].to_pylist() == expected
    assert [status for (status,) in duckdb.execute("SELECT status FROM requests").fetchall()] == expected
    assert list(requests.to_pandas()["status"]) == expected


def test_all_tables_are_those_of_each_name() -> None:
    trace = tsdl.open(RECORDING)
    tables = trace.tables()
    assert list(tables) == ["app:batch", "app:request", "app:tick", "losses", "spans"]
    assert rows(tables["app:batch"]) == rows(trace.table("app:batch"))
    first = rows(tables["app:tick"])[0]
    assert [first["event_name"], first["event_tid"], first["event_comm"]] == ["app:tick", 28361, "app"]


def test_a_pattern_unites_classes_and_pandas_keeps_integers_exact(tmp_path: Path) -> None:
    classes = [("a", "u8 n; u64 big;"), ("b", "i8 n;"), ("b", "string n;"), ("other", "u8 x;")]
    events = [event(0, 1, struct.pack("<BQ", 255, 2**64 - 1)), event(1, 2, b"\xff"), event(2, 3, b"x\0")]
    table = tsdl.open(write_trace(tmp_path, classes, packet([*events, event(3, 4, b"\1")]))).table("?")
    assert [[row[name] for name in ("event_name", "n", "n_2", "big")] for row in rows(table)] == [
        ["a", 255, None, 2**64 - 1],
        ["b", -1, None, None],
        ["b", None, "x", None],
    ]
    assert int(table.to_pandas()["big"][0]) == 2**64 - 1


def test_a_class_without_events_has_columns_and_an_unknown_name_is_refused(tmp_path: Path) -> None:
    trace = tsdl.open(write_trace(tmp_path, [*TICK, ("quiet", "u8 level;")], ticks([1])))
    frame = polars.DataFrame(trace.table("quiet"))
    assert frame.is_empty()
    assert frame.schema["level"] == polars.UInt8()
    with pytest.raises(ValueError, match="did you mean `tick`"):
        trace.table("tikc")


def test_a_large_table_comes_in_batches(tmp_path: Path) -> None:
    table = tsdl.open(write_trace(tmp_path, TICK, ticks(range(150_000)))).table("tick")
    batches = list(pyarrow.RecordBatchReader.from_stream(table))
    assert len(batches) > 1
    assert pyarrow.Table.from_batches(batches)["value"].to_pylist() == list(range(150_000))


def test_damage_fails_every_way_to_read_a_table(tmp_path: Path) -> None:
    path = write_trace(tmp_path, TICK, ticks([1, 2, 3])[:-2])
    table = tsdl.open(path).table("tick")
    for read in (table.read, table.to_pandas, tsdl.open(path).tables):
        with pytest.raises(tsdl.DamageError, match="cut off"):
            read()
    reader = pyarrow.RecordBatchReader.from_stream(table)
    assert reader.read_next_batch()["value"].to_pylist() == [1, 2]
    with pytest.raises(pyarrow.ArrowException, match="cut off"):
        reader.read_next_batch()
    with pytest.raises(polars.exceptions.PolarsError, match="cut off"):
        polars.DataFrame(table)
    with pytest.raises(duckdb.Error, match="cut off"):
        duckdb.execute('SELECT * FROM "table"').fetchall()
    with pytest.warns(tsdl.TraceWarning, match="cut off"):
        assert len(rows(tsdl.open(path, errors="warn").table("tick"))) == 2


def test_losses_are_a_table_and_other_tables_warn_of_them(tmp_path: Path) -> None:
    trace = tsdl.open(write_trace(tmp_path, TICK, ticks([1]) + ticks([5], 3)))
    [loss] = rows(trace.losses)
    assert [loss["time_ns"], loss["end_ns"], loss["kind"], loss["count"]] == [1, 5, "events", 3]
    with pytest.warns(tsdl.LossWarning):
        polars.DataFrame(trace.table("tick"))


def test_spans_pair_begins_with_their_ends(tmp_path: Path) -> None:
    classes = [("open", "u8 job;"), ("shut", "u8 job;")]
    events = [event(0, 10, b"\1"), event(0, 20, b"\2"), event(0, 25, b"\3"), event(1, 30, b"\1"), event(1, 70, b"\2")]
    spans = tsdl.open(write_trace(tmp_path, classes, packet(events))).spans("open..shut,key=job")
    assert [(row["start_ns"], row["duration_ns"]) for row in rows(spans)] == [(10, 20), (20, 50), (25, None)]


def test_each_library_reads_parquet_with_a_row_of_several_pages(tmp_path: Path) -> None:
    lists = [b"", bytes(range(251)) * 20_000, b"\7\5"]
    events = [event(0, time, struct.pack("<I", len(data)) + data) for time, data in enumerate(lists)]
    trace = write_trace(tmp_path / "trace", [("blob", "u32 n; u8 data[n];")], packet(events))
    assert run_program("convert", trace, "--to=parquet", "-o", tmp_path / "out").returncode == 0
    file = tmp_path / "out/blob.parquet"
    assert [bytes(data) for data in pyarrow.parquet.read_table(file)["data"].to_pylist()] == lists
    assert [bytes(data) for data in polars.read_parquet(file)["data"].to_list()] == lists
    assert [bytes(data) for (data,) in duckdb.read_parquet(str(file)).select("data").fetchall()] == lists


def test_the_name_of_an_event_is_no_pattern(tmp_path: Path) -> None:
    classes = [("ready?", "u8 n;"), ("ready!", "u8 n;")]
    trace = tsdl.open(write_trace(tmp_path, classes, packet([event(0, 1, b"\1"), event(1, 2, b"\2")])))
    assert [row["n"] for row in rows(trace.table("ready?"))] == [1]
    assert [row["n"] for row in rows(trace.table("ready*"))] == [1, 2]


def test_a_numbered_column_does_not_take_the_name_of_a_field(tmp_path: Path) -> None:
    classes = [("a", "u8 n;"), ("b", "string n; u8 n_2; struct { u8 x; u8 X; u8 x_2; } s;")]
    path = write_trace(tmp_path, classes, packet([event(1, 1, b"text\0\7\1\2\3")]))
    [row] = rows(tsdl.open(path).table("*"))
    assert [row["n"], row["n_2"], row["n_3"]] == [None, 7, "text"]
    assert row["s"] == {"x": 1, "X_3": 2, "x_2": 3}


def test_batches_that_share_constant_columns_keep_their_own_names(tmp_path: Path) -> None:
    names = ["a"] * 140_000 + ["b"] * 140_000
    events = [event(name == "b", time, b"\0") for time, name in enumerate(names)]
    trace = tsdl.open(write_trace(tmp_path, [("a", "u8 x;"), ("b", "u8 y;")], packet(events)))
    table = pyarrow.table(trace.table("*").read())
    table.validate(full=True)
    assert table["event_name"].to_pylist() == names
    assert table["x"].to_pylist() == [0 if name == "a" else None for name in names]
