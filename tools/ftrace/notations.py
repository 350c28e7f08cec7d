#!/usr/bin/env python3
"""Derives the table of ftrace fields whose notation cannot be told from their text.

Usage: tools/ftrace/notations.py LINUX_SOURCE... > tsdl-formats/src/ftrace/notations.txt

The table follows from the `TP_printk` format of each event in the headers of those kernel trees.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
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
KEY = re.compile(r"(?:^|(?<=[ ,;\[(]))([A-Za-z_][\w.-]*)(?:=| = )")
LEADING_WORDS = re.compile(r"(?:^|, |(?<=\S) )((?:[A-Za-z_]\w* )+)$")
POINTERS = {"p", "px", "pK"}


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


def formats(header: str) -> Iterator[tuple[str, str]]:
    """Each event of a header, with its format."""
    code = COMMENT_OR_STRING.sub(lambda match: match[1] or " ", header.replace("\\\n", " "))
    # A macro may put a common format before that of each event.
    for wrapper, common in FORMAT_WRAPPER.findall(code):
        code = code.replace(f"{wrapper}(", f"TP_printk({common}")
    macros = {name: body for name, body in MACRO.findall(code) if '"' in body}
    definitions = list(DEFINITION.finditer(code))
    ends = [definition.start() for definition in definitions[1:]] + [len(code)]
    classes: dict[str, str] = {}
    for definition, end in zip(definitions, ends):
        macro, first, second = definition.groups()
        own = FORMAT.search(code, definition.end(), end)
        text = literal_text(own[1], macros) if own else None
        if macro == "DEFINE_EVENT":
            text = text if "PRINT" in definition[0].split("(")[0] else classes.get(first)
            if text and second:
                yield second, text
        elif text and not macro.startswith("DEFINE"):
            classes[first] = text
            if macro == "TRACE_EVENT":
                yield first, text
    # Many headers wrap DEFINE_EVENT in a macro that takes the event's name, or a part of it.
    for wrapper, parameter, event_class, name in WRAPPER.findall(code):
        parts = [part.strip() for part in name.split("##")]
        for argument in re.findall(rf"^{wrapper}\(\s*(\w+)", code, re.MULTILINE):
            if event_class in classes and parameter in parts:
                yield "".join(argument if part == parameter else part for part in parts), classes[event_class]


def notation(value: str) -> str:
    """How a value of this format is written. `plain` is decimal, and `told` is whatever its text shows."""
    value = re.sub(r"( ==>| \[\w+\])$", "", value.rstrip(" ,;[("))
    if value[-1:] in ")]" and not re.search(r"[(\[]", value):
        value = value[:-1]
    value = value.replace("0x%", "%#")
    conversions = CONVERSION.findall(value)
    whole = CONVERSION.fullmatch(value.removeprefix("0"))
    if whole:
        flags, width, kind = whole.groups()
        if kind in "xX" or kind in POINTERS:
            return "prefixed" if "#" in flags else "hex"
        if kind == "o":
            return "octal"
        if kind in "diu":
            return "decimal" if "0" in flags or "." in width else "plain"
        return "text" if kind[:2] in ("pb", "ph") else "told"
    # Such as `%d.%d`, which is no fraction, or `%02x%02x`.
    is_fraction = re.fullmatch(r"%\w+\.%0\d\w+", value) and conversions[0][2] in "diu"
    looks_like_number = re.fullmatch(r"N+\.?N*", CONVERSION.sub("N", value))
    has_number = any(kind in "diuxXo" for _, _, kind in conversions)
    return "text" if looks_like_number and has_number and not is_fraction else "told"


def fields(text: str) -> Iterator[tuple[str, str]]:
    """Each key of a format, with its notation. The words of a key are joined by `+`."""
    keys, starts = [], []
    matches = list(KEY.finditer(text))
    for index, match in enumerate(matches):
        previous_end = matches[index - 1].end() if index else 0
        before = text[previous_end : match.start()]
        leading = LEADING_WORDS.search(before)
        # A word right after a value may be its unit.
        is_part_of_key = leading and (leading[0].startswith(",") or (index == 0 and leading.start() == 0))
        words = leading[1] if leading and is_part_of_key else ""
        keys.append(words.replace(" ", "+") + match[1])
        starts.append(match.start() - len(words))
    for key, match, end in zip(keys, matches, [*starts[1:], len(text)]):
        yield key, notation(text[match.end() : end])


def agreed(notations: set[str]) -> str:
    """The notation that holds for all kernels. Where they differ in base, the digits cannot be read."""
    known = notations - {"told"}
    if known <= {"plain", "prefixed"}:
        return "told"
    if known <= {"hex", "prefixed"}:
        return "hex"
    if known <= {"plain", "decimal"}:
        return "decimal"
    return known.pop() if len(known) == 1 else "text"


def version(tree: Path) -> str:
    return tree.name.removeprefix("linux-source-").removeprefix("linux-")


def main(trees: list[Path]) -> None:
    events: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for tree in trees:
        for path in sorted(tree.glob("**/*.h")):
            header = path.read_text(errors="replace") if path.is_file() else ""
            if "TP_printk" in header and not path.is_relative_to(tree / "samples"):
                for event, text in formats(header):
                    for key, found in fields(text):
                        events[event][key].add(found)

    events_by_keys: dict[str, list[str]] = defaultdict(list)
    for event, keys in sorted(events.items()):
        notations = {key: agreed(found) for key, found in keys.items()}
        entries = [f"{key}={found}" for key, found in notations.items() if found != "told" or "+" in key]
        if entries and event != "name":
            events_by_keys[" ".join(entries)].append(event)

    print(f"# tools/ftrace/notations.py derives this from Linux {' and '.join(map(version, trees))}.")
    print("# A line has the names of events, a colon, and the notation of each key whose text does not show it.")
    for entries_text, names in events_by_keys.items():
        print(f"{' '.join(names)}: {entries_text}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__))
