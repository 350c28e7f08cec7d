"""Prints the seconds that TRAPpy takes to read the ftrace text that the first argument names."""

import importlib
import sys
import time


def main(path: str) -> None:
    trappy = importlib.import_module("trappy")
    trappy.FTrace.disable_cache = True
    start = time.perf_counter()
    trace = trappy.FTrace(path, events=["clock_set_rate"])
    print(time.perf_counter() - start)
    assert len(trace.sched_switch.data_frame) > 0


main(sys.argv[1])
