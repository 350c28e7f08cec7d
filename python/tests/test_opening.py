"""The inputs and options of `tsdl.open`, and the program that the wheel installs."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import tsdl
from support import FTRACE_LOG, RECORDING, REPOSITORY, TICK, run_program, ticks, write_trace

SAME_SELECTIONS = [
    ({"events": "app:t*"}, ["--events=app:t*"]),
    ({"exclude": ["app:tick", "app:batch"]}, ["--exclude=app:tick", "--exclude=app:batch"]),
    ({"filter": "status >= 500"}, ["--filter=status >= 500"]),
    ({"tid": {28361}}, ["--tid=28361"]),
    ({"begin": "+5us", "end": "+5us"}, ["--begin=+5us", "--end=+5us"]),
    ({"begin": 1798901250864213579}, ["--begin=1798901250.864213579"]),
    ({"clock_offset_ns": -7}, ["--clock-offset-ns=-7"]),
    ({"clock_offset_ns": {RECORDING: 7}}, [f"--clock-offset-ns={RECORDING}=7"]),
    ({"stream_intersection": True}, ["--stream-intersection"]),
]


@pytest.mark.parametrize(("options", "arguments"), SAME_SELECTIONS)
def test_an_option_does_what_the_programs_does(options: dict[str, Any], arguments: list[str]) -> None:
    printed = run_program("print", "--format=json", RECORDING, *arguments).stdout.splitlines()
    times = [event.time_ns for event in tsdl.open(RECORDING, **options)]
    assert times
    assert times == [json.loads(line)["time_ns"] for line in printed]


def test_a_counter_is_unwrapped_and_a_byte_order_is_replaced(tmp_path: Path) -> None:
    (tmp_path / "metadata").write_text("""/* CTF 1.8 */ trace { byte_order = le; }; clock { name = c; };
        stream { event.header := struct { integer { size = 16; map = clock.c.value; } timestamp; }; };
        event { name = e; };""")
    (tmp_path / "stream").write_bytes(bytes([0, 90, 0, 10]))
    assert [event.time_ns for event in tsdl.open(tmp_path, byte_order="be", clock_period_ns=100)] == [90, 110]


def test_each_option_of_the_program_for_reading_is_there() -> None:
    flags = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", run_program("stats", "--help").stdout, re.MULTILINE))
    # `clock_offset_ns`, `clock_period_ns`, `begin` and `end` say the same.
    other_spellings = {"clock-offset", "clock-period", "timerange"}
    wanted = {flag.replace("-", "_") for flag in flags - other_spellings - {"help"}}
    assert "events" in wanted
    assert wanted - set(inspect.signature(tsdl.open).parameters) == set()


def test_logs_bare_streams_and_several_inputs_open() -> None:
    assert next(iter(tsdl.open(FTRACE_LOG)))["clk_name"] == "cpu_clk"
    assert len(list(tsdl.open(REPOSITORY / "tests/fixtures/version-1/lttng-as-cpel"))) > 0
    streams = sorted(RECORDING.glob("channel_*"))
    assert len(list(tsdl.open(streams, metadata=RECORDING / "metadata"))) == 300
    assert len(list(tsdl.open(RECORDING, str(FTRACE_LOG), clock_force_correlate=True))) == 307


def test_standard_input_opens() -> None:
    script = "import tsdl; print(len(list(tsdl.open('-'))))"
    assert subprocess.check_output([sys.executable, "-c", script], input=FTRACE_LOG.read_bytes()) == b"7\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"events": "app:tikc"}, "did you mean `app:tick`"),
        ({"events": []}, "chooses no event"),
        ({"filter": "laod > 1"}, "load"),
        ({"begin": "noon"}, "invalid time `noon`"),
        ({"errors": "ignore"}, "`errors` is"),
        ({"byte_order": "middle"}, "`byte_order` is"),
    ],
)
def test_a_wrong_option_is_a_value_error(options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        tsdl.open(RECORDING, **options)


def test_a_wrong_input_is_an_error_that_names_it(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent"):
        tsdl.open(tmp_path / "absent")
    (tmp_path / "metadata").write_text("trace {")
    with pytest.raises(tsdl.Error, match="metadata"):
        tsdl.open(tmp_path)


def test_a_notebook_shows_classes_counts_and_span(tmp_path: Path) -> None:
    trace = tsdl.open(write_trace(tmp_path, [("<b>", TICK[0][1])], ticks([1, 4])))
    shown = trace._repr_html_()
    assert shown is not None
    assert re.search(r"&lt;b&gt; +2 ", shown)
    assert "0.000000003 s" in shown
    assert repr(trace) == "<tsdl.Trace: 1 event name, 1 stream>"


def test_the_program_gives_its_exit_status(tmp_path: Path) -> None:
    assert run_program("--version").stdout == f"tsdl {tsdl.__version__}\n"
    assert run_program("check", write_trace(tmp_path, TICK, ticks([1, 2])[:-1])).returncode == 1
    assert run_program("print", RECORDING, "--events=absent").returncode == 2
