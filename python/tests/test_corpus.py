"""Real traces: events beside those of babeltrace2's binding, and tables beside the program's JSON and Parquet.

Only the first events of each trace are compared with those, unless EVENTS gives a greater number.
"""

import itertools
import json
import math
import os
import pickle
import subprocess
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
import pytest
import tsdl
from support import CORPUS, EVERY_CLASS, PROGRAM, run_program

pytestmark = pytest.mark.filterwarnings("ignore::tsdl.TraceWarning")

EVENTS = int(os.environ.get("EVENTS", "2000"))
TRACES = sorted(path for path in (CORPUS / "traces").iterdir() if path.is_dir())
CTF2_TRACES = [EVERY_CLASS, *sorted(path for path in (CORPUS / "ctf2/traces").iterdir() if path.is_dir())]
REFUSED_BY_BT2 = {"funky", "hello-lost", "kernel-scp-dest", "mirage-profile"}

# The scopes of the JSON, and the prefixes of their columns.
PREFIXES = {"common_context": "context_", "specific_context": "context_", "payload": ""}


def equals_bt2(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, dict) and len(ours) == 1 and list(theirs) == ["option"]:
        return equals_bt2([*ours.values()], [*theirs.values()])
    if isinstance(ours, dict):
        return list(ours) == list(theirs) and equals_bt2([*ours.values()], [*theirs.values()])
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(equals_bt2, ours, theirs))
    if isinstance(ours, str):
        # It ends a sequence of characters at a NUL, and version 2.0.4 repeats an earlier value for an empty string.
        return ours.partition("\0")[0] in (theirs, "") and isinstance(theirs, str)
    return bool(ours == theirs)


@pytest.mark.parametrize("path", [path for path in TRACES if path.name not in REFUSED_BY_BT2], ids=os.path.basename)
def test_events_equal_those_of_bt2(path: Path) -> None:
    reader = Path(__file__).with_name("read_with_bt2.py")
    expected = pickle.loads(subprocess.check_output(["/usr/bin/python3", reader, path, str(EVENTS)]))
    events = itertools.islice(tsdl.open(path), EVENTS)
    for event, (time, *theirs) in zip(events, expected, strict=True):
        # It converts the cycles of a clock that does not run at 1 GHz through floating point.
        assert event.time_ns == time or abs(event.time_ns - time) < 1000
        ours = [event.cycles, event.name, event.id, event.common_context, event.specific_context, event.payload]
        assert equals_bt2(ours, theirs), f"{ours} != {theirs}"


def equals_json(cell: Any, value: Any) -> bool:
    match cell, value:
        case _, {"value": number, "labels": labels} | {"value": number, "flags": labels}:
            return bool(cell == {"value": number, "label": "|".join(labels) or None})
        case bytes(), {"bytes": codes}:
            return cell == bytes(codes)
        case str(), {"bytes": codes}:
            return bool(cell == bytes(codes).rstrip(b"\0").decode(errors="backslashreplace"))
        case dict(), dict():
            # The options that a variant does not select are null.
            ours, theirs = ([member for member in each.values() if member is not None] for each in (cell, value))
            return equals_json(ours, theirs)
        case list(), list():
            return len(cell) == len(value) and all(map(equals_json, cell, value))
        case True, dict():
            return not value
        case str(), _:
            return bool(cell == str(value).rstrip("\0"))
        case float(), _:
            return bool(cell == float(value)) or (math.isnan(cell) and value == "NaN")
    return bool(cell == value)


def first_json_events(path: Path) -> list[dict[str, Any]]:
    with subprocess.Popen([PROGRAM, "print", "--format=json", path], stdout=subprocess.PIPE) as program:
        assert program.stdout is not None
        return [json.loads(line) for line in itertools.islice(program.stdout, EVENTS)]


@pytest.mark.parametrize("path", TRACES + CTF2_TRACES, ids=os.path.basename)
def test_tables_equal_the_json(path: Path) -> None:
    trace = tsdl.open(path, errors="warn")
    events_by_name: dict[str, list[dict[str, Any]]] = {}
    for event in first_json_events(path):
        events_by_name.setdefault(event["name"], []).append(event)
    tables = trace.tables()
    for name, events in events_by_name.items():
        has_several_tables = f"{name}_2" in tables
        table = pyarrow.table(trace.table(name) if has_several_tables else tables[name])
        for row, event in zip(table.slice(0, len(events)).to_pylist(), events, strict=True):
            assert [row[key] for key in ("time_ns", "trace", "stream")] == [
                event[key] for key in ("time_ns", "trace", "stream")
            ]
            for scope, prefix in PREFIXES.items():
                for field, value in (event[scope] or {}).items():
                    # A column whose name is taken has a number.
                    columns = [column for column in (prefix + field, f"{prefix}{field}_2") if column in row]
                    assert any(equals_json(row[column], value) for column in columns), f"{field}: {row} != {event}"


@pytest.mark.parametrize("path", TRACES + CTF2_TRACES, ids=os.path.basename)
def test_parquet_files_equal_the_tables(path: Path, tmp_path: Path) -> None:
    run_program("convert", path, "--to=parquet", "-o", tmp_path / "out")
    files = [pyarrow.parquet.ParquetFile(file).read() for file in (tmp_path / "out").glob("*.parquet")]
    tables = [pyarrow.table(table) for table in tsdl.open(path, errors="warn").tables().values()]
    assert len(files) == len(tables)
    for table in tables:
        assert any(file.equals(table) for file in files), table.schema
