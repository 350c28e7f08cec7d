"""Prints the least seconds per event that one way to read a trace takes. The arguments are the way and the trace."""

import itertools
import sys
import time
from collections.abc import Callable

RUNS = 3

# babeltrace2's binding would take minutes for a large trace, and its speed does not depend on how far it has come.
MAX_BT2_EVENTS = 200_000


def with_bt2(path: str) -> int:
    """Reads the name, the time and each field of the payload. It runs under Debian's own Python."""
    import bt2

    messages = bt2.TraceCollectionMessageIterator(path)
    events = (message for message in messages if type(message) is bt2._EventMessageConst)
    count = 0
    for message in itertools.islice(events, MAX_BT2_EVENTS):
        event = message.event
        _ = event.name, message.default_clock_snapshot.ns_from_origin, dict(event.payload_field.items())
        count += 1
    return count


def as_events(path: str) -> int:
    import tsdl

    count = 0
    for event in tsdl.open(path):
        _ = event.name, event.time_ns, event.payload
        count += 1
    return count


def as_tables(path: str) -> None:
    import tsdl

    tsdl.open(path).tables()


def least_seconds(read: Callable[[str], object], path: str) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return min(times)


def main(way: str, path: str) -> None:
    ways: dict[str, Callable[[str], object]] = {"bt2": with_bt2, "events": as_events, "tables": as_tables}
    count = with_bt2(path) if way == "bt2" else as_events(path)
    print(least_seconds(ways[way], path) / count)


main(*sys.argv[1:])
