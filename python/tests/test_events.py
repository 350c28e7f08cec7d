"""Events and their values."""

import json
import pickle
import struct
from pathlib import Path
from typing import Any

import pytest
import tsdl
from support import EVERY_CLASS, RECORDING, TICK, event, packet, run_program, ticks, write_trace


def test_events_are_those_of_the_program_and_outlive_their_trace() -> None:
    printed = [json.loads(line) for line in run_program("print", "--format=json", RECORDING).stdout.splitlines()]
    events = list(tsdl.open(RECORDING))
    assert len(events) == 300
    for ours, theirs in zip(events, printed, strict=True):
        assert [ours.name, ours.id, ours.time_ns, ours.cycles] == [
            theirs[key] for key in ("name", "id", "time_ns", "cycles")
        ]
        assert ours.common_context == theirs["common_context"]
        assert ours.packet.context == theirs["packet_context"]
        assert Path(ours.stream.name).name == theirs["stream"]


def test_an_event_knows_its_surroundings() -> None:
    events = list(tsdl.open(RECORDING))
    first = events[0]
    assert (first.cls.name, first.cls.fields) == ("app:tick", ["id", "load"])
    assert first.thread is not None
    assert (first.thread.tid, first.thread.name) == (28361, "app")
    assert first.stream.env["domain"] == "ust"
    assert len({event.stream for event in events}) == 2
    assert repr(first) == "<tsdl.Event app:tick at 1798901250864208342 {'id': 0, 'load': 8}>"


def test_a_field_is_looked_up_in_each_scope() -> None:
    first = next(iter(tsdl.open(RECORDING)))
    assert [first["load"], first["procname"], first["cpu_id"]] == [8, "app", 0]
    assert ("load" in first, "absent" in first) == (True, False)
    assert [first.get("absent"), first.get("absent", 5), first.get("id", 5)] == [None, 5, 0]
    with pytest.raises(KeyError, match="absent"):
        first["absent"]


def test_values_are_plain_and_exact(tmp_path: Path) -> None:
    fields = """u64 big; i8 small; floating_point { exp_dig = 8; mant_dig = 24; } half; string text; string raw;
        integer { size = 8; encoding = UTF8; } array[4]; enum : u8 { a, b, also = 1 } tag;
        variant <tag> { u8 a; struct { u8 n; u8 list[n]; } b; } choice;
        integer { size = 128; signed = true; } wide; integer { size = 136; signed = true; } huge;"""
    payload = struct.pack("<Qbf", 2**64 - 1, -3, 0.5) + "é\0".encode() + b"\xff\0" + b"ab\0c" + bytes([1, 2, 7, 8])
    payload += (-(2**100)).to_bytes(16, "little", signed=True) + (-(2**130)).to_bytes(17, "little", signed=True)
    trace = write_trace(tmp_path, [("all", fields)], packet([event(0, 1, payload)]))
    [only] = tsdl.open(trace)
    assert only.payload == {
        "big": 2**64 - 1,
        "small": -3,
        "half": 0.5,
        "text": "é",
        "raw": "\udcff",
        "array": "ab",
        "tag": 1,
        "choice": {"b": {"n": 2, "list": [7, 8]}},
        "wide": -(2**100),
        "huge": -(2**130),
    }
    assert pickle.loads(pickle.dumps(only.payload))["tag"].labels == ("b", "also")
    assert [event["array"] for event in tsdl.open(trace, raw_text=True)] == ["ab\0c"]


def equals_json(ours: Any, theirs: Any) -> bool:
    match ours:
        case tsdl.Enumeration():
            return [ours, list(ours.labels)] == list(theirs.values())
        case str():
            return bool(ours.rstrip("\0") == theirs.rstrip("\0"))
        case bytes():
            return bool(list(ours) == theirs["bytes"])
        case dict():
            return list(ours) == list(theirs) and all(map(equals_json, ours.values(), theirs.values()))
        case list():
            return len(ours) == len(theirs) and all(map(equals_json, ours, theirs))
    return type(ours) is type(theirs) and bool(ours == theirs)


def test_the_values_of_ctf2_are_those_of_the_json() -> None:
    printed = run_program("print", "--format=json", EVERY_CLASS).stdout.splitlines()
    for ours, line in zip(tsdl.open(EVERY_CLASS), printed, strict=True):
        theirs = json.loads(line)["payload"] or {}
        assert equals_json(ours.payload, theirs), f"{ours.payload} != {theirs}"


def test_damage_is_raised_after_the_whole_events(tmp_path: Path) -> None:
    damaged = packet([event(0, 3, b"\3\0\0\0"), event(9, 4, b"\4\0\0\0")])
    trace = write_trace(tmp_path, TICK, ticks([1, 2]) + damaged + ticks([5]))
    events = iter(tsdl.open(trace))
    assert [next(events)["value"] for _ in range(3)] == [1, 2, 3]
    with pytest.raises(tsdl.DamageError) as raised:
        next(events)
    assert (raised.value.file, raised.value.offset) == (str(trace / "stream"), 87)
    assert pickle.loads(pickle.dumps(raised.value)).offset == 87

    with pytest.warns(tsdl.TraceWarning, match="stream"):
        assert [event["value"] for event in tsdl.open(trace, errors="warn")] == [1, 2, 3, 5]


def test_losses_give_the_first_and_the_total_as_warnings(tmp_path: Path) -> None:
    trace = write_trace(tmp_path, TICK, ticks([1]) + ticks([2], 3) + ticks([3], 4) + ticks([4], 9))
    with pytest.warns(tsdl.LossWarning) as caught:
        assert len(list(tsdl.open(trace))) == 4
    first, total = caught
    assert "3 events" in str(first.message)
    assert "3 times" in str(total.message)
    assert first.filename == __file__
