#!/usr/bin/env python3
"""Derives the tables in tsdl-formats/src/ftrace from the formats of the events in kernel trees.

Usage: tools/ftrace/derive.py LINUX_SOURCE...
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import forms
import notations
import sources

FOLDER = Path(__file__).resolve().parents[2] / "tsdl-formats/src/ftrace"


def write(path: Path, heading: str, rows: Iterator[tuple[str, str]]) -> None:
    """Writes a line for each text, with all the events that have it. The texts of one event keep their order."""
    names_by_text: dict[tuple[int, str], list[str]] = defaultdict(list)
    ranks: Counter[str] = Counter()
    for name, text in rows:
        names_by_text[ranks[name], text].append(name)
        ranks[name] += 1
    lines = sorted((rank, f"{' '.join(names)}: {text}\n") for (rank, text), names in names_by_text.items())
    path.write_text(heading + "".join(line for _, line in lines))


def main(trees: list[Path]) -> None:
    events = [event for tree in trees for event in sources.events(tree)]
    versions = " and ".join(tree.name.removeprefix("linux-").removeprefix("source-") for tree in trees)
    heading = f"# tools/ftrace/derive.py derives this from Linux {versions}.\n# A line has the names of events, a colon, and "
    write(
        FOLDER / "notations.txt",
        heading + "the notation of each key whose text does not show it.\n",
        notations.table(events),
    )
    write(FOLDER / "forms.txt", heading + "a form of their payload, as forms.rs describes it.\n", forms.table(events))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__))
