"""Threads, Ctrl-C, and traces that grow."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow
import pytest
import tsdl
from support import RECORDING, TICK, rows, ticks, write_trace


def test_objects_move_between_threads() -> None:
    trace = tsdl.open(RECORDING)
    expected = [event.payload for event in trace]
    events = iter(trace)
    first = next(events)
    with ThreadPoolExecutor(4) as pool:
        later = pool.submit(list, events).result()
        assert list(pool.map(lambda event: event.payload, [first, *later])) == expected
        tables = pool.map(rows, [trace.table("app:request")] * 4)
        assert [len(table) for table in tables] == [107] * 4


@pytest.mark.parametrize("read", [list, tsdl.Trace.tables, tsdl.Trace.stats, lambda trace: trace.table("tick").read()])
def test_waiting_lets_other_threads_run_and_ends_at_ctrl_c(
    tmp_path: Path, read: Callable[[tsdl.Trace], object]
) -> None:
    # A shell starts a background job with SIGINT ignored, and Python then installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    endless = tsdl.open(write_trace(tmp_path, TICK, ticks([1])), follow=True)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        read(endless)


def test_a_followed_trace_gives_events_as_they_come_and_only_once(tmp_path: Path) -> None:
    trace = tsdl.open(write_trace(tmp_path, TICK, ticks([1])), follow=True)
    assert trace._repr_html_() is None
    events = iter(trace)
    assert next(events)["value"] == 1
    with (tmp_path / "stream").open("ab") as stream:
        stream.write(ticks([2]))
    assert next(events)["value"] == 2
    with pytest.raises(tsdl.Error, match="only once"):
        iter(trace)


def test_a_followed_table_gives_rows_as_they_come(tmp_path: Path) -> None:
    table = tsdl.open(write_trace(tmp_path, TICK, ticks([1])), follow=True).table("tick")
    assert "value" in table.columns
    assert pyarrow.RecordBatchReader.from_stream(table).read_next_batch()["value"].to_pylist() == [1]
