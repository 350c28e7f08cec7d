"""Writes the events of a trace to standard output as a pickled list, as babeltrace2's binding reads them.

It runs under Debian's own Python, which has that binding. The arguments are the trace and the most events to read.
"""

import itertools
import pickle
import sys
from typing import Any

import bt2


def plain(field: Any) -> object:
    if isinstance(field, bt2._IntegerFieldConst):
        return int(field)
    if isinstance(field, bt2._StringFieldConst):
        return str(field)
    if isinstance(field, bt2._RealFieldConst):
        return float(field)
    if isinstance(field, bt2._ArrayFieldConst):
        return [plain(element) for element in field]
    if isinstance(field, bt2._VariantFieldConst):
        return {"option": plain(field.selected_option)}
    return {name: plain(member) for name, member in (field or {}).items()}


def describe(message: Any) -> list[object]:
    event = message.event
    has_clock = event.stream.cls.default_clock_class is not None
    time = message.default_clock_snapshot.ns_from_origin if has_clock else None
    cycles = message.default_clock_snapshot.value if has_clock else None
    scopes = [event.common_context_field, event.specific_context_field, event.payload_field]
    return [time, cycles, event.name, event.id, *map(plain, scopes)]


def main(path: str, limit: str) -> None:
    messages = bt2.TraceCollectionMessageIterator(path)
    events = (describe(message) for message in messages if isinstance(message, bt2._EventMessageConst))
    pickle.dump(list(itertools.islice(events, int(limit))), sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
