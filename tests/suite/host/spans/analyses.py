"""analyses.py TRACE: prints the wakeups and system calls that lttng-analyses finds in a kernel trace.

Each is a line of its kind, its start and duration in nanoseconds, and its thread's id. It needs Debian's Python.
"""

import importlib
import sys
from typing import Any

babeltrace = importlib.import_module("babeltrace")
automaton = importlib.import_module("lttnganalyses.linuxautomaton.automaton")
versions = importlib.import_module("lttnganalyses.common.version_utils")


def print_wakeup(_period: None, **switch: Any) -> None:
    woken = switch["wakee_proc"].last_wakeup
    if woken is not None:
        print("wakeup", woken, switch["timestamp"] - woken, switch["next_tid"])


def print_syscall(_period: None, **exit: Any) -> None:
    call = exit["proc"].current_syscall
    print("syscall", call.begin_ts, call.duration, exit["proc"].tid)


def main(path: str) -> None:
    machine = automaton.Automaton()
    # The version only decides how priorities are read.
    machine.state.tracer_version = versions.Version(2, 8, 0)
    callbacks = {"sched_switch_per_tid": print_wakeup, "syscall_exit": print_syscall}
    machine.state.register_notification_cbs(None, callbacks)
    traces = babeltrace.TraceCollection()
    traces.add_traces_recursive(path, "ctf")
    for event in traces.events:
        machine.process_event(event)


main(sys.argv[1])
