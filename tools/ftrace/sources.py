"""Finds the `TP_printk` format of each event in the headers of a kernel tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

STRING = r'"(?:[^"\\]|\\.)*"'
COMMENT_OR_STRING = re.compile(rf"({STRING})|/\*.*?\*/|//[^\n]*", re.DOTALL)
STRING_OR_WORD = re.compile(rf"{STRING}|\w+")
MACRO = re.compile(r"^#\s*define\s+(\w+)[ \t]+(.*)$", re.MULTILINE)
DEFINITION = re.compile(r"\b(TRACE_EVENT|DECLARE_EVENT_CLASS|DEFINE_\w*EVENT)\w*\s*\(\s*(\w+)\s*[,)]\s*(\w*)")
WRAPPER = re.compile(r"#\s*define\s+(\w+)\(\s*(\w+)[^)]*\)\s*DEFINE_EVENT\w*\(\s*(\w+)\s*,\s*([\w# ]+),")
FORMAT = re.compile(rf"TP_printk\(\s*((?:(?:{STRING}|\w+)\s*)+)")
FORMAT_WRAPPER = re.compile(rf"#\s*define\s+(\w+)\(fmt[^)]*\)\s*TP_printk\(\s*((?:{STRING}\s*)+)fmt")
CONVERSION = re.compile(r"%([-+ #0]*)([\d.*]*)[hlLzZtj]*(p[a-zA-Z0-9]*|[a-zA-Z])")
ARGUMENT_MARK = re.compile(rf"{STRING}|'.'|[(){{}},]")


@dataclass
class Format:
    text: str
    arguments: list[str]

    def printed(self) -> dict[int, str]:
        """The argument of the conversion at each offset of the text. Empty if macros hide which is whose."""
        conversions = list(CONVERSION.finditer(self.text))
        # A width of `*` takes an argument of its own.
        offsets = [found.start() for found in conversions for _ in range(1 + found[2].count("*"))]
        return dict(zip(offsets, self.arguments)) if len(offsets) == len(self.arguments) else {}


@dataclass
class Event:
    name: str
    format: Format
    header: Path
    """The path within the tree."""


def literal_text(expression: str, macros: dict[str, str], depth: int = 0) -> str:
    """The text of adjacent C strings and of macros for such. An unknown macro counts as a string conversion."""
    text = ""
    for token in STRING_OR_WORD.findall(expression):
        if token.startswith('"'):
            text += token[1:-1].replace('\\"', '"').replace("\\n", " ").replace("\\t", " ")
        elif token in macros and depth < 4:
            text += literal_text(macros[token], macros, depth + 1)
        else:
            text += "%s"
    return text


def arguments(code: str, start: int) -> list[str]:
    """The arguments that follow a format, which ends at `start`."""
    ends, depth = [], 0
    for mark in ARGUMENT_MARK.finditer(code, start):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            ends.append(mark.start())
        if depth < 0:
            break
    return [code[comma + 1 : end].strip() for comma, end in pairwise(ends)]


def formats(header: str) -> Iterator[tuple[str, Format]]:
    """Each event of a header, with its format."""
    code = COMMENT_OR_STRING.sub(lambda match: match[1] or " ", header.replace("\\\n", " "))
    # A macro may put a common format before that of each event.
    for wrapper, common in FORMAT_WRAPPER.findall(code):
        code = code.replace(f"{wrapper}(", f"TP_printk({common}")
    macros = {name: body for name, body in MACRO.findall(code) if '"' in body}
    definitions = list(DEFINITION.finditer(code))
    ends = [definition.start() for definition in definitions[1:]] + [len(code)]
    classes: dict[str, Format] = {}
    for definition, end in zip(definitions, ends):
        macro, first, second = definition.groups()
        own = FORMAT.search(code, definition.end(), end)
        found = Format(literal_text(own[1], macros), arguments(code, own.end())) if own else None
        if macro == "DEFINE_EVENT":
            found = found if "PRINT" in definition[0].split("(")[0] else classes.get(first)
            if found and second:
                yield second, found
        elif found and not macro.startswith("DEFINE"):
            classes[first] = found
            if macro == "TRACE_EVENT":
                yield first, found
    # Many headers wrap DEFINE_EVENT in a macro that takes the event's name, or a part of it.
    for wrapper, parameter, event_class, name in WRAPPER.findall(code):
        parts = [part.strip() for part in name.split("##")]
        for argument in re.findall(rf"^{wrapper}\(\s*(\w+)", code, re.MULTILINE):
            if event_class in classes and parameter in parts:
                yield "".join(argument if part == parameter else part for part in parts), classes[event_class]


def events(tree: Path) -> Iterator[Event]:
    for path in sorted(tree.glob("**/*.h")):
        header = path.read_text(errors="replace") if path.is_file() else ""
        if "TP_printk" in header and not path.is_relative_to(tree / "samples"):
            # `name` is the parameter of a macro that defines events.
            yield from (Event(name, found, path.relative_to(tree)) for name, found in formats(header) if name != "name")
