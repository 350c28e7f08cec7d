"""The classes that extend Python's own, which the native module makes instances of."""

from typing import final


class Error(Exception):
    """An input is no trace, or cannot be read."""


class DamageError(Error):
    """Part of an input is damaged or missing.

    `file` names the stream, and `offset` counts the bytes before the damage. Each is None where it is unknown.
    """

    def __init__(self, message: str, file: str | None = None, offset: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.offset = offset


class TraceWarning(UserWarning):
    """Something in a trace looks wrong, or is damaged and was skipped because of `errors="warn"`."""


class LossWarning(TraceWarning):
    """The tracer discarded events or packets. `Trace.losses` lists them."""


@final
class Enumeration(int):
    """An integer with `labels`: none, one or several, in the order of the metadata. Those of a bit map are its flags."""

    labels: tuple[str, ...]

    def __new__(cls, value: int, labels: tuple[str, ...] = ()) -> "Enumeration":
        self = super().__new__(cls, value)
        self.labels = labels
        return self
