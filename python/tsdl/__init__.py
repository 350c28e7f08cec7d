"""Common Trace Format traces, CPEL logs and ftrace text as data frames and events.

>>> import tsdl
>>> trace = tsdl.open("recording", events="sched_*")
>>> switches = trace.table("sched_switch").to_pandas()
>>> for event in trace:
...     print(event.name, event.time_ns, event.payload)
"""

from ._native import Event, EventClass, Events, Packet, Stream, Table, Thread, Trace, __version__, open
from ._types import DamageError, Enumeration, Error, LossWarning, TraceWarning

__all__ = [
    "DamageError",
    "Enumeration",
    "Error",
    "Event",
    "EventClass",
    "Events",
    "LossWarning",
    "Packet",
    "Stream",
    "Table",
    "Thread",
    "Trace",
    "TraceWarning",
    "__version__",
    "open",
]
