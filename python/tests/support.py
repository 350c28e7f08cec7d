"""What the tests share: where traces lie, how to make small ones, and the installed program."""

import os
import struct
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow
import tsdl

REPOSITORY = Path(__file__).resolve().parents[2]
RECORDING = REPOSITORY / "examples/recording"
FTRACE_LOG = REPOSITORY / "examples/clock-rates/ftrace.txt"
EVERY_CLASS = REPOSITORY / "tests/fixtures/ctf2/every-class"
CORPUS = Path(os.environ.get("SHARED", REPOSITORY.parent / "shared")) / "corpus"
PROGRAM = Path(sys.executable).with_name("tsdl")

PRELUDE = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
typealias integer { size = 8; signed = true; } := i8;
typealias integer { size = 64; signed = true; } := i64;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; };
typealias integer { size = 64; map = clock.c.value; } := time;
stream {
    packet.context := struct { u32 packet_size; time timestamp_begin; time timestamp_end; u32 events_discarded; };
    event.header := struct { u8 id; time timestamp; };
};
"""


def event(class_id: int, time: int, payload: bytes = b"") -> bytes:
    return struct.pack("<BQ", class_id, time) + payload


def packet(events: list[bytes], discarded: int = 0) -> bytes:
    content = b"".join(events)
    times = events[0][1:9] + events[-1][1:9]
    return struct.pack("<I", 8 * (24 + len(content))) + times + struct.pack("<I", discarded) + content


def write_trace(folder: Path, classes: Iterable[tuple[str, str]], stream: bytes) -> Path:
    """Writes a trace whose classes have these names and fields, and ids from 0 on."""
    declared = (
        f'event {{ name = "{name}"; id = {index}; fields := struct {{ {fields} }}; }};\n'
        for index, (name, fields) in enumerate(classes)
    )
    folder.mkdir(exist_ok=True)
    (folder / "metadata").write_text(PRELUDE + "".join(declared))
    (folder / "stream").write_bytes(stream)
    return folder


def ticks(times: Iterable[int], discarded: int = 0) -> bytes:
    """A packet of the class in `TICK`, whose values are their times."""
    return packet([event(0, time, struct.pack("<I", time)) for time in times], discarded)


TICK = [("tick", "u32 value;")]


def rows(table: tsdl.Table) -> list[dict[str, Any]]:
    return list(pyarrow.table(table).to_pylist())


def run_program(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROGRAM, *arguments], capture_output=True, encoding="utf-8", check=False, timeout=60)
